import { max, median, range as steps, rollup } from "d3-array";
import { indexAt, peakIn, type Series } from "../series.ts";
import { coveredRange, type SizedTarget } from "../target.ts";
import { alignDown, DAY_MS, HOUR_MS, type TimeRange } from "../time.ts";
import { clockTime } from "../wording.ts";
import { zoneOffsets } from "../zone.ts";

const LEARNED_FROM_MS = 28 * DAY_MS;
const HOURS_A_DAY = 24;

/** Gives the slot of each hour that a range touches: 0 to 23 on weekdays, and 24 to 47 at weekends. */
function hourSlots(timezone: string): (range: TimeRange) => { hourMs: number; slot: number }[] {
  const offsetMsAt = zoneOffsets(timezone);
  return ({ fromMs, toMs }) =>
    steps(alignDown(fromMs + offsetMsAt(fromMs), HOUR_MS) - offsetMsAt(fromMs), toMs, HOUR_MS).map((hourMs) => {
      const wall = new Date(hourMs + offsetMsAt(hourMs));
      return { hourMs, slot: wall.getUTCHours() + (wall.getUTCDay() % 6 === 0 ? HOURS_A_DAY : 0) };
    });
}

/** The replicas for the median peak of each slot, in the days before the replay. */
function hourlyReplicas(series: Series, target: SizedTarget, untilMs: number): number[] {
  const known = { ...series, rates: series.rates.subarray(0, Math.max(0, indexAt(series, untilMs) + 1)) };
  const peaks = rollup(
    hourSlots(target.timezone)({ fromMs: Math.max(series.startMs, untilMs - LEARNED_FROM_MS), toMs: untilMs }),
    (hours) => median(hours, ({ hourMs }) => peakIn(known, { fromMs: hourMs, toMs: hourMs + HOUR_MS })),
    ({ slot }) => slot,
  );
  return steps(2 * HOURS_A_DAY).map((slot) =>
    Math.ceil((peaks.get(slot) ?? peaks.get((slot + HOURS_A_DAY) % (2 * HOURS_A_DAY)) ?? 0) / target.capacityRps),
  );
}

export function hourlySchedule(series: Series, target: SizedTarget, untilMs: number): (tickMs: number) => number {
  const [replicas, slotsIn] = [hourlyReplicas(series, target, untilMs), hourSlots(target.timezone)];
  return (tickMs) => max(slotsIn(coveredRange(target, tickMs)), ({ slot }) => replicas[slot])!;
}

/** The same schedule, as YAML for a target in the config. */
export function hourlyScheduleYaml(series: Series, target: SizedTarget, untilMs: number): string {
  const replicas = hourlyReplicas(series, target, untilMs);
  const starts = steps(replicas.length).filter(
    (slot) => slot % HOURS_A_DAY === 0 || replicas[slot] !== replicas[slot - 1],
  );
  const lines = starts.flatMap((slot, index) => {
    const [from, to] = [slot % HOURS_A_DAY, (starts[index + 1] ?? 0) % HOURS_A_DAY || HOURS_A_DAY].map((hour) =>
      clockTime(60 * hour),
    );
    const days = slot < HOURS_A_DAY ? "mon-fri" : "sat-sun";
    return replicas[slot] ? `  - { days: ${days}, from: "${from}", to: "${to}", minReplicas: ${replicas[slot]} }` : [];
  });
  return [`timezone: ${target.timezone}`, "schedules:", ...lines].join("\n");
}
