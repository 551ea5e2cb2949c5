import { DateTime } from "luxon";
import { expect, test } from "vitest";
import { localCalendar } from "../../src/forecast/calendar.ts";
import { StepGrid } from "../../src/forecast/step-grid.ts";
import { DAY_MS, MINUTE_MS } from "../../src/time.ts";
import { SETTINGS } from "./scenario.ts";

test.each([
  ["Europe/Berlin", "2025-03-29"],
  ["America/New_York", "2025-11-01"],
  ["Australia/Lord_Howe", "2025-10-03"],
  ["Asia/Kathmandu", "2025-01-01"],
])("every step has its wall-clock time in %s in the days from %s", (timezone, date) => {
  const stepMs = 5 * MINUTE_MS;
  const steps = new StepGrid({ startMs: 0, stepMs, rates: new Float64Array(0) }, []);
  const calendar = localCalendar(steps, { ...SETTINGS, timezone });
  const days = Array.from({ length: (3 * DAY_MS) / stepMs }, (_, index) => steps.at(Date.parse(date)) + index);
  const wallClockMs = (step: number): number =>
    DateTime.fromMillis(steps.startOf(step), { zone: timezone }).setZone("UTC", { keepLocalTime: true }).toMillis();
  expect(days.map((step) => calendar.positionOf(step) * stepMs)).toEqual(days.map(wallClockMs));
});
