import { max, mean, sum } from "d3-array";
import { peakIn, type Series } from "../series.ts";
import type { JournalContent } from "../store/journal-read.ts";
import { coveredRange, type Target, tickOf } from "../target.ts";
import type { TimeRange } from "../time.ts";
import { localDate, localTime } from "../wording.ts";
import { type Figures, figuresOf, priced, type PricedDay } from "./figures.ts";
import type { Entry } from "./types.ts";

export interface ForecastScore {
  expectedPeakRps: number;
  actualPeakRps: number;
  /** The mean absolute error, as a share of demand. It is not finite after a day with no demand. */
  error: number;
  /** The share of ticks at which demand stayed within the upper forecast. */
  held: number;
}

export interface Yesterday extends Figures, Partial<ForecastScore> {
  range: TimeRange;
  day: PricedDay;
  /** From the start of yesterday until now. */
  ticks: Entry[];
  floorReplicaHours: number;
  /** The 95th percentiles, where Prometheus has them. */
  firstTokenSeconds?: number | undefined;
  queueSeconds?: number | undefined;
}

export interface LastMonth {
  /** "January 2027" */
  name: string;
  days: PricedDay[];
  daysInMonth: number;
}

export function previousDay(nowMs: number, timezone: string): TimeRange {
  const today = localTime(nowMs, timezone).startOf("day");
  return { fromMs: today.minus({ days: 1 }).startOf("day").toMillis(), toMs: today.toMillis() };
}

/** Compares each recorded forecast with the highest demand in the time that it covered. */
function scoreForecasts(target: Target, demand: Series, ticks: readonly Entry[]): ForecastScore | undefined {
  const pairs = ticks.flatMap(({ timeMs, expectedRps, upperRps }) => {
    const actualRps = peakIn(demand, coveredRange(target, tickOf(target, timeMs)));
    if (actualRps === undefined || expectedRps === undefined || upperRps === undefined) return [];
    return [{ expectedRps, upperRps, actualRps }];
  });
  if (pairs.length === 0) return undefined;
  const absoluteError = sum(pairs, ({ expectedRps, actualRps }) => Math.abs(expectedRps - actualRps));
  return {
    expectedPeakRps: max(pairs, ({ expectedRps }) => expectedRps)!,
    actualPeakRps: max(pairs, ({ actualRps }) => actualRps)!,
    error: absoluteError / sum(pairs, ({ actualRps }) => actualRps),
    // The forecast was recorded with three significant digits, so demand is rounded in the same way.
    held: mean(pairs, ({ upperRps, actualRps }) => Number(Number(actualRps.toPrecision(3)) <= upperRps))!,
  };
}

/** Undefined if the journal has no record of that day. */
export function yesterdayOf(
  target: Target,
  demand: Series | undefined,
  { days, entries }: JournalContent,
  range: TimeRange,
): Yesterday | undefined {
  const totals = days[localDate(range.fromMs, target.timezone)];
  if (!totals) return undefined;
  const day = priced(totals, target);
  const ticks = entries.filter(({ source }) => source === "tick");
  const ofDay = ticks.filter(({ timeMs }) => timeMs < range.toMs);
  const score = demand && scoreForecasts(target, demand, ofDay);
  return { ...figuresOf([day]), ...score, range, day, ticks, floorReplicaHours: day.floorReplicaHours };
}

/** Undefined except on the first day of a month. */
export function lastMonthOf(target: Target, { days }: JournalContent, nowMs: number): LastMonth | undefined {
  const today = localTime(nowMs, target.timezone);
  if (today.day !== 1) return undefined;
  const month = today.minus({ days: 1 });
  const recorded = Object.entries(days).filter(([date]) => date.startsWith(month.toFormat("yyyy-MM")));
  return {
    name: month.toFormat("LLLL yyyy"),
    days: recorded.map(([, day]) => priced(day, target)),
    daysInMonth: month.day,
  };
}
