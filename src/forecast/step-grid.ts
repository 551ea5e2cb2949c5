import { indexAt, sampleTime, type Series } from "../series.ts";
import { MINUTE_MS, type TimeRange } from "../time.ts";

/** Finer samples are pooled: they would cost time and tell the seasons nothing. */
const FINEST_STEP_MS = 5 * MINUTE_MS;

/** The models' steps: whole groups of samples, numbered from the epoch so that a series' start does not matter. */
export class StepGrid {
  readonly stepMs: number;
  private readonly history: Series;
  private readonly exclude: readonly TimeRange[];
  private readonly phaseMs: number;

  constructor(history: Series, exclude: readonly TimeRange[]) {
    this.history = history;
    this.exclude = exclude;
    this.stepMs = history.stepMs * Math.max(1, Math.floor(FINEST_STEP_MS / history.stepMs));
    this.phaseMs = history.startMs % history.stepMs;
  }

  startOf(step: number): number {
    return this.phaseMs + step * this.stepMs;
  }

  /** The step that is under way at `timeMs`. */
  at(timeMs: number): number {
    return Math.floor((timeMs - this.phaseMs) / this.stepMs);
  }

  /** The last step that begins before `timeMs`. */
  before(timeMs: number): number {
    return Math.ceil((timeMs - this.phaseMs) / this.stepMs) - 1;
  }

  /** The step's highest rate that may be learned from, or NaN. */
  rateOf(step: number): number {
    const { history } = this;
    const last = Math.min(indexAt(history, this.startOf(step + 1)), history.rates.length - 1);
    let highest = -1;
    for (let index = Math.max(0, indexAt(history, this.startOf(step)) + 1); index <= last; index++) {
      const rate = history.rates[index]!;
      if (rate > highest && rate < Infinity && !this.isExcluded(sampleTime(history, index))) highest = rate;
    }
    return highest < 0 ? NaN : highest;
  }

  private isExcluded(endMs: number): boolean {
    return this.exclude.some(({ fromMs, toMs }) => endMs > fromMs && endMs - this.history.stepMs < toMs);
  }
}
