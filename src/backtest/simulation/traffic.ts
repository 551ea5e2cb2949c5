import { indexAt, type Series } from "../../series.ts";
import { MINUTE_MS, type TimeRange } from "../../time.ts";

/** Demand in replicas, with a value for each minute of a range. It is NaN where it is unknown. */
export interface Traffic {
  demand: Float64Array;
  /** What an HPA knows at the start of each minute. */
  measured: Float64Array;
}

/** The step of the samples before `Series.coarseUntilMs`. */
const COARSE_STEP_MS = 5 * MINUTE_MS;

/** The length of time that the sample at `timeMs` is the mean of. */
export function resolutionMs({ stepMs, coarseUntilMs = -Infinity }: Series, timeMs: number): number {
  return timeMs < coarseUntilMs ? Math.max(stepMs, COARSE_STEP_MS) : stepMs;
}

function knownMean(values: Float64Array, from: number, to: number): number {
  let [sum, count] = [0, 0];
  for (let index = Math.max(0, from); index < to; index++) {
    if (Number.isNaN(values[index])) continue;
    sum += values[index]!;
    count++;
  }
  // Rounded, so that a floating-point error never turns a whole number into one more replica.
  return Math.round((sum / count) * 1e9) / 1e9;
}

/**
 * The HPA measures the mean over the length of one sample. If it had a long sample's value from that sample's first
 * minute, it would see the future.
 */
export function trafficIn(series: Series, capacityRps: number, { fromMs, toMs }: TimeRange): Traffic {
  const timeOf = (minute: number): number => fromMs + minute * MINUTE_MS;
  const demand = new Float64Array(Math.floor((toMs - fromMs) / MINUTE_MS)).map(
    (_, minute) => (series.rates[indexAt(series, timeOf(minute)) + 1] ?? NaN) / capacityRps,
  );
  const measured = demand.map((_, minute) =>
    knownMean(demand, minute - Math.ceil(resolutionMs(series, timeOf(minute)) / MINUTE_MS), Math.max(1, minute)),
  );
  return { demand, measured };
}
