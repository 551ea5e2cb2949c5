import type { Calendar } from "./contract.ts";
import { Ranking, type Track } from "./statistics.ts";

export const WEEK_DAYS = 7;
export const PAST_DAYS = 3 * WEEK_DAYS;
const FADE_PER_DAY = 0.9;
const LIKENESS_POWER = 1;
const HOLIDAY_LIKENESS_POWER = 4;

/** Which past days a day should resemble. Index 0 is the day before it. */
export interface DayKind {
  /** The day of the past week that sets its weekday: the same one, or the quietest for a holiday. */
  weekday: number;
  weights: Float64Array;
}

/** Weighs past days by their likeness to the last such weekday, which finds the weekend wherever it falls. */
export function kindOfDay(history: Track, calendar: Calendar, day: number): DayKind {
  const { slotsPerDay } = calendar;
  const days = Array.from({ length: PAST_DAYS }, (_, index) => {
    const values = new Float64Array(slotsPerDay);
    for (let slot = 0; slot < slotsPerDay; slot++) values[slot] = history.get((day - 1 - index) * slotsPerDay + slot);
    return values;
  });
  const zero = new Float64Array(slotsPerDay);
  const levels = days.map((values) => distance(values, zero));
  const holiday = calendar.isHoliday(day);
  const weekday = holiday ? quietestWeekday(levels) : WEEK_DAYS - 1;
  const model = days.find((_, index) => index % WEEK_DAYS === weekday && !Number.isNaN(levels[index]));
  const distances = days.map((values) => (model && values !== model ? distance(values, model) : NaN));
  const ranking = new Ranking(PAST_DAYS).of(distances);
  const weights = Float64Array.from(days, (values, index) => {
    const apart = values === model ? ranking.at(0) : distances[index] || ranking.median();
    const likeness = distances[index] === 0 ? 1 : (ranking.at(0) + 1e-9) / (apart + 1e-9) || 1;
    return FADE_PER_DAY ** index * likeness ** (2 * (holiday ? HOLIDAY_LIKENESS_POWER : LIKENESS_POWER));
  });
  return { weekday, weights };
}

function quietestWeekday(levels: number[]): number {
  const ranking = new Ranking(PAST_DAYS);
  const typical = Array.from({ length: WEEK_DAYS }, (_, weekday) => {
    const level = ranking.of(levels, weekday, PAST_DAYS, WEEK_DAYS).median();
    return Number.isNaN(level) ? Infinity : level;
  });
  return typical.indexOf(Math.min(...typical));
}

/** The mean absolute difference, or NaN if less than half of the day can be compared. */
function distance(one: Float64Array, other: Float64Array): number {
  let sum = 0;
  let count = 0;
  for (let slot = 0; slot < one.length; slot++) {
    const difference = Math.abs(one[slot]! - other[slot]!);
    if (Number.isNaN(difference)) continue;
    sum += difference;
    count++;
  }
  return 2 * count >= one.length ? sum / count : NaN;
}
