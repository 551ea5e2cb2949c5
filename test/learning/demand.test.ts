import { range, sum } from "d3-array";
import { expect, it } from "vitest";
import { trueDemand, usualMix } from "../../src/learning/demand.ts";

const TOKENS = 1000;

/** Steps of five minutes, for requests that each generate for `minutes` and never wait. */
function demandOf(rpsAt: (minute: number) => number, minutes: number, { hasRouter = false, hasTokens = true } = {}) {
  const column = (value: (endMinute: number) => number) => Float64Array.from(range(24), (step) => value(5 * step + 5));
  const mean = (rate: (minute: number) => number) => column((end) => sum(range(end - 5, end), rate) / 5);
  const running = (minute: number) => 60 * sum(range(minute - minutes, minute), rpsAt);
  const columns = {
    requests: mean((minute) => rpsAt(minute - minutes)),
    running: column(running),
    waiting: column(() => 0),
    ...(hasRouter && { arrivals: mean(rpsAt) }),
    ...(hasTokens && {
      promptTokens: column(() => 0),
      generatedTokens: mean((minute) => (TOKENS * running(minute + 1)) / 60 / minutes),
    }),
  };
  return trueDemand({ startMs: 0, length: 24, columns }, { promptWeight: 0.2, tokensPerRequest: TOKENS }).rates;
}

const burst = (minute: number) => (minute >= 30 && minute < 90 ? 2 : 0.2);

it.each([{}, { hasRouter: true }, { hasTokens: false }])("does not overshoot a rise in long requests (%j)", (setup) => {
  for (const minutes of [1, 4, 8, 15]) expect(Math.max(...demandOf(burst, minutes, setup))).toBeCloseTo(2);
});

it("counts the long requests that still run once arrivals have fallen", () => {
  expect(demandOf(burst, 8)[18]).toBeCloseTo(1.325);
});

it("counts a growing queue as demand, and the work on a shrinking one", () => {
  const columns = { requests: Float64Array.of(4, 4, 4), waiting: Float64Array.of(0, 1200, 0) };
  const { rates } = trueDemand({ startMs: 0, length: 3, columns }, { promptWeight: 0.2, tokensPerRequest: NaN });
  expect([...rates]).toEqual([4, 8, 4]);
});

it("does not take last night's smoke test for the usual mix", () => {
  const column = (smoke: number, launched: number) =>
    Float64Array.from(range(400), (step) => (step === 250 ? smoke : step > 390 ? launched : 0));
  const columns = { requests: column(0.1, 3), promptTokens: column(0, 0), generatedTokens: column(2, 1500) };
  expect(usualMix({ startMs: 0, length: 400, columns }, 0.2).tokensPerRequest).toBeCloseTo(500, -1);
});
