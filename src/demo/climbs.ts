import { sum } from "d3-array";
import type { Reason } from "../floor/reasons.ts";
import { MINUTE_MS } from "../time.ts";
import type { Simulation } from "../backtest/simulate.ts";

export interface TickFloor {
  timeMs: number;
  floor: number;
  reason: Reason;
}

/** Rises of the floor at consecutive ticks, and what came of them. */
export interface Climb {
  timeMs: number;
  from: number;
  to: number;
  reason: Reason;
  /** When the new replicas that the peak needed were all serving. */
  readyMs: number | undefined;
  /** When demand first needed the last of them, or came closest to it, in the following hour. */
  peakMs: number;
  peakLoad: number;
  /** The share of that hour's demand that found no ready replica. */
  unserved: number;
  unservedAlone: number;
}

const WATCHED_MINUTES = 60;

/** `alone` is the same fleet with no floor. Both courses start at the first tick. */
export function findClimbs(ticks: TickFloor[], load: Float64Array, course: Simulation, alone: Simulation): Climb[] {
  const startMs = ticks[0]?.timeMs ?? 0;
  const rises = (index: number): boolean => (ticks[index]?.floor ?? -1) > (ticks[index - 1]?.floor ?? Infinity);
  return ticks.flatMap(({ timeMs, reason }, index): Climb[] => {
    if (!rises(index) || rises(index - 1)) return [];
    let last = index;
    while (rises(last + 1)) last++;
    const to = ticks[last]!.floor;
    const first = (timeMs - startMs) / MINUTE_MS;
    const hour = [...load.subarray(first, first + WATCHED_MINUTES)];
    const peakLoad = Math.max(...hour);
    const needed = Math.min(to, Math.ceil(peakLoad));
    const readyMinute = course.ready.subarray(first, first + WATCHED_MINUTES).findIndex((ready) => ready >= needed);
    const unserved = ({ ready }: Simulation): number =>
      sum(hour, (demand, minute) => Math.max(0, demand - ready[first + minute]!)) / sum(hour);
    return [
      {
        timeMs,
        from: ticks[index - 1]!.floor,
        to,
        reason,
        readyMs: readyMinute < 0 ? undefined : timeMs + readyMinute * MINUTE_MS,
        peakMs: timeMs + hour.findIndex((demand) => demand > needed - 1 || demand === peakLoad) * MINUTE_MS,
        peakLoad,
        unserved: unserved(course),
        unservedAlone: unserved(alone),
      },
    ];
  });
}
