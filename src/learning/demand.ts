import type { Series } from "../series.ts";
import { alignDown, DAY_MS, HOUR_MS, SECOND_MS } from "../time.ts";
import { hasStandingQueue, type Measurements, STEP_MS, valueAt } from "./measurements.ts";

/** How requests are weighed by their tokens. */
export interface Mix {
  /** What a prompt token costs beside a generated one. */
  promptWeight: number;
  /** The weighted tokens of the usual request; NaN where tokens are not known. */
  tokensPerRequest: number;
}

const USUAL_MIX_DAYS = 28;
/** Demand was above what a saturated step shows, by an unknown amount: a fifth more finds it out step by step. */
const SATURATED_UPLIFT = 1.2;
const BACKFILL_STEPS = HOUR_MS / STEP_MS;

function tokensAt(measurements: Measurements, promptWeight: number, index: number): number {
  return promptWeight * valueAt(measurements, "promptTokens", index) + valueAt(measurements, "generatedTokens", index);
}

/** Taken over whole days, so that it does not drift through the day, unless those held no more than a smoke test. */
export function usualMix(measurements: Measurements, promptWeight: number): Mix {
  const { startMs, length } = measurements;
  const over = (first: number, end: number): [tokens: number, requests: number] => {
    let [tokens, requests] = [0, 0];
    for (let index = Math.max(0, first); index < end; index++) {
      const [stepTokens, stepRequests] = [
        tokensAt(measurements, promptWeight, index),
        valueAt(measurements, "requests", index),
      ];
      if (Number.isNaN(stepTokens + stepRequests)) continue;
      tokens += stepTokens;
      requests += stepRequests;
    }
    return [tokens, requests];
  };
  const midnight = (alignDown(startMs + length * STEP_MS, DAY_MS) - startMs) / STEP_MS;
  const wholeDays = over(midnight - (USUAL_MIX_DAYS * DAY_MS) / STEP_MS, midnight);
  const [tokens, requests] = wholeDays[1] > over(midnight, length)[1] ? wholeDays : over(0, length);
  return { promptWeight, tokensPerRequest: tokens > 0 && requests > 0 ? tokens / requests : NaN };
}

function weightedRps(measurements: Measurements, mix: Mix, index: number): number {
  return tokensAt(measurements, mix.promptWeight, index) / mix.tokensPerRequest;
}

/** The work done in a step, in requests a second at the usual mix. */
export function servedRps(measurements: Measurements, mix: Mix, index: number): number {
  const weighted = weightedRps(measurements, mix, index);
  return Number.isNaN(weighted) ? valueAt(measurements, "requests", index) : weighted;
}

function growthRps(measurements: Measurements, name: "running" | "waiting", index: number): number {
  const growth = valueAt(measurements, name, index) - valueAt(measurements, name, index - 1);
  return (growth * SECOND_MS) / STEP_MS || 0;
}

/**
 * vLLM counts a request when it finishes, so those still in the fleet are added back. Token counters already show the
 * work on running ones: added again, a rise in requests that take minutes would read several times too high.
 */
function arrivedRps(measurements: Measurements, mix: Mix, index: number): number {
  const counted = valueAt(measurements, "arrivals", index);
  const started = valueAt(measurements, "requests", index) + growthRps(measurements, "running", index);
  if (Number.isNaN(started)) return counted;
  const weighted = weightedRps(measurements, mix, index);
  const unstarted = Number.isNaN(counted) ? growthRps(measurements, "waiting", index) : counted - started;
  return Math.max(0, (Number.isNaN(weighted) ? started : weighted) + unstarted);
}

/**
 * Demand in requests a second at the usual mix. Clients that gave up in a queue are counted nowhere, so a saturated
 * step is only a lower bound. The rate seen once the queue cleared is the best guess at what it hid; without that
 * the forecast would learn the fleet's lateness, and be late every day.
 */
export function trueDemand(measurements: Measurements, mix: Mix): Series {
  const rates = new Float64Array(measurements.length);
  let [clearedRps, clearedIndex] = [0, Infinity];
  for (let index = rates.length - 1; index >= 0; index--) {
    const arrived = arrivedRps(measurements, mix, index);
    if (hasStandingQueue(measurements, index) && Number.isNaN(valueAt(measurements, "arrivals", index))) {
      const isNear = clearedIndex - index <= BACKFILL_STEPS;
      const unexplained = clearedIndex - index === 1 ? arrived : arrived * SATURATED_UPLIFT;
      rates[index] = Math.max(unexplained, isNear ? clearedRps : 0);
    } else {
      rates[index] = arrived;
      [clearedRps, clearedIndex] = [arrived || 0, index];
    }
    // Replicas that work off a queue are needed, even if nothing arrives.
    rates[index] = Math.max(rates[index]!, servedRps(measurements, mix, index) || 0);
  }
  return { startMs: measurements.startMs, stepMs: STEP_MS, rates };
}
