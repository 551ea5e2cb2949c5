import { alignDown, DAY_MS } from "../time.ts";
import { type Measurements, STEP_MS } from "./measurements.ts";

/** The tokens of a mean request. Cached prompt tokens are not counted. */
export interface Tokens {
  prompt: number;
  generated: number;
}

/** The usual request, which is the unit of both demand and capacity. */
export interface Mix {
  /** The cost of a prompt token, where a generated token costs 1. */
  promptWeight: number;
  /** Absent where there are no token counters. */
  tokens: Tokens | undefined;
}

const USUAL_MIX_STEPS = (28 * DAY_MS) / STEP_MS;
const NO_SAMPLES = new Float64Array();

/** Prompt tokens a second that did not come from a cache. A step with no cache figure gets the mean hit rate. */
export function computedPromptTokens({ columns }: Measurements): Float64Array {
  const { promptTokens = NO_SAMPLES, cachedShare } = columns;
  if (!cachedShare) return promptTokens;
  let [cached, all] = [0, 0];
  for (let index = 0; index < promptTokens.length; index++) {
    const stepCached = promptTokens[index]! * cachedShare[index]!;
    if (Number.isNaN(stepCached)) continue;
    cached += stepCached;
    all += promptTokens[index]!;
  }
  const meanShare = cached / all || 0;
  const computed = new Float64Array(promptTokens.length);
  for (let index = 0; index < computed.length; index++) {
    const share = cachedShare[index]!;
    computed[index] = promptTokens[index]! * Math.max(0, 1 - (share >= 0 ? share : meanShare));
  }
  return computed;
}

/** Taken over whole days, so that it does not drift during the day, unless today has had more requests than they did. */
export function usualMix(measurements: Measurements, promptWeight: number): Mix {
  const { startMs, length, columns } = measurements;
  const { requests = NO_SAMPLES, generatedTokens = NO_SAMPLES } = columns;
  const promptTokens = computedPromptTokens(measurements);
  const totals = (first: number, end: number): Tokens & { count: number } => {
    const total = { prompt: 0, generated: 0, count: 0 };
    for (let index = Math.max(0, first); index < end; index++) {
      if (Number.isNaN(promptTokens[index]! + generatedTokens[index]! + requests[index]!)) continue;
      total.prompt += promptTokens[index]!;
      total.generated += generatedTokens[index]!;
      total.count += requests[index]!;
    }
    return total;
  };
  const midnight = (alignDown(startMs + length * STEP_MS, DAY_MS) - startMs) / STEP_MS;
  const wholeDays = totals(midnight - USUAL_MIX_STEPS, midnight);
  const { prompt, generated, count } = wholeDays.count > totals(midnight, length).count ? wholeDays : totals(0, length);
  const hasTokens = count > 0 && promptWeight * prompt + generated > 0;
  return { promptWeight, tokens: hasTokens ? { prompt: prompt / count, generated: generated / count } : undefined };
}

/** The work of one request, in generated tokens. NaN if its tokens are not known. */
export function workPerRequest({ promptWeight, tokens }: Mix): number {
  return tokens ? promptWeight * tokens.prompt + tokens.generated : NaN;
}
