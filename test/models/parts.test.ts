import { randomLcg, randomNormal } from "d3-random";
import { describe, expect, test } from "vitest";
import { createCentre } from "../../models/centre.ts";
import type { Calendar } from "../../models/contract.ts";
import { expectation, quantile } from "../../models/distribution.ts";
import { PastDays } from "../../models/past-days.ts";
import { busiestStep } from "../../models/path.ts";
import { createRegression } from "../../models/regression.ts";
import { RESIDUALS, Residuals } from "../../models/residuals.ts";
import { createSpread } from "../../models/spread.ts";
import { mean } from "../../models/statistics.ts";

const DAY = 288;
const calendar: Calendar = {
  stepsPerHour: 12,
  slotsPerDay: DAY,
  positionOf: (step) => step,
  day: () => ({ holiday: "none", monthlyLags: [], clockShifts: [] }),
  trafficAt: () => 1,
  eventEnds: [],
};
const normal = () => randomNormal.source(randomLcg(1))();

/** Runs the point forecast and its margin over generated steps, and returns each forecast with its error. */
function forecasts(days: number, horizon: number, samplesAt: (step: number) => number[]) {
  const steps = Array.from({ length: days * DAY + horizon }, (_, step) => samplesAt(step));
  const pastDays = new PastDays(calendar);
  const seasonAt = pastDays.reader(horizon);
  const [predictCentre, predictSpread] = [createCentre(calendar), createSpread(calendar)];
  const made: { point: ReturnType<typeof predictCentre>; margin: ReturnType<typeof predictSpread> }[] = [];
  return steps.slice(0, -horizon).map((samples, step) => {
    const newest = { step, samples, value: mean(samples), scale: 1 };
    const due = made[step - horizon];
    due?.point.learn(newest.value, due.margin.spread);
    due?.margin.learn(samples);
    pastDays.learn(step, newest.value);
    const [now, then] = [seasonAt(step), seasonAt(step + horizon)];
    const point = predictCentre(newest, now, then);
    const margin = predictSpread(newest, now, then, point.centre);
    made.push({ point, margin });
    return { step, ...point, spread: margin.spread, error: Math.abs(mean(steps[step + horizon]!) - point.centre) };
  });
}

const lastDayError = (made: { error: number }[]): number => mean(made.slice(-DAY).map(({ error }) => error));

describe("the point forecast", () => {
  test("learns to carry on a rise that the last minutes show", () => {
    const shock = normal();
    let [level, slope] = [100, 0];
    const minute = (): number => (level += (slope = 0.97 * slope + 0.01 * shock()) - 0.001 * (level - 100));
    expect(lastDayError(forecasts(4, 1, () => Array.from({ length: 5 }, minute)))).toBeLessThan(0.065);
  });

  test("follows the past days that began like today", () => {
    const shock = normal();
    const isBusy = (step: number): boolean => [0, 2, 3, 6, 7, 11, 13, 16].includes(Math.floor(step / DAY));
    const level = (step: number): number => (isBusy(step) ? 5.5 + (Math.floor((step % DAY) / 7) % 3) : 5);
    const made = forecasts(17, 3, (step) => [level(step) + 0.02 * shock()]);
    expect(lastDayError(made)).toBeLessThan(0.4);
  });

  test("gives ARIMA more weight once it errs less than the regression", () => {
    const shock = normal();
    let value = 0;
    // The memory changes sign after a week. ARIMA is refitted on the ninth day, while the regression adapts slowly.
    const made = forecasts(11, 1, (step) => [10 + (value = (step < 7 * DAY ? 0.8 : -0.8) * value + 0.1 * shock())]);
    expect(lastDayError(made)).toBeLessThan(0.11);
  });
});

test("the spread learns the size of errors, in quiet and in noisy hours", () => {
  const shock = normal();
  const noiseAt = (step: number): number => (Math.floor(step / 100) % 2 === 0 ? 0.5 : 0.1);
  const made = forecasts(8, 3, (step) => Array.from({ length: 5 }, () => 10 + noiseAt(step) * shock())).slice(-3 * DAY);
  for (const noise of [0.1, 0.5]) {
    const settled = made.filter(({ step }) => step % 100 > 50 && noiseAt(step) === noise);
    expect(mean(settled.map(({ spread }) => spread)) / noise).toBeCloseTo(1, 0.5);
  }
});

test("the regression finds coefficients in spite of outliers, and keeps them above its bound", () => {
  const shock = normal();
  const [free, bounded] = [-Infinity, 0].map((lowest) => createRegression([0, 0], 1e4, lowest));
  for (let index = 0; index < 2000; index++) {
    const inputs = [shock(), shock()];
    const outcome = 2 * inputs[0]! - inputs[1]! + 0.1 * shock() + (index % 100 === 0 ? 1000 : 0);
    for (const regression of [free!, bounded!]) regression.learn(inputs, outcome, 0.1);
  }
  expect(free!.predict([1, 0])).toBeCloseTo(2, 1);
  expect(free!.predict([0, 1])).toBeCloseTo(-1, 1);
  expect(bounded!.predict([0, 1])).toBe(0);
});

describe("residuals", () => {
  const estimate = { centre: 10, spread: 1 };
  const upper = (residuals: Residuals, headroom: number): number => {
    const components = [{ ...estimate, weight: 1 }];
    return (
      Math.sqrt(quantile({ components, residuals: residuals.probabilities(headroom), maxRps: Infinity }, 0.95)) - 10
    );
  };

  test("start from Student's t, and then follow the errors made with the same headroom", () => {
    const residuals = new Residuals(1e4);
    expect(upper(residuals, 0)).toBeCloseTo(2.13, 0);
    for (let index = 0; index < 5000; index++) {
      residuals.add([10.5], estimate, 0);
      residuals.add([index % 5 === 0 ? 16 : 10], estimate, 20);
    }
    expect(upper(residuals, 0)).toBeCloseTo(0.5, 0);
    expect(upper(residuals, 20)).toBeCloseTo(6, 0);
  });

  test("are not narrowed by hours without traffic", () => {
    const residuals = new Residuals(1e4);
    for (let index = 0; index < 5000; index++) {
      if (index % 25 === 0) residuals.add([14], estimate, 0);
      else residuals.add([0], { centre: 0, spread: 1e-9 }, 0);
    }
    expect(upper(residuals, 0)).toBeCloseTo(4, 0);
  });
});

test("a mixture is read in requests a second, and never above its maximum", () => {
  const components = [
    { centre: 2, spread: 0, weight: 0.9 },
    { centre: 10, spread: 0, weight: 0.1 },
  ];
  const demand = { components, residuals: RESIDUALS.map((residual) => Number(residual === 0)), maxRps: 50 };
  expect([0.5, 0.95].map((probability) => quantile(demand, probability))).toEqual([4, 50]);
  expect(expectation(demand, 0, (rps) => rps)).toBeCloseTo(8.6);
});

test("where demand is falling, the nearest step needs the most, and has a narrower margin", () => {
  const seasonAt = new PastDays(calendar).reader(3);
  const newest = { step: 0, samples: [10], value: 10, scale: 1 };
  const estimate = { centre: 7, spread: 0.1 };
  const origin = { calendar, seasonAt, newest, isStale: false, horizon: 3, estimate, usualSpread: 0.1, daySpread: 1 };
  const { centre, spread } = busiestStep(origin, { from: 1, to: 3 });
  expect(centre).toBeCloseTo(9);
  expect(spread).toBeLessThan(0.08);
});
