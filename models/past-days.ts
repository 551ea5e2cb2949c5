import type { Calendar } from "./contract.ts";
import { type DayKind, kindOfDay, PAST_DAYS, WEEK_DAYS } from "./day-kinds.ts";
import { clamp, Ewma, orElse, Ranking, TINY, Track, trimHighest, unknowns, weightedMean } from "./statistics.ts";

/** No day counts as more than this times the next highest: 1.44 times the demand. */
const ONE_OFF_RATIO = 1.2;
/** A weekday's habit is believed in part from this many times the noise, and wholly from twice that. */
const HABIT_NOISES = 3;
/** From a median absolute deviation to a standard deviation. */
const MEDIAN_TO_DEVIATION = 1.5;
/** Traffic is dependable when it lies this many times the noise above nothing. */
const DEPENDABLE_NOISES = 4;
const FALLBACK_HOURS = 3;

/** What past days say about one step. */
export interface SeasonalLags {
  /** The same wall-clock time on each past day, yesterday first, as it would look on this weekday. NaN if unknown. */
  values: number[];
  /** Their mean over days of this kind. Without any, the recent level. */
  usual: number;
  /** How much each day is of this kind, from 0 to 1. */
  weights: Float64Array;
  /** What this weekday adds at this time, if it has done so in two of the last three weeks. */
  habit: number;
  /** How far days differ by chance. */
  noise: number;
  /** A value that this weekday reached last week, as did most days since. Zero if they vary too much to say. */
  dependable: number;
}

/** Remembers demand by wall-clock time, and tells what recurs from what happened once. */
export class PastDays {
  private readonly calendar: Calendar;
  private readonly history = new Track();
  private readonly level: Ewma;
  private readonly ranking = new Ranking(PAST_DAYS);
  private readonly deviations = unknowns(PAST_DAYS);
  private readonly habits = unknowns(WEEK_DAYS);
  private readonly sizes = unknowns(PAST_DAYS);

  constructor(calendar: Calendar) {
    this.calendar = calendar;
    this.level = new Ewma(FALLBACK_HOURS * calendar.stepsPerHour);
  }

  learn(step: number, value: number): void {
    const position = this.calendar.positionOf(step);
    const holiday = this.calendar.isHoliday(Math.floor(position / this.calendar.slotsPerDay));
    this.history.set(position, holiday ? NaN : value);
    this.level.add(value);
  }

  /** Gives seasonal for rising steps. It judges each day's kind once, from what is known on reaching that day. */
  reader(): (step: number) => SeasonalLags {
    let kindDay = NaN;
    let kind: DayKind;
    return (step) => {
      const position = this.calendar.positionOf(step);
      const day = Math.floor(position / this.calendar.slotsPerDay);
      if (day !== kindDay) kind = kindOfDay(this.history, this.calendar, day);
      kindDay = day;
      return this.lags(position, kind);
    };
  }

  private lags(position: number, { weekday, weights }: DayKind): SeasonalLags {
    const values = this.history.before(position, this.calendar.slotsPerDay, PAST_DAYS);
    const lastWeek = orElse(values[weekday]!, Infinity);
    const noise = this.findDeviations(values);
    const habit = this.removeHabits(values, weekday, noise);
    for (let day = 0; day < PAST_DAYS; day++) values[day] = weights[day]! > 0 ? Math.max(0, values[day]! + habit) : NaN;
    trimHighest(values, ONE_OFF_RATIO);
    const week = this.ranking.of(values, 0, WEEK_DAYS);
    const reached = Math.min(week.at(Math.floor(week.count / 3)), lastWeek);
    const dependable = reached > DEPENDABLE_NOISES * noise ? reached : 0;
    return {
      values,
      weights,
      usual: orElse(weightedMean(values, weights), this.level.value),
      habit,
      noise,
      dependable,
    };
  }

  /** Measures each day against its own week, so that growth is not taken for a weekday's habit. Returns the noise. */
  private findDeviations(values: number[]): number {
    let typical = NaN;
    for (let from = 0; from < PAST_DAYS; from += WEEK_DAYS) {
      const week = this.ranking.of(values, from, from + WEEK_DAYS);
      if (week.count >= 3 || Number.isNaN(typical)) typical = week.median();
      for (let day = from; day < from + WEEK_DAYS; day++) {
        this.deviations[day] = values[day]! - typical;
        this.sizes[day] = Math.abs(values[day]! - typical);
      }
    }
    return MEDIAN_TO_DEVIATION * orElse(this.ranking.of(this.sizes).median(), 0);
  }

  /** Takes each weekday's habit out of its days, so that Monday's peak is no lags for Tuesday. Returns `own`'s. */
  private removeHabits(values: number[], own: number, noise: number): number {
    const { deviations, habits } = this;
    for (let weekday = 0; weekday < WEEK_DAYS; weekday++) {
      const weeks = this.ranking.of(deviations, weekday, PAST_DAYS, WEEK_DAYS);
      const seenTwice = weeks.count < 2 ? 0 : Math.max(0, weeks.at(-2)) + Math.min(0, weeks.at(1));
      habits[weekday] = seenTwice * clamp(Math.abs(seenTwice) / (HABIT_NOISES * noise + TINY) - 1, 0, 1);
    }
    // A weekday seen only once is believed as far as another bears it out, as two Saturdays do the first Sunday.
    const ownWeeks = this.ranking.of(deviations, own, PAST_DAYS, WEEK_DAYS);
    if (ownWeeks.count === 1) habits[own] = clamp(ownWeeks.at(0), Math.min(...habits), Math.max(...habits));
    for (let day = 0; day < PAST_DAYS; day++) {
      const habit = habits[day % WEEK_DAYS]!;
      if (habit !== 0) values[day]! -= habit * clamp(deviations[day]! / habit, 0, 1);
    }
    return habits[own]!;
  }
}
