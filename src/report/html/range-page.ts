import * as Plot from "@observablehq/plot";
import { type Point, type RangeReport, type TargetRange } from "../../journal/range.ts";
import { DAY_MS } from "../../time.ts";
import { dateAndTime, figure, rate } from "../../wording.ts";
import { dayTable, earlierNote, rangeNotes, rangeSentences, rangeTable, rangeTitle } from "../range.ts";
import { chart, colour, hoverStrips, legend, REPLICA_SCALE, timeScale } from "./chart.ts";
import { gpuChartsByPool } from "./gpu-chart.ts";
import { action, bullets, type Child, element, page, reportTable, TARGETS_DRAWN, targetSection } from "./page.ts";

function describe(timeMs: number, timezone: string, point: Point | undefined): string {
  const { demandRps, floor, replicas } = point ?? {};
  const lines = [
    ...(demandRps === undefined ? [] : [`Demand: ${rate(demandRps)}`]),
    ...(floor === undefined ? [] : [`Floor: ${figure(floor)}`]),
    ...(replicas === undefined ? [] : [`Replicas: ${figure(replicas)}`]),
  ];
  return [dateAndTime(timeMs, timezone), ...(lines.length > 0 ? lines : ["No record"])].join("\n");
}

/** Demand above, and the floor and the real replicas below. Time with no record is left blank. */
function recordCharts({ config: { timezone }, points: { fromMs, stepMs, values } }: TargetRange): Child[] {
  if (!values.some(Boolean)) return [];
  const shown = { fromMs, toMs: fromMs + values.length * stepMs };
  // Both ends of each step are drawn, so that a single recorded step is visible.
  const steps = values.flatMap((point, step) =>
    [0, 1].map((end) => ({ ...point, timeMs: fromMs + (step + end) * stepMs })),
  );
  const drawn = (name: string, y: Plot.ScaleOptions, marks: () => Plot.Markish[]): HTMLElement[] =>
    chart(name, (width) => ({
      height: 180,
      x: timeScale(shown, timezone, width),
      y,
      marks: [
        Plot.gridY({ ticks: 4 }),
        ...marks(),
        hoverStrips(shown, Math.min(values.length, Math.round(width / 8)), (strip) => {
          const step = Math.floor(((strip.fromMs + strip.toMs) / 2 - fromMs) / stepMs);
          return describe(fromMs + step * stepMs, timezone, values[step]);
        }),
      ],
    }));
  const demand = values.some((point) => point?.demandRps !== undefined)
    ? drawn("Demand", { label: "Requests a second", zero: true, nice: true, ticks: 4 }, () => [
        Plot.lineY(steps, { x: "timeMs", y: "demandRps", stroke: colour("demand"), strokeWidth: 1 }),
      ])
    : [];
  return [
    legend({ Demand: colour("demand"), Floor: colour("floor", 0.5), "Replicas running": colour("replicas") }),
    ...demand,
    ...drawn("The floor and the replicas", REPLICA_SCALE, () => [
      Plot.areaY(steps, { x: "timeMs", y1: 0, y2: "floor", fill: colour("floor", 0.35) }),
      Plot.lineY(steps, { x: "timeMs", y: "replicas", stroke: colour("replicas"), strokeWidth: 1.2 }),
    ]),
    element(
      "p.note",
      `${stepMs === DAY_MS ? "Each step is one day's mean." : "Each step shows its highest value."} Times are in ${timezone}.`,
    ),
  ];
}

function fleetCharts({ targets }: RangeReport): Child[] {
  const recorded = targets.filter(({ days }) => days.some(Boolean));
  const [first] = recorded;
  if (!first) return [];
  const members = recorded.map(({ name, config: { pool }, points }) => ({
    name,
    pool,
    gpus: points.values.map((point) => point?.gpus ?? 0),
  }));
  return gpuChartsByPool("GPUs in use", { ...first.points, timezone: first.config.timezone }, members);
}

/** The page of `report --from`. */
export function rangePage(report: RangeReport): string {
  const { targets, failures } = report;
  const details = (target: TargetRange, isDrawn: boolean): Child[] => [
    ...(isDrawn ? recordCharts(target) : []),
    reportTable(dayTable(report, target)),
    element("p.note", earlierNote(target)),
  ];
  const notes = rangeNotes(report).map((note) => element("p.note", note));
  const [only] = targets.length + failures.length === 1 ? targets : [];
  return page(
    element("p.kicker", "Forewarm report"),
    element("h1", rangeTitle(report)),
    bullets(rangeSentences(report)),
    [...failures, ...targets].flatMap(({ name, notices }) => notices.map(({ message }) => action(name, message))),
    only
      ? [...details(only, true), ...notes]
      : [
          reportTable(rangeTable(report)),
          ...notes,
          ...fleetCharts(report),
          ...targets.map((target, index) =>
            targetSection([target.name], index === 0, details(target, index < TARGETS_DRAWN)),
          ),
        ],
  );
}
