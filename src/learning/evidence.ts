import { alignDown, DAY_MS, HOUR_MS, type TimeRange } from "../time.ts";
import { hasStandingQueue, type Measurements, STEP_MS, valueAt } from "./measurements.ts";

export const EVIDENCE_WINDOW_MS = 14 * DAY_MS;
/** Fewer steps than this may be chance. */
export const MIN_STEPS = 3;

const FULL_KV_CACHE = 0.9;
const PREEMPTED_SHARE = 0.01;

export type Overload = "queue" | "preemptions" | "kv-cache";

/** A five-minute step in which a known number of replicas did some work. */
export interface Step {
  index: number;
  timeMs: number;
  replicas: number;
  /** Tokens a second that one request receives: 1 / inter-token latency. NaN if unknown. */
  speed: number;
  overload: Overload | undefined;
}

export interface LoadedStep extends Step {
  /** The work of one replica, in requests a second at the usual mix. */
  loadRps: number;
  kvCacheUse: number;
}

export function memoryOverloadAt(measurements: Measurements, index: number): Overload | undefined {
  if (valueAt(measurements, "preemptions", index) > PREEMPTED_SHARE * valueAt(measurements, "requests", index))
    return "preemptions";
  return valueAt(measurements, "kvCacheUse", index) >= FULL_KV_CACHE ? "kv-cache" : undefined;
}

function overloadAt(measurements: Measurements, index: number): Overload | undefined {
  return hasStandingQueue(measurements, index) ? "queue" : memoryOverloadAt(measurements, index);
}

/** Evidence ends at a whole hour, so that what is learned does not change at every tick. */
export function evidenceEndMs({ startMs, length }: Measurements): number {
  return alignDown(startMs + length * STEP_MS, HOUR_MS);
}

/** The steps of the last two weeks that can be learned from, oldest first. Unknown and excluded steps are left out. */
export function usableSteps(measurements: Measurements, exclude: readonly TimeRange[]): Step[] {
  const end = (evidenceEndMs(measurements) - measurements.startMs) / STEP_MS;
  const steps: Step[] = [];
  for (let index = Math.max(0, end - EVIDENCE_WINDOW_MS / STEP_MS); index < end; index++) {
    const timeMs = measurements.startMs + (index + 0.5) * STEP_MS;
    const replicas = valueAt(measurements, "replicas", index);
    if (!(replicas > 0 && valueAt(measurements, "requests", index) > 0)) continue;
    if (exclude.some(({ fromMs, toMs }) => timeMs >= fromMs && timeMs < toMs)) continue;
    const speed = 1 / (valueAt(measurements, "interTokenSeconds", index) || NaN);
    steps.push({ index, timeMs, replicas, speed, overload: overloadAt(measurements, index) });
  }
  return steps;
}

/** Under overload, speed no longer follows the load, so only these steps lie on the latency curve. */
export function isOnCurve({ speed, overload }: Step): boolean {
  return speed > 0 && !overload;
}

/** The value at a share of the way through the sorted values; NaN if there are none. Faster than d3's on many steps. */
export function percentile<Item>(items: readonly Item[], share: number, valueOf: (item: Item) => number): number {
  const sorted = new Float64Array(items.map(valueOf)).sort();
  return sorted[Math.round(share * (sorted.length - 1))] ?? NaN;
}
