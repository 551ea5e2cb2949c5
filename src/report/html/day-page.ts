import { max } from "d3-array";
import { dateAndTime, figure, wholePercent } from "../../wording.ts";
import { gpuHours } from "../cost.ts";
import {
  byImportance,
  comingDay,
  type DayReport,
  groupedActions,
  headline,
  isPlanned,
  pastDay,
  type Reported,
  totals,
} from "../daily.ts";
import { floorReplicaHours } from "../plan-summary.ts";
import { dayCharts } from "./day-charts.ts";
import { weeklyHeatMap } from "./heat-map.ts";
import { bullets, type Child, element, page, table, targetSection } from "./page.ts";

/** Beyond these, targets get their figures but no charts, which keeps the file small enough to mail. */
const TARGETS_DRAWN = 25;

export function dayDetails(report: DayReport, withCharts: boolean): Child[] {
  const yesterday = pastDay(report);
  const remarks = [...Object.values(report.basis.origins), ...report.notices.map(({ message }) => message)];
  return [
    bullets(comingDay(report)),
    ...(withCharts ? dayCharts(report) : []),
    element("p.note", [`Times are in ${report.target.timezone}.`, ...remarks].join(" ")),
    ...(yesterday.length > 0 ? [element("h3", "Yesterday"), bullets(yesterday)] : []),
    ...(withCharts ? weeklyHeatMap(report) : []),
  ];
}

function overview(plans: DayReport[]): HTMLElement {
  const isScored = plans.some(({ yesterday }) => yesterday);
  const rows = plans.map((plan) => {
    const { name, timeline, target, yesterday } = plan;
    const peakRps = max(timeline, ({ expectedRps }) => expectedRps);
    const score = yesterday ? wholePercent(yesterday.held) : "-";
    const hours = figure(gpuHours(target, floorReplicaHours(plan)));
    return [
      name,
      peakRps === undefined ? "-" : figure(peakRps),
      String(max(timeline, ({ floor }) => floor)),
      hours,
      ...(isScored ? [score] : []),
    ];
  });
  return table(["Target", "Peak req/s", "Highest floor", "GPU-hours", ...(isScored ? ["Held yesterday"] : [])], rows);
}

/** The page of `plan` and `report`. */
export function dayPage(reports: readonly Reported[]): string {
  const plans = byImportance(reports).filter(isPlanned);
  const [first] = plans;
  const when = first
    ? ` · ${dateAndTime(first.timeline[0]!.timeMs, first.target.timezone)} (${first.target.timezone})`
    : "";
  return page(
    element("p.kicker", `Forewarm${when}`),
    element("h1", headline(reports)),
    element("p", totals(reports)),
    groupedActions(reports).map(({ names, message }) => element("p.action", element("b", `${names}: `), message)),
    plans.length > 1 && overview(plans),
    plans.map((plan, index) => targetSection([plan.name], index === 0, dayDetails(plan, index < TARGETS_DRAWN))),
  );
}
