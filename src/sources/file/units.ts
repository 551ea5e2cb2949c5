import { bisect, sum } from "d3-array";
import { MINUTE_MS, SECOND_MS } from "../../time.ts";
import { isRate } from "../samples.ts";
import { type Column, type FileHints, OR_A_LOG, type Samples } from "./contract.ts";

// These match text with spaces between its words.
const PER_SECOND = /\bi?rate\b|per ?sec|(\/|per |req )s(ec|econd)?\b|\b[rq]ps\b/i;
const OTHER_UNIT =
  /(per|req|\/) ?(\d+ ?)?(m|mins?|minutes?|h|hr|hour|day)\b|\b[rqt]p[mh]\b|\* ?\d|increase\(|\b(tok|tokens|tps|thousands|running|waiting|latency|duration|ms)\b|^(?!.*(rate|sec|\/s|ps\b)).*\b(count|total|minut[eo]s?|hours?|hourly|daily|utili[sz]ation|usage|percent|replicas)\b/i;
const QUESTION = `Say what it is: --values counter, per-step (a count for each row), per-minute or rate (a second). ${OR_A_LOG}`;
/** No real burst is this many times the 95th percentile. */
const OUTLIER_FACTOR = 10_000;

/** The question to ask unless the values are clearly requests a second. */
export function unitQuestion(columns: Column[], isEvenlySpaced: boolean): string | undefined {
  const ask = (column: Column | undefined, problem: string) => column && `${column.name} ${problem}. ${QUESTION}`;
  // Quoted label values, such as a model's name, state no unit.
  const words = ({ unit }: Column): string => unit.slice(0, 999).replace(/"[^"]*"|[_\n-]|(?<=[a-z])(?=[A-Z])/g, " ");
  const tally = (among: Column[], test: (value: number, previous: number) => boolean): number =>
    sum(among, ({ values }) => sum(values, (value, row) => Number(test(value, values[row - 1]!))));
  // A counter falls only when its pod restarts, and a rate falls about as often as it rises.
  const falls = tally(columns, (value, previous) => value < previous);
  if (tally(columns, (value, previous) => value > previous) >= Math.max(10, 8 * falls))
    return ask(columns[0], "almost only rises, like a raw counter");
  const inOtherUnit = columns.find((column) => OTHER_UNIT.test(words(column)));
  if (inOtherUnit) return ask(inOtherUnit, "does not seem to be requests a second");
  const unitless = columns.filter((column) => !PER_SECOND.test(words(column)) && column.values.some(Boolean));
  if (!isEvenlySpaced) return ask(unitless[0], "has no unit, and its times look like those of single requests");
  const isWhole = tally(unitless, (value) => value % 1 > 0) <= tally(unitless, (value) => value > 0) / 10;
  return isWhole ? ask(unitless[0], "has whole numbers and no unit") : undefined;
}

/** Converts in place to requests a second; NaN where no rate is possible, as when a counter falls at a restart. */
export function toRates({ timesMs, values }: Samples, kind: FileHints["values"], rowStepMs: number): Samples {
  const periodMs = kind === "per-step" ? rowStepMs : kind === "per-minute" ? MINUTE_MS : SECOND_MS;
  const first = kind === "counter" ? 1 : 0;
  for (let row = values.length - 1; row >= first; row--) {
    const seconds = (first ? timesMs[row]! - timesMs[row - 1]! : periodMs) / SECOND_MS;
    values[row] = (values[row]! - (first && values[row - 1]!)) / seconds;
  }
  const rates = values.subarray(first);
  const sorted = rates.toSorted();
  const limit = OUTLIER_FACTOR * sorted[Math.floor(0.95 * (sorted.length - 1) + 0.05 * bisect(sorted, 0))]!;
  rates.forEach((rate, row) => (rates[row] = isRate(rate) && !(rate > limit && limit > 0) ? rate : NaN));
  return { timesMs: timesMs.subarray(first), values: rates };
}
