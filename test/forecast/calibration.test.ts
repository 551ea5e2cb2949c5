import { expect, test } from "vitest";
import { indexAt } from "../../src/series.ts";
import { DAY_MS, MINUTE_MS } from "../../src/time.ts";
import { forecasterOf, ticks, time, traffic, wave } from "./scenario.ts";

const history = traffic(22, wave, { noise: 0.15, stepMs: MINUTE_MS });
const settings = { leadMs: 10 * MINUTE_MS };

function shareHeld(points: { timeMs: number; upperRps: number }[]): number {
  const held = points.filter(({ timeMs, upperRps }) => {
    const first = indexAt(history, timeMs) + 1;
    return Math.max(...history.rates.subarray(first, first + 15)) <= upperRps;
  });
  return held.length / points.length;
}

test("the upper forecast holds as often as the coverage says, one cold start ahead", () => {
  const shareAt = (coverage: number): number => {
    const forecaster = forecasterOf(history, { ...settings, coverage });
    return shareHeld(ticks(time(14), time(21)).map((tickMs) => forecaster.at(tickMs)!));
  };
  const share = shareAt(0.95);
  expect(share).toBeGreaterThan(0.92);
  expect(share).toBeLessThan(0.98);
  expect(shareAt(0.8)).toBeLessThan(0.87);
  expect(shareAt(0.99)).toBeGreaterThan(0.975);
});

test("and a day ahead", () => {
  const forecaster = forecasterOf(history, settings);
  const share = shareHeld([14, 15, 16, 17, 18, 19, 20].flatMap((day) => forecaster.ahead(time(day), DAY_MS)!));
  expect(share).toBeGreaterThan(0.92);
  expect(share).toBeLessThan(0.99);
});

test("the coming day follows the season", () => {
  const plan = forecasterOf(history, settings).ahead(time(21), DAY_MS)!;
  const expectedAt = (hour: number): number => plan.find((point) => point.timeMs === time(21, hour))!.expectedRps;
  expect(expectedAt(2) / 4).toBeCloseTo(1, 0.5);
  expect(expectedAt(14) / 20).toBeCloseTo(1, 0.5);
});

test("ARIMA takes part, and its absence shows", () => {
  expect(forecasterOf(history).at(time(21))!.models).toContain("arima");
  const constant = forecasterOf(traffic(3, () => 4, { noise: 0, stepMs: MINUTE_MS })).at(time(3))!;
  expect(constant.models).toContain("seasons-only");
  expect(constant.replicas).toBe(4);
});

test("means over several minutes get an allowance for bursts, which fades once single minutes are known", () => {
  const steady = (minutes: number) => traffic(4, () => 100, { noise: 0, stepMs: minutes * MINUTE_MS });
  expect(forecasterOf(steady(1)).at(time(2))).toMatchObject({ burstAllowance: 0, replicas: 100 });
  expect(forecasterOf(steady(5)).at(time(2))).toMatchObject({ burstAllowance: 0.05, replicas: 105 });
  expect(forecasterOf(steady(60)).at(time(2))).toMatchObject({ burstAllowance: 0.1, replicas: 110 });
  const upgraded = forecasterOf({ ...steady(1), coarseUntilMs: time(2) });
  expect([2, 2.5, 3].map((day) => upgraded.at(time(day))!.burstAllowance)).toEqual([0.05, 0.025, 0]);
});

test("a known step in demand is not overshot", () => {
  const forecaster = forecasterOf(traffic(16, (local) => (local.hour === 9 ? 7 : local.hour === 15 ? 20 : 2)));
  const highest = Math.max(...ticks(time(15, 8), time(15, 11)).map((tickMs) => forecaster.at(tickMs)!.replicas));
  expect(highest).toBeGreaterThanOrEqual(7);
  expect(highest).toBeLessThanOrEqual(10);
});
