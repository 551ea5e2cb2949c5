import { Arima } from "./arima.ts";
import { type Calendar, type Observation, PAST_DAYS, WEEK_DAYS } from "./contract.ts";
import type { Season } from "./past-days.ts";
import { createRegression } from "./regression.ts";
import { Ewma, orElse, QUICK_HOURS, SLOW_HOURS, TINY, mean } from "./statistics.ts";

/** Until it has learned better, demand moves as the daily profile and the hourly pattern do. */
const PRIOR = [1, 1, 0, 0, 0, 0, 0, 0, 0, 0];
/** Demand returns to a profile from a usual distance. Beyond this many deviations, the level has shifted. */
const SHIFT_DEVIATIONS = 3;
/** A past day of quite another kind counts less even if it began alike: all nights look the same. */
const UNLIKE_WEIGHT = 0.1;
/** The half-life of the pattern within the hour. */
const HOURLY_HOURS = 10;
/** Forecasters are weighted by their mean error to this power: 4% more error halves a weight. */
const ERROR_POWER = -16;

export interface Point {
  centre: number;
  hasArima: boolean;
  /** Scores this forecast against the value that came. */
  learn(outcome: number, spread: number): void;
}

/**
 * Predicts the mean of the step one horizon after each step that it is given, by a regression and by ARIMA.
 * `now` and `then` are the seasons of the two steps.
 */
export function createCentre(calendar: Calendar): (newest: Observation, now: Season, then: Season) => Point {
  const { stepsPerHour, slotsPerDay } = calendar;
  const overHours = (hours: number): Ewma => new Ewma(hours * stepsPerHour);
  const regression = createRegression(PRIOR, WEEK_DAYS * slotsPerDay, -Infinity);
  const arima = new Arima();
  const [regressionError, arimaError] = [new Ewma(slotsPerDay / 2), new Ewma(slotsPerDay / 2)];
  const [level, deviation] = [overHours(SLOW_HOURS), overHours(SLOW_HOURS)];
  const [aboveUsual, aboveSimilar] = [overHours(QUICK_HOURS), overHours(QUICK_HOURS)];
  const distances = Array.from({ length: PAST_DAYS }, () => overHours(SLOW_HOURS));
  // For each step of the hour, what the daily profile has lately missed there, such as an hourly batch job.
  const hourly = Array.from({ length: Math.ceil(stepsPerHour) }, () => new Ewma(HOURLY_HOURS));
  const hourlyAt = ({ step }: Season): Ewma => hourly[Math.floor(step % stepsPerHour)]!;
  let previous = { step: NaN, scale: NaN, remainder: 0 };

  return ({ step, value, samples, scale }, now, then) => {
    // The profile jumps where an event begins or ends, so the averages start afresh there, as after a long gap.
    const skipped = scale === previous.scale ? step - previous.step - 1 : Infinity;
    level.add(value, skipped);
    deviation.add(now.deviation);
    // A second profile weighs past days by how like today their last hours were. Unknown hours are not alike.
    const similar = distances.map((distance, day) => {
      distance.add((value / scale - orElse(now.lags[day]!, 0)) ** 2);
      return Math.min(1, now.kind.weights[day]! / UNLIKE_WEIGHT) / (distance.value ** 2 + TINY ** 2);
    });
    const profile = (past: number): number => (Number.isNaN(now.usual + then.usual) ? level.value : scale * past);
    const [usualNow, usualThen] = [profile(now.usual), profile(then.usual)];
    const similarNow = profile(mean(now.lags, similar));
    const remainder = value - usualNow;
    aboveUsual.add(remainder, skipped);
    aboveSimilar.add(value - similarNow, skipped);
    hourlyAt(now).add(remainder - aboveUsual.value);
    const limit = SHIFT_DEVIATIONS * scale * deviation.value + TINY;
    const shiftOf = (above: Ewma): number => above.value / (1 + (limit / above.value) ** 4);
    arima.learn(remainder - shiftOf(aboveUsual));

    const inputs = [
      usualThen - usualNow,
      hourlyAt(then).value - hourlyAt(now).value,
      profile(mean(then.lags, similar)) - similarNow,
      usualNow + shiftOf(aboveUsual) - value,
      similarNow + shiftOf(aboveSimilar) - value,
      level.value - value,
      aboveUsual.value - remainder,
      skipped === 0 ? remainder - previous.remainder : 0,
      samples[0]! - value,
      samples.at(-1)! - value,
    ];
    previous = { step, scale, remainder };
    const byRegression = value + regression.predict(inputs);
    const byArima = usualThen + shiftOf(aboveUsual) + arima.predict(then.step - step);
    const arimaShare = 1 / (1 + ((regressionError.value + TINY) / (arimaError.value + TINY)) ** ERROR_POWER);
    const hasArima = !Number.isNaN(byArima);
    const learn = (outcome: number, spread: number): void => {
      regression.learn(inputs, outcome - value, spread);
      if (hasArima) regressionError.add(Math.abs(outcome - byRegression));
      arimaError.add(Math.abs(outcome - byArima));
    };
    return { centre: Math.max(0, byRegression + orElse(arimaShare * (byArima - byRegression), 0)), hasArima, learn };
  };
}
