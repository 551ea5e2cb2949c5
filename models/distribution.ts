import type { Estimate } from "./contract.ts";
import { RESIDUALS } from "./residuals.ts";

/** Demand in requests a second. Read it with the functions below: its fields are on the models' own scale. */
export interface Distribution {
  /** A mixture, with weights that add up to 1. */
  readonly components: readonly (Estimate & { weight: number })[];
  /** The probability of each of `RESIDUALS`, in every component. */
  readonly residuals: readonly number[];
  /** No demand is predicted above this. */
  readonly maxRps: number;
}

/** The mean of `valueOf(demand)`, where demand at or below `aboveRps` counts as zero. */
export function expectation(demand: Distribution, aboveRps: number, valueOf: (rps: number) => number): number {
  let sum = 0;
  for (const { centre, spread, weight } of demand.components) {
    for (let bin = RESIDUALS.length - 1; bin >= 0; bin--) {
      const rps = Math.min(demand.maxRps, Math.max(0, centre + spread * RESIDUALS[bin]!) ** 2);
      if (rps <= aboveRps) break;
      sum += weight * demand.residuals[bin]! * valueOf(rps);
    }
  }
  return sum;
}

/** The demand that is not exceeded with this probability. */
export function quantile(demand: Distribution, probability: number): number {
  const { components, residuals, maxRps } = demand;
  // Walks down all components' bins together, always taking the highest value that is left.
  const bins = components.map(() => RESIDUALS.length - 1);
  for (let above = 0; ;) {
    let [top, value] = [0, 0];
    for (let index = 0; index < bins.length; index++) {
      const candidate = components[index]!.centre + components[index]!.spread * RESIDUALS[bins[index]!]!;
      if (candidate > value) [top, value] = [index, candidate];
    }
    above += components[top]!.weight * residuals[bins[top]!--]!;
    if (value === 0 || above > 1 - probability) return Math.min(maxRps, value ** 2);
  }
}
