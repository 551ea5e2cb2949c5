import { sort, union } from "d3-array";
import Papa from "papaparse";
import { type FleetBacktest, isBacktest } from "../backtest/fleet.ts";
import { ticksIn } from "../backtest/range.ts";
import type { Backtest } from "../backtest/result.ts";
import { outcomeOf } from "../backtest/trial.ts";
import { isoTime } from "../time.ts";

function floorsByTick(backtest: Backtest): Map<number, number> {
  const { floors } = outcomeOf(backtest, "forewarm").present.simulated;
  return new Map(ticksIn(backtest.range, backtest.target).map((tickMs, tick) => [tickMs, floors[tick]!]));
}

/** Forewarm's floors, with a row for each tick. A cell is empty if its target has no tick at that time. */
export function floorsCsv(results: FleetBacktest["results"]): string {
  const backtests = results.filter(isBacktest);
  const columns = backtests.map(floorsByTick);
  const fields = ["timestamp", ...(results.length === 1 ? ["minReplicas"] : backtests.map(({ name }) => name))];
  const ticksMs = sort(union(...columns.map((column) => column.keys())));
  const data = ticksMs.map((tickMs) => [isoTime(tickMs), ...columns.map((column) => column.get(tickMs))]);
  return `${Papa.unparse({ fields, data }, { newline: "\n", escapeFormulae: true })}\n`;
}
