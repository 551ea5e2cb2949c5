import type { DateTime } from "luxon";
import { coveredRange, type DatedEvent, type Schedule, type Target } from "../target.ts";
import { alignDown, DAY_MS, type TimeRange } from "../time.ts";
import { counted, dayAndTime, localTime } from "../wording.ts";
import type { Claim } from "./reasons.ts";

/** A stretch of time for which a person asked for replicas. */
export interface CalendarWindow extends DatedEvent {
  kind: "schedule" | "event";
  timezone: string;
}

function atMinute(day: DateTime, minuteOfDay: number): DateTime {
  return day.set({ hour: Math.floor(minuteOfDay / 60), minute: minuteOfDay % 60 });
}

/** The window that starts on a calendar date, which is given as that date's midnight in UTC. */
function windowOn(schedule: Schedule, dateMs: number): CalendarWindow[] {
  const { name, minReplicas, timezone, fromMinute, toMinute } = schedule;
  const date = localTime(dateMs, "utc");
  if (!schedule.weekdays.includes(date.weekday) || schedule.holidays.includes(date.toISODate() ?? "")) return [];
  // A time that a clock change repeats counts at its widest: the first start and the last end.
  const instants = (day: DateTime, minute: number): number[] =>
    atMinute(day, minute)
      .setZone(timezone, { keepLocalTime: true })
      .getPossibleOffsets()
      .map((time) => time.toMillis());
  const fromMs = Math.min(...instants(date, fromMinute));
  const toMs = Math.max(...instants(toMinute > fromMinute ? date : date.plus({ days: 1 }), toMinute));
  return [{ kind: "schedule", name, minReplicas, timezone, fromMs, toMs }];
}

// Zone look-ups are slow, and a backtest asks about the same dates at every tick.
const windowsByDate = new WeakMap<Schedule, Map<number, CalendarWindow[]>>();

function scheduleWindows(schedule: Schedule, range: TimeRange): CalendarWindow[] {
  const known = windowsByDate.get(schedule) ?? new Map<number, CalendarWindow[]>();
  windowsByDate.set(schedule, known);
  const windows: CalendarWindow[] = [];
  // Two days back and one on allow for an overnight window in any zone.
  for (let dateMs = alignDown(range.fromMs, DAY_MS) - 2 * DAY_MS; dateMs < range.toMs + DAY_MS; dateMs += DAY_MS) {
    const onDate = known.get(dateMs) ?? windowOn(schedule, dateMs);
    known.set(dateMs, onDate);
    windows.push(...onDate);
  }
  return windows;
}

/** The schedule windows and events that touch a range, earliest first. */
export function calendarWindows(target: Target, range: TimeRange): CalendarWindow[] {
  const events = target.events.map((event): CalendarWindow => ({ ...event, kind: "event", timezone: target.timezone }));
  return [...target.schedules.flatMap((schedule) => scheduleWindows(schedule, range)), ...events]
    .filter(({ fromMs, toMs }) => fromMs < range.toMs && toMs > range.fromMs && fromMs < toMs)
    .toSorted((first, second) => first.fromMs - second.fromMs);
}

/** Where windows overlap, the largest wins: they do not add up. */
export function calendarClaim(target: Target, tickMs: number): Claim | undefined {
  const [window] = calendarWindows(target, coveredRange(target, tickMs)).toSorted(
    (first, second) => second.minReplicas - first.minReplicas,
  );
  if (!window) return undefined;
  const { kind, name, minReplicas, timezone } = window;
  const when = `from ${dayAndTime(window.fromMs, timezone)} to ${dayAndTime(window.toMs, timezone)} (${timezone})`;
  return {
    replicas: minReplicas,
    reason: kind,
    message: `The ${kind} "${name}" wants ${counted(minReplicas, "replica")} ready ${when}.`,
  };
}
