import Papa from "papaparse";
import { UsageError } from "../errors.ts";
import { countOf } from "./text-file.ts";

export type RowVisitor = (cells: string[], line: number) => void;

export interface Csv {
  delimiter: string;
  /** An upper bound for the number of rows. */
  lineCount: number;
  /** Visits the rows that are not empty, with their cells trimmed. Few rows are in memory at a time. */
  forEachRow(visit: RowVisitor, fromLine: number): void;
  /** The rows at the start of the file. */
  head: { cells: string[]; line: number }[];
}

const MAX_ROWS = 2_000_000;
const MAX_COLUMNS = 10_000;
const MAX_ROW_LENGTH = 1_000_000;
const CHUNK_LENGTH = 100_000;
const HEAD_ROWS = 5000;

function clean(cell: string): string {
  return cell && (cell.length < 200 && /[^ -~\r]/.test(cell) ? cell.normalize("NFKC") : cell).trim();
}

type RawVisitor = (row: string[], line: number, isValid: boolean) => void;

/** Parses a slice at a time. The library's own chunking of strings is recursive, and keeps every chunk in memory. */
function parse(text: string, config: Papa.ParseConfig, visit: RawVisitor): void {
  for (let [start, length, line] = [0, CHUNK_LENGTH, 0]; start < text.length;) {
    const isLast = start + length >= text.length;
    const slice = text.slice(start, start + length);
    const { data, errors, meta } = new Papa.Parser(config).parse(slice, 0, !isLast) as Papa.ParseResult<string[]>;
    if (data.length === 0 && length > MAX_ROW_LENGTH) {
      const advice = "Look for a quotation mark that is not closed, or export fewer series.";
      throw new UsageError(`it has a line of over ${MAX_ROW_LENGTH} characters (line ${line + 1}). ${advice}`);
    }
    const invalid = new Set(errors.map(({ row }) => row));
    data.forEach((row, index) => {
      if (row.length > MAX_COLUMNS) throw new UsageError(`it has over ${MAX_COLUMNS} columns. Export fewer series.`);
      visit(row, ++line, !invalid.has(index));
    });
    start += isLast ? length : meta.cursor;
    length = data.length === 0 ? MAX_ROW_LENGTH + 1 : CHUNK_LENGTH;
  }
}

/** Opens CSV text with any delimiter and line ending. `splitLine` replaces the CSV rules, for other formats of lines. */
export function openCsv(text: string, splitLine?: (line: string) => string[]): Csv {
  const newline = text.includes("\n") ? "\n" : "\r";
  const lineCount = countOf(text, newline) + 1;
  if (lineCount > MAX_ROWS + 2)
    throw new UsageError(`it has over ${MAX_ROWS} rows. Export a shorter range or a longer step.`);
  const start = text.slice(0, MAX_ROW_LENGTH * 1.5);
  // The delimiter is guessed from the middle of the file, where there is no title or total.
  const cut = text.slice(text.length / 2, text.length / 2 + CHUNK_LENGTH);
  const middle = cut.split(newline).slice(1, -1).join(newline);
  const delimitersToGuess = ["\t", ";", "|", ","];
  const { delimiter } = Papa.parse(middle || start, { delimitersToGuess, skipEmptyLines: "greedy", preview: 10 }).meta;
  const config: Papa.ParseConfig = splitLine ? { delimiter: "\0", newline, fastMode: true } : { delimiter, newline };
  const visitCells = (row: string[], line: number, visit: RowVisitor): void => {
    const cells = (splitLine?.(row[0]!) ?? row).map(clean);
    if (cells.some(Boolean)) visit(cells, line);
  };
  const head: Csv["head"] = [];
  const addToHead: RowVisitor = (cells, line) => head.push({ cells, line });
  parse(start, config, (row, line) => line <= HEAD_ROWS && visitCells(row, line, addToHead));
  const forEachRow: Csv["forEachRow"] = (visit, fromLine) =>
    parse(text, config, (row, line, isValid) => {
      if (line < fromLine) return;
      // A stray quotation mark would join the following rows into one cell.
      if (!isValid) throw new UsageError(`line ${line} has a stray quotation mark. Remove it, or double it.`);
      visitCells(row, line, visit);
    });
  return { delimiter, lineCount, head, forEachRow };
}
