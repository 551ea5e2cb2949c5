import type { Calendar, Season } from "../contract.ts";
import { PAST_DAYS } from "../day-kinds.ts";
import type { SeasonalWindow } from "../seasonal-window.ts";
import { Ewma, orElse, TINY, weightedMean } from "../statistics.ts";

const SIMILARITY_HOURS = 1.5;
/** Days of quite another kind count less even if they began alike: all nights look the same. */
const UNLIKE_WEIGHT = 0.1;

export interface SimilarDays extends Season {
  /** How much each past day resembles today so far, yesterday first. */
  readonly weights: Float64Array;
}

/** The mean of the past days whose last few hours were most like today's. */
export function similarDays(seasonal: SeasonalWindow, calendar: Calendar): SimilarDays {
  const path = new Float64Array(seasonal.horizon + 1);
  const weights = new Float64Array(PAST_DAYS);
  const distances = Array.from(weights, () => new Ewma(SIMILARITY_HOURS * calendar.stepsPerHour));
  const advance = (_step: number, value: number): void => {
    const { values, weights: kinds } = seasonal.at(0);
    for (let day = 0; day < PAST_DAYS; day++) {
      const distance = distances[day]!;
      // An unknown stretch must not make a day look similar.
      const difference = value - orElse(values[day]!, 0);
      distance.add(difference * difference);
      weights[day] = Math.min(1, kinds[day]! / UNLIKE_WEIGHT) / (distance.value * distance.value + TINY * TINY);
    }
    seasonal.smoothInto(path, (lags) => orElse(weightedMean(lags.values, weights), lags.usual));
  };
  return { name: "similar-days", path, weights, advance };
}
