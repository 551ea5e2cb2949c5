import type { Calendar, Season } from "./contract.ts";
import { PAST_DAYS } from "./day-kinds.ts";
import { type Precedent, weightedMean } from "./past-days.ts";
import { clamp, FadingMean, orElse } from "./statistics.ts";

/** Steps on either side that smooth a daily profile. */
export const SMOOTHING_STEPS = 2;
const SMOOTHING_NOISES = 0.7;
const SIMILARITY_HOURS = 3;
const SIMILARITY_POWER = 1.5;
const HOURLY_HALF_LIFE_HOURS = 10;

/** The precedents from `SMOOTHING_STEPS` before the newest step to as many after the horizon. The owner slides it. */
export type Window = readonly Precedent[];

function pathOver(window: Window): Float64Array {
  return new Float64Array(window.length - 2 * SMOOTHING_STEPS);
}

/** Smooths by no more than chance explains, so that a sharp daily peak keeps its height and its start. */
function smooth(profile: Float64Array, window: Window, path: Float64Array): void {
  for (let ahead = 0; ahead < path.length; ahead++) {
    const middle = ahead + SMOOTHING_STEPS;
    let sum = 0;
    for (let offset = -SMOOTHING_STEPS; offset <= SMOOTHING_STEPS; offset++) {
      sum += (SMOOTHING_STEPS + 1 - Math.abs(offset)) * profile[middle + offset]!;
    }
    const limit = SMOOTHING_NOISES * window[middle]!.noise;
    path[ahead] = clamp(sum / (SMOOTHING_STEPS + 1) ** 2, profile[middle]! - limit, profile[middle]! + limit);
  }
}

/** No daily season: demand stays where it is, but for this weekday's known habits. */
export function recentLevel(window: Window): Season {
  const path = pathOver(window);
  const advance = (): void => {
    for (let ahead = 0; ahead < path.length; ahead++) path[ahead] = window[ahead + SMOOTHING_STEPS]!.weekdayEffect;
  };
  return { name: "recent-level", path, advance };
}

/** The mean of past days of this kind. */
export function usualDay(window: Window): Season {
  const path = pathOver(window);
  const profile = new Float64Array(window.length);
  const advance = (): void => {
    for (let index = 0; index < window.length; index++) profile[index] = window[index]!.usual;
    smooth(profile, window, path);
  };
  return { name: "usual-day", path, advance };
}

/** The mean of the past days whose last few hours were most like today's. */
export function similarDays(window: Window, calendar: Calendar): Season {
  const path = pathOver(window);
  const profile = new Float64Array(window.length);
  const weights = new Float64Array(PAST_DAYS);
  const distances = Array.from(weights, () => new FadingMean(SIMILARITY_HOURS * calendar.stepsPerHour));
  const advance = (_step: number, value: number): void => {
    const now = window[SMOOTHING_STEPS]!;
    for (let day = 0; day < PAST_DAYS; day++) {
      const distance = distances[day]!;
      distance.add((value - orElse(now.values[day]!, 0)) ** 2);
      weights[day] = now.weights[day]! / (distance.value + 1e-12) ** SIMILARITY_POWER;
    }
    for (let index = 0; index < window.length; index++) {
      profile[index] = orElse(weightedMean(window[index]!.values, weights), window[index]!.usual);
    }
    smooth(profile, window, path);
  };
  return { name: "similar-days", path, advance };
}

/** Another season plus what it has lately missed at each minute of the hour, such as a batch job. */
export function hourly(base: Season, calendar: Calendar): Season {
  const path = new Float64Array(base.path.length);
  const period = Math.max(1, Math.round(calendar.stepsPerHour));
  const drift = new FadingMean(period);
  const pattern = Array.from({ length: period }, () => new FadingMean(HOURLY_HALF_LIFE_HOURS));
  const advance = (step: number, value: number): void => {
    const missed = value - base.path[0]!;
    drift.add(missed);
    pattern[step % period]!.add(missed - drift.value);
    for (let ahead = 0; ahead < path.length; ahead++)
      path[ahead] = base.path[ahead]! + pattern[(step + ahead) % period]!.value;
  };
  return { name: "hourly", path, advance };
}
