import { randomLcg, randomNormal } from "d3-random";
import { DateTime } from "luxon";
import type { Series } from "../series.ts";
import { DAY_MS, MINUTE_MS } from "../time.ts";

export interface TrafficRecipe {
  startMs: number;
  days: number;
  /** Requests a second at a local time. */
  shape: (local: DateTime) => number;
  timezone?: string;
  stepMs?: number;
  /** Standard deviation of the noise, as a share of the rate. */
  noise?: number;
  seed?: number;
}

// Real traffic wanders rather than jumps: this much of each step's noise carries into the next.
const NOISE_MEMORY = 0.7;

/** Generated traffic: the same recipe always gives the same series. */
export function generateTraffic(recipe: TrafficRecipe): Series {
  const { startMs, days, shape, timezone = "UTC", stepMs = 5 * MINUTE_MS, noise = 0.05, seed = 1 } = recipe;
  const shock = randomNormal.source(randomLcg(seed))(0, noise * Math.sqrt(1 - NOISE_MEMORY ** 2));
  let drift = 0;
  const rates = Float64Array.from({ length: Math.round((days * DAY_MS) / stepMs) }, (_, index) => {
    drift = NOISE_MEMORY * drift + shock();
    const middle = DateTime.fromMillis(startMs + (index + 0.5) * stepMs, { zone: timezone });
    return Math.max(0, shape(middle) * (1 + drift));
  });
  return { startMs, stepMs, rates };
}
