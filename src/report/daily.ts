import { greatest, groups, sum } from "d3-array";
import type { Yesterday } from "../backtest/yesterday.ts";
import { type Notice, NOTICE_STATUS } from "../floor/reasons.ts";
import { firstCap, type Plan, PLAN_HORIZON_MS, type TargetResult } from "../floor/result.ts";
import { calendarWindows } from "../floor/schedules.ts";
import { MINUTE_MS } from "../time.ts";
import { counted, dayAndTime, figure, rate, span, wholePercent } from "../wording.ts";
import { cost, gpuHours, money, spending } from "./cost.ts";
import { floorReplicaHours } from "./plan-summary.ts";

/** A plan, with yesterday's score if it is part of a daily report. */
export interface DayReport extends Plan {
  yesterday?: Yesterday | undefined;
}

export type Reported = DayReport | TargetResult;

const WINDOWS_SHOWN = 5;
const NAMES_SHOWN = 4;
const QUIET_SHARE = 0.1;

export function isPlanned(report: Reported): report is DayReport {
  return "target" in report;
}

/** What someone should act on, including a cap that will bite later in the day. */
export function actionsOf(report: Reported): Notice[] {
  const cap = isPlanned(report) ? firstCap(report.timeline, report.target) : undefined;
  return [...report.notices.filter(({ code }) => NOTICE_STATUS[code] !== "ok"), ...(cap ? [cap] : [])];
}

/** Those that need action first, then the dearest. */
export function byImportance(reports: readonly Reported[]): Reported[] {
  const urgency = (report: Reported): number => (report.status === "failed" ? 2 : Number(actionsOf(report).length > 0));
  const size = (report: Reported): number =>
    isPlanned(report) ? gpuHours(report.target, floorReplicaHours(report)) : 0;
  return reports.toSorted((first, second) => urgency(second) - urgency(first) || size(second) - size(first));
}

/** One entry for each message, so that an outage which hits fifty targets is told once. */
export function groupedActions(reports: readonly Reported[]): { names: string; message: string }[] {
  const all = byImportance(reports).flatMap((report) =>
    actionsOf(report).map(({ message }) => ({ name: report.name, message })),
  );
  return groups(all, ({ message }) => message).map(([message, members]) => {
    const names = members
      .slice(0, NAMES_SHOWN)
      .map(({ name }) => name)
      .join(", ");
    return {
      names: members.length > NAMES_SHOWN ? `${names} and ${members.length - NAMES_SHOWN} more` : names,
      message,
    };
  });
}

export function headline(reports: readonly Reported[]): string {
  const needy = reports.filter((report) => actionsOf(report).length > 0).length;
  if (needy > 0) {
    return reports.length === 1
      ? `${reports[0]!.name} needs action`
      : `${needy} of ${reports.length} targets ${needy === 1 ? "needs" : "need"} action`;
  }
  const isObserving = reports.some((report) => isPlanned(report) && report.target.observe);
  const who = reports.length === 1 ? reports[0]!.name : `all ${reports.length} targets`;
  return `The coming day ${isObserving ? "would be" : "is"} covered for ${who}`;
}

export function totals(reports: readonly Reported[]): string {
  const plans = reports.filter(isPlanned);
  const hours = sum(plans, (plan) => gpuHours(plan.target, floorReplicaHours(plan)));
  const amounts = plans.map((plan) => cost(plan.target, floorReplicaHours(plan)));
  const price = plans[0] && !amounts.includes(undefined) ? ` (${money(plans[0].target, sum(amounts))})` : "";
  const held = plans.flatMap(({ yesterday }) => yesterday?.held ?? []);
  const score =
    held.length > 0 ? ` Yesterday the upper forecast held ${wholePercent(sum(held) / held.length)} of the time.` : "";
  return `Over the next 24 hours the ${reports.length === 1 ? "floor keeps" : "floors keep"} about ${figure(hours)} GPU-hours${price}.${score}`;
}

function warming({ timeline, target }: Plan): string {
  const top = greatest(timeline, ({ floor }) => floor)!;
  const before = timeline.slice(0, timeline.indexOf(top));
  const lowest = Math.min(...before.map(({ floor }) => floor));
  // A replica that comes and goes in the night is not yet the morning's climb.
  const quiet = lowest + QUIET_SHARE * (top.floor - lowest);
  const start = before.length > 0 && timeline[before.findLastIndex(({ floor }) => floor <= quiet) + 1];
  if (!start) return `The floor is at its highest now, at ${counted(top.floor, "replica")}.`;
  const at = (timeMs: number): string => dayAndTime(timeMs, target.timezone);
  return `Warming starts ${at(start.timeMs)}, and ${counted(top.floor, "replica")} ${top.floor === 1 ? "is" : "are"} ready by ${at(top.timeMs + target.coldStartMs)}.`;
}

export function comingDay(plan: Plan): string[] {
  const { timeline, target } = plan;
  const at = (timeMs: number): string => dayAndTime(timeMs, target.timezone);
  const peak = greatest(timeline, ({ expectedRps }) => expectedRps);
  const fromMs = timeline[0]!.timeMs;
  const windows = calendarWindows(target, { fromMs, toMs: fromMs + PLAN_HORIZON_MS }).slice(0, WINDOWS_SHOWN);
  return [
    // A tick's forecast first shows a peak when it comes into the far end of the stretch that it covers.
    ...(peak?.expectedRps && figure(peak.expectedRps) !== "0"
      ? [
          `Demand peaks at about ${rate(peak.expectedRps)} around ${at(peak.timeMs + target.coldStartMs + target.intervalMs)}.`,
        ]
      : []),
    warming(plan),
    `The floor ${target.observe ? "is only observed; it would keep" : "keeps"} about ${spending(target, floorReplicaHours(plan))}.`,
    ...windows.map(
      (window) =>
        `The ${window.kind} "${window.name}" has ${counted(window.minReplicas, "replica")} from ${at(window.fromMs)} to ${at(window.toMs)}.`,
    ),
  ];
}

export function pastDay({ yesterday, target }: DayReport): string[] {
  if (!yesterday) return [];
  const { expectedPeakRps, actualPeakRps, error, held, minutesShort, firstTokenSeconds, queueSeconds, isReplayed } =
    yesterday;
  const felt = [
    firstTokenSeconds === undefined ? [] : [`${figure(firstTokenSeconds)} s to the first token`],
    queueSeconds === undefined ? [] : [`${figure(queueSeconds)} s in the queue`],
  ].flat();
  return [
    `The peak was ${rate(actualPeakRps)} against a forecast of ${rate(expectedPeakRps)}${Number.isFinite(error) ? `; the mean miss was ${wholePercent(error)}` : ""}.`,
    `The upper forecast held ${wholePercent(held)} of the time (the aim is ${wholePercent(target.coverage)}).`,
    ...(minutesShort === undefined ? [] : [`The fleet was under capacity for ${span(minutesShort * MINUTE_MS)}.`]),
    ...(felt.length > 0 ? [`At the 95th percentile, users waited ${felt.join(" and ")}.`] : []),
    `${isReplayed ? "Estimated cost of the floor (simulated)" : "Cost of the floor"}: ${spending(target, yesterday.floorReplicaHours)}.`,
  ];
}
