import { range, sum } from "d3-array";
import { withoutForewarm, type Scenario, scenarioOf } from "../backtest/scenario.ts";
import { simulate, type Timeline } from "../backtest/simulation/simulate.ts";
import { userValueOf } from "../floor/ownership.ts";
import { placedReplicas } from "../pool/holding.ts";
import { isSized, tickOf } from "../target.ts";
import type { Observation } from "../tick/types.ts";
import { alignDown, HOUR_MS, MINUTE_MS, SECOND_MS, type TimeRange } from "../time.ts";
import type { EarlierSetup } from "./types.ts";

/** The simulation starts at least this early, and at fixed times, so that each tick continues the last tick's run. */
const WARM_UP_MS = 6 * HOUR_MS;

export interface WithSetup {
  observation: Observation;
  setup: EarlierSetup;
}

/** The demand in replicas, and what the earlier set-up would have run. */
export interface EarlierMinute {
  load: number;
  replicas: number;
  ready: number;
  isStandIn: boolean;
}

/** Each minute of a range, for one target. Empty if its demand or capacity is unknown. */
export type EarlierRun = (name: string, range: TimeRange) => EarlierMinute[];

export function setupOf({ autoscaler, nowMs }: Observation): EarlierSetup {
  const { maximum, live } = autoscaler;
  return {
    seenMs: alignDown(nowMs, SECOND_MS),
    minimum: userValueOf(autoscaler) ?? 0,
    maximum: Number.isFinite(maximum) ? maximum : undefined,
    scaling: live?.scaling ?? { metrics: [] },
  };
}

function scenarioFrom(fromMs: number, { observation, setup }: WithSetup): Scenario | undefined {
  const { target, autoscaler, workload, history, nowMs } = observation;
  const { minimum, scaling } = setup;
  // A workload that a person has paused or stopped would not have scaled under the earlier set-up either.
  const maximum = autoscaler.blocked && workload ? placedReplicas(workload).length : (setup.maximum ?? Infinity);
  if (!history.demand || !isSized(target)) return undefined;
  const before = { ...autoscaler, maximum, live: autoscaler.live && { ...autoscaler.live, scaling } };
  const scenario = scenarioOf({ target, autoscaler: before }, history.demand, { fromMs, toMs: tickOf(target, nowMs) });
  return { ...scenario, resting: minimum };
}

function runningGpus({ observation: { target, workload } }: WithSetup): number {
  return (target.gpusPerReplica ?? 0) * (workload ? placedReplicas(workload).length : 0);
}

/** Members that cannot be simulated keep the GPUs that they have. */
function simulateFrom(
  fromMs: number,
  members: readonly WithSetup[],
  poolGpus: number,
): Map<string, Scenario & Timeline> {
  const all = members.map((member) => scenarioFrom(fromMs, member));
  const scenarios = all.filter((scenario) => scenario !== undefined);
  if (scenarios.length === 0) return new Map();
  const keptGpus = sum(members, (member, index) => (all[index] ? 0 : runningGpus(member)));
  // If more GPUs are in use than the pool should have, the earlier set-up could have used them too.
  const timelines = simulate(scenarios.map(withoutForewarm), Math.max(poolGpus, sum(members, runningGpus)) - keptGpus);
  return new Map(scenarios.map((scenario, index) => [scenario.target.name, { ...scenario, ...timelines[index]! }]));
}

/** Runs the real demand through the earlier set-ups of targets that share `poolGpus`. */
export function earlierRun(members: readonly WithSetup[], poolGpus = Infinity): EarlierRun {
  const byStart = new Map<number, Map<string, Scenario & Timeline>>();
  return (name, { fromMs, toMs }) => {
    const startMs = alignDown(fromMs, WARM_UP_MS) - WARM_UP_MS;
    if (!byStart.has(startMs)) byStart.set(startMs, simulateFrom(startMs, members, poolGpus));
    const run = byStart.get(startMs)!.get(name);
    if (!run) return [];
    return range((fromMs - startMs) / MINUTE_MS, (toMs - startMs) / MINUTE_MS).map((minute) => ({
      load: run.traffic.demand[minute]!,
      replicas: run.replicas[minute]!,
      ready: run.ready[minute]!,
      isStandIn: run.problems.length > 0,
    }));
  };
}
