import { MINUTE_MS } from "../time.ts";

export const STEP_MS = 5 * MINUTE_MS;

/** What demand is worked out from. Rates are per second over the step; a plain query fills only `requests`. */
export const DEMAND_COLUMNS = [
  "requests",
  "arrivals",
  "promptTokens",
  "generatedTokens",
  /** These two are counts at the step's end. */
  "running",
  "waiting",
  "meanWaiting",
  /** Serving, on average over the step. */
  "replicas",
] as const;

/** What capacity is learned from. */
export const HEALTH_COLUMNS = [
  /** The shortest queue that any replica had at any moment. */
  "leastWaiting",
  "kvCacheUse",
  "preemptions",
  /** The 95th percentile. */
  "firstTokenSeconds",
] as const;

export type ColumnName = (typeof DEMAND_COLUMNS)[number] | (typeof HEALTH_COLUMNS)[number];

/** Raw samples, laid out like a Series with steps of STEP_MS. NaN, or an absent column, is unknown. */
export interface Measurements {
  startMs: number;
  length: number;
  columns: Partial<Record<ColumnName, Float64Array>>;
}

export function valueAt({ columns }: Measurements, name: ColumnName, index: number): number {
  return columns[name]?.[index] ?? NaN;
}

/** The stamp of a column's newest sample, if it has any. */
export function lastSampleMs({ startMs, columns }: Measurements, name: ColumnName): number | undefined {
  const index = columns[name]?.findLastIndex((value) => !Number.isNaN(value)) ?? -1;
  return index < 0 ? undefined : startMs + (index + 1) * STEP_MS;
}

/** Lays layers over a window. A later layer's samples win, but its holes erase nothing. */
export function overlay(startMs: number, length: number, layers: readonly Measurements[]): Measurements {
  const columns: Measurements["columns"] = {};
  for (const layer of layers) {
    const shift = (layer.startMs - startMs) / STEP_MS;
    for (const [name, values] of Object.entries(layer.columns) as [ColumnName, Float64Array][]) {
      const column = (columns[name] ??= new Float64Array(length).fill(NaN));
      for (let index = Math.max(0, -shift); index < Math.min(values.length, length - shift); index++) {
        if (!Number.isNaN(values[index])) column[index + shift] = values[index]!;
      }
    }
  }
  return { startMs, length, columns };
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
