import { max, median, rollup } from "d3-array";
import { calendarClaim } from "../floor/schedules.ts";
import { indexAt, peakIn, type Series } from "../series.ts";
import { coveredRange, type SizedTarget } from "../target.ts";
import { alignDown, DAY_MS, HOUR_MS, MINUTE_MS, type TimeRange } from "../time.ts";
import { localTime } from "../wording.ts";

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

/** What a person could write from the days before the replay: each hour's usual peak, weekdays and weekends apart. */
export function hourlySchedule(series: Series, target: SizedTarget, untilMs: number): Policy {
  const slots = new Map<number, number>();
  const slotOf = (hourMs: number): number => {
    if (!slots.has(hourMs)) {
      const { weekday, hour } = localTime(hourMs, target.timezone);
      slots.set(hourMs, hour + (weekday > 5 ? 24 : 0));
    }
    return slots.get(hourMs)!;
  };
  const hoursIn = ({ fromMs, toMs }: TimeRange): number[] => {
    const firstMs = alignDown(fromMs, HOUR_MS);
    return Array.from({ length: Math.ceil((toMs - firstMs) / HOUR_MS) }, (_, hour) => firstMs + hour * HOUR_MS);
  };
  const known = { ...series, rates: series.rates.subarray(0, Math.max(0, indexAt(series, untilMs) + 1)) };
  const peaks = rollup(
    hoursIn({ fromMs: Math.max(series.startMs, untilMs - 4 * WEEK_MS), toMs: untilMs }),
    (hours) => median(hours, (fromMs) => peakIn(known, { fromMs, toMs: fromMs + HOUR_MS })),
    slotOf,
  );
  const peakAt = (hourMs: number): number | undefined =>
    peaks.get(slotOf(hourMs)) ?? peaks.get((slotOf(hourMs) + 24) % 48);
  return (tickMs) => Math.ceil((max(hoursIn(coveredRange(target, tickMs)), peakAt) ?? 0) / target.capacityRps);
}
