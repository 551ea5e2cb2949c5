import type { PastDays, SeasonalLags } from "./past-days.ts";
import { clamp } from "./statistics.ts";

/** Steps on either side that smooth a profile. */
const SIDE_STEPS = 2;
const SMOOTHING_NOISES = 0.7;

/** The seasonal of the newest step, of the horizon and of a few steps around them. */
export class SeasonalWindow {
  readonly horizon: number;
  private readonly read: (step: number) => SeasonalLags;
  private readonly window: SeasonalLags[] = [];
  private readonly profile: Float64Array;

  constructor(pastDays: PastDays, horizon: number) {
    this.horizon = horizon;
    this.read = pastDays.reader();
    this.profile = new Float64Array(horizon + 1 + 2 * SIDE_STEPS);
  }

  /** Called for every step in order. */
  advance(step: number): void {
    const { window } = this;
    window.shift();
    while (window.length < this.profile.length) window.push(this.read(step - SIDE_STEPS + window.length));
  }

  at(ahead: number): SeasonalLags {
    return this.window[SIDE_STEPS + ahead]!;
  }

  /** Fills a path, smoothing by no more than chance explains: a sharp daily peak keeps its height and its start. */
  smoothInto(path: Float64Array, valueOf: (lags: SeasonalLags) => number): void {
    const { profile, window } = this;
    for (let index = 0; index < window.length; index++) profile[index] = valueOf(window[index]!);
    for (let ahead = 0; ahead < path.length; ahead++) {
      const middle = SIDE_STEPS + ahead;
      let sum = 0;
      for (let offset = -SIDE_STEPS; offset <= SIDE_STEPS; offset++) {
        sum += (SIDE_STEPS + 1 - Math.abs(offset)) * profile[middle + offset]!;
      }
      const limit = SMOOTHING_NOISES * window[middle]!.noise;
      path[ahead] = clamp(sum / (SIDE_STEPS + 1) ** 2, profile[middle]! - limit, profile[middle]! + limit);
    }
  }
}
