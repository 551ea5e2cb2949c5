import { greatest } from "d3-array";
import { type Plan, PLAN_HORIZON_MS } from "../floor/result.ts";
import { calendarWindows } from "../floor/schedules.ts";
import type { Yesterday } from "../journal/yesterday.ts";
import { counted, dayAndTime, figure, rate, wholePercent } from "../wording.ts";
import { hours, spending } from "./cost.ts";
import type { DayReport } from "./daily.ts";
import { figureSentences } from "./figures.ts";
import { floorReplicaHours } from "./plan-summary.ts";
import { HOUR_MS } from "../time.ts";

const WINDOWS_SHOWN = 5;
const QUIET_SHARE = 0.1;

function warming({ timeline, target }: Plan): string {
  const top = greatest(timeline, ({ floor }) => floor)!;
  const lowest = Math.min(...timeline.slice(0, timeline.indexOf(top) + 1).map(({ floor }) => floor));
  const level = (share: number): number => lowest + share * (top.floor - lowest);
  // Warming starts with the first rise that gets halfway to the top, so a small raise in the night does not count.
  const firstLow = timeline.findIndex(({ floor }) => floor === lowest);
  const halfway = timeline.findIndex(({ floor }, tick) => tick > firstLow && floor >= level(0.5));
  const lastQuiet = timeline.slice(0, halfway).findLastIndex(({ floor }) => floor <= level(QUIET_SHARE));
  const start = top.floor > lowest && timeline[lastQuiet + 1];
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
    // A peak first appears in a forecast when it is one cold start and one interval away.
    ...(peak?.expectedRps && figure(peak.expectedRps) !== "0"
      ? [
          `Demand peaks at about ${rate(peak.expectedRps)} around ${at(peak.timeMs + target.coldStartMs + target.intervalMs)}.`,
        ]
      : []),
    warming(plan),
    `Estimated cost of the floor${target.observe ? " (observed only, so it is not set)" : ""}: ${spending(target, floorReplicaHours(plan))}.`,
    ...windows.map(
      (window) =>
        `The ${window.kind} "${window.name}" keeps ${counted(window.minReplicas, "replica")} from ${at(window.fromMs)} to ${at(window.toMs)}.`,
    ),
  ];
}

function forecastSentences({ actualPeakRps, expectedPeakRps = 0, error = NaN, held = 0 }: Yesterday): string[] {
  if (actualPeakRps === undefined) return [];
  const meanError = Number.isFinite(error) ? ` The mean forecast error was ${wholePercent(error)}.` : "";
  return [
    `Demand peaked at ${rate(actualPeakRps)}, and ${rate(expectedPeakRps)} was expected.${meanError}`,
    `Demand stayed within the upper forecast ${wholePercent(held)} of the time.`,
  ];
}

export function pastDay({ yesterday, noRecord, target }: DayReport): string[] {
  if (!yesterday) return noRecord ? [noRecord] : [];
  const { firstTokenSeconds, queueSeconds, recordedHours, range } = yesterday;
  const waits = [
    ...(firstTokenSeconds === undefined ? [] : [`${figure(firstTokenSeconds)} s for the first token`]),
    ...(queueSeconds === undefined ? [] : [`${figure(queueSeconds)} s in the queue`]),
  ];
  const [recorded, length] = [hours(recordedHours), hours((range.toMs - range.fromMs) / HOUR_MS)];
  return [
    ...(recorded === length ? [] : [`Only ${recorded} of the day's ${length} hours were recorded.`]),
    ...figureSentences(yesterday, [target]),
    ...forecastSentences(yesterday),
    ...(waits.length > 0 ? [`At the 95th percentile, users waited ${waits.join(" and ")}.`] : []),
    `Cost of the floor: ${spending({ ...target, gpuHourPrice: yesterday.day.gpuHourPrice }, yesterday.floorReplicaHours)}.`,
  ];
}
