import * as Plot from "@observablehq/plot";
import { greatest, groups, range, sum } from "d3-array";
import { dayAndTime, figure } from "../../wording.ts";
import { chart, colour, hoverStrips, legend, timeScale } from "./chart.ts";
import { element } from "./page.ts";

export interface GpuSeries {
  name: string;
  /** One value for each step. NaN counts as none. */
  gpus: ArrayLike<number>;
}

export interface GpusByTarget {
  fromMs: number;
  stepMs: number;
  timezone: string;
  targets: readonly GpuSeries[];
  /** Drawn as a line. */
  poolGpus?: number | undefined;
  /** The targets are already in the order to draw. Otherwise the largest come first. */
  isSorted?: boolean;
}

const COLOURS = ["#4269d0", "#efb118", "#3ca951", "#ff725c", "#6cc5b0", "#a463f2", "#ff8ab7", "#9c6b4e", "#9498a0"];
const MAX_POINTS = 340;

/** Targets that have no colour of their own are added up. */
function layersOf(targets: readonly GpuSeries[], length: number, isSorted = false): GpuSeries[] {
  const sizes = new Map(targets.map((target) => [target, sum(Array.from(target.gpus))]));
  const sorted = isSorted ? [...targets] : targets.toSorted((first, second) => sizes.get(second)! - sizes.get(first)!);
  if (sorted.length <= COLOURS.length) return sorted;
  const others = sorted.splice(COLOURS.length - 1);
  const gpus = range(length).map((step) => sum(others, (target) => target.gpus[step]));
  return [...sorted, { name: `${others.length} other targets`, gpus }];
}

/** A legend and a stacked chart of GPUs by target, against the pool's size. */
export function gpuChart({ fromMs, stepMs, timezone, targets, poolGpus, isSorted }: GpusByTarget): HTMLElement[] {
  const length = Math.max(0, ...targets.map(({ gpus }) => gpus.length));
  if (length === 0) return [];
  const layers = layersOf(targets, length, isSorted);
  const totalAt = (step: number): number => sum(layers, ({ gpus }) => gpus[step]);
  // A point shows the busiest of its steps. Each target's own peak would add up to more than was ever in use.
  const busiest = (first: number, end: number): number => greatest(range(first, Math.min(end, length)), totalAt)!;
  const stride = Math.ceil(length / MAX_POINTS);
  const shown = { fromMs, toMs: fromMs + length * stepMs };
  const points = range(0, length, stride).map((first) => ({
    timeMs: fromMs + first * stepMs,
    step: busiest(first, first + stride),
  }));
  points.push({ ...points.at(-1)!, timeMs: shown.toMs });
  const areas = layers.flatMap(({ gpus }, layer) =>
    points.map(({ timeMs, step }) => ({ timeMs, gpus: gpus[step] || 0, fill: COLOURS[layer] })),
  );
  const limit = poolGpus === undefined ? [] : [poolGpus];
  const drawing = chart("GPUs by target", (width) => ({
    height: 260,
    x: timeScale(shown, timezone, width),
    y: { label: "GPUs", zero: true, nice: true, ticks: 5 },
    color: { type: "identity" },
    marks: [
      Plot.gridY({ ticks: 5 }),
      Plot.areaY(areas, { x: "timeMs", y: "gpus", fill: "fill", curve: "step-after" }),
      Plot.ruleY(limit, { stroke: colour("text"), strokeWidth: 1.5, strokeDasharray: "6 3" }),
      Plot.text(limit, {
        y: (gpus) => gpus,
        text: (gpus) => `Pool: ${figure(gpus)} GPUs`,
        frameAnchor: "right",
        dy: -9,
        fill: colour("text"),
        stroke: colour("page"),
      }),
      hoverStrips(shown, Math.min(length, Math.round(width / 12)), (strip) => {
        const step = busiest(Math.floor((strip.fromMs - fromMs) / stepMs), Math.ceil((strip.toMs - fromMs) / stepMs));
        const lines = layers.map(({ name, gpus }) => `${name}: ${figure(gpus[step] || 0)}`);
        return [`${dayAndTime(fromMs + step * stepMs, timezone)}: ${figure(totalAt(step))} GPUs`, ...lines].join("\n");
      }),
    ],
  }));
  return [legend(Object.fromEntries(layers.map(({ name }, layer) => [name, COLOURS[layer]!]))), ...drawing];
}

/** A chart for each pool, and one for the targets that are in no pool. */
export function gpuChartsByPool(
  title: string,
  axis: Pick<GpusByTarget, "fromMs" | "stepMs" | "timezone">,
  members: readonly (GpuSeries & { pool?: { name: string; gpus?: number | undefined } | undefined })[],
): HTMLElement[] {
  const byPool = groups(members, ({ pool }) => pool?.name);
  return byPool.flatMap(([name, targets]) => {
    const where = name === undefined ? (byPool.length > 1 ? ", in no pool" : "") : `, in the pool ${name}`;
    return [element("h3", title + where), ...gpuChart({ ...axis, targets, poolGpus: targets[0]!.pool?.gpus })];
  });
}
