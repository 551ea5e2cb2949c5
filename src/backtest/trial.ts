import type { Candidate } from "./choose.ts";
import type { PolicyName } from "./policies.ts";
import type { Scenario } from "./scenario.ts";
import { type Score, scoreOf, wasteOf } from "./simulation/score.ts";
import { simulate, type Simulated, type Timeline } from "./simulation/simulate.ts";

/** Targets that are simulated together. */
export interface Run {
  targets: readonly Simulated[];
  poolGpus: number;
}

/** How one target did under one policy and one HPA threshold. */
export interface Trial extends Score, Candidate {
  simulated: Simulated;
  /** The run that it was a part of. Timelines are large, so they are simulated again when a chart needs them. */
  run: Run;
}

/** A policy with the HPA as it is today, and with the threshold that the backtest would advise for it. */
export interface Outcome<Result = Trial> {
  policy: PolicyName;
  present: Result;
  tuned: Result;
}

export const THRESHOLDS = [0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1];

export function withThreshold(simulated: Simulated, threshold: number | undefined): Simulated {
  return { ...simulated, hpa: { ...simulated.hpa, threshold } };
}

/** Simulates a run, and gives a trial for each of its targets. `scenarios` are in the same order. */
export function trialsOf(scenarios: readonly Scenario[], policy: PolicyName, run: Run): Trial[] {
  return simulate(run.targets, run.poolGpus).map((timeline, index) => {
    const [{ traffic, target, hpa }, simulated] = [scenarios[index]!, run.targets[index]!];
    const score = scoreOf(traffic, timeline);
    const middle = Math.floor(traffic.demand.length / 2);
    const { threshold } = simulated.hpa;
    return {
      ...score,
      policy,
      isRetuned: threshold !== undefined && threshold !== hpa.threshold,
      gpuHours: score.replicaHours * simulated.gpusPerReplica,
      waste: wasteOf(score, target.coverage),
      lateByHalf: [scoreOf(traffic, timeline, 0, middle).late, scoreOf(traffic, timeline, middle).late],
      simulated,
      run,
    };
  });
}

export function timelineOf({ run, simulated }: Trial): Timeline {
  return simulate(run.targets, run.poolGpus)[run.targets.indexOf(simulated)]!;
}

export function outcomeOf<Result>({ outcomes }: { outcomes: Outcome<Result>[] }, name: PolicyName): Outcome<Result> {
  return outcomes.find(({ policy }) => policy === name)!;
}
