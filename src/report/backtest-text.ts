import { groups, range } from "d3-array";
import { type FleetBacktest, isBacktest } from "../backtest/fleet.ts";
import type { PoolBacktest } from "../backtest/pool/backtest.ts";
import type { Backtest } from "../backtest/result.ts";
import { type Advice, snippetsOf } from "../backtest/verdict.ts";
import { counted } from "../wording.ts";
import { conditions, fleetNotes, policyNotes, poolConditions } from "./backtest-notes.ts";
import { type FigureTable, fleetTable, optionTable, policyTable, poolTable } from "./backtest-tables.ts";
import { resultText } from "./result-text.ts";
import { type Colors, noticeLines, table } from "./terminal.ts";

function tableText({ head, rows }: FigureTable, colors: Colors, notes: string[] = []): string {
  const cells = rows.map((row) => (row.isMarked ? row.cells.map(colors.green) : row.cells));
  const lines = notes.map((note) => colors.dim(`  ${note}`));
  return [table(head, cells, range(1, head.length), colors), ...lines].join("\n");
}

function heading(title: string, lines: string[], colors: Colors): string {
  return [colors.bold(title), ...lines.map((line) => `  ${line}`)].join("\n");
}

function adviceText({ headline, details }: Advice, colors: Colors): string {
  return [colors.bold(headline), ...details.map((line) => `- ${line}`)].join("\n");
}

export function backtestText(backtest: Backtest, colors: Colors): string {
  const { name, notices, verdict, options } = backtest;
  return [
    [heading(`${name}: backtest`, conditions(backtest), colors), ...noticeLines(notices, "", colors)].join("\n"),
    tableText(policyTable(backtest), colors, policyNotes(backtest)),
    ...(options.length > 0 ? [tableText(optionTable(backtest), colors)] : []),
    adviceText(verdict, colors),
    ...snippetsOf(verdict),
  ].join("\n\n");
}

function poolText(pool: PoolBacktest, colors: Colors): string {
  const { supply, members, verdict } = pool;
  const title = `Pool ${supply.pool.name}: ${counted(supply.gpus, "GPU")} for ${counted(members.length, "target")}`;
  const parts = [heading(title, poolConditions(pool), colors), tableText(poolTable(pool), colors)];
  return [...parts, adviceText(verdict, colors)].join("\n\n");
}

/** A notice that several targets share is printed once. */
function fleetNotices(backtests: readonly Backtest[], colors: Colors): string {
  const lines = backtests.flatMap(({ name, notices }) =>
    noticeLines(notices, "", colors).map((line) => ({ name, line })),
  );
  return groups(lines, ({ line }) => line)
    .map(([line, owners]) => `${colors.bold(owners.map(({ name }) => name).join(", "))}:\n${line}`)
    .join("\n");
}

/** One target is shown in full. Several are shown in one table, and in full only on request. */
export function fleetText({ results, pools }: FleetBacktest, colors: Colors, flags?: { details?: boolean }): string {
  const backtests = results.filter(isBacktest);
  const isSeveral = results.length > 1 && backtests.length > 0;
  const inFull = flags?.details === true || !isSeveral;
  const hint =
    inFull || !flags ? [] : ["Add --details for each target's figures, its cheaper options, and the YAML to change."];
  const parts = [
    isSeveral ? tableText(fleetTable(backtests), colors, [...fleetNotes(backtests), ...hint]) : "",
    inFull ? "" : fleetNotices(backtests, colors),
    results.flatMap((result) => (isBacktest(result) ? [] : resultText(result, colors))).join("\n"),
    ...pools.map((pool) => poolText(pool, colors)),
    ...(inFull ? backtests.map((backtest) => backtestText(backtest, colors)) : []),
  ];
  return parts.filter((part) => part !== "").join("\n\n") || "There are no targets.";
}
