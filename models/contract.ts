// Models count time in steps and work on the square root of demand, where busy and quiet hours are about equally noisy.

/** The only thing that models know about time. */
export interface Calendar {
  stepsPerHour: number;
  slotsPerDay: number;
  /** Where a step lies on the wall clock: local day x `slotsPerDay` + slot. It jumps when the clocks change. */
  positionOf(step: number): number;
  isHoliday(day: number): boolean;
}

/** One view of what demand usually does. */
export interface Season {
  readonly name: string;
  /** The usual value at the newest step (index 0) and at each step up to the horizon. */
  readonly path: Float64Array;
  /** Called for every step in order. `value` is NaN where there is nothing to learn. */
  advance(step: number, value: number): void;
}

/** A value is `centre + spread x error`, where the error is drawn from past errors. */
export interface Band {
  centre: number;
  spread: number;
}

/** A value, and the share of the time that demand has reached such a one. */
export interface Chance {
  value: number;
  share: number;
}

/** What demand may be over a run of steps. */
export interface Prediction {
  /** The likeliest peak. */
  expected: number;
  /** For the peak. */
  peak: Band;
  /** For the step that needs the most. Near steps are surer than far ones, so it may lie a little below the peak's. */
  need: Band;
  /** A peak that may come early or late. Only the short range looks for one. */
  shifting?: Chance | undefined;
  /** The share of past errors at each of `ERRORS`. */
  shares: Float64Array;
  /** No value is predicted above this. */
  ceiling: number;
}
