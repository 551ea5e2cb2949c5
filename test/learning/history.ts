import { range } from "d3-array";
import { randomLcg, randomNormal } from "d3-random";
import { learnCapacity } from "../../src/learning/capacity.ts";
import { type Measurements, STEP_MS } from "../../src/learning/measurements.ts";
import { usualMix } from "../../src/learning/mix.ts";
import { DEFAULT_PROMPT_WEIGHT, learnPromptWeight } from "../../src/learning/prompt-weight.ts";

export const STEPS_A_DAY = 288;

/** Two replicas. Each step's columns come from `stepAt`, which is given the time in days. */
export function history(days: number, stepAt: (day: number) => Record<string, number>): Measurements {
  const steps = range(Math.round(days * STEPS_A_DAY)).map((index) => ({ replicas: 2, ...stepAt(index / STEPS_A_DAY) }));
  const names = new Set(steps.flatMap((step) => Object.keys(step)));
  const columns = [...names].map((name) => [name, Float64Array.from(steps, (step) => step[name] ?? NaN)]);
  return { startMs: 1000 * STEPS_A_DAY * STEP_MS, length: steps.length, columns: Object.fromEntries(columns) };
}

/** Rises from `low` to `high` and falls again, once a day. */
export const wave = (day: number, low: number, high: number) =>
  low + ((high - low) * (1 - Math.cos(2 * Math.PI * day))) / 2;

/**
 * A generated replica: 14 ms between tokens when idle, and stalled at 5,000 weighted tokens a second, where a prompt
 * token weighs 0.6. With the default tokens that is 10 requests a second, and the default goal is reached at 7.
 */
export function createReplica(seed = 0.5) {
  const noise = randomNormal.source(randomLcg(seed))(1, 0.02);
  return (rps: number, { prompt = 500, generated = 200, cached = 0, speedUp = 1, limit = 0.93, collapse = 0 } = {}) => {
    const stallRps = (5000 * speedUp) / (0.6 * prompt * (1 - cached) + generated);
    const isQueued = rps / stallRps > limit;
    const served = isQueued ? limit * (1 - collapse) * stallRps : rps * noise();
    const use = isQueued ? limit : served / stallRps;
    return {
      requests: 2 * served,
      promptTokens: 2 * served * prompt,
      cachedShare: cached,
      generatedTokens: 2 * served * generated,
      interTokenSeconds: (0.014 * noise()) / speedUp / Math.max(0.05, 1 - use),
      meanWaiting: isQueued ? 200 : 0,
      leastWaiting: isQueued ? 50 : 0,
    };
  };
}

export function learnFrom(measurements: Measurements, inputs = {}) {
  const mix = usualMix(measurements, learnPromptWeight(measurements, []) ?? DEFAULT_PROMPT_WEIGHT);
  const learned = learnCapacity({ measurements, mix, setup: "a", known: undefined, exclude: [], ...inputs });
  return { ...learned, mix };
}
