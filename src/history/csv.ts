import { groups, range, sort } from "d3-array";
import Papa from "papaparse";
import { UsageError } from "../errors.ts";
import { type DecimalMark, looksLikeNumber, readNumbers } from "./numbers.ts";
import { type Cell, looksLikeTime, readTimestamps, type TimeHints } from "./timestamps.ts";

/** One candidate for the request rate. It is read only if chosen, so a fault in another column does no harm. */
export interface Column {
  name: string;
  samples(): [timeMs: number, value: number][];
}

export interface CsvHints extends TimeHints {
  decimal?: DecimalMark | undefined;
}

interface Row {
  cells: string[];
  line: number;
}

const MAX_ROWS = 2_000_000;
const MAX_LINE = 1_000_000;
const ROWS_SEARCHED = 100;

/** Checked before parsing, which takes many times the text's own memory. */
function refuseOversize(text: string): void {
  for (let [start, count] = [0, 1]; start < text.length; count++) {
    const end = text.indexOf("\n", start) + 1 || text.length;
    if (count > MAX_ROWS) throw new UsageError(`it has over ${MAX_ROWS} rows. Export it at a step of 5 minutes.`);
    if (end - start > MAX_LINE)
      throw new UsageError(`it has a line of over ${MAX_LINE} characters. Export fewer series.`);
    start = end;
  }
}

function parseRows(text: string): { rows: Row[]; delimiter: string } {
  refuseOversize(text);
  // The delimiter is guessed from the middle of the file, where no title or total gets in the way.
  const middle = text
    .slice(text.length / 2, text.length / 2 + 20_000)
    .split("\n")
    .slice(1, -1)
    .join("\n");
  const { delimiter } = Papa.parse(middle || text, {
    delimitersToGuess: ["\t", ";", "|", ","],
    skipEmptyLines: "greedy",
    preview: 10,
  }).meta;
  const { data } = Papa.parse<string[]>(text, { delimiter });
  const rows = data.map((cells, index) => ({
    cells: cells.map((cell) => cell.normalize("NFKC").trim()),
    line: index + 1,
  }));
  return { rows: rows.filter(({ cells }) => cells.some(Boolean) && !cells[0]?.startsWith("#")), delimiter };
}

function quoted(cells: string[]): string {
  return JSON.stringify(cells.join(" | ").slice(0, 100));
}

function isData({ cells }: Row): boolean {
  const timeIndex = cells.findIndex(looksLikeTime);
  return timeIndex >= 0 && cells.length > 1 && cells.slice(0, timeIndex).every((cell) => !/:$|^exported/i.test(cell));
}

/** The rows from the first with a time to the last, so that titles above and totals below fall away. */
function findTable(rows: Row[]): { header: string[]; body: Row[] } {
  const first = rows.slice(0, ROWS_SEARCHED).findIndex((row, index) => isData(row) && isData(rows[index + 1] ?? row));
  if (first < 0) {
    const found = rows.length > 1 ? ` The last is ${quoted(rows.at(-1)!.cells)}.` : "";
    throw new UsageError(
      `no row holds a time and a rate.${found} Write rows like 2027-01-04T09:05:00Z,12.5; in a spreadsheet, format the times as yyyy-mm-dd hh:mm.`,
    );
  }
  const header = rows[first - 1]?.cells ?? [];
  const isFooter = (row: Row): boolean => !isData(row) && !/^\d/.test(row.cells[0] ?? "");
  const body = rows.slice(first, rows.findLastIndex((row) => !isFooter(row)) + 1);
  // Exports that were joined end to end repeat their header.
  return { header, body: body.filter(({ cells }) => cells[0] !== header[0] || cells.join() !== header.join()) };
}

/** In a long table, a column such as "pod" takes turns from row to row, and each of its values is a series. */
function splitBySeries(body: Row[], timeIndex: number): [label: string, rows: Row[]][] {
  const textIndexes = [...(body[0]?.cells.keys() ?? [])].filter(
    (index) => /^[a-z{]/i.test(body[0]!.cells[index]!) && index !== timeIndex,
  );
  const labelOf = ({ cells }: Row): string => textIndexes.map((index) => cells[index]).join(" ");
  const series = groups(body, labelOf);
  if (series.length < 2 || series.length > body.length / 2) return [["", body]];
  const byTime = sort(body, ({ cells }) => cells[timeIndex]);
  const turns = byTime.filter((row, index) => index > 0 && labelOf(row) !== labelOf(byTime[index - 1]!)).length;
  return turns > body.length / 3 ? series : [["", body]];
}

function timeCellsOf(rows: Row[], timeIndex: number): Cell[] {
  // The date and the time of day may have a column each.
  const clockIndex = rows[0]!.cells.findIndex((cell) => /^\d{1,2}:\d\d/.test(cell));
  return rows.map(({ cells, line }) => ({ text: `${cells[timeIndex] ?? ""} ${cells[clockIndex] ?? ""}`.trim(), line }));
}

/** Every series of numbers beside the column of times. */
export function readCsv(text: string, hints: CsvHints): Column[] {
  const { rows, delimiter } = parseRows(text);
  const { header, body } = findTable(rows);
  const [firstCells, lastCells] = [body[0]!.cells, body.at(-1)!.cells];
  const width = header.length > 1 ? header.length : firstCells.length;
  const long = body.find(({ cells }) => cells.slice(width).some(Boolean));
  if (long) {
    throw new UsageError(
      `line ${long.line} has more cells than the header. Quote any value that holds a "${delimiter}".`,
    );
  }

  const timeIndexes = range(width).filter((index) => looksLikeTime(firstCells[index] ?? ""));
  // Some exports repeat the range's start and stop in every row.
  const timeIndex = timeIndexes.find((index) => firstCells[index] !== lastCells[index]) ?? timeIndexes[0]!;
  const valueIndexes = range(width)
    .filter((index) => index !== timeIndex && body.some(({ cells }) => looksLikeNumber(cells[index] ?? "")))
    .filter((index) => index > timeIndex || header[index] !== ""); // pandas writes its row numbers there
  if (valueIndexes.length === 0) {
    throw new UsageError(
      `line ${body[0]!.line} is ${quoted(firstCells)}, and no column holds plain numbers or req/s. Export requests a second.`,
    );
  }
  return splitBySeries(body, timeIndex).flatMap(([label, own]) => {
    const timesMs = readTimestamps(timeCellsOf(own, timeIndex), hints);
    return valueIndexes.map((index) => ({
      name: `${label} ${header[index] || `column ${index + 1}`}`.trim(),
      samples() {
        const cells = own.map(({ cells: all, line }) => ({ text: all[index] ?? "", line }));
        return readNumbers(cells, delimiter, hints.decimal).map((value, row) => [timesMs[row]!, value]);
      },
    }));
  });
}
