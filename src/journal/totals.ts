import { sum } from "d3-array";
import { type Days, SUMS, type Sums } from "./types.ts";

export function addSums(parts: readonly Partial<Sums>[]): Sums {
  return Object.fromEntries(SUMS.map((name) => [name, sum(parts, (part) => part[name])])) as Sums;
}

/** A day's totals only grow, so of two copies of a day, the one with more minutes is the later. */
export function mergeDays(first: Days, second: Days): Days {
  const later = Object.entries(second).filter(([date, { minutes }]) => minutes >= (first[date]?.minutes ?? 0));
  return { ...first, ...Object.fromEntries(later) };
}

/** Counting back from the newest day, and not from today, means that a wrong clock cannot expire everything. */
export function newestDays<Day>(byDate: Record<string, Day>, count: number): Record<string, Day> {
  const dates = Object.keys(byDate).toSorted().slice(-count);
  return Object.fromEntries(dates.map((date) => [date, byDate[date]!]));
}
