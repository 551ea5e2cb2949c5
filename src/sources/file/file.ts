import { count, greatest, max, sum } from "d3-array";
import { messageOf, UsageError } from "../../errors.ts";
import { countOf, readRawText } from "../../files/text-file.ts";
import { sampleTime, type Series } from "../../series.ts";
import { dateAndTime, rate, span, wholePercent } from "../../wording.ts";
import { describeLabels, readMatrix } from "../prometheus/reply.ts";
import { badSamples, type History } from "../samples.ts";
import { type Column, type FileHints, OR_A_LOG, type Parsed, refuse } from "./contract.ts";
import { readCsv } from "./csv.ts";
import { findRowStep, inOrder, toSeries } from "./grid.ts";
import { withoutTotal } from "./totals.ts";
import { toRates, unitQuestion } from "./units.ts";

export type { FileHints };

const MAX_JSON_ITEMS = 750_000;
/** A smaller share of steps with no value is not worth a notice. */
const NOTABLE_GAPS = 0.05;

function readJson(text: string): Column[] {
  if (Math.max(countOf(text, "[") + countOf(text, "{"), countOf(text, ",") / 2) > MAX_JSON_ITEMS)
    refuse(`it has over ${MAX_JSON_ITEMS} samples or other items. Sum the series in the query, or export a CSV.`);
  try {
    return readMatrix(JSON.parse(text)).map(({ labels, samples }) => {
      const known = samples.filter(([, value]) => !Number.isNaN(value));
      const part = (index: 0 | 1): Float64Array => new Float64Array(known.map((sample) => sample[index]));
      return { name: describeLabels(labels), unit: labels.__name__ ?? "", timesMs: part(0), values: part(1) };
    });
  } catch (error) {
    const problem = error instanceof SyntaxError ? `it is not valid JSON (${error.message})` : messageOf(error);
    refuse(`${problem}. Save a whole query_range reply, or export a CSV of times and rates.`);
  }
}

function namesOf(columns: Column[]): string {
  const names = columns.slice(0, 10).map(({ name }) => name.slice(0, 200).replaceAll(/\p{Cc}/gu, " "));
  return names.join("; ") + (columns.length > 10 ? "; ..." : "");
}

function chooseColumns(columns: Column[], hints: FileHints): Column[] {
  const orALog = hints.values === "request-log" ? "" : ` ${OR_A_LOG}`;
  if (columns.length === 0) refuse(`it holds no series of plain numbers or req/s.${orALog}`);
  const wanted = hints.column?.toLowerCase() ?? "";
  const exact = columns.filter(({ name }) => wanted && name.toLowerCase() === wanted);
  const chosen = exact.length > 0 ? exact : columns.filter(({ name }) => name.toLowerCase().includes(wanted));
  // A column of totals would count everything twice. Its name shows it even if some of its parts were not exported.
  const parts = chosen.filter(({ name }) => !/^(grand )?(total|all)([ :(]|$)|^sum$/i.test(name));
  if (chosen.length === 1 || (hints.sum && chosen.length > 0)) return parts.length > 0 ? parts : chosen;
  const problem = chosen.length === 0 ? `no series matches "${hints.column}"` : `it holds ${chosen.length} series`;
  refuse(`${problem}. Pick one with --column NAME, or add them up with --sum.${orALog} It has: ${namesOf(columns)}`);
}

/** Absent rows may be a night with no pods or a hole in the record, and only the user knows which. */
function toHistory(series: Series, columns: Column[], { timezone, gaps, values, column }: FileHints): History {
  const isLog = values === "request-log";
  const share = 1 - count(series.rates) / series.rates.length;
  const message = isLog
    ? `${wholePercent(share)} of the minutes have no requests. They count as zero. If the log has holes, add --gaps unknown.`
    : `${wholePercent(share)} of the steps have no value. They count as unknown, so the floor is held through them. If they mean no traffic, add --gaps zero.`;
  const notices = gaps || share < NOTABLE_GAPS ? [] : [{ code: "missing-rows", message } as const];
  const rates = gaps === "zero" || (isLog && !gaps) ? series.rates.map((value) => value || 0) : series.rates;
  const one = column ? JSON.stringify(columns[0]!.name) : "one series";
  const what = columns.length > 1 ? `the sum of ${columns.length} series (${namesOf(columns)})` : one;
  const [from, to] = [0, rates.length - 1].map((index) => dateAndTime(sampleTime(series, index), timezone));
  const origin = `Read ${what}${isLog ? ", counting each row as a request" : ""}: a step of ${span(series.stepMs)} from ${from} to ${to} (${timezone}), peaking at ${rate(max(rates) ?? 0)}.`;
  return { series: { ...series, rates }, notices, origin };
}

/** One history for each group of columns, all on the same time grid. */
function toHistories({ columns, timesMs }: Parsed, chosen: Column[][], hints: FileHints): History[] {
  for (const { error } of chosen.flat()) if (error) refuse(error);
  const groups = hints.values === "request-log" ? chosen : chosen.map((group) => withoutTotal(group.map(inOrder)));
  const [rowStepMs, isEven] = findRowStep(timesMs ?? greatest(columns, ({ values }) => values.length)!.timesMs, hints);
  const question = !hints.values && unitQuestion(groups.flat(), isEven);
  const rates = groups.map((group) => group.map((column) => toRates(column, hints.values, rowStepMs)));
  const all = toSeries(rates, rowStepMs, hints);
  if (question) refuse(question);
  return all.map((series, index) => {
    const history = toHistory(series, groups[index]!, hints);
    const impossible = sum(rates[index]!, ({ values }) => values.length - count(values));
    return { ...history, notices: [...history.notices, ...badSamples(impossible)] };
  });
}

function readFile<Result>(file: string, hints: FileHints, targets: string[], use: (parsed: Parsed) => Result): Result {
  const text = readRawText(file, { what: "history file", maxMegabytes: 64, advice: "Check --history." });
  try {
    if (text.includes("\0")) refuse("it is not text. Save a spreadsheet as CSV, and unpack an archive.");
    const isJson = /^\s*(\{|\[\s*[{\]])/.test(text) && !/^\s*\{.*\r?\n\{/.test(text.slice(0, 1e6));
    return use(isJson ? { columns: readJson(text) } : readCsv(text, hints, targets));
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(`${file}: ${error.message}`) : error;
  }
}

/** Reads a CSV file, a request log or a saved `query_range` reply. */
export function readHistoryFile(file: string, hints: FileHints): History {
  return readFile(file, hints, [], (parsed) => toHistories(parsed, [chooseColumns(parsed.columns, hints)], hints)[0]!);
}

/** The history of each name that has a column in the file, all on the same time grid. */
export function readHistoryColumns(file: string, names: string[], hints: FileHints): Map<string, History> {
  return readFile(file, hints, names, (parsed) => {
    const found = parsed.columns.filter(({ name }) => names.includes(name)).map((column) => [column]);
    const histories = found.length > 0 ? toHistories(parsed, found, { ...hints, column: names[0] }) : [];
    return new Map(histories.map((history, index) => [found[index]![0]!.name, history]));
  });
}
