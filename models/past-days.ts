import { type Calendar, PAST_DAYS, WEEK_DAYS } from "./contract.ts";
import { highest, mean, orElse, quantileOf, secondHighest, TINY, Track } from "./statistics.ts";

/** A value is clearly above another from this ratio on: 1.44 times the demand. */
export const CLEARLY_ABOVE = 1.2;
/** A profile is unusually quiet when its weekday has been this many times as busy: a fifth more demand. */
const QUIET_RATIO = 1.1;
const FADE_PER_DAY = 0.8;
/** A day's sustained level is this quantile of its values. It takes more than a load test to raise it. */
const SUSTAINED_QUANTILE = 0.85;
/** Traffic is dependable where the profile lies this many deviations above nothing. */
const DEPENDABLE_DEVIATIONS = 4;

/** How a day relates to the days before it. In every list, index 0 is the day before. */
export interface DayKind {
  /** The clock that past days are read by, as in `Day.clockShifts`. */
  shifts: number[];
  /** The day of the past week that it should resemble: the same weekday, or the quietest one for a day off. */
  weekday: number;
  /** How much each past day counts towards its profile. */
  weights: number[];
  /** The mean of each past day. NaN if less than half of it is known. */
  levels: number[];
  /** Which days of the past week may have been working days. It is judged only for a weekday that was never seen. */
  working: boolean[];
  /** Whether its profile rests on an unusually quiet spell, or its weekday was never seen. */
  mayBeTooQuiet: boolean;
}

/** What past days say about one step. */
export interface Season {
  step: number;
  kind: DayKind;
  /** The values at the same wall-clock time on each past day, without one-off peaks. NaN if unknown. */
  lags: number[];
  /** The daily profile: their weighted mean, and their mean distance from it. NaN without any past day. */
  usual: number;
  deviation: number;
}

/** A demand that this weekday and most of the last days reached at this time. 0 if they vary too much to say. */
export function dependableRps({ lags, kind, usual, deviation }: Season): number {
  if (!(usual > DEPENDABLE_DEVIATIONS * deviation)) return 0;
  const reached = Math.min(quantileOf(lags.slice(0, WEEK_DAYS), 1 / 3), orElse(lags[kind.weekday]!, Infinity));
  return orElse(reached, 0) ** 2;
}

export function usualRps({ usual }: Season): number {
  return orElse(usual, 0) ** 2;
}

/** Remembers demand by wall-clock time, without holidays and without the traffic that events announced. */
export class PastDays {
  /** By the calendar's position. */
  readonly values = new Track();
  private readonly calendar: Calendar;

  constructor(calendar: Calendar) {
    this.calendar = calendar;
  }

  learn(step: number, value: number): void {
    const { calendar } = this;
    const position = calendar.positionOf(step);
    if (calendar.day(Math.floor(position / calendar.slotsPerDay)).holiday !== "none") return;
    this.values.set(position, value / Math.sqrt(calendar.trafficAt(step)));
  }

  /** Reads seasons from what is known when a step or its day is first asked about. It keeps the last `horizon` steps. */
  reader(horizon: number): (step: number) => Season {
    const kinds = new Map<number, DayKind>();
    const seasons: Season[] = [];
    return (step) => {
      const place = step % (horizon + 2);
      if (seasons[place]?.step === step) return seasons[place];
      const day = Math.floor(this.calendar.positionOf(step) / this.calendar.slotsPerDay);
      if (!kinds.has(day)) kinds.set(day, this.kindOf(day));
      return (seasons[place] = this.seasonOf(step, kinds.get(day)!));
    };
  }

  private seasonOf(step: number, kind: DayKind): Season {
    const position = this.calendar.positionOf(step);
    const { slotsPerDay } = this.calendar;
    const past = kind.shifts.map((shift, day) => this.values.get(position - (day + 1) * slotsPerDay + shift));
    const lags = withoutOneOff(removeFortnightlyPeak(past));
    const usual = mean(lags, kind.weights);
    const distances = lags.map((value) => Math.abs(value - usual));
    return { step, kind, lags, usual, deviation: mean(distances, kind.weights) };
  }

  /** Weighs past days by their likeness to the last such weekday, which finds the weekend wherever it falls. */
  private kindOf(day: number): DayKind {
    const shifts = this.clockOf(day);
    const days = shifts.map((shift, index) => this.dayAt(day - 1 - index, shift));
    const levels = days.map((values) => distance(values, undefined));
    const weekday = this.calendar.day(day).holiday === "all" ? quietestWeekday(levels) : WEEK_DAYS - 1;
    const example = levels.findIndex((level, index) => index % WEEK_DAYS === weekday && !Number.isNaN(level));
    // A one-off peak would make the example unlike all other days.
    const profile = days[example]?.map((_, slot) => withoutOneOff(days.map((values) => values[slot]!))[example]!);
    const distances = days.map((values, index) =>
      profile && index !== example ? distance(values, profile) + TINY : NaN,
    );
    const [nearest, median] = [quantileOf(distances, 0), quantileOf(distances, 0.5)];
    const weights = distances.map((apart, index) => {
      // The example counts like the day nearest to it, and a day with too few samples to judge like a middling one.
      const likeness = index === example ? 1 : orElse(nearest / orElse(apart, median), 1);
      // Days up to twice as far as the nearest differ by chance, and count in full.
      return FADE_PER_DAY ** index * Math.min(1, 2 * likeness) ** 3;
    });
    const sustained = days
      .slice(0, WEEK_DAYS)
      .map((values) => (profile ? NaN : quantileOf(values, SUSTAINED_QUANTILE)));
    const working = sustained.map((level) => !(CLEARLY_ABOVE * level < highest(sustained)));
    const mayBeTooQuiet = !(recurring(levels, weekday, WEEK_DAYS) <= QUIET_RATIO * mean(levels, weights));
    return { shifts, weekday, weights, levels, working, mayBeTooQuiet };
  }

  /** The local clock, unless the days since a clock change are clearly more like those a week before by another. */
  private clockOf(day: number): number[] {
    const local = Array.from({ length: PAST_DAYS }, () => 0);
    const { clockShifts } = this.calendar.day(day);
    const errors = clockShifts.map((shifts) => {
      const pairs = shifts.flatMap((shift, index) => (shift === (shifts[index + WEEK_DAYS] ?? shift) ? [] : index));
      const at = (clock: number[], index: number): number[] => this.dayAt(day - 1 - index, clock[index]!);
      const errorBy = (clock: number[]) =>
        mean(pairs.map((one) => distance(at(clock, one), at(clock, one + WEEK_DAYS))));
      return orElse(errorBy(shifts) / errorBy(local), 1);
    });
    const least = Math.min(...errors);
    return CLEARLY_ABOVE * least < 1 ? clockShifts[errors.indexOf(least)]! : local;
  }

  private dayAt(day: number, shift: number): number[] {
    return this.values.slice(day * this.calendar.slotsPerDay + shift, this.calendar.slotsPerDay);
  }
}

/** Replaces a value that is clearly above all others with the next highest. */
function withoutOneOff(lags: number[]): number[] {
  const next = secondHighest(lags);
  return highest(lags) > CLEARLY_ABOVE * next ? lags.map((value) => Math.min(value, next)) : lags;
}

/** The highest of every `stride`-th value from `from` on, but no more than was reached twice if more than one is known. */
export function recurring(values: number[], from = 0, stride = 1): number {
  return Math.min(highest(values, from, stride), orElse(secondHighest(values), Infinity));
}

/** A peak that came one and three weeks ago, but not two or four, is not due this week. Changes `lags` in place. */
export function removeFortnightlyPeak(lags: number[]): number[] {
  const [oneWeek, threeWeeks] = [WEEK_DAYS - 1, 3 * WEEK_DAYS - 1];
  const between = highest(lags, 2 * WEEK_DAYS - 1, 2 * WEEK_DAYS);
  if (!(Math.min(lags[oneWeek]!, lags[threeWeeks]!) > CLEARLY_ABOVE * between)) return lags;
  // What most days reach is no peak: two days off, a fortnight apart, must not cancel a working day.
  const limit = Math.max(between, quantileOf(lags, 0.5));
  for (const day of [oneWeek, threeWeeks]) lags[day] = Math.min(lags[day]!, limit);
  return lags;
}

function quietestWeekday(levels: number[]): number {
  const busiest = Array.from({ length: WEEK_DAYS }, (_, day) => orElse(highest(levels, day, WEEK_DAYS), Infinity));
  return busiest.indexOf(Math.min(...busiest));
}

/** The mean absolute difference from another day, or from zero. NaN if less than half of the day can be compared. */
function distance(one: number[], other: number[] | undefined): number {
  let sum = 0;
  let count = 0;
  for (let slot = 0; slot < one.length; slot++) {
    const difference = Math.abs(one[slot]! - (other ? other[slot]! : 0));
    if (Number.isNaN(difference)) continue;
    sum += difference;
    count++;
  }
  return 2 * count >= one.length ? sum / count : NaN;
}
