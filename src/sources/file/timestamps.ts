import { DateTime, FixedOffsetZone } from "luxon";
import { UsageError } from "../../errors.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../../time.ts";
import { instantsOf } from "../../zone.ts";

export interface Cell {
  text: string;
  line: number;
}

export interface TimeHints {
  timezone: string;
  dateOrder?: "day-first" | "month-first" | undefined;
}

/** Seconds, or thousandths, millionths or billionths of one. */
const EPOCH = /^(\d{9,10}|\d{12,13}|\d{16}|\d{19})([.,]\d+)?$/;
const WRITTEN =
  /^(?:[a-z]{3,9},? (?=\d+ [a-z]|[a-z]+ \d|\d+[-/.]))?(?<date>[\w ,./-]{6,24}?)(?:T|,? +(?:@ )?)(?<hour>\d{1,2}):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:[.,]\d+)?))?\s*(?:(?<half>[ap])\.?m\.?)?\s*(?<zoneName>Z|UTC|GMT|[a-z]{2,3}T)?\s*(?<offset>[+-]\d\d(?::?\d\d)?)?(?: \([a-z ]+\))?$/i;
// Spreadsheets drop the time of day at midnight.
const DATE_ALONE = /^\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}$/;

const EPOCH_UNITS_A_MS = [1 / SECOND_MS, 1, 1e3, 1e6];

const DATE_FORMATS = {
  either: ["yyyy M d", "yyyyMMdd", "d MMM yy", "d MMMM yy", "MMM d yy", "MMMM d yy"],
  "day-first": ["d M yy"],
  "month-first": ["M d yy"],
};

export function looksLikeTime(text: string): boolean {
  return EPOCH.test(text) || WRITTEN.test(text) || DATE_ALONE.test(text);
}

interface WallTime extends Cell {
  date: string;
  timeOfDayMs: number;
  offsetMs: number | undefined;
}

function refuse({ text, line }: Cell, problem: string): never {
  throw new UsageError(`line ${line}: "${text.slice(0, 60)}" ${problem}`);
}

function split(cell: Cell): WallTime {
  const parts = WRITTEN.exec(DATE_ALONE.test(cell.text) ? `${cell.text} 0:00` : cell.text)?.groups;
  const { date, hour, minute, second = "0", half, zoneName, offset } = parts ?? {};
  if (!date || Number(hour) > 24)
    refuse(cell, "is not a time. Write times like 2027-01-04T09:05:00Z, or as epoch seconds.");
  if (zoneName && !offset && !/^(Z|UTC|GMT)$/i.test(zoneName))
    refuse(cell, `ends in ${zoneName}, which may mean several zones. Remove that, and name the zone with --timezone.`);
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const zone = offset && FixedOffsetZone.parseSpecifier(`UTC${offset.replace(/(\d\d)(\d\d)/, "$1:$2")}`);
  return {
    ...cell,
    date,
    timeOfDayMs: hours * HOUR_MS + Number(minute) * MINUTE_MS + Number(second.replace(",", ".")) * SECOND_MS,
    offsetMs: zone ? zone.offset(0) * MINUTE_MS : zoneName ? 0 : undefined,
  };
}

function midnightOf(date: string, formats: string[]): number {
  const words = date.split(/[ ,./-]+/).join(" ");
  for (const format of formats) {
    const parsed = DateTime.fromFormat(words, format, { zone: "utc", locale: "en-US" });
    if (parsed.isValid) return parsed.toMillis();
  }
  return NaN;
}

/** Day and month are told apart by the whole column, or by the user. */
function readDates(times: WallTime[], { dateOrder }: TimeHints): Map<string, number> {
  const dates = [...new Set(times.map(({ date }) => date))];
  const orders = dateOrder ? [dateOrder] : (["day-first", "month-first"] as const);
  const readings = orders.map((order) =>
    dates.map((date) => midnightOf(date, [...DATE_FORMATS.either, ...DATE_FORMATS[order]])),
  );
  const [first, second] = readings.filter((reading) => !reading.includes(NaN));
  const cellOf = (index: number): Cell => times.find(({ date }) => date === dates[index])!;
  if (!first) {
    const furthest = Math.max(...readings.map((reading) => reading.findIndex(Number.isNaN)));
    refuse(cellOf(furthest), "is not a date that fits the other rows. Write dates like 2027-01-04.");
  }
  const differing = second ? first.findIndex((midnightMs, index) => midnightMs !== second[index]) : -1;
  if (differing >= 0) {
    refuse(cellOf(differing), "could be day first or month first. Add --date-order day-first or month-first.");
  }
  return new Map(dates.map((date, index) => [date, first[index]!]));
}

function readWritten(cells: Cell[], hints: TimeHints): number[] {
  const times = cells.map(split);
  const midnights = readDates(times, hints);
  const wallTimesMs = times.map(({ date, timeOfDayMs }) => midnights.get(date)! + timeOfDayMs);
  const isNewestFirst = wallTimesMs[0]! > wallTimesMs.at(-1)!;
  const repeated = new Set<number>();
  return times.map((time, index) => {
    const wallMs = wallTimesMs[index]!;
    if (time.offsetMs !== undefined) return wallMs - time.offsetMs;
    const instants = instantsOf(wallMs, hints.timezone);
    if (instants.length === 0) {
      refuse(time, `does not exist in ${hints.timezone}, whose clocks skip it. Name the file's zone with --timezone.`);
    }
    if (instants.length === 1) return instants[0]!;
    // A repeated time is the earlier instant when it first comes up, and the later one after that.
    const isLater = repeated.has(wallMs) !== isNewestFirst;
    repeated.add(wallMs);
    return isLater ? Math.max(...instants) : Math.min(...instants);
  });
}

/** Milliseconds since the epoch. Times without an offset are in the hinted zone. */
export function readTimestamps(cells: Cell[], hints: TimeHints): number[] {
  if (!EPOCH.test(cells[0]?.text ?? "")) return readWritten(cells, hints);
  return cells.map((cell) => {
    if (!EPOCH.test(cell.text)) refuse(cell, "is not an epoch time like the first row.");
    const value = Number(cell.text.replace(",", "."));
    return Math.round(value / EPOCH_UNITS_A_MS.find((units) => value / units < 1e14)!);
  });
}
