import { activeRanges } from "../autoscalers/cron.ts";
import type { Autoscaler } from "../floor/autoscaler.ts";
import { restingFloor } from "../floor/ownership.ts";
import type { Series } from "../series.ts";
import { leadMs, type SizedTarget } from "../target.ts";
import { MINUTE_MS, type TimeRange } from "../time.ts";
import { type HpaOverrides, type ReadHpa, readHpa } from "./read-hpa.ts";
import type { Simulated } from "./simulation/simulate.ts";
import { type Traffic, trafficIn } from "./simulation/traffic.ts";

/** One target's traffic in a range, and the autoscaler that it has without Forewarm. */
export interface Scenario extends ReadHpa {
  target: SizedTarget;
  series: Series;
  range: TimeRange;
  traffic: Traffic;
  resting: number;
  maximum: number;
  /** Whether Forewarm already sets the floor, and so is a part of today's set-up. */
  usesForewarm: boolean;
  /** The replicas that the autoscaler's cron triggers ask for in each minute. Absent if it has none. */
  cronReplicas?: Float64Array | undefined;
}

function readCronTriggers({ live }: Autoscaler, range: TimeRange): Pick<Scenario, "cronReplicas" | "problems"> {
  const triggers = live?.scaling.cronTriggers ?? [];
  if (triggers.length === 0) return { problems: [] };
  const minuteOf = (timeMs: number): number => Math.round((timeMs - range.fromMs) / MINUTE_MS);
  const cronReplicas = new Float64Array(minuteOf(range.toMs));
  const problems: string[] = [];
  for (const trigger of triggers.toSorted((one, other) => one.replicas - other.replicas)) {
    const ranges = activeRanges(trigger, range);
    if (!ranges) problems.push(`the cron trigger from "${trigger.start}" to "${trigger.end}" cannot be read`);
    for (const { fromMs, toMs } of ranges ?? []) cronReplicas.fill(trigger.replicas, minuteOf(fromMs), minuteOf(toMs));
  }
  return { cronReplicas, problems };
}

export function scenarioOf(
  { target, autoscaler }: { target: SizedTarget; autoscaler: Autoscaler },
  series: Series,
  range: TimeRange,
  overrides?: HpaOverrides,
): Scenario {
  const read = readHpa(autoscaler.live?.scaling, target.capacityRps, overrides);
  const { cronReplicas, problems } = readCronTriggers(autoscaler, range);
  return {
    ...read,
    problems: [...read.problems, ...problems],
    target,
    series,
    range,
    traffic: trafficIn(series, target.capacityRps, range),
    resting: restingFloor(target, autoscaler),
    maximum: autoscaler.maximum,
    usesForewarm: autoscaler.state !== undefined && !target.observe,
    cronReplicas,
  };
}

/** The target with a floor for each tick, in place of any cron triggers. */
export function withFloors({ target, traffic, hpa, maximum }: Scenario, floors: readonly number[]): Simulated {
  const { intervalMs, gpusPerReplica = 1 } = target;
  return { traffic, hpa, maximum, floors, intervalMs, leadMs: leadMs(target), gpusPerReplica };
}

/** The target as it is without Forewarm: its HPA, resting floor and cron triggers. */
export function withoutForewarm(scenario: Scenario): Simulated {
  return { ...withFloors(scenario, [scenario.resting]), scheduled: scenario.cronReplicas };
}
