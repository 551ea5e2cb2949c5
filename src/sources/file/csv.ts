import { greatest, groups, range, sort } from "d3-array";
import { UsageError } from "../../errors.ts";
import { type DecimalMark, looksLikeNumber, readNumbers } from "./numbers.ts";
import { quoted, readTable, type Row } from "./table.ts";
import { type Cell, looksLikeTime, readTimestamps, type TimeHints } from "./timestamps.ts";

/** One candidate for the request rate. It is read only if chosen, so a fault in another column does no harm. */
export interface Column {
  name: string;
  /** Other words in the file that may tell its unit, such as a query in a column of its own. */
  remarks: string;
  samples(): [timeMs: number, value: number][];
}

export interface CsvHints extends TimeHints {
  decimal?: DecimalMark | undefined;
}

/** Columns that tell series apart, even where they hold numbers. */
const NAMES_A_LABEL = /^(table|id|instance|host|ip|port|pod|engine|gpu|(status.?)?code|status)$/i;
/** As pandas writes its row numbers. */
const NAMES_AN_INDEX = /^(unnamed: 0|index|#)$/i;

/** In a long table, a column such as "pod" takes turns from row to row, and each of its values is a series. */
function splitBySeries(body: Row[], timeIndex: number, labelIndexes: number[]): [label: string, rows: Row[]][] {
  const labelOf = ({ cells }: Row): string => labelIndexes.map((index) => cells[index]).join(" ");
  const series = groups(body, labelOf);
  if (series.length < 2 || series.length > body.length / 2) return [["", body]];
  const byTime = sort(body, ({ cells }) => cells[timeIndex]);
  const labels = byTime.map(labelOf);
  const turns = [...labels.keys()].filter((index) => labels[index] !== labels[index - 1]);
  // Series take turns a row at a time, however seldom they overlap. A column such as the weekday holds for many rows.
  const brief = turns.filter((index) => labels[index] !== labels[index + 1]);
  return brief.length > turns.length / 2 ? series : [["", body]];
}

function timeCellsOf(rows: Row[], timeIndex: number, clockIndex: number): Cell[] {
  return rows.map(({ cells, line }) => ({ text: `${cells[timeIndex] ?? ""} ${cells[clockIndex] ?? ""}`.trim(), line }));
}

interface Layout {
  timeIndex: number;
  /** The time of day, where it has a column of its own; otherwise -1. */
  clockIndex: number;
  valueIndexes: number[];
  labelIndexes: number[];
}

/** Some exports have the day beside the time, or the range's start and stop, or each step's. A sample stands at its end. */
function findTimeIndex(header: string[], body: Row[], indexes: number[]): number {
  const fineness = (index: number): number =>
    new Set(body.map(({ cells }) => cells[index])).size + (/end|stop/i.test(header[index] ?? "") ? 0.5 : 0);
  return indexes.length === 1 ? indexes[0]! : greatest(indexes, fineness)!;
}

function findLayout(header: string[], body: Row[], width: number): Layout {
  const first = body[0]!.cells;
  const timeIndexes = range(width).filter((index) => looksLikeTime(first[index] ?? ""));
  const timeIndex = findTimeIndex(header, body, timeIndexes);
  const clockIndex = first.findIndex((cell) => /^\d{1,2}:\d\d/.test(cell));
  const others = range(width)
    .filter((index) => index !== timeIndex && index !== clockIndex && !NAMES_AN_INDEX.test(header[index] ?? ""))
    .filter((index) => index > timeIndex || header[index] !== "");
  const isValue = (index: number): boolean =>
    !NAMES_A_LABEL.test(header[index] ?? "") && body.some(({ cells }) => looksLikeNumber(cells[index] ?? ""));
  return {
    timeIndex,
    clockIndex,
    valueIndexes: others.filter(isValue),
    labelIndexes: others.filter((index) => !isValue(index) && !timeIndexes.includes(index)),
  };
}

function columnName(header: string[], index: number): string {
  const name = header[index];
  return name && header.indexOf(name) === header.lastIndexOf(name) ? name : `${name ?? ""} column ${index + 1}`.trim();
}

/** Every series of numbers beside the column of times. */
export function readCsv(text: string, hints: CsvHints): Column[] {
  const { header, body, width, delimiter } = readTable(text);
  const { timeIndex, clockIndex, valueIndexes, labelIndexes } = findLayout(header, body, width);
  if (valueIndexes.length === 0) {
    throw new UsageError(
      `line ${body[0]!.line} is ${quoted(body[0]!.cells)}, and no column holds plain numbers or req/s. Export requests a second.`,
    );
  }
  const timezone = /(\b|_)(utc|gmt)\)?$/i.test(header[timeIndex] ?? "") ? "UTC" : hints.timezone;
  return splitBySeries(body, timeIndex, labelIndexes).flatMap(([label, own]) => {
    const timesMs = readTimestamps(timeCellsOf(own, timeIndex, clockIndex), { ...hints, timezone });
    return valueIndexes.map((index) => ({
      name: `${label} ${columnName(header, index)}`.trim(),
      remarks: [...labelIndexes, index].map((other) => own[0]!.cells[other]).join(" "),
      samples() {
        const cells = own.map(({ cells: all, line }) => ({ text: all[index] ?? "", line }));
        return readNumbers(cells, delimiter, hints.decimal).map((value, row) => [timesMs[row]!, value]);
      },
    }));
  });
}
