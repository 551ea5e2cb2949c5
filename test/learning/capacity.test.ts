import { expect, it } from "vitest";
import { learnCapacity } from "../../src/learning/capacity.ts";
import { STEP_MS } from "../../src/learning/measurements.ts";

const STEPS_A_DAY = 288;

/** Two replicas whose load climbs to `peakRps` each through every day. */
function learned(
  days: number,
  peakRps: number,
  { known, setup = "a", limitRps = Infinity, extra = {}, exclude = [], goalMs } = {},
) {
  const column = (value: (load: number, index: number) => number) =>
    Float64Array.from({ length: days * STEPS_A_DAY }, (_, index) =>
      value((peakRps * ((index % STEPS_A_DAY) + 1)) / STEPS_A_DAY, index),
    );
  const columns = {
    requests: column((load) => 2 * Math.min(load, limitRps)),
    replicas: column(() => 2),
    meanWaiting: column((load) => (load > limitRps ? 100 : 0)),
    ...Object.fromEntries(Object.entries(extra).map(([name, value]) => [name, column(value)])),
  };
  const measurements = { startMs: 1000 * STEPS_A_DAY * STEP_MS, length: days * STEPS_A_DAY, columns };
  return learnCapacity({
    measurements,
    mix: { promptWeight: 0.2, tokensPerRequest: NaN },
    firstTokenGoalMs: goalMs,
    setup,
    known,
    exclude,
  });
}

const pushed = learned(2, 5, { limitRps: 4 });

it("keeps its figure when a higher floor lightens the load", () => {
  expect(pushed).toMatchObject({ rps: expect.closeTo(4, 1), signal: "queue" });
  expect(learned(20, 1, { known: pushed })).toMatchObject({ rps: pushed.rps, signal: "queue" });
});

it("falls on evidence of saturation, and rises on healthy load above it", () => {
  expect(learned(20, 3, { known: pushed, limitRps: 2 }).rps).toBeCloseTo(2, 1);
  expect(learned(20, 6, { known: pushed }).rps).toBeCloseTo(6, 1);
});

it("keeps its figure through a new image on a quiet day, but falls at that image's first saturation", () => {
  const inherited = learned(2, 1, { known: pushed, setup: "b" });
  expect(learned(4, 1, { known: inherited, setup: "b" })).toMatchObject({ rps: pushed.rps, signal: "inherited" });
  // Two healthy days at up to 4 req/s would outvote one strained hour, had the image not changed.
  const slower = { meanWaiting: (load, index) => (index > 2.2 * STEPS_A_DAY && load > 2 && load < 2.3 ? 100 : 0) };
  const upToThen = { requests: (load, index) => (index > 2 * STEPS_A_DAY && load > 2.3 ? NaN : 2 * load) };
  expect(learned(3, 4, { known: pushed, extra: { ...slower, ...upToThen } }).rps).toBeCloseTo(4, 1);
  expect(learned(3, 4, { known: inherited, setup: "b", extra: { ...slower, ...upToThen } }).rps).toBeCloseTo(2, 1);
});

it("forgets a bad rollout that is rolled back", () => {
  const bad = learned(3, 3, { known: learned(2, 1, { known: pushed, setup: "b" }), setup: "b", limitRps: 1 });
  expect(bad.rps).toBeCloseTo(1, 1);
  expect(learned(3, 0.5, { known: bad, setup: "a" }).rps).toBe(pushed.rps);
});

it("learns nothing from an excluded range", () => {
  expect(learned(2, 3, { known: pushed, limitRps: 1, exclude: [{ fromMs: 0, toMs: Infinity }] }).rps).toBe(pushed.rps);
});

it.each([
  ["kv-cache", { kvCacheUse: (load) => load / 4 }, 3.6],
  ["preemptions", { preemptions: (load) => (load > 3 ? 1 : 0) }, 3],
])("names %s when that set the figure", (signal, extra, rps) => {
  expect(learned(2, 4, { extra })).toMatchObject({ signal, rps: expect.closeTo(rps, 1) });
});

it("is not dragged down by an incident at light load, or by a goal that is never met", () => {
  const incident = { meanWaiting: (_load, index) => (index > 40 && index < 60 ? 100 : 0) };
  expect(learned(2, 4, { extra: incident })).toMatchObject({ rps: expect.closeTo(4, 1), signal: "never-pushed" });
  expect(learned(2, 4, { extra: { firstTokenSeconds: () => 3 }, goalMs: 1000 })).toBeUndefined();
});

it("outlasts one incident at the top of a lightly loaded fleet's day, but not the same strain on a second day", () => {
  const strainedOn = (...days: number[]) => ({
    meanWaiting: (load, index) => (days.includes(Math.floor(index / STEPS_A_DAY)) && load > 1.7 ? 100 : 0),
    requests: (load, index) => 2 * Math.min(load, days.includes(Math.floor(index / STEPS_A_DAY)) ? 2 : 1.7),
  });
  expect(learned(5, 2, { known: pushed, extra: strainedOn(2) }).rps).toBe(pushed.rps);
  expect(learned(5, 2, { known: pushed, extra: strainedOn(2, 3) }).rps).toBeCloseTo(1.7, 1);
});
