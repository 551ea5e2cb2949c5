import type { Band } from "./contract.ts";
import { errorQuantile, ERRORS } from "./past-errors.ts";

/** Demand in requests a second. Read it with the functions below: its fields are on the models' own scale. */
export interface Distribution extends Band {
  shares: Float64Array;
  ceiling: number;
}

export function rateOf(value: number, ceiling: number): number {
  return Math.min(ceiling, Math.max(0, value)) ** 2;
}

export function quantile({ centre, spread, shares, ceiling }: Distribution, probability: number): number {
  return rateOf(centre + spread * errorQuantile(shares, probability), ceiling);
}

/** The expected demand above `rps`, counting at most `limitRps` of it. */
export function meanExcess(demand: Distribution, rps: number, limitRps = Infinity): number {
  let sum = 0;
  for (let bin = ERRORS.length - 1; bin >= 0; bin--) {
    const above = rateOf(demand.centre + demand.spread * ERRORS[bin]!, demand.ceiling) - rps;
    if (above <= 0) break;
    sum += demand.shares[bin]! * Math.min(limitRps, above);
  }
  return sum;
}
