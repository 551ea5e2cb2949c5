import { mean } from "d3-array";
import type { Series } from "../series.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../time.ts";
import { ArrivalRatio } from "./arrival-ratio.ts";
import {
  type Columns,
  type Measurements,
  type MinuteColumnName,
  minuteCount,
  MINUTES_PER_STEP,
  STEP_MS,
} from "./measurements.ts";
import { computedPromptTokens, type Mix, workPerRequest } from "./mix.ts";

/** Samples at one resolution: a minute, or five. */
interface Grid {
  stepMs: number;
  length: number;
  columns: Columns<MinuteColumnName>;
}

/** Demand in a saturated step was higher than it shows, by an unknown amount. A fifth more finds it in steps. */
const SATURATED_UPLIFT = 1.2;
/** A queue that shrinks to less than this share in one step is being worked off. */
const DRAINING_SHARE = 0.8;
/** With a smaller share of arrivals started than this, those that did say little about the rest. */
const TYPICAL_SHARE = 0.1;
/** A run of five-minute samples that lasts this long is coarse history, and not just a gap in the minutes. */
const COARSE_RUN_STEPS = HOUR_MS / STEP_MS;

// Reading past the end of a typed array is slow, so loops go through this.
function at(values: Float64Array | undefined, index: number): number {
  return values !== undefined && index >= 0 && index < values.length ? values[index]! : NaN;
}

function growth(values: Float64Array | undefined, index: number): number {
  return at(values, index) - at(values, index - 1) || 0;
}

/** The work done in each step, in requests a second at the usual mix. */
function served({ length, columns }: Grid, mix: Mix): Float64Array {
  const { computedPromptTokens: prompt, generatedTokens, requests } = columns;
  const [{ promptWeight }, work] = [mix, workPerRequest(mix)];
  const rates = new Float64Array(length);
  for (let index = 0; index < length; index++) {
    const weighted = (promptWeight * at(prompt, index) + at(generatedTokens, index)) / work;
    rates[index] = weighted >= 0 ? weighted : at(requests, index);
  }
  return rates;
}

/** Whether a second's worth of requests, and more than one, was waiting at the end of a step. */
function hasQueue(waiting: Float64Array | undefined, index: number, servedRps: number): boolean {
  return at(waiting, index) >= Math.max(2, servedRps);
}

/** Where there is a queue, in vLLM or in the router, the router's count shows how much was offered. */
function addArrivals({ stepMs, columns }: Grid, servedRps: Float64Array, demand: Float64Array): void {
  const { arrivals, requests, running, waiting } = columns;
  const seconds = stepMs / SECOND_MS;
  const ratio = new ArrivalRatio(stepMs);
  for (let index = 0; index < demand.length; index++) {
    const arrived = at(arrivals, index) * seconds;
    if (Number.isNaN(arrived)) continue;
    const started = Math.max(0, at(requests, index) * seconds + growth(running, index));
    const isQueued = hasQueue(waiting, index, servedRps[index]!);
    const offered = arrived * ratio.value;
    if (offered >= 0 && (isQueued || Number.isNaN(started) || ratio.isBehind(arrived, started))) {
      const isTypical = started > TYPICAL_SHARE * offered;
      const offeredRps = isTypical ? (servedRps[index]! * offered) / started : offered / seconds;
      demand[index] = Math.max(Math.min(servedRps[index]!, demand[index]!) || 0, offeredRps);
    }
    if (!isQueued && started > 0) ratio.add(arrived, started);
  }
}

/**
 * vLLM does not count clients that give up in its queue, so a saturated step is only a lower bound. The rate seen when
 * the queue has cleared is the best guess at what it hid, but the step cannot use that: it lies in the future. The same
 * step a day or a week later can. Without this, the forecast would learn to be late every day.
 */
function addHiddenDemand({ stepMs, columns }: Grid, servedRps: Float64Array, demand: Float64Array): void {
  const { waiting, arrivals } = columns;
  const [hour, day] = [HOUR_MS / stepMs, DAY_MS / stepMs];
  const clearedAt = new Map<number, number>();
  const rateAfterQueue = (step: number): number => {
    const cleared = clearedAt.get(step);
    if (cleared === undefined) return 0;
    // The step in which a queue clears is skipped: new replicas are scraped for only a part of it.
    return mean(demand.subarray(cleared + 1, cleared + 1 + STEP_MS / stepMs)) ?? 0;
  };
  let queued: number[] = [];
  for (let index = 0; index < demand.length; index++) {
    if (hasQueue(waiting, index, servedRps[index]!) && Number.isNaN(at(arrivals, index))) {
      queued.push(index);
      if (waiting![index]! < DRAINING_SHARE * at(waiting, index - 1)) continue;
      const upliftedRps = queued.length > 1 ? SATURATED_UPLIFT * servedRps[index]! : 0;
      demand[index] = Math.max(
        demand[index]!,
        upliftedRps,
        rateAfterQueue(index - day),
        rateAfterQueue(index - 7 * day),
      );
    } else if (queued.length > 0) {
      for (const step of queued) if (index - step <= hour) clearedAt.set(step, index);
      queued = [];
    }
  }
}

/**
 * Requests that joined the queue are added to the work done. Running requests are added only where there are no token
 * counters, which already show the work on them: counted twice, a rise in long requests would read far too high.
 */
function demandOn(grid: Grid, mix: Mix): Float64Array {
  const { waiting, running, generatedTokens, arrivals } = grid.columns;
  const servedRps = served(grid, mix);
  if (!waiting && !running && !arrivals) return servedRps;
  const seconds = grid.stepMs / SECOND_MS;
  const demand = new Float64Array(grid.length);
  for (let index = 0; index < demand.length; index++) {
    const hasTokens = mix.tokens !== undefined && at(generatedTokens, index) >= 0;
    const added = growth(waiting, index) + (hasTokens ? 0 : growth(running, index));
    const offered = Math.max(0, servedRps[index]! + added / seconds);
    // Replicas that work off a queue are still needed. But their speed is not demand, so it must not set a new peak.
    demand[index] = added < 0 ? Math.max(offered, Math.min(servedRps[index]!, demand[index - 1]! || 0)) : offered;
  }
  if (arrivals) addArrivals(grid, servedRps, demand);
  if (waiting) addHiddenDemand(grid, servedRps, demand);
  return demand;
}

function fiveMinuteGrid(measurements: Measurements): Grid {
  const { length, columns } = measurements;
  return { stepMs: STEP_MS, length, columns: { ...columns, computedPromptTokens: computedPromptTokens(measurements) } };
}

/** The work done in each five-minute step, in requests a second at the usual mix. */
export function servedPerStep(measurements: Measurements, mix: Mix): Float64Array {
  return served(fiveMinuteGrid(measurements), mix);
}

function hasKnownMinute(rates: Float64Array, step: number): boolean {
  for (let minute = 0; minute < MINUTES_PER_STEP; minute++) {
    if (rates[step * MINUTES_PER_STEP + minute]! >= 0) return true;
  }
  return false;
}

/**
 * Demand by the minute, in requests a second at the usual mix. No minute depends on a later one, so a replay sees what
 * a live run saw. A step with no one-minute samples repeats its five-minute mean.
 */
export function trueDemand(measurements: Measurements, mix: Mix): Series {
  const { startMs, length, minutes = {} } = measurements;
  const rates = demandOn({ stepMs: MINUTE_MS, length: minuteCount(measurements), columns: minutes }, mix);
  const means = demandOn(fiveMinuteGrid(measurements), mix);
  let coarseUntilMs: number | undefined;
  let coarseRun = Infinity;
  for (let step = 0; step < length; step++) {
    if (hasKnownMinute(rates, step)) coarseRun = 0;
    else {
      rates.fill(means[step]!, step * MINUTES_PER_STEP, (step + 1) * MINUTES_PER_STEP);
      if (means[step]! > 0 && ++coarseRun >= COARSE_RUN_STEPS) coarseUntilMs = startMs + (step + 1) * STEP_MS;
    }
  }
  return { startMs, stepMs: MINUTE_MS, rates, ...(coarseUntilMs !== undefined && { coarseUntilMs }) };
}
