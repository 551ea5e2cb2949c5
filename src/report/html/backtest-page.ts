import { type FleetBacktest, fleetTotals, isBacktest } from "../../backtest/fleet.ts";
import type { PoolBacktest } from "../../backtest/pool/backtest.ts";
import type { Backtest } from "../../backtest/result.ts";
import type { Totals } from "../../backtest/totals.ts";
import { outcomeOf } from "../../backtest/trial.ts";
import { snippetsOf } from "../../backtest/verdict.ts";
import { counted, figure, percent } from "../../wording.ts";
import { conditions, fleetNotes, policyNotes, poolConditions } from "../backtest-notes.ts";
import { type FigureTable, fleetTable, optionTable, policyTable, poolTable } from "../backtest-tables.ts";
import { money } from "../cost.ts";
import { dayCharts, stackedGpus, tradeChart } from "./backtest-charts.ts";
import { bullets, type Child, element, page, table, targetSection } from "./page.ts";

/** Later targets get tables but no charts, which keeps the page small. */
const TARGETS_DRAWN = 10;

function figures({ head, rows }: FigureTable): HTMLElement {
  const cells = rows.map((row) => row.cells);
  return table(head, cells, (row) => rows.some((each) => each.cells === row && each.isMarked));
}

function tiles(backtests: readonly Backtest[]): HTMLElement {
  const { today, advised } = fleetTotals(backtests);
  const tile = (label: string, value: (totals: Totals) => string): HTMLElement =>
    element(
      "div.tile",
      element("span.note", label),
      element("b", value(advised)),
      element("span.note", `Today: ${value(today)}`),
    );
  return element(
    "div.tiles",
    tile("Late requests", ({ late }) => percent(late)),
    tile("GPU-hours", ({ gpuHours }) => figure(gpuHours)),
    today.cost !== undefined && tile("Cost", ({ cost }) => money(backtests[0]!.target, cost!)),
    tile("Pod starts", ({ podStarts }) => figure(podStarts)),
  );
}

function targetDetails(backtest: Backtest, withCharts: boolean): Child[] {
  const { verdict, notices, options } = backtest;
  return [
    tiles([backtest]),
    ...notices.map(({ message }) => element("p.action", message)),
    ...(withCharts ? dayCharts(backtest) : []),
    element("h3", "Advice"),
    bullets(verdict.details),
    ...snippetsOf(verdict).map((text) => element("pre", text)),
    ...(withCharts ? tradeChart(backtest) : []),
    element("h3", "All policies"),
    figures(policyTable(backtest)),
    options.length > 0 && figures(optionTable(backtest)),
    element("p.note", [...conditions(backtest), ...policyNotes(backtest)].join(" ")),
  ];
}

function poolSection(pool: PoolBacktest): HTMLElement {
  const { supply, members, verdict } = pool;
  const available = supply.gpus - supply.takenGpus;
  return targetSection(
    [`Pool ${supply.pool.name}`, `${counted(supply.gpus, "GPU")} for ${counted(members.length, "target")}`],
    true,
    element("p", element("b", verdict.headline)),
    bullets(verdict.details),
    figures(poolTable(pool)),
    element("h3", "GPUs by target, with Forewarm"),
    stackedGpus(members, outcomeOf(pool, "forewarm").tuned.members, available),
    element("h3", "GPUs by target, with the HPAs alone"),
    stackedGpus(members, outcomeOf(pool, "hpa-alone").present.members, available),
    element("p.note", poolConditions(pool).join(" ")),
  );
}

function fleetSummary({ results, pools }: FleetBacktest): Child[] {
  const backtests = results.filter(isBacktest);
  const failures = results.map(
    (result) => !isBacktest(result) && element("p.action", element("b", `${result.name}: `), result.message),
  );
  if (backtests.length === 0) return failures;
  const unpooled = backtests.filter(({ target }) => !target.pool);
  const title = `GPUs by target${pools.length > 0 ? " outside the pools" : ""}, as advised`;
  const advised = unpooled.map((backtest) => backtest.advised);
  return [
    tiles(backtests),
    ...failures,
    figures(fleetTable(backtests)),
    element("p.note", fleetNotes(backtests).join(" ")),
    ...(unpooled.length > 1 ? [element("h3", title), ...stackedGpus(unpooled, advised)] : []),
    ...pools.map(poolSection),
  ];
}

export function backtestPage(fleet: FleetBacktest): string {
  const { results, pools } = fleet;
  const backtests = results.filter(isBacktest);
  const [only] = results.length === 1 ? backtests : [];
  if (only) {
    const kicker = element("p.kicker", `Forewarm backtest · ${only.name}`);
    return page(kicker, element("h1", only.verdict.headline), targetDetails(only, true), pools.map(poolSection));
  }
  const helped = backtests.filter(({ verdict }) => verdict.code === "use-forewarm").length;
  return page(
    element("p.kicker", "Forewarm backtest"),
    element("h1", `Forewarm is advised for ${helped} of ${counted(results.length, "target")}`),
    fleetSummary(fleet),
    backtests.map((backtest, index) =>
      targetSection([backtest.name, backtest.verdict.headline], false, targetDetails(backtest, index < TARGETS_DRAWN)),
    ),
  );
}

export function demoPage(week: Backtest, fleet: FleetBacktest): string {
  return page(
    element("p.kicker", "Forewarm demo · generated traffic"),
    element("h1", week.verdict.headline),
    targetDetails(week, true),
    targetSection(["Three generated models in one pool"], true, fleetSummary(fleet)),
  );
}
