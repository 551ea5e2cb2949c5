// Models count time in steps. Inside, they work on the square root of demand, where busy and quiet hours are about
// equally noisy. What goes in and what comes out is in requests a second.

export const WEEK_DAYS = 7;
/** How many past days the daily and weekly seasons are read from. */
export const PAST_DAYS = 4 * WEEK_DAYS;
/** A distance of more than this many times the usual one is not noise, but a one-off or a change of level. */
export const FAR_DEVIATIONS = 10;

/** What models know about a local date. */
export interface Day {
  /** A holiday is expected to be a day off where it is one for "all" users. No holiday is learned from. */
  holiday: "all" | "some" | "none";
  /** On the first or last day of a month: how many days ago the same day of the two months before was. */
  monthlyLags: number[];
  /**
   * One entry for each other clock that has lately moved against the local one. For each past day, yesterday first:
   * how many slots later, in local time, that clock showed the time that it shows today.
   */
  clockShifts: number[][];
}

/** The only thing that models know about time. */
export interface Calendar {
  stepsPerHour: number;
  slotsPerDay: number;
  /** Where a step lies on the wall clock: local day x `slotsPerDay` + slot. It jumps when the clocks change. */
  positionOf(step: number): number;
  day(dayNumber: number): Day;
  /** The multiple of the usual traffic that events announce for a step. 1 outside events. */
  trafficAt(step: number): number;
  /** The events that announced more traffic, each with the first step after it. */
  eventEnds: { step: number; traffic: number }[];
}

/** A location and a scale, on the square-root scale. The value is `centre + spread x a standardized residual`. */
export interface Estimate {
  centre: number;
  spread: number;
}

/** The steps from `from` through `to`. */
export interface StepRange {
  from: number;
  to: number;
}

/** One step of history. */
export interface Observation {
  step: number;
  /** Its known samples, oldest first, and their mean. */
  samples: number[];
  value: number;
  /** The square root of the multiple of traffic that events announce for it. */
  scale: number;
}

/** About as much as sizing covers. Estimates are compared by it, and a scenario must exceed it to count. */
export function upperOf({ centre, spread }: Estimate): number {
  return centre + 2.5 * spread;
}
