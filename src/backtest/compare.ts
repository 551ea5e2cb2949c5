import { least } from "d3-array";
import type { Series } from "../series.ts";
import type { SizedTarget } from "../target.ts";
import { DAY_MS, type TimeRange } from "../time.ts";
import { hourlySchedule } from "./hourly-schedule.ts";
import { fixedFleet, foresight, lastWeeksPeak, ownSchedules, type Policy } from "./rivals.ts";
import { countChanges, type Score, scoreSimulation } from "./score.ts";
import { loadByMinute, simulate, type Simulation } from "./simulate.ts";
import type { HpaModel } from "./simulated-hpa.ts";

export const POLICY_NAMES = {
  "hpa-alone": "HPA alone",
  "fixed-fleet": "Fixed fleet for the peak",
  "last-week": "Last week's peak",
  "hourly-schedule": "Hourly schedule",
  "own-schedules": "Your schedules",
  forewarm: "Forewarm",
  foresight: "Perfect foresight",
};

export type PolicyName = keyof typeof POLICY_NAMES;

export interface Trial extends Score {
  hpaTarget: number;
}

export interface Outcome {
  policy: PolicyName;
  floors: number[];
  changesPerDay: number;
  /** On the HPA as it is. */
  present: Trial;
  /** On the HPA target that suits this policy best. */
  tuned: Trial;
}

/** Everything that the policies are run against. */
export interface Scenario {
  target: SizedTarget;
  series: Series;
  range: TimeRange;
  ticksMs: number[];
  hpa: HpaModel;
  resting: number;
  maximum: number;
}

export interface Comparison {
  /** Demand in replicas, a value a minute. */
  load: Float64Array;
  outcomes: Outcome[];
  /** Forewarm at several coverages, on the HPA target that suits the configured one. */
  trades: (Trial & { coverage: number })[];
}

const HPA_TARGETS = [0.5, 0.6, 0.7, 0.8, 0.9, 1];
/** Moving the HPA's target further must cut waste by this share to be worth the risk. */
const WORTH_RETUNING = 0.03;

export function simulationOf(
  scenario: Scenario,
  load: Float64Array,
  { policy, floors }: Pick<Outcome, "policy" | "floors">,
  hpaTarget: number,
): Simulation {
  const { target, series, hpa } = scenario;
  // A fixed fleet has no HPA.
  const maximum = policy === "fixed-fleet" ? floors[0]! : scenario.maximum;
  return simulate(
    load,
    floors,
    { intervalMs: target.intervalMs, stepMs: series.stepMs },
    {
      hpa: { ...hpa, target: hpaTarget },
      coldStartMs: target.coldStartMs,
      maximum,
    },
  );
}

function rivalsOf({ series, target, range }: Scenario): [PolicyName, Policy | undefined][] {
  const hasCalendar = target.schedules.length + target.events.length > 0;
  return [
    ["hpa-alone", () => 0],
    ["fixed-fleet", fixedFleet(series, target, range)],
    ["last-week", range.fromMs - series.startMs >= 6.5 * DAY_MS ? lastWeeksPeak(series, target) : undefined],
    ["hourly-schedule", hourlySchedule(series, target, range.fromMs)],
    ["own-schedules", hasCalendar ? ownSchedules(target) : undefined],
  ];
}

/** Runs Forewarm's floors, given for each coverage, and those of the alternatives under the same HPA. */
export function compare(scenario: Scenario, floorsByCoverage: Map<number, number[]>): Comparison {
  const { target, series, range, ticksMs, hpa, resting, maximum } = scenario;
  const load = loadByMinute(series, target.capacityRps, range);
  const floorsOf = (policy: Policy): number[] =>
    ticksMs.map((tickMs) => Math.min(maximum, Math.max(resting, policy(tickMs))));
  const trial = (policy: PolicyName, floors: number[], hpaTarget: number): Trial => ({
    ...scoreSimulation(load, simulationOf(scenario, load, { policy, floors }, hpaTarget), target.coverage),
    hpaTarget,
  });
  // A shallow shortage hardly counts as waste, yet one that lasts builds a queue.
  const tolerableMinutes = (1 - target.coverage) * load.filter((demand) => demand >= 0).length;
  const outcome = (policy: PolicyName, floors: number[]): Outcome => {
    const present = trial(policy, floors, hpa.target);
    const others =
      hpa.kind === "queue" || policy === "fixed-fleet" ? [] : HPA_TARGETS.filter((other) => other !== hpa.target);
    const trials = [present, ...others.map((other) => trial(policy, floors, other))].filter(
      ({ minutesShort }) => minutesShort <= Math.max(present.minutesShort, tolerableMinutes),
    );
    const leastWaste = Math.min(...trials.map(({ waste }) => waste));
    const goodEnough = trials.filter(({ waste }) => (1 - WORTH_RETUNING) * waste <= leastWaste);
    const tuned = least(goodEnough, ({ hpaTarget }) => Math.abs(hpaTarget - hpa.target))!;
    return {
      policy,
      floors,
      changesPerDay: (countChanges(floors) * DAY_MS) / (range.toMs - range.fromMs),
      present,
      tuned,
    };
  };

  const ours = outcome("forewarm", floorsByCoverage.get(target.coverage)!);
  const rivals = rivalsOf(scenario).flatMap(([name, policy]) => (policy ? [outcome(name, floorsOf(policy))] : []));
  return {
    load,
    outcomes: [...rivals, ours, outcome("foresight", floorsOf(foresight(series, target)))],
    trades: [...floorsByCoverage].map(([coverage, floors]) => ({
      ...trial("forewarm", floors, ours.tuned.hpaTarget),
      coverage,
    })),
  };
}
