import type { Backtest } from "../../backtest/result.ts";
import type { TargetResult } from "../../floor/result.ts";
import { figure, percent } from "../../wording.ts";
import { conditions, coverageTable, type FigureTable, policyTable, wasteNotes } from "../backtest-tables.ts";
import { cost, gpuHours, money } from "../cost.ts";
import type { DayReport } from "../daily.ts";
import { courseCharts, tradeChart } from "./backtest-charts.ts";
import { dayDetails } from "./day-page.ts";
import { bullets, type Child, element, page, table, targetSection } from "./page.ts";

const TARGETS_DRAWN = 10;

function tiles({ outcomes, target, verdict }: Backtest): HTMLElement {
  const shown = verdict.code === "simpler-is-enough" ? verdict.policy : "forewarm";
  const ours = outcomes.find(({ policy }) => policy === shown)!.tuned;
  const today = outcomes.find(({ policy }) => policy === "hpa-alone")!.present;
  const tile = (label: string, value: (trial: typeof ours) => string): HTMLElement =>
    element(
      "div.tile",
      element("span.note", label),
      element("b", value(ours)),
      element("span.note", `HPA alone: ${value(today)}`),
    );
  return element(
    "div.tiles",
    tile(`GPU-hours with ${shown === "forewarm" ? "Forewarm" : "the schedule"}`, ({ replicaHours }) =>
      figure(gpuHours(target, replicaHours)),
    ),
    target.gpuHourPrice !== undefined && tile("Cost", ({ replicaHours }) => money(target, cost(target, replicaHours)!)),
    tile("Demand unserved", ({ unserved }) => percent(unserved)),
    tile("Minutes short", ({ minutesShort }) => figure(minutesShort)),
  );
}

function details(backtest: Backtest, withCharts: boolean): Child[] {
  const figures = ({ head, rows }: FigureTable): HTMLElement =>
    table(head, rows, ([name]) => typeof name === "string" && /^Forewarm|\(set\)$/.test(name));
  return [
    tiles(backtest),
    bullets(backtest.verdict.details),
    backtest.verdict.snippet !== undefined && element("pre", backtest.verdict.snippet),
    ...backtest.notices.map(({ message }) => element("p.action", message)),
    ...(withCharts ? [...courseCharts(backtest), ...tradeChart(backtest)] : []),
    element("h3", "The figures"),
    figures(policyTable(backtest)),
    figures(coverageTable(backtest)),
    element("p.note", [...conditions(backtest), ...wasteNotes(backtest)].join(" ")),
  ];
}

export function backtestPage(results: readonly (Backtest | TargetResult)[]): string {
  const done = results.filter((result) => "verdict" in result);
  const [only] = results.length === 1 ? done : [];
  if (only)
    return page(
      element("p.kicker", `Forewarm backtest · ${only.name}`),
      element("h1", only.verdict.headline),
      details(only, true),
    );
  const helped = done.filter(({ verdict }) => verdict.code === "use-forewarm").length;
  return page(
    element("p.kicker", "Forewarm backtest"),
    element("h1", `Prediction pays for ${helped} of ${results.length} targets`),
    results.map(
      (result) => "message" in result && element("p.action", element("b", `${result.name}: `), result.message),
    ),
    done.map((backtest, index) =>
      targetSection([backtest.name, backtest.verdict.headline], false, details(backtest, index < TARGETS_DRAWN)),
    ),
  );
}

export function demoPage(backtest: Backtest, morning: DayReport): string {
  return page(
    element("p.kicker", "Forewarm demo · generated traffic"),
    element("h1", backtest.verdict.headline),
    details(backtest, true),
    targetSection(["A morning's report"], true, dayDetails(morning, true)),
  );
}
