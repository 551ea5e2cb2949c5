import { describe, expect, it } from "vitest";
import { history, learnFrom, STEPS_A_DAY } from "./history.ts";

/** Load climbs to `peakRps` a replica through every day. There is no inter-token latency, as for an embedding model. */
function learnClimb(days: number, peakRps: number, { limitRps = Infinity, extra = () => ({}), ...inputs } = {}) {
  const measurements = history(days, (day) => {
    const load = peakRps * ((day % 1) + 1 / STEPS_A_DAY);
    return { requests: 2 * Math.min(load, limitRps), meanWaiting: load > limitRps ? 100 : 0, ...extra(load, day) };
  });
  return learnFrom(measurements, inputs);
}
const learned = (...words: Parameters<typeof learnClimb>) => learnClimb(...words).capacity!;

describe("capacity without inter-token latency", () => {
  const pushed = learned(2, 5, { limitRps: 4 });

  it("keeps its value when a higher floor lightens the load", () => {
    expect(pushed).toMatchObject({ rps: expect.closeTo(4, 1), signal: "queue" });
    expect(learned(20, 1, { known: pushed })).toMatchObject({ rps: pushed.rps, signal: "queue" });
  });

  it("falls on saturation, and rises on a healthy load above it", () => {
    expect(learned(20, 3, { known: pushed, limitRps: 2 }).rps).toBeCloseTo(2, 1);
    expect(learned(20, 6, { known: pushed }).rps).toBeCloseTo(6, 1);
  });

  it("keeps its value through a new image on a quiet day, but falls at that image's first saturation", () => {
    const inherited = learned(2, 1, { known: pushed, setup: "b" });
    expect(learned(4, 1, { known: inherited, setup: "b" })).toMatchObject({ rps: pushed.rps, signal: "inherited" });
    // Two healthy days at up to 4 req/s would outvote one overloaded hour, had the image not changed.
    const extra = (load, day) => ({
      meanWaiting: day > 2.2 && load > 2 && load < 2.3 ? 100 : 0,
      requests: day > 2 && load > 2.3 ? NaN : 2 * load,
    });
    expect(learned(3, 4, { known: pushed, extra }).rps).toBeCloseTo(4, 1);
    expect(learned(3, 4, { known: inherited, setup: "b", extra }).rps).toBeCloseTo(2, 1);
  });

  it("forgets a bad rollout that is rolled back", () => {
    const bad = learned(3, 3, { known: learned(2, 1, { known: pushed, setup: "b" }), setup: "b", limitRps: 1 });
    expect(bad.rps).toBeCloseTo(1, 1);
    expect(learned(3, 0.5, { known: bad, setup: "a" }).rps).toBe(pushed.rps);
  });

  it("carries a first day's value over to a new image, and then learns from that image", () => {
    const firstDay = learned(1, 5, { limitRps: 4 });
    const carried = learned(1, 5, { limitRps: 4, known: firstDay, setup: "b" });
    expect(carried).toMatchObject({ rps: firstDay.rps, signal: "inherited", setup: "b" });
    expect(learned(2, 3, { limitRps: 2, known: carried, setup: "b" }).rps).toBeCloseTo(2, 1);
  });

  it("learns nothing from an excluded range, or from steps whose replicas are unknown", () => {
    const overloaded = { known: pushed, limitRps: 1 };
    expect(learned(2, 3, { ...overloaded, exclude: [{ fromMs: 0, toMs: Infinity }] }).rps).toBe(pushed.rps);
    expect(learned(2, 3, { ...overloaded, extra: () => ({ replicas: NaN }) }).rps).toBe(pushed.rps);
  });

  it.each([
    ["kv-cache", (load) => ({ kvCacheUse: load / 4 }), 3.6],
    ["preemptions", (load) => ({ preemptions: load > 3 ? 1 : 0 }), 3],
    ["ttft", (load) => ({ firstTokenSeconds: load / 2 }), 2],
  ])("names %s when that is the limit", (signal, extra, rps) => {
    expect(learned(2, 4, { extra, firstTokenGoalMs: 1000 })).toMatchObject({ signal, rps: expect.closeTo(rps, 1) });
  });

  it("is not lowered by an incident at light load, or by a goal that is never met", () => {
    const neverPushed = { rps: expect.closeTo(4, 1), signal: "never-pushed" };
    const incident = (_load, day) => ({ meanWaiting: day > 0.14 && day < 0.2 ? 100 : 0 });
    expect(learned(2, 4, { extra: incident })).toMatchObject(neverPushed);
    expect(learnClimb(2, 4, { extra: () => ({ firstTokenSeconds: 3 }), firstTokenGoalMs: 1000 })).toMatchObject({
      capacity: neverPushed,
      unmetGoals: ["ttft"],
    });
  });

  it("is not lowered by one overload at the daily peak, but is when it recurs on a second day", () => {
    const overloadedOn =
      (...days: number[]) =>
      (load, day) => {
        const isBad = days.includes(Math.floor(day));
        return { meanWaiting: isBad && load > 1.7 ? 100 : 0, requests: 2 * Math.min(load, isBad ? 2 : 1.7) };
      };
    expect(learned(5, 2, { known: pushed, extra: overloadedOn(2) }).rps).toBe(pushed.rps);
    expect(learned(5, 2, { known: pushed, extra: overloadedOn(2, 3) }).rps).toBeCloseTo(1.7, 1);
  });

  it("is not raised for good by an odd hour, even on the first day", () => {
    const extra = (load, day) => ({ requests: day > 0.5 && day < 0.54 ? 40 : 2 * load });
    expect(learned(3, 2, { known: learned(1, 2, { extra }), extra }).rps).toBeCloseTo(2, 1);
  });
});
