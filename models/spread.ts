import type { Calendar } from "./contract.ts";
import { FadingMean, orElse, Track } from "./statistics.ts";

const W_STEP = 0.2;
const W_HOUR = 0.35;
const W_DAY = 0.2;
const W_SLOT = 0.25;
const STEP_HOURS = 0.3;
const HOUR_HOURS = 1.5;
const SLOT_DAYS = 14;
const SLOT_HOURS = 0.33;

/** How large the next error is likely to be, from the latest errors and those at this time on past days. */
export class Spread {
  private readonly calendar: Calendar;
  private readonly lastSteps: FadingMean;
  private readonly lastHours: FadingMean;
  private readonly lastDay: FadingMean;
  private readonly around: FadingMean;
  private readonly byPosition = new Track();

  constructor(calendar: Calendar) {
    this.calendar = calendar;
    this.lastSteps = new FadingMean(STEP_HOURS * calendar.stepsPerHour);
    this.lastHours = new FadingMean(HOUR_HOURS * calendar.stepsPerHour);
    this.lastDay = new FadingMean(24 * calendar.stepsPerHour);
    this.around = new FadingMean(SLOT_HOURS * calendar.stepsPerHour);
  }

  /** The errors of the forecasts made for `step` one step before and one horizon before. */
  learn(step: number, nearError: number, farError: number): void {
    this.lastSteps.add(Math.abs(nearError));
    this.lastHours.add(Math.abs(farError));
    this.lastDay.add(Math.abs(farError));
    this.around.add(Math.abs(farError));
    if (!Number.isNaN(farError)) this.byPosition.set(this.calendar.positionOf(step), this.around.value);
  }

  at(step: number): number {
    const atThisTime = orElse(this.onPastDays(step), this.lastDay.value);
    return (
      W_STEP * this.lastSteps.value + W_HOUR * this.lastHours.value + W_DAY * this.lastDay.value + W_SLOT * atThisTime
    );
  }

  /** Leaves out the worst day: one surprise is no habit. */
  private onPastDays(step: number): number {
    const position = this.calendar.positionOf(step) + Math.round(SLOT_HOURS * this.calendar.stepsPerHour);
    let sum = 0;
    let worst = 0;
    let count = 0;
    for (let days = 1; days <= SLOT_DAYS; days++) {
      const error = this.byPosition.get(position - days * this.calendar.slotsPerDay);
      if (Number.isNaN(error)) continue;
      sum += error;
      worst = Math.max(worst, error);
      count++;
    }
    return count > 1 ? (sum - worst) / (count - 1) : NaN;
  }
}
