import { clamp } from "./statistics.ts";

const BIN_WIDTH = 0.05;
const BINS_A_SIDE = 100;
/** The errors, in spreads, that are told apart: 0.05 apart near zero and 5% apart further out, up to 74. */
export const ERRORS = Float64Array.from({ length: 2 * BINS_A_SIDE + 1 }, (_, bin) =>
  Math.sinh((bin - BINS_A_SIDE) * BIN_WIDTH),
);
const SITUATIONS = 10;
/** Errors from the next situation along count this much. */
const NEIGHBOUR_WEIGHT = 0.4;

/** A fading histogram of real forecast errors, kept apart by the situation (0 to 1) in which each forecast was made. */
export class PastErrors {
  private readonly counts = Array.from({ length: SITUATIONS }, () => new Float64Array(ERRORS.length));
  private readonly growth: number;
  private weight = 1;

  constructor(halfLife: number) {
    this.growth = 2 ** (1 / halfLife);
  }

  add(error: number, situation: number, importance = 1): void {
    // Each error counts a little more than the last, which fades the others without touching them.
    this.weight *= this.growth;
    const bin = clamp(Math.round(Math.asinh(error) / BIN_WIDTH), -BINS_A_SIDE, BINS_A_SIDE) + BINS_A_SIDE;
    this.counts[rowOf(situation)]![bin]! += this.weight * importance;
  }

  /** The share of each of `ERRORS` in situations like this one. With none yet, the error is taken to be zero. */
  like(situation: number): Float64Array {
    const shares = new Float64Array(ERRORS.length);
    shares[BINS_A_SIDE] = Number.EPSILON;
    for (let row = 0; row < SITUATIONS; row++) {
      const counts = this.counts[row]!;
      const likeness = NEIGHBOUR_WEIGHT ** Math.abs(row - rowOf(situation));
      for (let bin = 0; bin < shares.length; bin++) shares[bin]! += likeness * counts[bin]!;
    }
    let total = 0;
    for (let bin = 0; bin < shares.length; bin++) total += shares[bin]!;
    for (let bin = 0; bin < shares.length; bin++) shares[bin]! /= total;
    return shares;
  }
}

function rowOf(situation: number): number {
  return clamp(Math.floor(situation * SITUATIONS), 0, SITUATIONS - 1);
}

/** The error that is not exceeded in `coverage` of the cases. */
export function errorQuantile(shares: Float64Array, coverage: number): number {
  let bin = ERRORS.length - 1;
  for (let above = shares[bin]!; bin > 0 && above <= 1 - coverage; above += shares[bin]!) bin--;
  return ERRORS[bin]!;
}
