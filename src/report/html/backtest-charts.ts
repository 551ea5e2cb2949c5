import * as Plot from "@observablehq/plot";
import { greatest, max, range, sum } from "d3-array";
import { simulationOf } from "../../backtest/compare.ts";
import type { Backtest } from "../../backtest/result.ts";
import { DAY_MS, MINUTE_MS } from "../../time.ts";
import { dayAndTime, figure, localTime, percent } from "../../wording.ts";
import { type Contender, contenders } from "../backtest-tables.ts";
import { gpuHours } from "../cost.ts";
import { chart, colour, hoverStrips, legend, timeScale } from "./chart.ts";
import { element } from "./page.ts";

const DAY_MINUTES = DAY_MS / MINUTE_MS;
const MINUTES_PER_POINT = 5;

/** Each policy once, on the HPA that suits it; the HPA alone as it is today. */
function bestOfEach(backtest: Backtest): Contender[] {
  return contenders(backtest).filter(
    ({ outcome, trial }) => trial === (outcome.policy === "hpa-alone" ? outcome.present : outcome.tuned),
  );
}

export function tradeChart(backtest: Backtest): HTMLElement[] {
  const { target, trades } = backtest;
  const point = (name: string, { replicaHours, unserved }: Contender["trial"]) => ({
    name,
    hours: gpuHours(target, replicaHours),
    unserved: 100 * unserved,
  });
  // The fixed fleet lies so far out that it would squeeze the rest into a corner.
  const rivals = bestOfEach(backtest)
    .filter(({ outcome }) => outcome.policy !== "forewarm" && outcome.policy !== "fixed-fleet")
    .map(({ name, trial }) => point(name, trial));
  const ours = trades.map((trade) => ({
    ...point(`Forewarm at coverage ${trade.coverage}`, trade),
    isSet: trade.coverage === target.coverage,
  }));
  const title = ({ name, hours, unserved }: (typeof rivals)[number]): string =>
    `${name}\n${figure(hours)} GPU-hours\n${percent(unserved / 100)} unserved`;
  const position = { x: "hours", y: "unserved" };
  const drawing = chart("Cost against unserved demand", (width) => ({
    height: 320,
    marginBottom: 40,
    marginTop: 30,
    x: {
      label: "GPU-hours",
      inset: 24,
      ticks: width / 110,
      tickFormat: (hours) => figure(hours),
      grid: true,
    },
    y: { type: "sqrt", label: "Demand unserved, % (square-root scale)", zero: true, inset: 14, ticks: 5, grid: true },
    marks: [
      Plot.line(ours, { ...position, stroke: colour("floor"), strokeWidth: 2 }),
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
        ours.filter(({ isSet }) => isSet),
        { ...position, r: 8, stroke: colour("floor"), strokeWidth: 2, title },
      ),
    ],
  }));
  const keys = { "Forewarm at each coverage; the ring is the one set": colour("floor") };
  const numbers = element(
    "div.legend",
    rivals.map(({ name }, index) => element("span", element("b", `${index + 1} `), name)),
  );
  return [element("h3", "Cost against unserved demand: lower left is better"), legend(keys), numbers, ...drawing];
}

/** Replicas against demand on the busiest day, a chart for each policy, all to one scale. */
export function courseCharts(backtest: Backtest): HTMLElement[] {
  const { load, range: replayed, target } = backtest;
  const firstMidnight =
    (localTime(replayed.fromMs - 1, target.timezone)
      .startOf("day")
      .plus({ days: 1 })
      .toMillis() -
      replayed.fromMs) /
    MINUTE_MS;
  const first =
    greatest(range(firstMidnight, load.length - DAY_MINUTES + 1, DAY_MINUTES), (start) =>
      sum(load.subarray(start, start + DAY_MINUTES)),
    ) ?? 0;
  const minutes = range(first, Math.min(load.length, first + DAY_MINUTES), MINUTES_PER_POINT);
  const timeOf = (minute: number): number => replayed.fromMs + minute * MINUTE_MS;
  const shown = { fromMs: timeOf(first), toMs: timeOf(minutes.at(-1)! + MINUTES_PER_POINT) };
  const policies = bestOfEach(backtest).toSorted(
    (one, other) => Number(other.outcome.policy === "forewarm") - Number(one.outcome.policy === "forewarm"),
  );
  const courses = policies.map(({ outcome, trial }) => simulationOf(backtest, load, outcome, trial.hpaTarget));
  const top = max(minutes, (minute) =>
    Math.max(load[minute]! || 0, ...courses.map(({ replicas }) => replicas[minute]!)),
  );

  const drawings = courses.flatMap(({ replicas, ready }, index) => {
    const points = minutes.map((minute) => ({
      timeMs: timeOf(minute),
      paid: replicas[minute]!,
      ready: ready[minute]!,
      load: load[minute]!,
    }));
    const step = { x: "timeMs", curve: "step-after" } as const;
    const describe = ({ fromMs }: { fromMs: number }): string => {
      const point = points.findLast(({ timeMs }) => timeMs <= fromMs)!;
      return `${dayAndTime(point.timeMs, target.timezone)}\nDemand: ${figure(point.load || 0)} replicas\nReady: ${point.ready} of ${point.paid}`;
    };
    const { name } = policies[index]!;
    const drawing = chart(name, (width) => ({
      height: 140,
      x: timeScale(shown, target.timezone, width),
      y: { label: `Replicas: ${name}`, labelArrow: false, domain: [0, top], nice: true, ticks: 3, grid: true },
      marks: [
        Plot.areaY(points, { ...step, y: "ready", fill: colour("floor", 0.35) }),
        Plot.areaY(points, { ...step, y1: "ready", y2: "paid", fill: colour("warming", 0.7) }),
        Plot.areaY(points, {
          ...step,
          y1: "ready",
          y2: (point) => Math.max(point.ready, point.load || 0),
          fill: colour("short"),
        }),
        Plot.lineY(points, { ...step, y: "load", stroke: colour("demand"), strokeWidth: 1 }),
        hoverStrips(shown, width > 500 ? 48 : 12, describe),
      ],
    }));
    return drawing;
  });
  const keys = {
    Demand: colour("demand"),
    Ready: colour("floor", 0.5),
    "Warming up": colour("warming", 0.7),
    Unserved: colour("short"),
  };
  return [element("h3", `The busiest day under each policy (${target.timezone})`), legend(keys), ...drawings];
}
