import { calendarClaim } from "../floor/schedules.ts";
import { peakIn } from "../series.ts";
import { coveredRange } from "../target.ts";
import { DAY_MS, MINUTE_MS, type TimeRange } from "../time.ts";
import { hourlySchedule } from "./hourly-schedule.ts";
import { ticksIn } from "./range.ts";
import { withoutForewarm, type Scenario, withFloors } from "./scenario.ts";
import type { Simulated } from "./simulation/simulate.ts";

export const POLICY_NAMES = {
  "hpa-alone": "HPA alone",
  "fixed-fleet": "Fixed replicas for the peak",
  "fixed-split": "Fixed split",
  "last-week": "Last week's peak",
  "hourly-schedule": "Hourly schedule",
  "own-schedules": "Your schedules",
  forewarm: "Forewarm",
  foresight: "Perfect foresight",
};

export type PolicyName = keyof typeof POLICY_NAMES;

const WEEK_MS = 7 * DAY_MS;
const LAST_WEEK_LOOKAHEAD_MS = 30 * MINUTE_MS;

/** The target with a replica count that never changes, and so with no HPA. */
export function withFixedReplicas(scenario: Scenario, replicas: number): Simulated {
  const hpa = { ...scenario.hpa, threshold: undefined, onQueue: false };
  return { ...withFloors(scenario, [replicas]), hpa, maximum: replicas };
}

/** The policies that Forewarm is compared with, where they apply to this target. The first is the HPA alone. */
export function otherPolicies(scenario: Scenario): Map<PolicyName, Simulated> {
  const { series, target, range, resting, maximum } = scenario;
  const withinLimits = (replicas: number): number => Math.min(maximum, Math.max(resting, replicas));
  const peakReplicas = (during: TimeRange): number => Math.ceil((peakIn(series, during) ?? 0) / target.capacityRps);
  const following = (floorAt: (tickMs: number) => number): Simulated =>
    withFloors(scenario, ticksIn(range, target).map(floorAt).map(withinLimits));
  const lastWeeksPeak = (tickMs: number): number => {
    const toMs = Math.max(coveredRange(target, tickMs).toMs, tickMs + LAST_WEEK_LOOKAHEAD_MS);
    return peakReplicas({ fromMs: tickMs - WEEK_MS, toMs: toMs - WEEK_MS });
  };
  const ownSchedules = (tickMs: number): number => calendarClaim(target, tickMs)?.replicas ?? 0;
  const foresight = (tickMs: number): number => peakReplicas(coveredRange(target, tickMs));

  const policies = new Map<PolicyName, Simulated>();
  policies.set("hpa-alone", withoutForewarm(scenario));
  policies.set("fixed-fleet", withFixedReplicas(scenario, withinLimits(peakReplicas(range))));
  if (range.fromMs - series.startMs >= WEEK_MS - DAY_MS / 2) policies.set("last-week", following(lastWeeksPeak));
  policies.set("hourly-schedule", following(hourlySchedule(series, target, range.fromMs)));
  if ([...target.schedules, ...target.events].some(({ minReplicas }) => minReplicas > 0))
    policies.set("own-schedules", following(ownSchedules));
  return policies.set("foresight", following(foresight));
}
