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

/** Past forecast errors, in spreads and ascending, with the share of cases that each stands for. */
export interface ErrorShares {
  errors: Float64Array;
  shares: Float64Array;
}

/** What demand may be: `centre + spread x error`, on the square-root scale. */
export interface Prediction extends ErrorShares {
  centre: number;
  spread: number;
}
