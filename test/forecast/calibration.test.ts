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
