import { randomLcg, randomNormal, randomPoisson } from "d3-random";
import { expect, test } from "vitest";
import type { Series } from "../../src/series.ts";
import { MINUTE_MS } from "../../src/time.ts";
import { floors, forecasterOf, time } from "./scenario.ts";

const DAYS = 14;
const DAY = 1440;

/** Generated minutes: a day's shape, times a level that wanders, with random arrivals of 300 a minute for a replica. */
function generate(shape: (hour: number, day: number) => number, wander: number, seed: number): Series {
  const source = randomLcg(seed);
  const [shock, arrivals] = [randomNormal.source(source)(), randomPoisson.source(source)];
  let [level, slope] = [0, 0];
  const rates = Float64Array.from({ length: DAYS * DAY }, (_, minute) => {
    slope = 0.9 * slope + wander * shock();
    level = 0.98 * level + slope;
    return arrivals(300 * shape((minute % DAY) / 60, Math.floor(minute / DAY)) * Math.exp(level))() / 300;
  });
  return { startMs: time(0), stepMs: MINUTE_MS, rates };
}

/**
 * Over the second week, with the floor alone holding replicas: GPU time beyond demand, plus 20 times the share of
 * requests in minutes with too few replicas ready. A replica is ready ten minutes after it starts.
 */
function waste(history: Series): number {
  const byTick = floors(forecasterOf(history, { leadMs: 10 * MINUTE_MS }), time(7), time(DAYS));
  let [paid, late, total] = [0, 0, 0];
  for (const [minute, demand] of history.rates.subarray(7 * DAY).entries()) {
    const tick = Math.floor(minute / 5);
    paid += byTick[tick]!;
    if (demand > 1.05 * Math.min(...byTick.slice(Math.max(0, tick - 2), tick + 1))) late += demand;
    total += demand;
  }
  return (paid - total + 20 * late) / total;
}

const wave = (hour: number): number => 12 - 8 * Math.cos((Math.PI * (hour - 2)) / 12);
const office = (hour: number, day: number): number => 2 + (day % 7 < 5 && hour >= 9 && hour < 17 ? 30 : 0);

// Each limit is about 4% above the measured waste. Lower it when the forecast improves.
test.each([
  { name: "a smooth day", shape: wave, wander: 0.002, limit: 0.175 },
  { name: "an office", shape: office, wander: 0.002, limit: 0.272 },
  { name: "a small deployment", shape: (hour: number) => wave(hour) / 6, wander: 0.004, limit: 0.455 },
  { name: "erratic traffic", shape: () => 10, wander: 0.015, limit: 1.36 },
])("waste on $name stays below $limit", ({ shape, wander, limit }) => {
  expect(waste(generate(shape, wander, 1))).toBeLessThan(limit);
});
