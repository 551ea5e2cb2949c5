import * as Plot from "@observablehq/plot";
import { greatest, max, min, range, sum } from "d3-array";
import type { Backtest } from "../../backtest/result.ts";
import { simulate } from "../../backtest/simulation/simulate.ts";
import { outcomeOf, timelineOf, type Trial } from "../../backtest/trial.ts";
import { DAY_MS, MINUTE_MS } from "../../time.ts";
import { dayAndTime, figure, localTime, percent } from "../../wording.ts";
import { optionTable, trialName } from "../backtest-tables.ts";
import { chart, colour, hoverStrips, legend, timeScale } from "./chart.ts";
import { gpuChart } from "./gpu-chart.ts";
import { element } from "./page.ts";

const DAY_MINUTES = DAY_MS / MINUTE_MS;
const MINUTES_PER_POINT = 3;

/** GPU-hours against late requests, for Forewarm's options and for the other policies. */
export function tradeChart(backtest: Backtest): HTMLElement[] {
  const { options, outcomes, today } = backtest;
  if (options.length === 0) return [];
  const point = (name: string, { gpuHours, late }: Trial) => ({ name, gpuHours, late: 100 * late });
  // Fixed replicas cost so much more that they would push the other points into a corner.
  const others = outcomes.filter(({ policy }) => policy !== "forewarm" && policy !== "fixed-fleet");
  const rivals = [...new Set([today, ...others.map(({ tuned }) => tuned)])].map((trial) =>
    point(trialName(backtest, trial), trial),
  );
  const ours = optionTable(backtest).rows.map(({ cells, isMarked }, index) => ({
    ...point(`Forewarm, ${cells[0]}`, options[index]!),
    isMarked,
  }));
  const title = ({ name, gpuHours, late }: (typeof rivals)[number]): string =>
    `${name}\n${figure(gpuHours)} GPU-hours\n${percent(late / 100)} late`;
  const position = { x: "gpuHours", y: "late" };
  const drawing = chart("GPU-hours against late requests", (width) => ({
    height: 320,
    marginBottom: 40,
    marginTop: 30,
    x: { label: "GPU-hours", inset: 24, ticks: width / 110, tickFormat: (hours) => figure(hours), grid: true },
    y: { type: "sqrt", label: "Late requests, % (square-root scale)", zero: true, inset: 14, ticks: 5, grid: true },
    marks: [
      Plot.dot(rivals, { ...position, r: 9, fill: colour("muted"), title }),
      Plot.text(rivals, {
        ...position,
        text: (_, index) => index + 1,
        fill: colour("page"),
        fontWeight: 700,
        pointerEvents: "none",
      }),
      Plot.dot(ours, { ...position, r: 4, fill: colour("floor"), title }),
      Plot.dot(
        ours.filter(({ isMarked }) => isMarked),
        { ...position, r: 8, stroke: colour("floor"), strokeWidth: 2, title },
      ),
    ],
  }));
  const ring = ours.some(({ isMarked }) => isMarked) ? "; the ring marks the advice" : "";
  const numbers = rivals.map(({ name }, index) => element("span", element("b", `${index + 1} `), name));
  return [
    element("h3", "GPU-hours against late requests: lower left is better"),
    legend({ [`Options for Forewarm${ring}`]: colour("floor") }),
    element("div.legend", numbers),
    ...drawing,
  ];
}

/** The first minute of the local day with the most demand, or of the replay if it has no whole day. */
function busiestDay({ traffic: { demand }, range: { fromMs }, target }: Backtest): number {
  const firstMidnight = localTime(fromMs - 1, target.timezone)
    .startOf("day")
    .plus({ days: 1 });
  const starts = range((firstMidnight.toMillis() - fromMs) / MINUTE_MS, demand.length - DAY_MINUTES + 1, DAY_MINUTES);
  return greatest(starts, (start) => sum(demand.subarray(start, start + DAY_MINUTES))) ?? 0;
}

/** Replicas against demand on the busiest day, for Forewarm, today's set-up and the advice, all to one scale. */
export function dayCharts(backtest: Backtest): HTMLElement[] {
  const { traffic, target, today, advised } = backtest;
  const first = busiestDay(backtest);
  const end = Math.min(traffic.demand.length, first + DAY_MINUTES);
  const timeOf = (minute: number): number => backtest.range.fromMs + minute * MINUTE_MS;
  const shown = { fromMs: timeOf(first), toMs: timeOf(end) };
  const trials = [...new Set([outcomeOf(backtest, "forewarm").tuned, advised, today])];
  const days = trials.map(timelineOf).map(({ replicas, ready }) =>
    range(first, end, MINUTES_PER_POINT).map((start) => {
      // A point shows the minute in which the replicas were fullest, so that no overload is hidden.
      const minutes = range(start, Math.min(end, start + MINUTES_PER_POINT));
      const minute = greatest(minutes, (each) => traffic.demand[each]! - ready[each]!) ?? start;
      return { timeMs: timeOf(start), paid: replicas[minute]!, ready: ready[minute]!, demand: traffic.demand[minute]! };
    }),
  );
  const top = max(days.flat(), ({ paid, demand }) => Math.max(paid, demand || 0));

  const drawings = days.flatMap((points, index) => {
    const step = { x: "timeMs", curve: "step-after" } as const;
    const describe = ({ fromMs }: { fromMs: number }): string => {
      const { timeMs, demand, ready, paid } = points.findLast((point) => point.timeMs <= fromMs)!;
      return `${dayAndTime(timeMs, target.timezone)}\nDemand: ${figure(demand || 0)} replicas\nReady: ${ready} of ${paid}`;
    };
    const name = trialName(backtest, trials[index]!);
    const overload = ({ ready, demand }: (typeof points)[number]): number => Math.max(ready, demand || 0);
    return chart(name, (width) => ({
      height: 170,
      x: timeScale(shown, target.timezone, width),
      y: { label: `Replicas: ${name}`, labelArrow: false, domain: [0, top], nice: true, ticks: 3, grid: true },
      marks: [
        Plot.areaY(points, { ...step, y: "ready", fill: colour("floor", 0.35) }),
        Plot.areaY(points, { ...step, y1: "ready", y2: "paid", fill: colour("warming", 0.7) }),
        Plot.areaY(points, { ...step, y1: "ready", y2: overload, fill: colour("short") }),
        Plot.lineY(points, { ...step, y: "demand", stroke: colour("demand"), strokeWidth: 1 }),
        hoverStrips(shown, width > 500 ? 48 : 12, describe),
      ],
    }));
  });
  const keys = {
    Demand: colour("demand"),
    Ready: colour("floor", 0.5),
    Starting: colour("warming", 0.7),
    "Over capacity": colour("short"),
  };
  return [element("h3", `The busiest day (${target.timezone})`), legend(keys), ...drawings];
}

/** The GPUs that each target holds in its trial, stacked. The targets may have been replayed over different times. */
export function stackedGpus(backtests: readonly Backtest[], trials: Trial[], poolGpus?: number): HTMLElement[] {
  const fromMs = min(backtests, (each) => each.range.fromMs)!;
  const minuteOf = (timeMs: number): number => Math.floor((timeMs - fromMs) / MINUTE_MS);
  const runs = [...new Set(trials.map(({ run }) => run))];
  const timelines = new Map(runs.map((run) => [run, simulate(run.targets, run.poolGpus)]));
  const targets = backtests.map(({ name, range: replayed }, index) => {
    const { run, simulated, demandHours } = trials[index]!;
    const gpus = new Float64Array(minuteOf(replayed.toMs));
    gpus.set(timelines.get(run)![run.targets.indexOf(simulated)]!.replicas, minuteOf(replayed.fromMs));
    const size = demandHours * simulated.gpusPerReplica;
    return { name, size, gpus: gpus.map((replicas) => replicas * simulated.gpusPerReplica) };
  });
  // Demand is the same under every policy, so in this order a target has the same colour in each chart.
  targets.sort((one, other) => other.size - one.size);
  return gpuChart({
    fromMs,
    stepMs: MINUTE_MS,
    timezone: backtests[0]!.target.timezone,
    targets,
    poolGpus,
    isSorted: true,
  });
}
