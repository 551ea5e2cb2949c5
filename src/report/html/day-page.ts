import { dateAndTime } from "../../wording.ts";
import { byImportance, type DayReport, groupedActions, headline, isPlanned, type Reported, totals } from "../daily.ts";
import { comingDay, pastDay } from "../day-sentences.ts";
import { fleetTable, plannedGpus } from "../fleet.ts";
import { dayCharts } from "./day-charts.ts";
import { gpuChartsByPool } from "./gpu-chart.ts";
import { weeklyHeatMap } from "./heat-map.ts";
import { action, bullets, type Child, element, page, reportTable, TARGETS_DRAWN, targetSection } from "./page.ts";

function dayDetails(report: DayReport, withCharts: boolean): Child[] {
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

function fleetCharts(plans: readonly DayReport[]): HTMLElement[] {
  if (!plans[0]) return [];
  const { timeline, target } = plans[0];
  const axis = { fromMs: timeline[0]!.timeMs, stepMs: target.intervalMs, timezone: target.timezone };
  const members = plans.map((plan) => ({
    name: plan.name,
    pool: plan.pool ?? plan.target.pool,
    gpus: plannedGpus(plan),
  }));
  return gpuChartsByPool("GPUs that the floors will keep", axis, members);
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
    groupedActions(reports).map(({ names, message }) => action(names, message)),
    reports.length > 1 && reportTable(fleetTable(byImportance(reports))),
    totals(reports).map((total) => element("p", total)),
    reports.length > 1 ? fleetCharts(plans) : [],
    plans.map((plan, index) => targetSection([plan.name], index === 0, dayDetails(plan, index < TARGETS_DRAWN))),
  );
}
