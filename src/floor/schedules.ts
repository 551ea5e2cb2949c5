import { holidayOn } from "../holidays.ts";
import { coveredRange, type DatedEvent, type Schedule, type Target, type TargetConfig } from "../target.ts";
import { alignDown, DAY_MS, MINUTE_MS, type TimeRange } from "../time.ts";
import { counted, dayAndTime } from "../wording.ts";
import { instantsOf, zoneOffsets } from "../zone.ts";
import type { Claim } from "./reasons.ts";

/** A range of time for which a person asked for replicas. */
export interface CalendarWindow extends DatedEvent {
  kind: "schedule" | "event";
  timezone: string;
}

/** A wall-clock time that a clock change repeats has two instants. A skipped 02:30 is read as 03:30. */
function instantsAt(wallMs: number, timezone: string): number[] {
  const instants = instantsOf(wallMs, timezone);
  return instants.length > 0 ? instants : [wallMs - zoneOffsets(timezone)(wallMs - DAY_MS)];
}

/** The window that starts on a calendar date, which is given as that date's midnight in UTC. */
function windowOn(schedule: Schedule, dateMs: number): CalendarWindow[] {
  const { name, minReplicas, timezone, fromMinute, toMinute, weekdays, holidays } = schedule;
  if (!weekdays.includes(new Date(dateMs).getUTCDay() || 7)) return [];
  if (holidayOn(holidays, dateMs / DAY_MS) === "all") return [];
  // If a time is repeated, the window takes the earlier start and the later end.
  const fromMs = instantsAt(dateMs + fromMinute * MINUTE_MS, timezone)[0]!;
  const toMs = instantsAt(dateMs + toMinute * MINUTE_MS + (toMinute > fromMinute ? 0 : DAY_MS), timezone).at(-1)!;
  return [{ kind: "schedule", name, minReplicas, timezone, fromMs, toMs }];
}

function scheduleWindows(schedule: Schedule, range: TimeRange): CalendarWindow[] {
  const windows: CalendarWindow[] = [];
  // The extra days before and after are for overnight windows and for time zones.
  for (let dateMs = alignDown(range.fromMs, DAY_MS) - 2 * DAY_MS; dateMs < range.toMs + DAY_MS; dateMs += DAY_MS) {
    windows.push(...windowOn(schedule, dateMs));
  }
  return windows;
}

/** The schedule windows and events that touch a range, earliest first. */
export function calendarWindows(target: TargetConfig, range: TimeRange): CalendarWindow[] {
  const events = target.events
    .filter(({ minReplicas }) => minReplicas > 0)
    .map((event): CalendarWindow => ({ ...event, kind: "event", timezone: target.timezone }));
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
