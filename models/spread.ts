import { type Calendar, FAR_DEVIATIONS, type Observation, WEEK_DAYS } from "./contract.ts";
import type { Season } from "./past-days.ts";
import { createRegression } from "./regression.ts";
import { clamp, Ewma, highest, distanceOf, orElse, QUICK_HOURS, SLOW_HOURS, TINY } from "./statistics.ts";

/** Until it has learned better, the spread is the mean of its inputs. */
const PRIOR = Array.from({ length: 10 }, () => 1 / 10);
/** The least spread, as a share of the forecast. On constant traffic any error would otherwise look endless. */
const LEAST_SPREAD = 1e-4;

export interface Margin {
  spread: number;
  /** How many spreads the forecast lies below the highs of the last hours, and of this time in the past week. */
  headroom: number;
  /** Scores this margin against the samples that came. */
  learn(outcomes: number[]): void;
}

/** `now` and `then` are the seasons of the newest step and of the predicted one. */
type PredictSpread = (newest: Observation, now: Season, then: Season, centre: number) => Margin;

/** Predicts how far a single sample will lie from the forecast, by a regression with no negative coefficient. */
export function createSpread({ stepsPerHour, slotsPerDay }: Calendar): PredictSpread {
  const overHours = (hours: number): Ewma => new Ewma(hours * stepsPerHour);
  const regression = createRegression(PRIOR, WEEK_DAYS * slotsPerDay, 0);
  const [quickError, slowError] = [overHours(QUICK_HOURS), overHours(SLOW_HOURS)];
  const [dayError, dayLevel] = [new Ewma(slotsPerDay), new Ewma(slotsPerDay)];
  // How far the distance from the daily profile moves in one step, and how far samples lie from their step's mean.
  const [volatility, burstiness] = [overHours(QUICK_HOURS), overHours(QUICK_HOURS)];
  let previous = { step: NaN, scale: NaN, remainder: 0, high: 0 };

  return ({ step, value, samples, scale }, now, then, centre) => {
    const remainder = value - scale * orElse(now.usual, 0);
    const isNext = step === previous.step + 1 && scale === previous.scale;
    if (isNext) volatility.add(Math.abs(remainder - previous.remainder));
    burstiness.add(distanceOf(samples, value));
    dayLevel.add(value);
    // The recent high sinks towards the present value over about half a day.
    const high = Math.max(value, previous.high + (2 * (value - previous.high)) / slotsPerDay);
    previous = { step, scale, remainder, high };
    const belowWeek = Math.max(0, scale * orElse(highest(then.lags.slice(0, WEEK_DAYS)), 0) - centre);
    const belowRecent = Math.max(0, high - centre);
    // A distance adds doubt only while it is like noise. A far high is another level, and a large step is a known one.
    const near = FAR_DEVIATIONS * Math.max(dayError.value, orElse(then.deviation, 0));
    const inputs = [
      quickError.value,
      slowError.value,
      (dayError.value * centre) / (dayLevel.value + TINY),
      volatility.value,
      burstiness.value,
      Math.min(belowWeek, near),
      Math.min(belowRecent, near),
      clamp(centre - value, 0, near),
      clamp(value - centre, 0, near),
      Math.max(0, samples.at(-1)! - value),
    ];
    const spread = regression.predict(inputs) + LEAST_SPREAD * centre + TINY;
    const learn = (outcomes: number[]): void => {
      const error = distanceOf(outcomes, centre);
      regression.learn(inputs, error, spread);
      quickError.add(error);
      slowError.add(error);
      dayError.add(Math.min(error, FAR_DEVIATIONS * (dayError.value || Infinity)));
    };
    return { spread, headroom: Math.max(belowWeek, belowRecent) / spread, learn };
  };
}
