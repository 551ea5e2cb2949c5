import { range, sum } from "d3-array";
import { randomLcg, randomPoisson } from "d3-random";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { trueDemand } from "../../src/learning/demand.ts";
import { MINUTE_COLUMNS, overlay, STEP_MS } from "../../src/learning/measurements.ts";
import { usualMix } from "../../src/learning/mix.ts";

const TOKENS = 1000;
const MIX = { promptWeight: 0.2, tokens: { prompt: 0, generated: TOKENS } };

function demandOf(count: number, columns: Record<string, (minute: number) => number>) {
  const arrays = Object.entries(columns).map(([name, value]) => [name, Float64Array.from(range(count), value)]);
  const measurements = { startMs: 0, length: Math.floor(count / 5), columns: {}, minutes: Object.fromEntries(arrays) };
  return trueDemand(measurements, MIX).rates;
}
const tokensFor = (rps: (minute: number) => number) => ({
  computedPromptTokens: () => 0,
  generatedTokens: (minute: number) => TOKENS * rps(minute),
});

describe("requests that run for minutes", () => {
  const burst = (minute: number) => (minute >= 30 && minute < 90 ? 2 : 0.2);
  function demandWith(minutes: number, { hasRouter = false, hasTokens = true } = {}) {
    const running = (minute: number) => 60 * sum(range(minute + 1 - minutes, minute + 1), burst);
    return demandOf(120, {
      requests: (minute) => burst(minute - minutes),
      running,
      ...(hasRouter && { arrivals: burst }),
      ...(hasTokens && tokensFor((minute) => running(minute) / 60 / minutes)),
    });
  }

  it.each([{}, { hasRouter: true }, { hasTokens: false }])("do not make a rise read too high (%j)", (setup) => {
    for (const minutes of [1, 4, 8, 15]) expect(Math.max(...demandWith(minutes, setup))).toBeCloseTo(2);
  });

  it("still count after arrivals have fallen", () => {
    expect(demandWith(8)[92]).toBeCloseTo(1.325);
  });
});

describe("a queue", () => {
  it("counts as demand while it grows, and the work on it counts while it shrinks", () => {
    expect([...demandOf(3, { requests: () => 4, waiting: (minute) => (minute === 1 ? 240 : 0) })]).toEqual([4, 8, 4]);
  });

  it("that new replicas work off quickly does not make a peak", () => {
    const requests = (minute: number) => [4, 4, 4, 20, 8][minute]!;
    const rates = demandOf(5, { requests, waiting: (minute) => [0, 360, 720, 0, 0][minute]! });
    expect([...rates]).toEqual([4, 10, 10, 10, 8]);
  });

  it("that clients give up on hides demand, which is taken from the end of the same queue a day earlier", () => {
    const isQueued = (minute: number) => minute % 1440 >= 540 && minute % 1440 < 550;
    const requests = (minute: number) => (isQueued(minute) ? 4 : minute % 1440 >= 550 ? 22 : 2);
    const rates = demandOf(2 * 1440, { requests, waiting: (minute) => (isQueued(minute) ? 240 : 0) });
    expect([rates[545], rates[1440 + 539], rates[1440 + 540], rates[1440 + 545]]).toEqual([4.8, 2, 22, 22]);
  });
});

describe.each([
  ["40% of requests are cancelled", 1 / 0.6],
  ["each request is a batch of 32", 1 / 32],
])("with a router's counter, where %s,", (_, arrivalsPerRequest) => {
  const isOverloaded = (minute: number) => minute >= 600 && minute < 630;
  const served = (minute: number) => (isOverloaded(minute) ? 20 : 16);
  const columns = {
    ...tokensFor(served),
    requests: served,
    arrivals: (minute: number) => arrivalsPerRequest * (isOverloaded(minute) ? 40 : 16),
  };

  it.each([
    ["vLLM", 600],
    ["the router", 0],
  ])("demand is the work offered, also while it queues in %s", (_place, queued) => {
    const rates = demandOf(700, { ...columns, waiting: (minute) => (isOverloaded(minute) ? queued : 0) });
    expect([rates[0], rates[599], rates[699]]).toEqual([16, 16, 16]);
    expect(rates[629]! / 40).toBeCloseTo(1, 1);
  });

  it("random noise in the counter adds almost nothing", () => {
    const arrivals = randomPoisson.source(randomLcg(0.5))(60 * 16 * arrivalsPerRequest);
    expect(sum(demandOf(600, { ...columns, arrivals: () => arrivals() / 60 })) / 600).toBeCloseTo(16, 1);
  });
});

it("adapts when a router's requests start to be cancelled for good", () => {
  const rates = demandOf(2880, { requests: () => 16, arrivals: (minute) => (minute < 1440 ? 16 : 27) });
  expect(rates.at(-1)).toBe(16);
});

it("no minute depends on a later one, and none is negative or infinite", () => {
  const value = fc.constantFrom(NaN, 0, 0.01, 3, 40, 5000);
  const column = fc.array(value, { minLength: 60, maxLength: 60 });
  const columns = fc.record(Object.fromEntries(MINUTE_COLUMNS.map((name) => [name, column])), { requiredKeys: [] });
  const property = fc.property(columns, fc.integer({ min: 5, max: 59 }), (samples, cut) => {
    const readers = Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, (at) => values[at]]));
    const [early, all] = [demandOf(cut, readers), demandOf(60, readers)];
    expect(early).toEqual(all.slice(0, early.length));
    expect(all.filter((rate) => rate < 0 || rate === Infinity)).toHaveLength(0);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

it("repeats five-minute means where there are no minutes, and says until when", () => {
  const old = { startMs: 0, length: 3, columns: { requests: Float64Array.of(2, 3, 9) } };
  const minutes = { requests: Float64Array.of(5, NaN, 7, 8, 9, 10, 11) };
  const merged = overlay(0, 3, [old, { startMs: 2 * STEP_MS, length: 1, columns: {}, minutes }]);
  expect(trueDemand(merged, MIX)).toEqual({
    startMs: 0,
    stepMs: 60_000,
    coarseUntilMs: 2 * STEP_MS,
    rates: Float64Array.of(2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 5, NaN, 7, 8, 9, 10, 11),
  });
});

it("does not count cached prompt tokens, and assumes the mean hit rate for steps stored without one", () => {
  const column = (...values: number[]) => Float64Array.from(values);
  const columns = {
    requests: column(1, 1, 1),
    promptTokens: column(1000, 1000, 1000),
    cachedShare: column(NaN, 1, 0.5),
    generatedTokens: column(250, 250, 250),
  };
  const measurements = { startMs: 0, length: 3, columns };
  const { rates } = trueDemand(measurements, usualMix(measurements, 1));
  expect([rates[0], rates[5], rates[10]]).toEqual([1, 0.5, 1.5]);
});

it("does not take last night's smoke test for the usual mix", () => {
  const column = (smoke: number, launched: number) =>
    Float64Array.from(range(400), (step) => (step === 250 ? smoke : step > 390 ? launched : 0));
  const columns = { requests: column(0.1, 3), promptTokens: column(0, 0), generatedTokens: column(2, 1500) };
  expect(usualMix({ startMs: 0, length: 400, columns }, 0.2).tokens!.generated).toBeCloseTo(500, -1);
});
