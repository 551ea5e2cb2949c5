import { Info } from "luxon";
import type { Calendar } from "../../models/contract.ts";
import { alignDown, DAY_MS, HOUR_MS, MINUTE_MS } from "../time.ts";
import type { ForecastSettings } from "./contract.ts";
import type { Steps } from "./steps.ts";

/** No zone changes its clocks and changes them back within this time. */
const STEADY_MS = 4 * DAY_MS;
/** Clocks change on a quarter hour. */
const CHANGE_GRID_MS = 15 * MINUTE_MS;

/** Places steps on the target's wall clock. */
export function localCalendar(steps: Steps, { timezone, holidays }: ForecastSettings): Calendar {
  const offsetMsAt = zoneOffsets(timezone);
  const slotsPerDay = Math.max(1, Math.floor(DAY_MS / steps.stepMs));
  const holidayDays = new Set(holidays.map((date) => Date.parse(date) / DAY_MS));
  return {
    stepsPerHour: HOUR_MS / steps.stepMs,
    slotsPerDay,
    positionOf(step) {
      const middleMs = steps.startOf(step + 0.5);
      // `| 0` keeps it a small integer for V8, which the models index by.
      return Math.floor((middleMs + offsetMsAt(middleMs)) / (DAY_MS / slotsPerDay)) | 0;
    },
    isHoliday: (day) => holidayDays.has(day),
  };
}

/** Zone lookups are slow, so this makes one every few days and bisects where the answer changes. */
function zoneOffsets(timezone: string): (timeMs: number) => number {
  const zone = Info.normalizeZone(timezone);
  const stretches = new Map<number, { beforeMs: number; afterMs: number; changeMs: number }>();
  const stretchFrom = (startMs: number) => {
    const before = zone.offset(startMs);
    const after = zone.offset(startMs + STEADY_MS);
    let [earlyMs, changeMs] = [startMs, startMs + STEADY_MS];
    while (before !== after && changeMs - earlyMs > CHANGE_GRID_MS) {
      const middleMs = alignDown((earlyMs + changeMs) / 2, CHANGE_GRID_MS);
      if (zone.offset(middleMs) === before) earlyMs = middleMs;
      else changeMs = middleMs;
    }
    return { beforeMs: before * MINUTE_MS, afterMs: after * MINUTE_MS, changeMs };
  };
  return (timeMs) => {
    const key = Math.floor(timeMs / STEADY_MS);
    let stretch = stretches.get(key);
    if (!stretch) stretches.set(key, (stretch = stretchFrom(key * STEADY_MS)));
    return timeMs < stretch.changeMs ? stretch.beforeMs : stretch.afterMs;
  };
}
