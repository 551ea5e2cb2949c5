import { randomLcg, randomNormal } from "d3-random";
import { DateTime, FixedOffsetZone } from "luxon";
import type { Series } from "../series.ts";
import { DAY_MS, MINUTE_MS } from "../time.ts";
import { zoneOffsets } from "../zone.ts";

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

// Real noise is autocorrelated: this share of each step's noise carries over to the next step.
const NOISE_MEMORY = 0.7;

/** Generated traffic: the same recipe always gives the same series. */
export function generateTraffic(recipe: TrafficRecipe): Series {
  const { startMs, days, shape, timezone = "UTC", stepMs = 5 * MINUTE_MS, noise = 0.05, seed = 1 } = recipe;
  const shock = randomNormal.source(randomLcg(seed))(0, noise * Math.sqrt(1 - NOISE_MEMORY ** 2));
  const offsetMsAt = zoneOffsets(timezone);
  let drift = 0;
  const rates = Float64Array.from({ length: Math.round((days * DAY_MS) / stepMs) }, (_, index) => {
    drift = NOISE_MEMORY * drift + shock();
    const middleMs = startMs + (index + 0.5) * stepMs;
    // Luxon's own look-up of a zone's offset is too slow to do for every minute.
    const zone = FixedOffsetZone.instance(offsetMsAt(middleMs) / MINUTE_MS);
    return Math.max(0, shape(DateTime.fromMillis(middleMs, { zone, locale: "en-US" })) * (1 + drift));
  });
  return { startMs, stepMs, rates };
}
