import type { DateTime } from "luxon";
import { describe, expect, test } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { altered, floors, forecasterOf, localTime, office, outcome, time, traffic, wave } from "./scenario.ts";

const mondaySpike = (local: DateTime): number => (local.weekday === 1 && local.hour === 9 ? 12 : 1.5);

describe("a spike on Mondays at 09:00", () => {
  test.each([2, 3, 4, 8])("is covered by 08:45 after %i Mondays, and Tuesday stays low", (weeks) => {
    const monday = 7 * weeks;
    for (const seed of [1, 2, 3]) {
      const forecaster = forecasterOf(traffic(monday + 2, mondaySpike, { seed }));
      expect(Math.max(...floors(forecaster, time(monday, 6), time(monday, 8, 30)))).toBeLessThanOrEqual(3);
      expect(forecaster.at(time(monday, 8, 45))!.replicas).toBeGreaterThanOrEqual(12);
      expect(forecaster.at(time(monday, 8, 45))!.replicas).toBeLessThanOrEqual(16);
      expect(Math.max(...floors(forecaster, time(monday + 1), time(monday + 2)))).toBeLessThanOrEqual(3);
    }
  });

  test.each([
    ["Europe/Berlin", "2025-03-31"],
    ["Europe/Berlin", "2025-10-27"],
    ["America/New_York", "2025-03-10"],
    ["Australia/Lord_Howe", "2025-04-07"],
  ])("keeps its wall-clock time in %s on %s, just after the clocks change", (timezone, monday) => {
    const at = (clock: string): number => localTime(`${monday}T${clock}`, timezone);
    const history = traffic(30, mondaySpike, { timezone, startMs: at("00:00") - 28 * DAY_MS });
    const forecaster = forecasterOf(history, { timezone });
    // The hours before and after are covered too, in case the spike follows another clock.
    expect(Math.max(...floors(forecaster, at("05:00"), at("07:15")))).toBeLessThanOrEqual(3);
    expect(forecaster.at(at("08:45"))!.replicas).toBeGreaterThanOrEqual(12);
    expect(Math.max(...floors(forecaster, at("11:30"), at("13:00")))).toBeLessThanOrEqual(3);
    expect(forecaster.at(at("08:45") + DAY_MS)!.replicas).toBeLessThanOrEqual(3);
  });

  test("shows in the coming day's plan", () => {
    const plan = forecasterOf(traffic(28, mondaySpike)).ahead(time(27, 18), DAY_MS)!;
    const raised = plan.filter((point) => point.replicas > 3);
    expect(raised.map((point) => point.timeMs).at(0)).toBe(time(28, 8, 45));
    expect(raised.map((point) => point.timeMs).at(-1)).toBe(time(28, 9, 55));
    expect(raised[0]!.replicas).toBeGreaterThanOrEqual(12);
  });
});

describe("days off", () => {
  test.each([14, 21])("a Friday and Saturday weekend is found in %i days", (days) => {
    const forecaster = forecasterOf(traffic(days + 7, office([5, 6])));
    const morning = (day: number): number => forecaster.at(time(days + day, 8, 45))!.replicas;
    expect(morning(3)).toBeGreaterThanOrEqual(20);
    expect(morning(4)).toBeLessThanOrEqual(5);
    expect(morning(5)).toBeLessThanOrEqual(5);
    expect(morning(6)).toBeGreaterThanOrEqual(20);
  });

  test.each([
    [9, "2025-01-15"],
    [23, "2025-01-29"],
  ])("a holiday on day %i is not warmed for, and is not expected again", (day, date) => {
    const history = altered(traffic(day + 8, office()), time(day, 9), time(day, 17), (rate) => rate / 10);
    const forecaster = forecasterOf(history, { holidays: [date] });
    expect(Math.max(...floors(forecaster, time(day), time(day + 1)))).toBeLessThanOrEqual(5);
    expect(forecaster.at(time(day + 1, 8, 45))!.replicas).toBeGreaterThanOrEqual(20);
    expect(forecaster.at(time(day + 7, 8, 45))!.replicas).toBeGreaterThanOrEqual(20);
    expect(forecasterOf(history).at(time(day, 8, 45))!.replicas).toBeGreaterThanOrEqual(20);
  });

  test("a holiday that turns out busy is followed", () => {
    const history = traffic(24, office());
    expect(outcome(history, time(23, 9, 30), time(23, 16), { holidays: ["2025-01-29"] }).unserved).toBeLessThan(0.02);
  });
});

test("a new daily peak is warmed for once it has come three times", () => {
  const history = [11, 12, 13].reduce(
    (series, day) => altered(series, time(day, 2), time(day, 3), () => 60),
    traffic(15, wave),
  );
  expect(forecasterOf(history).at(time(12, 1, 50))!.replicas).toBeLessThanOrEqual(6);
  expect(forecasterOf(history).at(time(14, 1, 50))!.replicas).toBeGreaterThanOrEqual(55);
});

describe("an hourly batch job", () => {
  const batch = (local: DateTime): number => (local.minute >= 30 && local.minute < 40 ? 10 : 0.5);

  test.each([0.5, 3, 14])("is warmed for after %f days, and let go in between", (days) => {
    const forecaster = forecasterOf(traffic(days + 1, batch));
    for (let hour = 0; hour < 6; hour++) {
      expect(forecaster.at(time(days, hour, 0))!.replicas).toBeLessThanOrEqual(days < 1 ? 4 : 3);
      expect(forecaster.at(time(days, hour, 15))!.replicas).toBeGreaterThanOrEqual(10);
    }
  });
});

describe("traffic that is zero most of the time", () => {
  test("scales to zero and is warmed for its one busy hour", () => {
    const forecaster = forecasterOf(traffic(15, (local) => (local.hour === 14 ? 6 : 0)));
    expect(Math.max(...floors(forecaster, time(14), time(14, 13)))).toBe(0);
    expect(forecaster.at(time(14, 13, 45))!.replicas).toBeGreaterThanOrEqual(6);
    expect(Math.max(...floors(forecaster, time(14, 18), time(15)))).toBe(0);
  });

  test("is warmed on Monday after a silent weekend", () => {
    const forecaster = forecasterOf(traffic(22, office([6, 7], 0)));
    expect(forecaster.at(time(14, 8, 45))!.replicas).toBeGreaterThanOrEqual(20);
    expect(Math.max(...floors(forecaster, time(19), time(21)))).toBe(0);
    expect(forecaster.at(time(21, 8, 45))!.replicas).toBeGreaterThanOrEqual(20);
  });

  test("is warmed on Monday although Friday ended early", () => {
    const history = altered(traffic(22, office([6, 7], 0)), time(18, 16), time(19), () => 0);
    const forecaster = forecasterOf(history);
    expect(Math.max(...floors(forecaster, time(19), time(21)))).toBe(0);
    expect(forecaster.at(time(21, 8, 45))!.replicas).toBeGreaterThanOrEqual(20);
  });

  test("keeps one replica for a trickle", () => {
    const history = altered(
      traffic(8, () => 0),
      time(7, 12),
      time(7, 12, 5),
      () => 0.001,
    );
    expect(forecasterOf(history).at(time(7, 12))!.replicas).toBe(0);
    expect(forecasterOf(history).at(time(7, 12, 5))!.replicas).toBe(1);
  });
});

describe("short history", () => {
  test.each([
    [0.25, "none"],
    [1, "daily"],
    [3, "daily"],
    [10, "weekly"],
  ])("%f days serve the next day and show the season %s", (days, season) => {
    const history = traffic(days + 2, wave);
    expect(forecasterOf(history).at(time(days))).toMatchObject({ season, historyMs: days * DAY_MS });
    const { unserved, paid } = outcome(history, time(days), time(days + 1));
    expect(unserved).toBeLessThan(0.005);
    expect(paid).toBeLessThan(1.4);
  });

  test.each([1, 3, 10])("%i days are enough to warm for a sharp morning", (days) => {
    const { replicas } = forecasterOf(traffic(days + 1, office())).at(time(days, 8, 45))!;
    expect(replicas).toBeGreaterThanOrEqual(18);
    expect(replicas).toBeLessThanOrEqual(30);
  });
});

describe("any resolution", () => {
  test.each([1, 2, 7, 15, 60])("%i-minute steps warm for the morning and rest at night", (minutes) => {
    const history = traffic(11, office(), { stepMs: minutes * MINUTE_MS });
    const forecaster = forecasterOf(history);
    expect(forecaster.at(time(10, 3))!.replicas).toBeLessThanOrEqual(3);
    expect(forecaster.at(time(10, 8, 50))!.replicas).toBeGreaterThanOrEqual(19);
    expect(outcome(history, time(10), time(10, 23)).paid).toBeLessThan(1.5);
  });

  test.each([1, 30, 120])("a lead of %i minutes raises the floor just that much earlier", (minutes) => {
    const leadMs = minutes * MINUTE_MS;
    const forecaster = forecasterOf(traffic(17, office()), { leadMs });
    expect(forecaster.at(time(16, 9) - leadMs - HOUR_MS / 2)!.replicas).toBeLessThanOrEqual(4);
    expect(forecaster.at(time(16, 9) - leadMs)!.replicas).toBeGreaterThanOrEqual(20);
  });
});

test.each([
  ["a working day", 0],
  ["a weekend and a Monday", 5],
])("the plan from only %s keeps the night low", (_, firstDay) => {
  const history = altered(traffic(8, office()), 0, time(firstDay), () => NaN);
  const night = forecasterOf(history).ahead(time(firstDay === 0 ? 1 : 8), 8 * HOUR_MS)!;
  expect(Math.max(...night.map(({ replicas }) => replicas))).toBeLessThanOrEqual(6);
});

test("a nightly batch whose start shifts by up to half an hour is covered, and not far overshot", () => {
  const startMinutes = [120, 95, 140, 110, 150, 90, 130, 105, 145, 100, 125];
  const history = traffic(28, ({ ordinal, hour, minute }) => {
    const since = hour * 60 + minute - startMinutes[ordinal % startMinutes.length]!;
    return since >= 0 && since < 30 ? 15 : 0.5;
  });
  expect(outcome(history, time(21), time(27)).unserved).toBeLessThan(0.02);
  expect(Math.max(...floors(forecasterOf(history), time(21), time(27)))).toBeLessThanOrEqual(25);
});
