import { describe, expect, test } from "vitest";
import { RESIDUALS } from "../../models/residuals.ts";
import type { DemandForecast, Evidence } from "../../src/forecast/contract.ts";
import { expectedLateRps, size } from "../../src/forecast/sizing.ts";

const sizing = { capacityRps: 1, coverage: 0.95 };

/** Demand of `usual`, and with `chance` of `high`. */
function tick(usual: number, high = usual, chance = 0, presentRps = 0): Evidence {
  const components = [
    { centre: Math.sqrt(usual), spread: 0, weight: 1 - chance },
    { centre: Math.sqrt(high), spread: 0, weight: chance },
  ];
  const sample = { components, residuals: RESIDUALS.map((residual) => Number(residual === 0)), maxRps: Infinity };
  return { presentRps, prediction: { expectedRps: usual, sample, peak: sample } };
}

/** The latest tick comes first. A replica takes two ticks to start. */
function forecastOf(...evidence: Evidence[]): DemandForecast {
  const load = { timeMs: 0, rps: evidence[0]!.presentRps };
  const basis = { hasGap: false, historyMs: 0, season: "none", burstAllowance: 0 } as const;
  return { ...basis, models: [], timeMs: 0, expectedRps: 0, load, evidence, startingTicks: 2 };
}

test.each([
  [0, 0],
  [0.001, 1],
  [3, 3],
  [3.04, 4],
])("a present load of %f replicas needs %i", (rps, replicas) => {
  expect(size(forecastOf(tick(0, 0, 0, rps)), sizing)).toMatchObject({ replicas, loadReplicas: replicas });
});

test("a shortage makes all requests late, not only those above capacity", () => {
  const forecast = forecastOf(tick(10, 24, 0.1));
  expect(expectedLateRps(forecast, 2, 0)).toBeCloseTo(11.4);
  expect(expectedLateRps(forecast, 2, 10)).toBeCloseTo(2.4);
  expect(expectedLateRps(forecast, 2, 12)).toBeCloseTo(0);
});

test("so the same risk of one missing replica is accepted for a small deployment, and not for a large one", () => {
  expect(size(forecastOf(tick(1.9, 2.9, 0.01)), sizing).replicas).toBe(2);
  expect(size(forecastOf(tick(7.9, 8.9, 0.01)), sizing).replicas).toBe(9);
});

test("coverage sets the price of late demand", () => {
  const forecast = forecastOf(tick(2.5, 29.9, 0.02));
  expect(size(forecast, sizing).replicas).toBe(3);
  expect(size(forecast, { ...sizing, coverage: 0.99 }).replicas).toBe(30);
});

describe("replicas that an earlier tick started", () => {
  const [low, high] = [tick(2.5), tick(8.5)];

  test("are held until they are ready, and no longer", () => {
    expect(size(forecastOf(low, low, high, low), sizing)).toMatchObject({ replicas: 9, cause: "hold" });
    expect(size(forecastOf(low, low, low, high, low), sizing)).toMatchObject({ replicas: 3, cause: "demand" });
  });

  test("are let go at once if they were ready already", () => {
    expect(size(forecastOf(low, high, high, high, high), sizing).replicas).toBe(3);
  });

  test("are kept at a chance of being needed that would not start them", () => {
    const doubtful = tick(2.5, 3.9, 0.01);
    expect(size(forecastOf(doubtful, doubtful, doubtful), sizing).replicas).toBe(3);
    expect(size(forecastOf(doubtful, high, high, high, high), sizing).replicas).toBe(4);
    expect(size(forecastOf(doubtful, low, high, high, high, high), sizing).replicas).toBe(3);
  });
});
