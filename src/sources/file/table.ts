import { greatest, range } from "d3-array";
import { type Csv, openCsv } from "../../files/csv.ts";
import { refuse } from "./contract.ts";
import { ABSENT, NUMBER } from "./numbers.ts";
import { EPOCH, looksLikeTime } from "./timestamps.ts";

/** Where a file's data starts, and the indexes of its columns by role. `clock` is a separate time of day, or -1. */
export type Table = Record<"firstLine" | "width" | "time" | "clock", number> &
  Record<"labels" | "values", number[]> & { csv: Csv; header: string[] };

/** Columns that tell series apart, even where they hold numbers. */
const NAMES_A_LABEL = /^(table|id|instance|host|ip|port|pod|engine|gpu|(status.?)?code|status)$/i;
/** ISO 8601, the Common Log Format, or a JSON field with an epoch time. */
const LOGGED_TIME =
  /\d{4}-\d\d-\d\d[T ][\d:.]{5,}(?:Z| ?[+-]\d\d:?\d\d)?|\d\d\/\w{3}\/\d{4}:[\d:]{8} [+-]\d{4}|(?<=(?:time|stamp|"ts|_at)": ?"?)\d{10}[\d.]*/i;
const NO_TIMES =
  "Write rows like 2027-01-04T09:05:00Z,12.5. In a spreadsheet, format times as yyyy-mm-dd hh:mm. To times that count from the start of a trace, add that start in epoch seconds.";

function isData(cells: string[]): boolean {
  const time = cells.findIndex(looksLikeTime);
  return time >= 0 && cells.slice(0, time).every((cell) => !/:$|^exported|^#/i.test(cell));
}

function splitLogLine(line: string): string[] {
  return [LOGGED_TIME.exec(line)?.[0] ?? line, /"model": ?"([^"]*)"/.exec(line)?.[1] ?? ""];
}

/** Finds the table below any titles. A log of text or JSON lines becomes a table of each line's time and model. */
export function findTable(text: string, isLog: boolean, targets: string[], hasColumns = true): Table {
  const csv = openCsv(text, hasColumns ? undefined : splitLogLine);
  const rows = csv.head.map(({ cells }) => cells);
  const start = rows.slice(0, 100).findIndex((cells, row) => isData(cells) && isData(rows[row + 1] ?? cells));
  if (start < 0 && hasColumns) return findTable(text, isLog, targets, false);
  if (start < 0) refuse(`no row holds a time and a rate. It ends with ${JSON.stringify(text.slice(-80))}. ${NO_TIMES}`);
  const [first, above] = [rows[start]!, rows.splice(0, start)];
  const isHeader = (cells: string[]): boolean => !cells[0]!.startsWith("#") || cells.length === first.length;
  const header = hasColumns ? (above.findLast(isHeader) ?? []) : ["time", "model"];
  const all = range(header.length > 1 ? header.length : first.length);
  const named = (index: number, pattern: RegExp): boolean => pattern.test(header[index] ?? "");
  const cellsOf = (index: number): string[] => rows.map((cells) => cells[index] ?? "");
  // A large count looks like an epoch time. Of several times, the finest is used, and then the end of the step.
  const times = all
    .filter((index) => looksLikeTime(first[index] ?? ""))
    .filter((index, rank) => rank === 0 || !EPOCH.test(first[index]!) || named(index, /time|epoch|end|stop|^ts$/i));
  const time = greatest(times, (index) => new Set(cellsOf(index)).size + Number(named(index, /end|stop/i)) / 2) ?? 0;
  const clock = first[time]!.includes(":") ? -1 : first.findIndex((cell) => /^\d{1,2}:\d\d/.test(cell));
  const table = { csv, header, time, clock, firstLine: csv.head[start]!.line, width: isLog ? Infinity : all.length };
  if (isLog) return { ...table, labels: all.filter((index) => named(index, /model(.?(name|id))?$/i)), values: [] };
  const isRowNumber = (index: number): boolean =>
    named(index, /^(unnamed: 0|index|#)$/i) || (index < time && header[index] === "");
  const others = all.filter((index) => !times.includes(index) && index !== clock && !isRowNumber(index));
  const isNumeric = (cells: string[]): boolean =>
    cells.some((c) => NUMBER.test(c)) || cells.every((c) => ABSENT.test(c));
  const isValue = (index: number): boolean =>
    targets.includes(header[index]!) || (!named(index, NAMES_A_LABEL) && isNumeric(cellsOf(index)));
  return { ...table, labels: others.filter((index) => !isValue(index)), values: others.filter(isValue) };
}
