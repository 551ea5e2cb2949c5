import { DateTime } from "luxon";
import { describe, expect, test } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { forecasterOf, localTime, type Settings, ticks, traffic } from "./scenario.ts";

type Shape = (local: DateTime) => number;

/** 1 between two hours of the day and 0 outside them, with edges that take `ramp` hours. */
function between(local: DateTime, from: number, to: number, ramp = 0): number {
  const hour = local.hour + local.minute / 60;
  return Math.max(0, Math.min(1, (hour - from) / (ramp || 1e-9), (to - hour) / (ramp || 1e-9)));
}

const within = (local: DateTime, from: string, to: string): boolean => local.toISO()! >= from && local.toISO()! < to;

/** Generated traffic from one local date to another, and what the floors did on it. */
function replay(from: string, to: string, shape: Shape, settings: Partial<Settings> = {}, noise = 0.05) {
  const { timezone = "UTC" } = settings;
  const at = (iso: string): number => localTime(iso, timezone);
  const history = traffic((at(to) - at(from)) / DAY_MS, shape, { startMs: at(from), timezone, noise });
  const forecaster = forecasterOf(history, settings);
  const needAt = (timeMs: number): number => shape(DateTime.fromMillis(timeMs + 2.5 * MINUTE_MS, { zone: timezone }));
  const floorsIn = (fromMs: number, toMs: number): number[] =>
    ticks(fromMs, toMs).map((tickMs) => Math.max(1, forecaster.at(tickMs)!.replicas));
  const range = (start: string, hours: number): [number, number] => [at(start), at(start) + hours * HOUR_MS];
  return {
    /** The lowest share of the need that was ready in time, at times when more than a few replicas were needed. */
    ready(start: string, hours = 24): number {
      const [fromMs, toMs] = range(start, hours);
      const floors = floorsIn(fromMs - 15 * MINUTE_MS, toMs);
      const needs = ticks(fromMs, toMs).map(needAt);
      const shares = needs.flatMap((need, tick) => (need > 6 ? Math.min(...floors.slice(tick, tick + 4)) / need : []));
      expect(shares.length).toBeGreaterThan(0);
      return Math.min(...shares);
    },
    /** Replicas paid for, for each one needed. */
    paid(start: string, hours = 24): number {
      const sum = (values: number[]): number => values.reduce((total, value) => total + Math.max(1, value), 0);
      return sum(floorsIn(...range(start, hours))) / sum(ticks(...range(start, hours)).map(needAt));
    },
    planned: (start: string, time: string): number =>
      forecaster.ahead(at(start), 2 * DAY_MS)!.find(({ timeMs }) => timeMs === at(time))!.replicas,
  };
}

describe.each([
  { name: "sharp edges", ramp: 0, idle: 2, noise: 0.05 },
  { name: "a ramp and silent nights", ramp: 1.5, idle: 0, noise: 0.1 },
])("office traffic with $name", ({ ramp, idle, noise }) => {
  const work: Shape = (local) => (local.weekday <= 5 ? 20 * between(local, 8, 18, ramp) : 0);
  const office: Shape = (local) => idle + work(local);
  const except =
    (isUnusual: (local: DateTime) => boolean, unusual: Shape): Shape =>
    (local) =>
      isUnusual(local) ? unusual(local) : office(local);
  const daysOff = (...dates: string[]): Shape =>
    except(
      (local) => dates.includes(local.toISODate()!),
      () => idle,
    );
  const run = (from: string, to: string, shape: Shape, settings?: Partial<Settings>) =>
    replay(from, to, shape, settings, noise);

  test("is ready on the two Fridays after Christmas Day and New Year's Day", () => {
    const result = run("2026-12-07", "2027-01-16", daysOff("2026-12-25", "2027-01-01"));
    expect(result.ready("2027-01-08")).toBeGreaterThan(0.8);
    expect(result.ready("2027-01-15")).toBeGreaterThan(0.8);
  });

  test("is ready after two days off that were a fortnight apart", () => {
    expect(run("2025-04-07", "2025-05-20", daysOff("2025-04-21", "2025-05-05")).ready("2025-05-19")).toBeGreaterThan(
      0.8,
    );
  });

  test.each(["2027-01-18", "2027-01-25"])("is ready after a quiet spell from %s, and the plan shows it", (from) => {
    const quiet = except(
      (local) => within(local, from, "2027-02-01"),
      (local) => idle + work(local) / 10,
    );
    const result = run("2027-01-04", "2027-02-04", quiet);
    expect(result.planned("2027-01-31T18:00", "2027-02-01T11:00")).toBeGreaterThanOrEqual(20);
    expect(result.ready("2027-02-01", 72)).toBeGreaterThan(0.8);
  });

  test("is ready after four silent days, and pays little for the last three", () => {
    const silent = except(
      (local) => within(local, "2027-01-25", "2027-01-29"),
      () => 0,
    );
    const result = run("2027-01-04", "2027-01-30", silent);
    expect(result.paid("2027-01-26T12:00", 60)).toBeLessThan(2.5);
    expect(result.ready("2027-01-29")).toBeGreaterThan(0.8);
  });

  test("follows a lasting fall within hours of its first morning", () => {
    const fallen: Shape = (local) => office(local) * (local.day >= 25 ? 0.4 : 1);
    const result = run("2027-01-04", "2027-01-27", fallen);
    expect(result.paid("2027-01-25T12:00", 6)).toBeLessThan(1.7);
    expect(result.paid("2027-01-26T12:00", 12)).toBeLessThan(2);
  });

  test("is ready from the third morning of a lasting rise", () => {
    const grown: Shape = (local) => office(local) * (local.day >= 25 ? 3 : 1);
    expect(run("2027-01-04", "2027-01-30", grown).ready("2027-01-27", 72)).toBeGreaterThan(0.8);
  });

  test.each(["2027-01-07T00:00", "2027-01-07T12:00", "2027-01-08T00:00"])(
    "is ready on the first Monday of a model started at %s",
    (from) => {
      expect(run(from, "2027-01-13", office).ready("2027-01-11", 48)).toBeGreaterThan(0.8);
    },
  );

  test.each([
    ["Europe/Berlin", "America/New_York", "2027-02-22", "2027-03-15", "2027-03-17"],
    ["UTC", "Europe/London", "2026-10-05", "2026-10-26", "2026-10-28"],
  ])("in %s is ready for a second office in %s whose clocks change", (timezone, other, from, monday, to) => {
    const both: Shape = (local) => office(local) + work(local.setZone(other));
    expect(run(from, to, both, { timezone }).ready(monday, 48)).toBeGreaterThan(0.8);
  });

  test("rests on a holiday of all calendars, and is ready on a holiday of only one", () => {
    const settings = { holidays: ["DE-BY", "US"] };
    const holidays = except(
      (local) => ["2026-11-26", "2026-12-25"].includes(local.toISODate()!),
      (local) => idle + (local.month === 11 ? work(local) / 2 : 0),
    );
    const result = run("2026-11-09", "2026-12-26", holidays, settings);
    expect(result.ready("2026-11-26")).toBeGreaterThan(0.8);
    expect(result.planned("2026-12-02T18:00", "2026-12-03T12:00")).toBeGreaterThanOrEqual(20);
    expect(result.paid("2026-12-25")).toBeLessThan(1.7);
  });

  describe("and an event of three times the traffic", () => {
    const events = [{ fromMs: Date.parse("2027-01-26T12:00Z"), toMs: Date.parse("2027-01-28T00:00Z"), traffic: 3 }];
    const tripled = (from: string, to: string) =>
      run("2027-01-04", "2027-01-30", (local) => office(local) * (within(local, from, to) ? 3 : 1), { events });

    test("is ready for it, follows the day's shape, and falls back with the traffic", () => {
      const result = tripled("2027-01-26T12", "2027-01-28");
      expect(result.planned("2027-01-26T06:00", "2027-01-27T12:00")).toBeGreaterThanOrEqual(60);
      expect(result.ready("2027-01-26", 48)).toBeGreaterThan(0.8);
      expect(result.paid("2027-01-27")).toBeLessThan(1.7);
      expect(result.paid("2027-01-28")).toBeLessThan(1.9);
      expect(result.paid("2027-01-29")).toBeLessThan(1.7);
    });

    test("does not count traffic twice that came early", () => {
      expect(tripled("2027-01-26T09", "2027-01-28").paid("2027-01-26T11:30", 2)).toBeLessThan(1.7);
    });

    test("stays ready if the traffic stays", () => {
      expect(tripled("2027-01-26T12", "2028").ready("2027-01-28", 48)).toBeGreaterThan(0.8);
    });
  });
});

describe("a batch job", () => {
  const batch = (isDue: (local: DateTime) => boolean, zone?: string): Shape => {
    return (local) => {
      const clock = zone ? local.setZone(zone) : local;
      return 2 + (isDue(clock) ? 24 * between(clock, 4, 5) : 0);
    };
  };

  test.each([
    ["Europe/Berlin", "2027-03-08", "2027-03-28", "2027-04-02", "2027-04-03"],
    ["America/Los_Angeles", "2026-10-12", "2026-11-01", "2026-11-06", "2026-11-07"],
  ])(
    "on UTC is ready after the clocks change in %s, and its old time is let go",
    (timezone, from, change, later, to) => {
      const result = replay(
        from,
        to,
        batch(() => true, "UTC"),
        { timezone },
      );
      expect(result.ready(change, 5 * 24)).toBeGreaterThan(0.8);
      expect(result.paid(later)).toBeLessThan(1.9);
    },
  );

  test("that runs once a week on UTC is ready in both weeks after the clocks change", () => {
    const weekly = batch(({ weekday }) => weekday === 3, "UTC");
    const result = replay("2027-03-01", "2027-04-08", weekly, { timezone: "Europe/Berlin" });
    expect(result.ready("2027-03-31")).toBeGreaterThan(0.8);
    expect(result.ready("2027-04-07")).toBeGreaterThan(0.8);
  });

  test("that runs every fortnight is ready on its week, and not warmed for in between", () => {
    const result = replay(
      "2027-01-04",
      "2027-02-11",
      batch(({ ordinal }) => ordinal % 14 === 6),
    );
    expect(result.paid("2027-01-27T03:30", 2)).toBeLessThan(1.6);
    expect(result.ready("2027-02-03")).toBeGreaterThan(0.8);
    expect(result.paid("2027-02-10T03:30", 2)).toBeLessThan(1.6);
  });

  test.each([
    ["first", "2027-09-01", ({ day }: DateTime) => day === 1],
    ["last", "2027-08-31", ({ day, daysInMonth }: DateTime) => day === daysInMonth],
  ])("on the %s day of each month is ready, and not warmed for on other days", (_, date, isDue) => {
    const result = replay("2027-06-28", "2027-09-03", batch(isDue));
    expect(result.paid("2027-08-27", 96)).toBeLessThan(1.6);
    expect(result.ready(date)).toBeGreaterThan(0.8);
    expect(result.paid("2027-09-02T03:30", 2)).toBeLessThan(3);
  });
});
