import fc from "fast-check";
import { DateTime } from "luxon";
import { describe, expect, it } from "vitest";
import { calendarClaim, calendarWindows } from "../../src/floor/schedules.ts";
import { HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { targetOf } from "../support/target.ts";

const office = { days: "mon-fri", from: "09:00", to: "18:00", minReplicas: 4 };
const floorAt = (written: object, time: string) =>
  calendarClaim(targetOf({ timezone: "Europe/Berlin", ...written }), Date.parse(time))?.replicas ?? 0;

describe("a schedule", () => {
  it.each([
    ["2027-01-04T08:40+01:00", 0],
    ["2027-01-04T08:45+01:00", 4],
    ["2027-01-04T17:55+01:00", 4],
    ["2027-01-04T18:00+01:00", 0],
    ["2027-01-09T12:00+01:00", 0],
    ["2027-03-29T08:40+02:00", 0],
    ["2027-03-29T08:45+02:00", 4],
  ])("ready from 09:00 to 18:00 on weekdays gives, at %s, %d", (time, floor) => {
    expect(floorAt({ schedules: [office] }, time)).toBe(floor);
  });

  it("that runs overnight belongs to the day it starts on", () => {
    const written = { schedules: [{ ...office, from: "22:00", to: "06:00" }] };
    expect(floorAt(written, "2027-01-09T05:00+01:00")).toBe(4);
    expect(floorAt(written, "2027-01-04T05:00+01:00")).toBe(0);
  });

  it.each([
    [["DE-BY"], "2027-01-06", 0],
    [["de"], "2027-01-06", 4],
    [["DE-BY", "US"], "2027-01-06", 4],
    [["DE-BY", "US"], "2027-01-01", 0],
    [["US"], "2027-07-05", 0],
    [["US", "2027-01-06"], "2027-01-06", 0],
  ])("with the holidays %j gives, on %s, %d", (holidays, date, floor) => {
    expect(floorAt({ schedules: [office], holidays }, `${date}T12:00Z`)).toBe(floor);
  });

  it("gives the largest of overlapping windows, each in its own zone with its own days off", () => {
    const newYork = { ...office, minReplicas: 3, timezone: "America/New_York", holidays: ["2027-01-18"] };
    const written = { schedules: [office, newYork], holidays: ["2027-01-05..2027-01-06"] };
    expect(floorAt(written, "2027-01-04T16:00+01:00")).toBe(4);
    expect(floorAt(written, "2027-01-06T16:00+01:00")).toBe(3);
    expect(floorAt(written, "2027-01-06T10:00+01:00")).toBe(0);
    expect(floorAt(written, "2027-01-18T20:00+01:00")).toBe(0);
  });

  it.each([
    ["2026-10-25", "02:15", "02:45", 1.5],
    ["2026-10-25", "00:00", "24:00", 25],
    ["2027-03-28", "00:00", "24:00", 23],
    ["2027-03-28", "02:30", "05:00", 1.5],
  ])("on %s, when the clocks change, from %s to %s lasts %d hours", (date, from, to, hours) => {
    const target = targetOf({ timezone: "Europe/Berlin", schedules: [{ days: "sun", from, to, minReplicas: 2 }] });
    const windows = calendarWindows(target, { fromMs: Date.parse(date), toMs: Date.parse(date) + 12 * HOUR_MS });
    expect(windows.map(({ fromMs, toMs }) => (toMs - fromMs) / HOUR_MS)).toEqual([hours]);
  });

  it("covers exactly the minutes that the wall clock says, in any zone", () => {
    const zone = fc.constantFrom(
      "Pacific/Kiritimati",
      "Pacific/Pago_Pago",
      "Asia/Kathmandu",
      "America/Santiago",
      "UTC",
    );
    const minute = fc.nat(24 * 60 - 1);
    const property = fc.property(
      zone,
      fc.integer({ min: 1, max: 7 }),
      minute,
      minute,
      fc.nat(60 * 24 * 60),
      (timezone, weekday, fromMinute, toMinute, offset) => {
        fc.pre(fromMinute !== toMinute);
        const schedule = {
          name: "",
          weekdays: [weekday],
          fromMinute,
          toMinute,
          minReplicas: 2,
          timezone,
          holidays: [],
        };
        const fromMs = Date.parse("2027-01-01") + offset * MINUTE_MS;
        const local = DateTime.fromMillis(fromMs, { zone: timezone });
        const sinceStart =
          (((local.weekday - weekday) * 24 + local.hour) * 60 + local.minute - fromMinute + 10_080) % 10_080;
        const windows = calendarWindows({ ...targetOf(), schedules: [schedule] }, { fromMs, toMs: fromMs + 1 });
        expect(windows.length).toBe(Number(sinceStart < (toMinute - fromMinute + 1440) % 1440));
      },
    );
    fc.assert(property, { seed: 7, numRuns: 600 });
  });
});

describe("an event", () => {
  it("gets the same lead, and holds on a holiday", () => {
    const events = [{ name: "launch", from: "2027-01-06 15:00", to: "2027-01-06 17:00", minReplicas: 12 }];
    const floors = ["14:40", "14:45", "16:55", "17:00"].map((time) =>
      floorAt({ events, holidays: "2027-01-06" }, `2027-01-06T${time}+01:00`),
    );
    expect(floors).toEqual([0, 12, 12, 0]);
  });

  it("that ends on a date includes that day", () => {
    const events = [{ from: "2027-01-06", to: "2027-01-06", minReplicas: 12 }];
    expect(floorAt({ events }, "2027-01-06T23:55+01:00")).toBe(12);
  });
});
