import { groups, max, range, sum } from "d3-array";
import { figuresOf } from "../journal/figures.ts";
import { figure } from "../wording.ts";
import { cost, gpuHours, hours, money } from "./cost.ts";
import { type DayReport, isPlanned, type Reported } from "./daily.ts";
import { orUnknown, type ReportTable, UNKNOWN, withoutEmptyColumns } from "./figures.ts";
import { floorReplicaHours } from "./plan-summary.ts";

const WORDS = ["Target", "Pool", "Reason"];
const NUMBERS = ["Floor now", "GPUs now", "Peak GPUs", "GPU-hours", "Cost", "Used yesterday", "Short yesterday"];

/** The GPUs that the floor keeps at each planned tick. */
export function plannedGpus({ timeline, target }: DayReport): number[] {
  return timeline.map(({ floor }) => floor * (target.gpusPerReplica ?? 1));
}

/** The peak is that of the sum, because targets peak at different times. */
function numbers(plans: readonly DayReport[]): string[] {
  const byTarget = plans.map(plannedGpus);
  const gpus = range(max(byTarget, ({ length }) => length) ?? 0).map((tick) => sum(byTarget, (each) => each[tick]));
  const costs = plans.flatMap((plan) => cost(plan.target, floorReplicaHours(plan)) ?? []);
  const yesterday = figuresOf(plans.flatMap((plan) => plan.yesterday?.day ?? []));
  return [
    String(sum(plans, ({ floor }) => floor)),
    orUnknown(gpus[0], figure),
    orUnknown(max(gpus), figure),
    hours(sum(plans, (plan) => gpuHours(plan.target, floorReplicaHours(plan)))),
    costs.length === plans.length && plans[0] ? money(plans[0].target, sum(costs)) : UNKNOWN,
    orUnknown(yesterday.gpuHours, (used) => `${hours(used)} GPU-h`),
    orUnknown(yesterday.minutesShort, (minutes) => `${figure(minutes)} min`),
  ];
}

/** A row for each target, then for each pool, and the total. */
export function fleetTable(reports: readonly Reported[]): ReportTable {
  const plans = reports.filter(isPlanned);
  const pools = groups(plans, ({ target }) => target.pool?.name).flatMap(([name, members]) => {
    const size = max(members, ({ pool, target }) => pool?.gpus ?? target.pool?.gpus);
    return name === undefined ? [] : [[`Pool ${name}${size ? ` (${size} GPUs)` : ""}`, "", "", ...numbers(members)]];
  });
  return withoutEmptyColumns({
    head: [...WORDS, ...NUMBERS],
    rows: reports.map((report) =>
      isPlanned(report)
        ? [report.name, report.target.pool?.name ?? "", report.reason, ...numbers([report])]
        : [report.name, "", report.reason, ...NUMBERS.map(() => UNKNOWN)],
    ),
    totals: [...pools, ["Total", "", "", ...numbers(plans)]],
    firstNumber: WORDS.length,
  });
}
