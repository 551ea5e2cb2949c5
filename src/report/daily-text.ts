import { actionsOf, type DayReport, lastMonthTotal } from "./daily.ts";
import { comingDay, pastDay } from "./day-sentences.ts";
import { charts } from "./plan-text.ts";
import { type Colors, indented, noticeLines } from "./terminal.ts";

export function dailyText(report: DayReport, colors: Colors): string {
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? ["", ...indented([colors.bold(title), ...lines])] : [];
  return [
    `${colors.bold(report.name)} (${report.target.timezone})`,
    ...noticeLines(actionsOf(report), "", colors),
    ...indented(comingDay(report)),
    "",
    ...charts(report, colors),
    ...section("Yesterday", pastDay(report)),
    ...section("Last month", lastMonthTotal([report])),
  ].join("\n");
}
