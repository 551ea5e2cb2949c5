import type { Calendar } from "./contract.ts";
import { orElse, Ranking, TINY, type Track } from "./statistics.ts";

export const WEEK_DAYS = 7;
export const PAST_DAYS = 3 * WEEK_DAYS;
const FADE_PER_DAY = 0.9;
/** A holiday draws only on days at least this like the quietest weekday. */
const DAY_OFF_LIKENESS = 0.5;

/** Which past days a day should resemble. Index 0 is the day before it. */
export interface DayKind {
  /** The day of the past week that it takes its weekday from: the same one, or the quietest for a holiday. */
  weekday: number;
  /** Zero for a day that must not be drawn on. */
  weights: Float64Array;
}

/** Weighs past days by their likeness to the last such weekday, which finds the weekend wherever it falls. */
export function kindOfDay(history: Track, calendar: Calendar, day: number): DayKind {
  const { slotsPerDay } = calendar;
  const days = Array.from({ length: PAST_DAYS }, (_, index) =>
    history.slice((day - 1 - index) * slotsPerDay, slotsPerDay),
  );
  const silent = new Float64Array(slotsPerDay);
  const levels = days.map((values) => distance(values, silent));
  const holiday = calendar.isHoliday(day);
  const weekday = holiday ? quietestWeekday(levels) : WEEK_DAYS - 1;
  const example = days.find((_, index) => index % WEEK_DAYS === weekday && !Number.isNaN(levels[index]));
  const distances = days.map((values) => (example && values !== example ? distance(values, example) + TINY : NaN));
  const ranking = new Ranking(PAST_DAYS).of(distances);
  const weights = Float64Array.from(days, (values, index) => {
    // The example counts like the day nearest to it, and a day with too few samples to judge like a middling one.
    const likeness = values === example ? 1 : orElse(ranking.at(0) / orElse(distances[index]!, ranking.median()), 1);
    return holiday && likeness < DAY_OFF_LIKENESS ? 0 : FADE_PER_DAY ** index * likeness ** 2;
  });
  return { weekday, weights };
}

function quietestWeekday(levels: number[]): number {
  const ranking = new Ranking(PAST_DAYS);
  const typical = Array.from({ length: WEEK_DAYS }, (_, weekday) =>
    orElse(ranking.of(levels, weekday, PAST_DAYS, WEEK_DAYS).median(), Infinity),
  );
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
