import { actionsOf, comingDay, type DayReport, pastDay } from "./daily.ts";
import { charts } from "./plan-text.ts";
import { type Colors, noticeLines } from "./terminal.ts";

export function dailyText(report: DayReport, colors: Colors): string {
  const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);
  const yesterday = pastDay(report);
  return [
    `${colors.bold(report.name)} (${report.target.timezone})`,
    ...noticeLines(actionsOf(report), "", colors),
    ...indented(comingDay(report)),
    "",
    ...charts(report, colors),
    ...(yesterday.length > 0 ? ["", `  ${colors.bold("Yesterday")}`, ...indented(yesterday)] : []),
  ].join("\n");
}
