import ARIMA from "arima";
import { randomLcg, randomNormal } from "d3-random";
import { expect, test } from "vitest";
import { Arima, fitArima } from "../../models/arima.ts";

function armaSeries(length: number, ar: number, ma: number): number[] {
  const shock = randomNormal.source(randomLcg(1))();
  let [value, lastShock] = [0, 0];
  return Array.from({ length }, () => {
    const next = shock();
    [value, lastShock] = [ar * value + next + ma * lastShock, next];
    return value;
  });
}

test.each([
  [0.8, 0],
  [0.9, -0.5],
  [0.5, 0.4],
  [-0.6, -0.2],
])("the coefficients ar = %f and ma = %f are recovered at any scale", (ar, ma) => {
  const fit = fitArima(armaSeries(2000, ar, ma).map((value) => 1e4 * value + 50))!;
  expect(Math.abs(fit.ar - ar)).toBeLessThan(0.08);
  expect(Math.abs(fit.ma - ma)).toBeLessThan(0.08);
});

test("the forecast is the package's own", () => {
  const raw = armaSeries(288, 0.8, 0.3);
  const mean = raw.reduce((sum, value) => sum + value) / raw.length;
  const series = raw.map((value) => value - mean);
  const model = new ARIMA({ p: 1, d: 0, q: 1, method: 1, verbose: false }).train(series);
  const [expected] = model.predict(4);
  model.destroy();
  const arima = new Arima();
  for (const value of series) arima.learn(value);
  for (const [index, value] of expected.entries()) expect(arima.predict(index + 1)).toBeCloseTo(value, 1);
  expect(Math.abs(expected[0]!)).toBeGreaterThan(0.3);
});

test.each([
  ["constant", Array.from({ length: 500 }, () => 3)],
  ["explosive", Array.from({ length: 100 }, (_, index) => 1.1 ** index)],
])("there is no fit for a series that is %s", (_, series) => {
  expect(fitArima(series)).toBeUndefined();
});
