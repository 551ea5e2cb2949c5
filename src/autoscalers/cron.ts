import { type CronExpression, CronExpressionParser } from "cron-parser";
import { IANAZone } from "luxon";
import type { Scaling } from "../floor/autoscaler.ts";
import type { TimeRange } from "../time.ts";
import { clockTime, WEEKDAY_NAMES } from "../wording.ts";
import { instantsOf, zoneOffsets } from "../zone.ts";

export type CronTrigger = NonNullable<Scaling["cronTriggers"]>[number];

/** An entry of `schedules`, as it is written in the config. */
export interface ScheduleSetting {
  days: string[];
  from: string;
  to: string;
  minReplicas: number;
  timezone: string;
}

/**
 * Undefined if the expression or the time zone is not valid. The result works on local clock times, written as UTC,
 * because the library's own time zones are too slow for a long replay.
 */
function parseCron(expression: string, timezone: string): CronExpression | undefined {
  // The library also accepts an empty expression and one with seconds, which KEDA does not.
  if (expression.trim().split(/\s+/).length !== 5 || !IANAZone.isValidZone(timezone)) return undefined;
  try {
    const parsed = CronExpressionParser.parse(expression, { tz: "UTC", currentDate: 0 });
    return parsed.hasNext() ? parsed : undefined;
  } catch {
    return undefined;
  }
}

/** The times in a range at which a trigger is active, or undefined if it cannot be read. */
export function activeRanges(trigger: CronTrigger, { fromMs, toMs }: TimeRange): TimeRange[] | undefined {
  const [start, end] = [parseCron(trigger.start, trigger.timezone), parseCron(trigger.end, trigger.timezone)];
  if (!start || !end) return undefined;
  const next = (expression: CronExpression, afterMs: number): number => {
    const offsetMs = zoneOffsets(trigger.timezone)(afterMs);
    expression.reset(new Date(afterMs + offsetMs));
    const wallMs = expression.next().getTime();
    // A time that a clock change skips has no instant.
    return instantsOf(wallMs, trigger.timezone).find((timeMs) => timeMs > afterMs) ?? wallMs - offsetMs;
  };
  const ranges: TimeRange[] = [];
  let [startMs, endMs] = [fromMs, fromMs];
  for (let timeMs = fromMs; timeMs < toMs;) {
    if (startMs <= timeMs) startMs = next(start, timeMs);
    if (endMs <= timeMs) endMs = next(end, timeMs);
    // KEDA treats a trigger as active whenever its next end is not after its next start.
    if (endMs <= startMs) ranges.push({ fromMs: timeMs, toMs: Math.min(endMs, toMs) });
    timeMs = Math.min(startMs, endMs);
  }
  return ranges;
}

/** An expression that fires at one time of day, on the same days of every week. Monday is day 0. */
function weeklyTime(expression: string, timezone: string): { minute: number; days: number[] } | undefined {
  const fields = parseCron(expression, timezone)?.fields;
  if (!fields) return undefined;
  const { minute, hour, dayOfMonth, month, dayOfWeek } = fields;
  const isWeekly = dayOfMonth.isWildcard && month.values.length === 12 && !dayOfWeek.hasLastChar && !dayOfWeek.nthDay;
  if (!isWeekly || minute.values.length !== 1 || hour.values.length !== 1) return undefined;
  const days = new Set(dayOfWeek.values.map((day) => (Number(day) + 6) % 7));
  return { minute: 60 * hour.values[0]! + minute.values[0]!, days: [...days].toSorted((one, other) => one - other) };
}

/** The schedule that is active at exactly the same times as a trigger, if there is one. */
export function scheduleFor({ start, end, timezone, replicas }: CronTrigger): ScheduleSetting | undefined {
  const [from, to] = [weeklyTime(start, timezone), weeklyTime(end, timezone)];
  if (!from || !to || from.minute === to.minute || !(replicas > 0)) return undefined;
  const daysUntilEnd = to.minute > from.minute ? 0 : 1;
  const everyStartEnds = from.days.every((day) => to.days.includes((day + daysUntilEnd) % 7));
  // With a second end between two starts, KEDA is active again until that end.
  if (!everyStartEnds || from.days.length !== to.days.length) return undefined;
  const days = from.days.map((day) => WEEKDAY_NAMES[day]!.toLowerCase());
  return { days, from: clockTime(from.minute), to: clockTime(to.minute), minReplicas: replicas, timezone };
}
