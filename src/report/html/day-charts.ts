import * as Plot from "@observablehq/plot";
import { max, range } from "d3-array";
import { PLAN_HORIZON_MS } from "../../floor/result.ts";
import { calendarWindows } from "../../floor/schedules.ts";
import type { Entry } from "../../journal/types.ts";
import { indexAt, peakIn, sampleTime, type Series } from "../../series.ts";
import { DAY_MS, HOUR_MS, type TimeRange } from "../../time.ts";
import { dayAndTime, rate } from "../../wording.ts";
import type { DayReport } from "../daily.ts";
import { chart, colour, hoverStrips, legend, REPLICA_SCALE, timeScale } from "./chart.ts";

/** At most one point for each five minutes, which shows the highest rate in them. */
function pointsIn(
  series: Series | undefined,
  { fromMs, toMs }: TimeRange,
): { timeMs: number; rps: number | undefined }[] {
  if (!series) return [];
  const stepMs = Math.max(series.stepMs, HOUR_MS / 12);
  return range(sampleTime(series, indexAt(series, fromMs)), toMs - stepMs + 1, stepMs).map((startMs) => ({
    timeMs: Math.max(fromMs, startMs + stepMs / 2),
    rps: peakIn(series, { fromMs: startMs, toMs: startMs + stepMs }),
  }));
}

function describe({ target, history, timeline, yesterday }: DayReport, strip: TimeRange): string {
  const inStrip = ({ timeMs }: { timeMs: number }): boolean =>
    timeMs < strip.toMs && timeMs + target.intervalMs > strip.fromMs;
  const forecasts: { expectedRps?: number | undefined; upperRps?: number | undefined; floor?: number | undefined }[] = [
    ...(yesterday?.ticks ?? []),
    ...timeline,
  ].filter(inStrip);
  const rates = {
    Demand: history && strip.fromMs < timeline[0]!.timeMs ? peakIn(history, strip) : undefined,
    Expected: max(forecasts, ({ expectedRps }) => expectedRps),
    Upper: max(forecasts, ({ upperRps }) => upperRps),
  };
  const floor = max(forecasts, (tick) => tick.floor);
  return [
    dayAndTime(strip.fromMs, target.timezone),
    ...Object.entries(rates).flatMap(([label, value]) => (value === undefined ? [] : [`${label}: ${rate(value)}`])),
    ...(floor === undefined ? [] : [`Floor: ${floor}`]),
  ].join("\n");
}

/** Demand above and the floor below, on one time axis. */
export function dayCharts(report: DayReport): HTMLElement[] {
  const { target, history, timeline, yesterday } = report;
  const { timezone, coldStartMs, intervalMs, capacityRps = NaN } = target;
  const nowMs = timeline[0]!.timeMs;
  const shown = {
    fromMs: yesterday?.range.fromMs ?? nowMs - (history ? DAY_MS / 2 : 0),
    toMs: nowMs + PLAN_HORIZON_MS,
  };
  const windows = calendarWindows(target, shown);
  const backdrop = [
    Plot.rect(windows, {
      x1: (window) => Math.max(window.fromMs, shown.fromMs),
      x2: (window) => Math.min(window.toMs, shown.toMs),
      fill: colour("schedule", 0.16),
    }),
    Plot.gridY({ ticks: 4 }),
    Plot.ruleX([nowMs], { stroke: colour("muted"), strokeDasharray: "3 3" }),
  ];
  const hover = (width: number): Plot.Markish =>
    hoverStrips(shown, Math.round(width / 12), (strip) => describe(report, strip));
  const steps = [...timeline, { ...timeline.at(-1)!, timeMs: shown.toMs }];
  // An empty point after the last tick before a gap leaves the gap blank.
  const recorded = (yesterday?.ticks ?? []).flatMap((tick, index, all): Partial<Entry>[] =>
    (all[index + 1]?.timeMs ?? nowMs) - tick.timeMs > 1.5 * intervalMs ? [tick, { timeMs: tick.timeMs }] : [tick],
  );
  const startsPerLead = Math.ceil(coldStartMs / intervalMs);
  const ready = (_: unknown, index: number): number =>
    Math.min(...steps.slice(Math.max(0, index - startsPerLead), index + 1).map(({ floor }) => floor));
  // A tick's forecast covers some time after it, so it is drawn in the middle of that time.
  const aheadOf = ({ timeMs = 0 }: { timeMs?: number }): number =>
    Math.min(shown.toMs, timeMs + (coldStartMs + intervalMs) / 2);

  const demand = chart("Demand and its forecast", (width) => ({
    height: 230,
    x: timeScale(shown, timezone, width),
    y: { label: "Requests a second", zero: true, nice: true, ticks: 4 },
    marks: [
      ...backdrop,
      ...[recorded, timeline].flatMap((points) => [
        Plot.areaY(points, { x: aheadOf, y1: "expectedRps", y2: "upperRps", fill: colour("forecast", 0.22) }),
        Plot.lineY(points, { x: aheadOf, y: "expectedRps", stroke: colour("forecast") }),
      ]),
      Plot.lineY(pointsIn(history, { fromMs: shown.fromMs, toMs: nowMs }), {
        x: "timeMs",
        y: "rps",
        stroke: colour("demand"),
        strokeWidth: 1.2,
      }),
      Plot.text([nowMs], {
        x: (timeMs) => timeMs,
        text: () => "now",
        frameAnchor: "top",
        dx: 16,
        fill: colour("muted"),
      }),
      hover(width),
    ],
  }));
  const floor = chart("The floor", (width) => ({
    height: 180,
    x: timeScale(shown, timezone, width),
    y: REPLICA_SCALE,
    marks: [
      ...backdrop,
      Plot.areaY(recorded, { x: "timeMs", y1: 0, y2: "applied", curve: "step-after", fill: colour("floor", 0.3) }),
      Plot.lineY(recorded, {
        x: "timeMs",
        y: "running",
        curve: "step-before",
        stroke: colour("replicas"),
        strokeWidth: 1,
      }),
      Plot.areaY(steps, { x: "timeMs", y: ready, curve: "step-after", fill: colour("floor", 0.3) }),
      Plot.areaY(steps, { x: "timeMs", y1: ready, y2: "floor", curve: "step-after", fill: colour("warming") }),
      Plot.lineY(steps, { x: "timeMs", y: "floor", curve: "step-after", stroke: colour("floor"), strokeWidth: 1 }),
      Plot.lineY(pointsIn(history, { fromMs: shown.fromMs, toMs: nowMs }), {
        x: "timeMs",
        y: ({ rps }) => rps / capacityRps,
        stroke: colour("demand"),
        strokeWidth: 1,
      }),
      Plot.lineY(timeline, {
        x: aheadOf,
        y: ({ expectedRps }) => expectedRps / capacityRps,
        stroke: colour("forecast"),
        strokeWidth: 1,
      }),
      hover(width),
    ],
  }));
  const keys = {
    ...(history && {
      Demand: colour("demand"),
      Expected: colour("forecast"),
      "Up to the upper forecast": colour("forecast", 0.3),
    }),
    "Floor, ready": colour("floor", 0.5),
    "Floor, warming up": colour("warming"),
    ...(yesterday && { "Replicas running": colour("replicas") }),
    ...(windows.length > 0 && { Scheduled: colour("schedule", 0.3) }),
  };
  return [legend(keys), ...(history ? demand : []), ...floor];
}
