import { sum } from "d3-array";
import type { Scenario } from "./scenario.ts";
import type { Trial } from "./trial.ts";

export interface Totals {
  gpuHours: number;
  /** Absent unless every target has a price, and all are in one currency. */
  cost: number | undefined;
  late: number;
  podStarts: number;
}

/** The weight of a target's late share among several: the GPU time that its requests need, times its priority. */
function weightOf({ target }: Scenario, { demandHours, simulated }: Trial): number {
  return demandHours * simulated.gpusPerReplica * target.priority;
}

export function weightedMean(scenarios: readonly Scenario[], trials: Trial[], value: (trial: Trial) => number): number {
  const weights = trials.map((trial, index) => weightOf(scenarios[index]!, trial));
  return sum(trials, (trial, index) => weights[index]! * value(trial)) / sum(weights) || 0;
}

/** Adds up one trial for each target. */
export function totalsOf(scenarios: readonly Scenario[], trials: Trial[]): Totals {
  const targets = scenarios.map(({ target }) => target);
  const isPriced = targets.every(
    ({ gpuHourPrice, currency }) => gpuHourPrice !== undefined && currency === targets[0]!.currency,
  );
  return {
    gpuHours: sum(trials, ({ gpuHours }) => gpuHours),
    cost: isPriced ? sum(trials, ({ gpuHours }, index) => gpuHours * targets[index]!.gpuHourPrice!) : undefined,
    late: weightedMean(scenarios, trials, ({ late }) => late),
    podStarts: sum(trials, ({ podStarts }) => podStarts),
  };
}
