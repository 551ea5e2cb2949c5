import type { Backtest } from "../backtest/result.ts";
import { conditions, coverageTable, type FigureTable, policyTable, wasteNotes } from "./backtest-tables.ts";
import { type Colors, noticeLines, table } from "./terminal.ts";

export function backtestText(backtest: Backtest, colors: Colors): string {
  const { name, notices, verdict } = backtest;
  const figures = ({ head, rows }: FigureTable): string => {
    const marked = rows.map((row) => (row[0]!.startsWith("Forewarm") ? row.map(colors.green) : row));
    return table(head, marked, [...head.keys()].slice(1), colors);
  };
  return [
    `${colors.bold(name)}: backtest`,
    ...conditions(backtest).map((line) => `  ${line}`),
    ...noticeLines(notices, "", colors),
    "",
    figures(policyTable(backtest)),
    ...wasteNotes(backtest).map((note) => colors.dim(`  ${note}`)),
    "",
    figures(coverageTable(backtest)),
    "",
    colors.bold(verdict.headline),
    ...verdict.details,
    ...(verdict.snippet ? ["", verdict.snippet] : []),
  ].join("\n");
}
