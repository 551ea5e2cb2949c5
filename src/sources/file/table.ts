import Papa from "papaparse";
import { UsageError } from "../../errors.ts";
import { looksLikeTime } from "./timestamps.ts";

export interface Row {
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

export function quoted(cells: string[]): string {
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

/** The table in a file's text, without whatever stands around it. */
export function readTable(text: string): { header: string[]; body: Row[]; width: number; delimiter: string } {
  const { rows, delimiter } = parseRows(text);
  const { header, body } = findTable(rows);
  const width = header.length > 1 ? header.length : body[0]!.cells.length;
  const long = body.find(({ cells }) => cells.slice(width).some(Boolean));
  if (long) {
    throw new UsageError(
      `line ${long.line} has more cells than the header. Quote any value that holds a "${delimiter}".`,
    );
  }
  return { header, body, width, delimiter };
}
