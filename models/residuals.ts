import { type Estimate, FAR_DEVIATIONS } from "./contract.ts";
import { clamp } from "./statistics.ts";

const BIN_WIDTH = 0.1;
const BINS_A_SIDE = 40;
/** The standardized residuals that are told apart: 0.1 apart near zero and 10% apart further out, up to 27. */
export const RESIDUALS = Array.from({ length: 2 * BINS_A_SIDE + 1 }, (_, bin) =>
  Math.sinh((bin - BINS_A_SIDE) * BIN_WIDTH),
);
/** Before any residual is known, they follow Student's t with 4 degrees of freedom. That counts as this many steps. */
const PRIOR_STEPS = 20;
const PRIOR = RESIDUALS.map((residual) => BIN_WIDTH * Math.hypot(1, residual) * 12 * (4 + residual ** 2) ** -2.5);
/** Headroom is told apart in classes: under half a spread, under one, under two, and so on. */
const CLASSES = 6;

/**
 * A fading histogram of real forecast errors, in spreads. It is kept apart by headroom, the distance in spreads from
 * the forecast up to the recent highs: demand at its high seldom jumps, and demand in a lull often does.
 */
export class Residuals {
  private readonly counts = Array.from({ length: CLASSES }, () => new Float64Array(RESIDUALS.length));
  private readonly growth: number;
  private recency = 1;
  private steps = 0;
  private total = 0;

  constructor(halfLife: number) {
    this.growth = 2 ** (1 / halfLife);
  }

  /** Takes the values of one step, and what was predicted for them. */
  add(values: number[], { centre, spread }: Estimate, headroom: number): void {
    this.recency *= this.growth;
    // Errors are weighted by their size in requests, so that hours without traffic do not set the margin for peaks.
    // The limit keeps one spike from setting it for weeks.
    const limit = FAR_DEVIATIONS * (this.total / this.steps || Infinity);
    const weight = this.recency * Math.min(spread * (centre + 2 * spread), limit);
    const counts = this.counts[classOf(headroom)]!;
    for (const value of values) {
      const bin = Math.round(Math.asinh((value - centre) / spread) / BIN_WIDTH);
      counts[clamp(bin, -BINS_A_SIDE, BINS_A_SIDE) + BINS_A_SIDE]! += weight / values.length;
    }
    this.steps += this.recency;
    this.total += weight;
  }

  /** The probability of each of `RESIDUALS`. Each class further away counts a third as much. */
  probabilities(headroom: number): number[] {
    const priorWeight = PRIOR_STEPS * this.recency * (this.total / this.steps || 1);
    const weights = PRIOR.map((probability) => priorWeight * probability);
    for (let index = 0; index < CLASSES; index++) {
      const counts = this.counts[index]!;
      const likeness = 3 ** -Math.abs(index - classOf(headroom));
      for (let bin = 0; bin < counts.length; bin++) weights[bin]! += likeness * counts[bin]!;
    }
    const sum = weights.reduce((total, weight) => total + weight);
    return weights.map((weight) => weight / sum);
  }
}

function classOf(headroom: number): number {
  return clamp(Math.floor(Math.log2(headroom)) + 2, 0, CLASSES - 1);
}
