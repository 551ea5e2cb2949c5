import { calendarClaim } from "../floor/schedules.ts";
import { peakIn, type Series } from "../series.ts";
import { coveredRange, type SizedTarget } from "../target.ts";
import { DAY_MS, MINUTE_MS, type TimeRange } from "../time.ts";

/** The floor that a policy asks for at a tick, before the resting floor and the maximum. */
export type Policy = (tickMs: number) => number;

const WEEK_MS = 7 * DAY_MS;
const LAST_WEEK_LOOKAHEAD_MS = 30 * MINUTE_MS;

function replicasIn(series: Series, { capacityRps }: SizedTarget, range: TimeRange): number {
  return Math.ceil((peakIn(series, range) ?? 0) / capacityRps);
}

export function fixedFleet(series: Series, target: SizedTarget, range: TimeRange): Policy {
  const replicas = replicasIn(series, target, range);
  return () => replicas;
}

export function foresight(series: Series, target: SizedTarget): Policy {
  return (fromMs) => replicasIn(series, target, { fromMs, toMs: fromMs + target.coldStartMs + target.intervalMs });
}

export function lastWeeksPeak(series: Series, target: SizedTarget): Policy {
  return (tickMs) => {
    const toMs = Math.max(coveredRange(target, tickMs).toMs, tickMs + LAST_WEEK_LOOKAHEAD_MS);
    return replicasIn(series, target, { fromMs: tickMs - WEEK_MS, toMs: toMs - WEEK_MS });
  };
}

export function ownSchedules(target: SizedTarget): Policy {
  return (tickMs) => calendarClaim(target, tickMs)?.replicas ?? 0;
}
