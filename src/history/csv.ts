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

function isData({ cells }: Row): boolean {
  const timeIndex = cells.findIndex(looksLikeTime);
  return timeIndex >= 0 && cells.length > 1 && cells.slice(0, timeIndex).every((cell) => !/:$|^exported/i.test(cell));
}

/** The rows from the first with a time to the last, so that titles above and totals below fall away. */
function findTable(rows: Row[]): { header: string[]; body: Row[] } {
  const first = rows.slice(0, ROWS_SEARCHED).findIndex((row, index) => isData(row) && isData(rows[index + 1] ?? row));
  if (first < 0) {
    throw new UsageError("no row holds a time and a rate. Expected rows such as 2027-01-04T09:05:00Z,12.5");
  }
  const header = rows[first - 1]?.cells ?? [];
  const isFooter = (row: Row): boolean => !isData(row) && !/^\d/.test(row.cells[0] ?? "");
  const body = rows.slice(first, rows.findLastIndex((row) => !isFooter(row)) + 1);
  // Exports that were joined end to end repeat their header.
  return { header, body: body.filter(({ cells }) => cells[0] !== header[0] || cells.join() !== header.join()) };
}

/** Every column of numbers beside the column of times. */
export function readCsv(text: string, hints: CsvHints): Column[] {
  const { rows, delimiter } = parseRows(text);
  const { header, body } = findTable(rows);
  const firstCells = body[0]?.cells ?? [];
  const width = Math.max(header.length, firstCells.length);
  const long = body.find(({ cells }) => cells.slice(header.length > 1 ? header.length : width).some(Boolean));
  if (long) {
    throw new UsageError(
      `line ${long.line} has more cells than the header. Quote any value that holds a "${delimiter}".`,
    );
  }

  const cellsOf = (index: number): Cell[] => body.map(({ cells, line }) => ({ text: cells[index] ?? "", line }));
  const timeIndex = firstCells.findIndex(looksLikeTime);
  const clockIndex = firstCells.findIndex((cell) => /^\d{1,2}:\d\d/.test(cell));
  const timeCells = cellsOf(timeIndex);
  // The date and the time of day may have a column each.
  if (clockIndex >= 0) timeCells.forEach((cell, row) => (cell.text += ` ${body[row]?.cells[clockIndex] ?? ""}`));
  const timesMs = readTimestamps(timeCells, hints);

  return Array.from({ length: width }, (_, index) => index)
    .filter((index) => index !== timeIndex && body.some(({ cells }) => looksLikeNumber(cells[index] ?? "")))
    .filter((index) => index > timeIndex || header[index] !== "") // pandas writes its row numbers there
    .map((index) => ({
      name: header[index] || `column ${index + 1}`,
      samples: () => readNumbers(cellsOf(index), delimiter, hints.decimal).map((value, row) => [timesMs[row]!, value]),
    }));
}
