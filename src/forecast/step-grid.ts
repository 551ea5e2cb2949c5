import { indexAt, sampleTime, type Series } from "../series.ts";
import { MINUTE_MS, type TimeRange } from "../time.ts";

/** Finer samples are grouped into steps of this length. */
const FINEST_STEP_MS = 5 * MINUTE_MS;
const STALE_MS = 15 * MINUTE_MS;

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

  /** Whether a sample is too old to describe the present. The newest is often a step late, and some backends hide it. */
  isStale(sampleMs: number, tickMs: number): boolean {
    return tickMs - sampleMs >= Math.max(2 * this.history.stepMs, STALE_MS);
  }

  /** The step's samples that may be learned from, oldest first. */
  ratesOf(step: number): number[] {
    const { history } = this;
    const last = Math.min(indexAt(history, this.startOf(step + 1)), history.rates.length - 1);
    const rates: number[] = [];
    for (let index = Math.max(0, indexAt(history, this.startOf(step)) + 1); index <= last; index++) {
      const rate = history.rates[index]!;
      if (rate >= 0 && rate < Infinity && !this.isExcluded(sampleTime(history, index))) rates.push(rate);
    }
    return rates;
  }

  private isExcluded(endMs: number): boolean {
    return this.exclude.some(({ fromMs, toMs }) => endMs > fromMs && endMs - this.history.stepMs < toMs);
  }
}
