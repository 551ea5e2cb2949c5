import type { Climb, TickFloor } from "../demo/climbs.ts";
import type { SizedTarget } from "../target.ts";
import { DAY_MS, MINUTE_MS } from "../time.ts";
import { counted, dayAndTime, localTime, percent, rate, span } from "../wording.ts";
import { dayChart, timeAxis } from "./plan-text.ts";
import { type Colors, table } from "./terminal.ts";

export interface DemoWeek {
  target: SizedTarget;
  ticks: TickFloor[];
  /** Demand in replicas, a value a minute. */
  load: Float64Array;
  climbs: Climb[];
}

function weekCharts({ target, ticks, load }: DemoWeek, colors: Colors): string[] {
  const [ticksPerDay, minutesPerDay] = [DAY_MS / target.intervalMs, DAY_MS / MINUTE_MS];
  const floors = ticks.map(({ floor }) => floor);
  const top = Math.max(...floors);
  const days = Array.from({ length: ticks.length / ticksPerDay }, (_, day) => {
    const name = localTime(ticks[day * ticksPerDay]!.timeMs, target.timezone).toFormat("ccc");
    return [
      `  ${name}  demand  ${colors.cyan(dayChart(load.subarray(day * minutesPerDay, (day + 1) * minutesPerDay), top))}`,
      `       floor   ${colors.green(dayChart(floors.slice(day * ticksPerDay, (day + 1) * ticksPerDay), top))}`,
    ];
  });
  return [...days.flat(), `               ${colors.dim(timeAxis(ticks[0]!.timeMs, target.timezone))}`];
}

function climbRow(climb: Climb, { timezone, capacityRps }: DemoWeek["target"]): string[] {
  const clock = (timeMs: number): string => localTime(timeMs, timezone).toFormat("HH:mm");
  return [
    dayAndTime(climb.timeMs, timezone),
    `${climb.from} -> ${climb.to}`,
    climb.reason,
    climb.readyMs === undefined ? "never" : clock(climb.readyMs),
    `${clock(climb.peakMs)}, ${rate(climb.peakLoad * capacityRps)}`,
    percent(climb.unserved),
    percent(climb.unservedAlone),
  ];
}

export function demoText(week: DemoWeek, colors: Colors): string {
  const { target, climbs } = week;
  const large = climbs.filter(({ from, to }) => to - from > 1);
  const inTime = large.filter(({ readyMs = Infinity, peakMs }) => readyMs <= peakMs);
  const head = ["Rises from", "Floor", "Why", "Ready", "Peak", "Unserved", "HPA alone"];
  return [
    colors.bold("A working week of generated traffic, with Forewarm's real decisions and a simulated HPA"),
    `One replica serves ${rate(target.capacityRps)} and takes ${span(target.coldStartMs)} to start. Times are in ${target.timezone}.`,
    "",
    ...weekCharts(week, colors),
    "",
    table(
      head,
      large.map((climb) => climbRow(climb, target)),
      [5, 6],
      colors,
    ),
    "",
    `Replicas were ready before ${inTime.length} of these ${counted(large.length, "peak")}. "Unserved" is a share of the demand in the`,
    `hour after the raise. Not listed: ${counted(climbs.length - large.length, "rise")} of a single replica.`,
  ].join("\n");
}
