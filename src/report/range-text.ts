import type { RangeReport } from "../journal/range.ts";
import { dayTable, earlierNote, rangeNotes, rangeSentences, rangeTable, rangeTitle } from "./range.ts";
import { resultText } from "./result-text.ts";
import { type Colors, indented, noticeLines, reportTable } from "./terminal.ts";

/** One target is shown day by day. Several are shown in one table, and day by day too if `details` is set. */
export function rangeText(report: RangeReport, details: boolean, colors: Colors): string {
  const { targets, failures } = report;
  const failed = failures.map((failure) => resultText(failure, colors));
  if (targets.length === 0) return failed.join("\n") || "There are no targets.";
  const isSingle = targets.length + failures.length === 1;
  const byDay = (isSingle || details ? targets : []).flatMap((target) => [
    "",
    ...(isSingle ? [] : [colors.bold(target.name)]),
    reportTable(dayTable(report, target), colors),
    ...indented(earlierNote(target)),
  ]);
  return [
    colors.bold(rangeTitle(report)),
    ...indented(rangeSentences(report)),
    ...(isSingle ? [] : ["", reportTable(rangeTable(report), colors)]),
    ...byDay,
    "",
    ...indented(rangeNotes(report)),
    ...noticeLines(
      targets.flatMap(({ notices }) => notices),
      "",
      colors,
    ),
    ...failed,
  ].join("\n");
}
