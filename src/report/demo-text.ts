import { range as steps } from "d3-array";
import type { Backtest } from "../backtest/result.ts";
import { outcomeOf } from "../backtest/trial.ts";
import type { Raise } from "../demo/raises.ts";
import { DAY_MS, MINUTE_MS } from "../time.ts";
import { counted, dayAndTime, localTime, percent, rate, span } from "../wording.ts";
import { dayChart, timeAxis } from "./plan-text.ts";
import { type Colors, table } from "./terminal.ts";

function weekCharts(week: Backtest, colors: Colors): string[] {
  const { target, traffic, range } = week;
  const [ticksPerDay, minutesPerDay] = [DAY_MS / target.intervalMs, DAY_MS / MINUTE_MS];
  const { floors } = outcomeOf(week, "forewarm").present.simulated;
  const top = Math.max(...floors);
  const days = steps(traffic.demand.length / minutesPerDay).flatMap((day) => {
    const name = localTime(range.fromMs + day * DAY_MS, target.timezone).toFormat("ccc");
    const demand = traffic.demand.subarray(day * minutesPerDay, (day + 1) * minutesPerDay);
    return [
      `  ${name}  demand  ${colors.cyan(dayChart(demand, top))}`,
      `       floor   ${colors.green(dayChart(floors.slice(day * ticksPerDay, (day + 1) * ticksPerDay), top))}`,
    ];
  });
  return [...days, `               ${colors.dim(timeAxis(range.fromMs, target.timezone))}`];
}

function raiseRow(raise: Raise, timezone: string): string[] {
  const clock = (timeMs: number): string => localTime(timeMs, timezone).toFormat("HH:mm");
  return [
    dayAndTime(raise.timeMs, timezone),
    `${raise.from} -> ${raise.to}`,
    raise.reason,
    raise.readyMs === undefined ? "never" : clock(raise.readyMs),
    `${clock(raise.peakMs)}, ${rate(raise.peakRps)}`,
    percent(raise.late),
    percent(raise.lateAlone),
  ];
}

export function demoText(week: Backtest, raises: Raise[], colors: Colors): string {
  const { target } = week;
  const large = raises.filter(({ from, to }) => to - from > 1);
  const inTime = large.filter(({ readyMs = Infinity, peakMs }) => readyMs <= peakMs);
  const head = ["Raised at", "Floor", "Why", "Ready", "Peak", "Late", "Late with HPA alone"];
  const rows = large.map((raise) => raiseRow(raise, target.timezone));
  return [
    colors.bold("A working week of generated traffic, with Forewarm's real decisions and a simulated HPA"),
    `One replica serves ${rate(target.capacityRps)} and takes ${span(target.coldStartMs)} to start. Times are in ${target.timezone}.`,
    "",
    ...weekCharts(week, colors),
    "",
    table(head, rows, [5, 6], colors),
    "",
    `Replicas were ready before ${inTime.length} of these ${counted(large.length, "peak")}. "Late" is the share of requests that queued`,
    `in the hour after the raise. Not listed: ${counted(raises.length - large.length, "raise")} of a single replica.`,
  ].join("\n");
}
