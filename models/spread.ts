import type { Calendar } from "./contract.ts";
import { PAST_DAYS } from "./day-kinds.ts";
import { Ewma, orElse, TINY, Track, trimHighest, weightedMean } from "./statistics.ts";

const LAST_STEPS_WEIGHT = 0.3;
const LAST_HOURS_WEIGHT = 0.35;
const LAST_DAY_WEIGHT = 0.1;
const SAME_TIME_WEIGHT = 0.3;
const DISAGREEMENT_WEIGHT = 0.4;
/** Errors at a quiet hour say too little about the peak that is forecast to follow it. */
const RISE_WEIGHT = 0.06;
/** On constant traffic any error would otherwise look endless. */
const LEVEL_WEIGHT = 1e-4;
const LAST_STEPS_HOURS = 0.3;
const LAST_HOURS = 1.5;
/** Errors this many steps to either side count as made at the same time of day. */
const SAME_TIME_STEPS = 2;
const SAME_TIME_RATIO = 2;

interface Circumstances {
  /** How much each past day resembles today. */
  dayWeights: Float64Array;
  /** How far the experts disagree. */
  disagreement: number;
  /** The newest value, and the peak that is forecast from it. */
  value: number;
  peak: number;
}

/** How large the next error is likely to be, from the latest errors and from those at this time on similar days. */
export class Spread {
  private readonly calendar: Calendar;
  private readonly lastSteps: Ewma;
  private readonly lastHours: Ewma;
  private readonly lastDay: Ewma;
  private readonly lastDayOneStep: Ewma;
  private readonly byStep = new Track();
  private readonly byPosition = new Track();

  constructor(calendar: Calendar) {
    this.calendar = calendar;
    this.lastSteps = new Ewma(LAST_STEPS_HOURS * calendar.stepsPerHour);
    this.lastHours = new Ewma(LAST_HOURS * calendar.stepsPerHour);
    this.lastDay = new Ewma(calendar.slotsPerDay);
    this.lastDayOneStep = new Ewma(calendar.slotsPerDay);
  }

  /** Takes the sizes of the errors of the forecasts made for `step` one step before and one horizon before. */
  learn(step: number, oneStepError: number, horizonError: number): void {
    this.lastSteps.add(oneStepError);
    this.lastDayOneStep.add(oneStepError);
    this.lastHours.add(horizonError);
    this.lastDay.add(horizonError);
    this.byStep.set(step, horizonError);
    const middle = step - SAME_TIME_STEPS;
    let sum = 0;
    for (let offset = -SAME_TIME_STEPS; offset <= SAME_TIME_STEPS; offset++) {
      sum += (SAME_TIME_STEPS + 1 - Math.abs(offset)) * this.byStep.get(middle + offset);
    }
    this.byPosition.set(this.calendar.positionOf(middle), sum / (SAME_TIME_STEPS + 1) ** 2);
  }

  at(step: number, { dayWeights, disagreement, value, peak }: Circumstances): number {
    const sameTime = this.byPosition.before(this.calendar.positionOf(step), this.calendar.slotsPerDay, PAST_DAYS);
    trimHighest(sameTime, SAME_TIME_RATIO);
    return (
      LAST_STEPS_WEIGHT * this.lastSteps.value +
      LAST_HOURS_WEIGHT * this.lastHours.value +
      LAST_DAY_WEIGHT * this.lastDay.value +
      SAME_TIME_WEIGHT * orElse(weightedMean(sameTime, dayWeights), this.lastDay.value) +
      DISAGREEMENT_WEIGHT * disagreement +
      RISE_WEIGHT * Math.max(0, peak - value) +
      LEVEL_WEIGHT * peak +
      TINY
    );
  }

  /** How much smaller errors are one step ahead than at the horizon, from 0 (no smaller) to 1. */
  nearAdvantage(): number {
    return Math.max(0, 1 - (this.lastDayOneStep.value + TINY) / (this.lastDay.value + TINY));
  }
}
