import { DateTime } from "luxon";
import { type Calendar, type Day, PAST_DAYS } from "../../models/contract.ts";
import { holidayOn } from "../holidays.ts";
import { DAY_MS, HOUR_MS } from "../time.ts";
import { zoneOffsets } from "../zone.ts";
import type { ForecastSettings } from "./contract.ts";
import type { StepGrid } from "./step-grid.ts";

/** Traffic may follow one of these clocks instead of the target's own: scheduled jobs, Europe and North America. */
const OTHER_CLOCKS = ["UTC", "Europe/Berlin", "America/New_York"];

/** Places steps on the target's wall clock, and tells the models about holidays, clock changes and events. */
export function localCalendar(steps: StepGrid, { timezone, holidays, events }: ForecastSettings): Calendar {
  const offsetMsAt = zoneOffsets(timezone);
  const slotsPerDay = Math.max(1, Math.floor(DAY_MS / steps.stepMs));
  const slotMs = DAY_MS / slotsPerDay;
  const days = new Map<number, Day>();
  const eventSteps = events.flatMap(({ fromMs, toMs, traffic }) =>
    traffic === undefined ? [] : [{ from: steps.at(fromMs), to: steps.before(toMs), traffic }],
  );
  return {
    stepsPerHour: HOUR_MS / steps.stepMs,
    slotsPerDay,
    positionOf(step) {
      const middleMs = steps.startOf(step + 0.5);
      // `| 0` keeps it a small integer for V8, which the models index by.
      return Math.floor((middleMs + offsetMsAt(middleMs)) / slotMs) | 0;
    },
    day(day) {
      if (!days.has(day)) {
        const clockShifts = clockShiftsOn(day, timezone, slotMs);
        days.set(day, { holiday: holidayOn(holidays, day), monthlyLags: monthlyLagsOn(day), clockShifts });
      }
      return days.get(day)!;
    },
    trafficAt(step) {
      // Events that overlap describe the same traffic, so the highest counts.
      let highest = 0;
      for (const { from, to, traffic } of eventSteps)
        if (from <= step && step <= to) highest = Math.max(highest, traffic);
      return highest || 1;
    },
    eventEnds: eventSteps.filter(({ traffic }) => traffic > 1).map(({ to, traffic }) => ({ step: to + 1, traffic })),
  };
}

function monthlyLagsOn(day: number): number[] {
  const isFirst = (other: number): boolean => new Date(other * DAY_MS).getUTCDate() === 1;
  const first = [day, day + 1].find(isFirst);
  if (first === undefined) return [];
  const date = DateTime.fromMillis(first * DAY_MS, { zone: "UTC" });
  return [1, 2].map((months) => first - date.minus({ months }).toMillis() / DAY_MS);
}

function clockShiftsOn(day: number, timezone: string, slotMs: number): number[][] {
  const localOffsetMs = zoneOffsets(timezone);
  const shifts = OTHER_CLOCKS.map(zoneOffsets).map((offsetMs) => {
    const aheadMs = (other: number): number => {
      const wallNoonMs = (other + 0.5) * DAY_MS;
      const noonMs = wallNoonMs - localOffsetMs(wallNoonMs);
      return offsetMs(noonMs) - localOffsetMs(noonMs);
    };
    const todayMs = aheadMs(day);
    return Array.from({ length: PAST_DAYS }, (_, index) => Math.round((todayMs - aheadMs(day - 1 - index)) / slotMs));
  });
  const moved = shifts.filter((clock) => clock.some((shift) => shift !== 0));
  return [...new Map(moved.map((clock) => [clock.join(), clock])).values()];
}
