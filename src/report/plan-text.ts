import { firstCap, type Plan, PLAN_HORIZON_MS } from "../floor/result.ts";
import { counted, dateAndTime, dayAndTime, figure, localTime, rate } from "../wording.ts";
import { spending } from "./cost.ts";
import { floorRange, floorReplicaHours, periodsOf } from "./plan-summary.ts";
import { resultText } from "./result-text.ts";
import { type Colors, noticeLines, sparkline, table } from "./terminal.ts";

const CHART_WIDTH = 48;
const BARS_PER_LABEL = 8;
const LATER_FLOORS =
  "Later floors are estimates. The upper forecast widens with distance, so it can be above what the floor serves.";

export function timeAxis(fromMs: number, timezone: string): string {
  return Array.from({ length: CHART_WIDTH / BARS_PER_LABEL }, (_, label) => {
    const timeMs = fromMs + (label * BARS_PER_LABEL * PLAN_HORIZON_MS) / CHART_WIDTH;
    return localTime(timeMs, timezone).toFormat("HH:mm").padEnd(BARS_PER_LABEL);
  })
    .join("")
    .trimEnd();
}

export function dayChart(values: ArrayLike<number>, top: number): string {
  return sparkline(values, CHART_WIDTH, top);
}

export function charts(plan: Plan, colors: Colors): string[] {
  const { timeline, target } = plan;
  const floors = timeline.map(({ floor }) => floor);
  const expected = timeline.map(({ expectedRps = 0 }) => expectedRps);
  const [peakRps, peakFloor] = [Math.max(...expected), Math.max(...floors)];
  const demand = `  Demand  ${colors.cyan(dayChart(expected, peakRps))}  up to ${rate(peakRps)}`;
  return [
    ...(plan.basis.models ? [demand] : []),
    `  Floor   ${colors.green(dayChart(floors, peakFloor))}  up to ${counted(peakFloor, "replica")}`,
    `          ${colors.dim(timeAxis(timeline[0]!.timeMs, target.timezone))}`,
  ];
}

export function planText(plan: Plan, colors: Colors): string {
  const { target, timeline } = plan;
  const { models, origins } = plan.basis;
  const rows = periodsOf(timeline).map((period) => [
    dayAndTime(period.fromMs, target.timezone),
    floorRange(period),
    ...(models ? [figure(period.expectedRps ?? 0), figure(period.upperRps ?? 0)] : []),
    period.reason,
  ]);
  const laterCap = firstCap(timeline, target);
  const head = ["From", "Floor", ...(models ? ["Expected req/s", "Upper req/s"] : []), "Reason"];
  const day = `24 hours from ${dateAndTime(timeline[0]!.timeMs, target.timezone)} (${target.timezone})`;
  return [
    resultText(plan, colors),
    ...noticeLines(laterCap && !timeline[0]!.cap ? [laterCap] : [], "", colors),
    "",
    ...charts(plan, colors),
    "",
    table(head, rows, models ? [1, 2, 3] : [1], colors),
    "",
    `  ${day}. Estimated cost of the floor: ${spending(target, floorReplicaHours(plan))}.`,
    ...Object.values(origins).map((origin) => `  ${origin}`),
    ...(models ? [colors.dim(`  ${LATER_FLOORS}\n  Forecast models: ${models.join(", ")}.`)] : []),
  ].join("\n");
}
