import type { Calendar } from "./contract.ts";
import { type DayKind, kindOfDay, PAST_DAYS, WEEK_DAYS } from "./day-kinds.ts";
import { clamp, FadingMean, orElse, Ranking, Track } from "./statistics.ts";

const ONE_OFF_RATIO = 1.2;
const EFFECT_FROM_NOISES = 3;
const EFFECT_FULL_NOISES = 6;
const MEDIAN_TO_DEVIATION = 1.5;

/** What past days say about one step. */
export interface Precedent {
  /** The same wall-clock time on each past day, yesterday first, as it would look on this weekday. NaN if unknown. */
  values: number[];
  /** How much each of those days counts. */
  weights: Float64Array;
  usual: number;
  /** What this weekday adds at this time, if it has done so twice. */
  weekdayEffect: number;
  /** How far days differ by chance. */
  noise: number;
  /** A value that nearly every such day has reached. */
  dependable: number;
}

/** Remembers demand by wall-clock time, and tells what recurs from what happened once. */
export class PastDays {
  private readonly calendar: Calendar;
  private readonly history = new Track();
  private readonly level: FadingMean;
  private readonly ranking = new Ranking(PAST_DAYS);
  private readonly deviations = new Float64Array(PAST_DAYS);
  private readonly sizes = new Float64Array(PAST_DAYS);

  constructor(calendar: Calendar) {
    this.calendar = calendar;
    this.level = new FadingMean(3 * calendar.stepsPerHour);
  }

  learn(step: number, value: number): void {
    const position = this.calendar.positionOf(step);
    const holiday = this.calendar.isHoliday(Math.floor(position / this.calendar.slotsPerDay));
    this.history.set(position, holiday ? NaN : value);
    this.level.add(value);
  }

  /** A function from a step to its precedent. It judges each day's kind once, from what is known when first asked. */
  reader(): (step: number) => Precedent {
    let kindDay = NaN;
    let kind: DayKind;
    return (step) => {
      const position = this.calendar.positionOf(step);
      const day = Math.floor(position / this.calendar.slotsPerDay);
      if (day !== kindDay) kind = kindOfDay(this.history, this.calendar, day);
      kindDay = day;
      return this.precedent(position, kind);
    };
  }

  private precedent(position: number, { weekday, weights }: DayKind): Precedent {
    const values: number[] = [];
    for (let days = 1; days <= PAST_DAYS; days++)
      values.push(this.history.get(position - days * this.calendar.slotsPerDay));
    const lastWeek = values[weekday]!;
    const noise = this.findDeviations(values);
    const weekdayEffect = this.moveToWeekday(values, weekday, noise);
    this.trimOneOffs(values);
    const week = this.ranking.of(values, 0, WEEK_DAYS);
    const dependable = Math.min(week.at(Math.floor(week.count / 3)), orElse(lastWeek, Infinity));
    const usual = orElse(weightedMean(values, weights), this.level.value);
    return { values, weights, usual, weekdayEffect, noise, dependable };
  }

  /** Measures each day against its own week, so that growth is not taken for a weekday's habit. Returns the noise. */
  private findDeviations(values: number[]): number {
    let typical = NaN;
    for (let from = 0; from < PAST_DAYS; from += WEEK_DAYS) {
      const week = this.ranking.of(values, from, from + WEEK_DAYS);
      if (week.count >= 3 || Number.isNaN(typical)) typical = week.median();
      for (let index = from; index < from + WEEK_DAYS; index++) {
        this.deviations[index] = values[index]! - typical;
        this.sizes[index] = Math.abs(values[index]! - typical);
      }
    }
    return MEDIAN_TO_DEVIATION * orElse(this.ranking.of(this.sizes).median(), 0);
  }

  /** Takes each weekday's habit out of its days and gives all days that of `weekday`, which it returns. */
  private moveToWeekday(values: number[], weekday: number, noise: number): number {
    let own = 0;
    for (let other = 0; other < WEEK_DAYS; other++) {
      const weeks = this.ranking.of(this.deviations, other, PAST_DAYS, WEEK_DAYS);
      const seenTwice = weeks.count < 2 ? 0 : Math.max(0, weeks.at(-2)) + Math.min(0, weeks.at(1));
      const noises = Math.abs(seenTwice) / (noise + 1e-9);
      if (noises <= EFFECT_FROM_NOISES) continue;
      const effect = seenTwice * Math.min(1, (noises - EFFECT_FROM_NOISES) / (EFFECT_FULL_NOISES - EFFECT_FROM_NOISES));
      if (other === weekday) own = effect;
      for (let index = other; index < PAST_DAYS; index += WEEK_DAYS) {
        values[index]! -= effect * clamp(this.deviations[index]! / effect, 0, 1);
      }
    }
    if (own !== 0) for (let index = 0; index < PAST_DAYS; index++) values[index] = Math.max(0, values[index]! + own);
    return own;
  }

  /** Pulls the highest and the lowest day in towards the next, so that a load test or an outage does not recur. */
  private trimOneOffs(values: number[]): void {
    const days = this.ranking.of(values);
    if (days.count < 2) return;
    const highest = days.at(-2) * ONE_OFF_RATIO;
    const lowest = days.count > 2 ? days.at(1) / ONE_OFF_RATIO : 0;
    for (let index = 0; index < PAST_DAYS; index++) values[index] = clamp(values[index]!, lowest, highest);
  }
}

/** NaN if no value is known. */
export function weightedMean(values: number[], weights: Float64Array): number {
  let sum = 0;
  let total = 0;
  for (let index = 0; index < values.length; index++) {
    if (Number.isNaN(values[index])) continue;
    sum += weights[index]! * values[index]!;
    total += weights[index]!;
  }
  return sum / total;
}
