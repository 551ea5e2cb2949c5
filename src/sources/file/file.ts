import { sum } from "d3-array";
import { messageOf, UsageError } from "../../errors.ts";
import { readTextFile } from "../../files/text-file.ts";
import { describeLabels, readMatrix } from "../prometheus/reply.ts";
import { peakIn, sampleTime, type Series } from "../../series.ts";
import { dateAndTime, rate, span, wholePercent } from "../../wording.ts";
import { type Column, type CsvHints, readCsv } from "./csv.ts";
import { inOrder, toSeries } from "./grid.ts";
import { badSamples, type History } from "../samples.ts";
import { toRates, type Values } from "./units.ts";

/** What the user may have to say where a file can be read in two ways. */
export interface FileHints extends CsvHints {
  column?: string | undefined;
  sum?: boolean | undefined;
  values?: Values | undefined;
  gaps?: "unknown" | "zero" | undefined;
}

const MAX_FILE_MEGABYTES = 64;
/** Fewer unknown steps than this share are not worth a notice. */
const NOTABLE_GAPS = 0.05;

function readJson(text: string): Column[] {
  let reply: unknown;
  try {
    reply = JSON.parse(text);
  } catch (error) {
    throw new UsageError(`it is not valid JSON (${messageOf(error)}). Save the whole query_range reply again.`);
  }
  try {
    return readMatrix(reply).map(({ labels, samples }) => ({
      name: describeLabels(labels),
      remarks: labels.__name__ ?? "",
      samples: () => samples,
    }));
  } catch (error) {
    throw new UsageError(`${messageOf(error)}. Save a whole query_range reply, or export a CSV of times and rates.`);
  }
}

function namesOf(columns: Column[]): string {
  return (
    columns
      .slice(0, 10)
      .map(({ name }) => name)
      .join("; ") + (columns.length > 10 ? "; ..." : "")
  );
}

function chooseColumns(columns: Column[], { column, sum: isSummed }: FileHints): Column[] {
  if (columns.length === 0) throw new UsageError("it holds no series of numbers. Check the query that made it.");
  const wanted = column?.toLowerCase() ?? "";
  const exact = columns.filter(({ name }) => name.toLowerCase() === wanted);
  const chosen = exact.length > 0 ? exact : columns.filter(({ name }) => name.toLowerCase().includes(wanted));
  if (chosen.length === 1) return chosen;
  // A column of totals would count everything twice.
  const parts = chosen.filter(({ name }) => !/^(grand )?(total|all)\b[\w ]*$|^sum$/i.test(name));
  if (isSummed && chosen.length > 0) return parts.length > 0 ? parts : chosen;

  const problem = chosen.length === 0 ? `no series matches "${column}"` : `it holds ${chosen.length} series`;
  throw new UsageError(
    `${problem}. Pick one with --column NAME, or add them up with --sum. It has: ${namesOf(columns)}`,
  );
}

function describe(columns: Column[], series: Series, { timezone, column }: FileHints): string {
  const range = { fromMs: series.startMs, toMs: sampleTime(series, series.rates.length - 1) };
  const what =
    columns.length > 1
      ? `the sum of ${columns.length} series (${namesOf(columns)})`
      : column
        ? JSON.stringify(columns[0]!.name)
        : "one series";
  const when = `${dateAndTime(sampleTime(series, 0), timezone)} to ${dateAndTime(range.toMs, timezone)} (${timezone})`;
  return `Read ${what}: a step of ${span(series.stepMs)} from ${when}, peaking at ${rate(peakIn(series, range) ?? 0)}.`;
}

/** Absent rows are as often a night with no pods as a hole in the record, and only the user knows which. */
function withGaps(series: Series, { gaps }: FileHints): History {
  if (gaps === "zero") return { series: { ...series, rates: series.rates.map((value) => value || 0) }, notices: [] };
  const share = series.rates.filter(Number.isNaN).length / series.rates.length;
  if (gaps || share < NOTABLE_GAPS) return { series, notices: [] };
  const message = `${wholePercent(share)} of the steps have no value. They count as unknown, so the floor is held through them. If they mean no traffic, add --gaps zero.`;
  return { series, notices: [{ code: "missing-rows", message }] };
}

export function parseHistory(text: string, hints: FileHints): History {
  if (text.includes("\0")) throw new UsageError("it is not text. Save a spreadsheet as CSV, and unpack an archive.");
  const columns = chooseColumns(/^\s*(\{|\[\s*[{\]])/.test(text) ? readJson(text) : readCsv(text, hints), hints);
  const read = columns.map((column) => ({ ...column, samples: column.samples() }));
  const usable = read.map(({ samples, ...column }) => ({
    ...column,
    samples: inOrder(samples.filter(([, value]) => value >= 0 && value < Infinity)),
  }));
  const { rates, absurd } = toRates(usable, hints.values);
  const impossible = sum(read, ({ samples }) => samples.filter(([, value]) => value < 0 || value === Infinity).length);
  const { series, notices } = withGaps(toSeries(rates), hints);
  return {
    series,
    notices: [...notices, ...badSamples(impossible + absurd)],
    origin: describe(columns, series, hints),
  };
}

/** Reads a CSV file or a saved `query_range` reply. */
export function readHistoryFile(file: string, hints: FileHints): History {
  const text = readTextFile(file, {
    what: "history file",
    maxMegabytes: MAX_FILE_MEGABYTES,
    advice: "Check --history.",
  });
  try {
    return parseHistory(text, hints);
  } catch (error) {
    if (error instanceof UsageError) throw new UsageError(`${file}: ${error.message}`);
    throw error;
  }
}
