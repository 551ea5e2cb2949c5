import ARIMA from "arima";
import { randomLcg, randomNormal } from "d3-random";
import { expect, test } from "vitest";
import { fitArima } from "../../models/arima.ts";

function autoregressive(length: number, memory: number): Float64Array {
  const shock = randomNormal.source(randomLcg(1))();
  let value = 0;
  return Float64Array.from({ length }, () => (value = memory * value + shock()));
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value);

// The filter is read through a private field of the package, so this guards any change of its version.
test("the filter forecasts what the package itself does", () => {
  // The filter leaves out the fitted mean, so the series has none.
  const raw = autoregressive(500, 0.7);
  const mean = sum([...raw]) / raw.length;
  const series = raw.map((value) => value - mean);
  const model = new ARIMA({ p: 2, d: 0, q: 1, method: 1, verbose: false }).train([...series]);
  const [own] = model.predict(4);
  model.destroy();
  const filtered = fitArima(series, 4)!.map((taps) => sum(taps.map((tap, age) => tap * series.at(-1 - age)!)));
  for (const [ahead, value] of filtered.entries()) expect(Math.abs(value - own[ahead]!)).toBeLessThan(0.02);
  expect(Math.abs(filtered[0]!)).toBeGreaterThan(0.3);
});

test("it finds how long a remainder lasts, at any scale and across gaps", () => {
  const series = autoregressive(576, 0.8).map((value, index) => (index % 100 === 0 ? NaN : value * 1e4));
  const [next, , third] = fitArima(series, 3)!;
  expect(Math.abs(sum(next!) - 0.8)).toBeLessThan(0.1);
  expect(Math.abs(sum(third!) - 0.8 ** 3)).toBeLessThan(0.15);
});

test.each([
  ["too short", autoregressive(20, 0.7)],
  ["unknown", new Float64Array(500).fill(NaN)],
  ["empty of signal", new Float64Array(500)],
  ["explosive", Float64Array.from({ length: 100 }, (_, index) => 1.5 ** index)],
])("there is no fit for a remainder that is %s", (_, series) => {
  expect(fitArima(series, 6)).toBeUndefined();
});
