import type { DateTime } from "luxon";
import { describe, expect, test } from "vitest";
import { DAY_MS, MINUTE_MS } from "../../src/time.ts";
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
    expect(Math.max(...floors(forecaster, at("07:00"), at("08:30")))).toBeLessThanOrEqual(3);
    expect(forecaster.at(at("08:45"))!.replicas).toBeGreaterThanOrEqual(12);
    expect(Math.max(...floors(forecaster, at("10:30"), at("12:00")))).toBeLessThanOrEqual(3);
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

describe("an hourly batch job", () => {
  const batch = (local: DateTime): number => (local.minute >= 30 && local.minute < 40 ? 10 : 0.5);

  test.each([0.5, 3, 14])("is warmed for after %f days, and let go in between", (days) => {
    const forecaster = forecasterOf(traffic(days + 1, batch));
    for (let hour = 0; hour < 6; hour++) {
      expect(forecaster.at(time(days, hour, 0))!.replicas).toBeLessThanOrEqual(3);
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
    expect(paid).toBeLessThan(1.25);
  });
});

describe("any resolution", () => {
  test.each([1, 2, 7, 15, 60])("%i-minute steps warm for the morning and rest at night", (minutes) => {
    const history = traffic(11, office(), { stepMs: minutes * MINUTE_MS });
    const forecaster = forecasterOf(history);
    expect(forecaster.at(time(10, 3))!.replicas).toBeLessThanOrEqual(3);
    expect(forecaster.at(time(10, 8, 50))!.replicas).toBeGreaterThanOrEqual(19);
    expect(outcome(history, time(10), time(10, 23)).paid).toBeLessThan(1.35);
  });
});
