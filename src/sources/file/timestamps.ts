import { DateTime } from "luxon";
import { alignDown, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../time.ts";
import { instantsOf } from "../../zone.ts";
import { type FileHints, quote, refuse } from "./contract.ts";

/** Seconds, milliseconds, microseconds or nanoseconds. */
export const EPOCH = /^(\d{9,10}|\d{12,13}|\d{16}|\d{19})([.,]\d+)?$/;
// Captures the date, hour, minute, second, am or pm, the zone's name, and the offset's hours and minutes.
const WRITTEN =
  /^(?:[a-z]{3,9},? (?=\d+ [a-z]|[a-z]+ \d|\d+[-/.]))?([\w ,./-]{6,24}?)(?:T|,? +(?:@ )?|(?<=\/\d{4}):)([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s?(?:([ap])\.?m\.?)?\s?(Z|UTC|GMT|[a-z]{2,3}T)?\s?(?:([+-]\d\d)(?::?(\d\d))?)?(?: UTC| \([a-z ]+\))?$/i;
// Spreadsheets drop the time of day at midnight.
const DATE_ALONE = /^\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}$/;
const DATE_FORMATS = ["yyyy M d", "yyyyMMdd", "d MMM yy", "d MMMM yy", "MMM d yy", "MMMM d yy"];
const MAX_DATES = 3000;
export const TOO_LONG = "over the limit of 3 years. Look for a mistyped date, or shorten the file.";

export function looksLikeTime(text: string): boolean {
  return EPOCH.test(text) || WRITTEN.test(text) || DATE_ALONE.test(text);
}

function midnightOf(date: string, order: FileHints["dateOrder"]): number {
  const words = date.split(/[ ,./-]+/).join(" ");
  const read = (format: string): DateTime => DateTime.fromFormat(words, format, { zone: "utc", locale: "en-US" });
  const format = DATE_FORMATS.find((candidate) => read(candidate).isValid);
  return read(format ?? (order === "day-first" ? "d M yy" : "M d yy")).toMillis();
}

/** Day and month are told apart by the whole column, or by the user. */
function readDates(dates: Map<string, { source: string }>, given: FileHints["dateOrder"]): number[] {
  const sourceOf = (index: number): string => [...dates.values()][index]!.source;
  const orders = given ? [given] : (["day-first", "month-first"] as const);
  const readings = orders.map((order) => [...dates.keys()].map((date) => midnightOf(date, order)));
  const [first, second] = readings.filter((reading) => !reading.includes(NaN));
  const furthest = Math.max(...readings.map((reading) => reading.findIndex(Number.isNaN)));
  if (!first) refuse(`${sourceOf(furthest)} is not a date like the other rows. Write dates like 2027-01-04.`);
  const ambiguous = second ? first.findIndex((midnightMs, index) => midnightMs !== second[index]) : -1;
  if (ambiguous < 0) return first;
  refuse(`${sourceOf(ambiguous)} could be day first or month first. Add --date-order day-first or month-first.`);
}

/** In the hour that autumn repeats, a series repeats its times, and a log (with no `seriesOf`) jumps back once. */
function toInstants(wallsMs: Float64Array, isLocal: Uint8Array, zone: string, seriesOf?: Uint32Array): Float64Array {
  const direction = wallsMs[0]! > wallsMs.at(-1)! ? -1 : 1;
  const seen = new Set<string>();
  let [quarterMs, instantsMs, jumpMs] = [NaN, [0], NaN];
  return wallsMs.map((wallMs, row) => {
    if (!isLocal[row]) return wallMs;
    // Clocks change on a quarter hour.
    if (alignDown(wallMs, HOUR_MS / 4) !== quarterMs)
      instantsMs = instantsOf((quarterMs = alignDown(wallMs, HOUR_MS / 4)), zone);
    if (instantsMs.length === 1) return instantsMs[0]! + wallMs - quarterMs;
    const wall = new Date(wallMs).toISOString().slice(0, 19);
    if (instantsMs.length === 0) refuse(`${wall} does not exist in ${zone}. Name the file's zone with --timezone.`);
    if (direction * (wallsMs[row - 1]! - wallMs) > HOUR_MS / 2) jumpMs = wallMs;
    const isRepeat = seriesOf ? seen.size === seen.add(wall + seriesOf[row]).size : Math.abs(wallMs - jumpMs) < HOUR_MS;
    return instantsMs[Number(isRepeat === direction > 0)]! + wallMs - quarterMs;
  });
}

export interface TimeColumn {
  /** Returns false if the text is not a time. */
  add(text: string, row: number, line: number): boolean;
  finish(count: number, hints: FileHints, seriesOf?: Uint32Array): Float64Array;
}

/** Reads a column of times as epoch milliseconds. Times without an offset are in the hinted zone. */
export function timeColumn(capacity: number): TimeColumn {
  const dates = new Map<string, { source: string; id: number }>();
  const [timesMs, dateIds, isLocal] = [new Float64Array(capacity), new Uint16Array(capacity), new Uint8Array(capacity)];
  const add: TimeColumn["add"] = (text, row, line) => {
    if (EPOCH.test(text)) {
      const value = Number(text.replace(",", "."));
      timesMs[row] = value / [1 / SECOND_MS, 1, 1e3, 1e6].find((units) => value / units < 1e14)!;
      return true;
    }
    const parts = WRITTEN.exec(DATE_ALONE.test(text) ? `${text} 0:00` : text) ?? [];
    const [, date, hour, minute, second = "0", half, zone, offsetHours = "", offsetMinutes = "0"] = parts;
    if (!date) return false;
    if (zone && !offsetHours && !/^(Z|UTC|GMT)$/i.test(zone))
      refuse(`${quote(text, line)} ends in ${zone}, which may mean several zones. Remove it, and add --timezone.`);
    if (!dates.has(date)) dates.set(date, { source: quote(text, line), id: dates.size + 1 });
    if (dates.size > MAX_DATES) refuse(`its dates are ${TOO_LONG}`);
    const hours = (half ? (Number(hour) % 12) + 12 * Number(/p/i.test(half)) : Number(hour)) - Number(offsetHours);
    const minutes = hours * 60 + Number(minute) - Number(offsetHours.charAt(0) + offsetMinutes);
    timesMs[row] = minutes * MINUTE_MS + Number(second.replace(",", ".")) * SECOND_MS;
    [dateIds[row], isLocal[row]] = [dates.get(date)!.id, Number(!zone && !offsetHours)];
    return true;
  };
  const finish: TimeColumn["finish"] = (count, { dateOrder, timezone }, seriesOf) => {
    const midnightsMs = [0, ...readDates(dates, dateOrder)];
    for (let row = 0; row < count; row++) timesMs[row] = Math.round(timesMs[row]!) + midnightsMs[dateIds[row]!]!;
    return toInstants(timesMs.subarray(0, count), isLocal, timezone, seriesOf);
  };
  return { add, finish };
}
