import type { Calendar } from "../../models/contract.ts";
import { DAY_MS, HOUR_MS } from "../time.ts";
import { zoneOffsets } from "../zone.ts";
import type { ForecastSettings } from "./contract.ts";
import type { StepGrid } from "./step-grid.ts";

/** Places steps on the target's wall clock. */
export function localCalendar(steps: StepGrid, { timezone, holidays }: ForecastSettings): Calendar {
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
