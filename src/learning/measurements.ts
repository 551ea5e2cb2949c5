import { MINUTE_MS } from "../time.ts";

export const MINUTES_PER_STEP = 5;
export const STEP_MS = MINUTES_PER_STEP * MINUTE_MS;

/** Five-minute columns for demand. Rates are per second, summed over replicas. A `query` target has only `requests`. */
export const DEMAND_COLUMNS = [
  /** Finished requests. */
  "requests",
  "arrivals",
  /** All prompt tokens, cached ones included. */
  "promptTokens",
  /** The share of prompt tokens that came from a cache, from 0 to 1. */
  "cachedShare",
  "generatedTokens",
  /** Mean inter-token latency. The weight of a prompt token is learned from it, even when capacity is set. */
  "interTokenSeconds",
  /** These two are counts at the step's end. */
  "running",
  "waiting",
  "meanWaiting",
  /** Replicas that were serving, on average over the step. */
  "replicas",
] as const;

/** Five-minute columns that are needed only to learn capacity. */
export const HEALTH_COLUMNS = [
  /** The shortest queue that any replica had at any moment. */
  "leastWaiting",
  "kvCacheUse",
  "preemptions",
  /** The 95th percentile. */
  "firstTokenSeconds",
] as const;

/** One-minute columns. Rates are per second, summed over replicas. */
export const MINUTE_COLUMNS = [
  /** Prompt tokens that did not come from a cache. */
  "computedPromptTokens",
  "generatedTokens",
  /** A count at the minute's end. */
  "waiting",
  "arrivals",
  /** The last two are needed only beside `arrivals`, or where a token column is unknown. */
  "requests",
  /** A count at the minute's end. */
  "running",
] as const;

export type ColumnName = (typeof DEMAND_COLUMNS)[number] | (typeof HEALTH_COLUMNS)[number];
export type MinuteColumnName = (typeof MINUTE_COLUMNS)[number];
export type Columns<Name extends string> = Partial<Record<Name, Float64Array>>;

/** Raw samples, laid out like a Series. NaN, or an absent column, means unknown. */
export interface Measurements {
  startMs: number;
  /** The number of five-minute steps. */
  length: number;
  columns: Columns<ColumnName>;
  /** These also begin at `startMs`. They may run up to four minutes past the last whole step. */
  minutes?: Columns<MinuteColumnName> | undefined;
}

export function valueAt({ columns }: Measurements, name: ColumnName, index: number): number {
  return columns[name]?.[index] ?? NaN;
}

/** The timestamp of a column's newest sample, if it has any. */
export function lastSampleMs({ startMs, columns }: Measurements, name: ColumnName): number | undefined {
  const index = columns[name]?.findLastIndex((value) => !Number.isNaN(value)) ?? -1;
  return index < 0 ? undefined : startMs + (index + 1) * STEP_MS;
}

/** The number of minutes covered, including those after the last whole step. */
export function minuteCount({ length, minutes = {} }: Measurements): number {
  return Math.max(length * MINUTES_PER_STEP, ...Object.values(minutes).map((values) => values.length));
}

function copyKnown<Name extends string>(from: Columns<Name>, to: Columns<Name>, shift: number, length: number): void {
  for (const [name, values] of Object.entries(from) as [Name, Float64Array][]) {
    const column = (to[name] ??= new Float64Array(length).fill(NaN));
    const end = Math.min(values.length, length - shift);
    for (let index = Math.max(0, -shift); index < end; index++) {
      if (!Number.isNaN(values[index])) column[index + shift] = values[index]!;
    }
  }
}

/** Merges layers into one window. A later layer's samples win, but its unknown samples erase nothing. */
export function overlay(startMs: number, length: number, layers: readonly Measurements[]): Measurements {
  const merged: Measurements = { startMs, length, columns: {} };
  const wholeSteps = length * MINUTES_PER_STEP;
  const ends = layers.map((layer) => (layer.startMs - startMs) / MINUTE_MS + minuteCount(layer));
  const minutes = Math.min(Math.max(wholeSteps, ...ends), wholeSteps + MINUTES_PER_STEP - 1);
  for (const layer of layers) {
    const shift = (layer.startMs - startMs) / STEP_MS;
    copyKnown(layer.columns, merged.columns, shift, length);
    if (layer.minutes) copyKnown(layer.minutes, (merged.minutes ??= {}), shift * MINUTES_PER_STEP, minutes);
  }
  return merged;
}

const QUEUE_DELAY_SECONDS = 1;

/** A request or two wait for a moment in any busy engine. A standing queue holds one a replica, for a second or more. */
export function hasStandingQueue(measurements: Measurements, index: number): boolean {
  const waiting = valueAt(measurements, "meanWaiting", index);
  const completions = valueAt(measurements, "requests", index);
  return (
    waiting >= valueAt(measurements, "replicas", index) && waiting >= QUEUE_DELAY_SECONDS * completions && waiting > 0
  );
}
