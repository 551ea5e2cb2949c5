import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { workPerRequest } from "../../src/learning/mix.ts";
import { learnPromptWeight } from "../../src/learning/prompt-weight.ts";
import { storedCapacity } from "../../src/learning/stored-capacity.ts";
import { createReplica, history, learnFrom, wave } from "./history.ts";

const between = (low: number, high: number) => expect.toSatisfy((value) => value >= low && value <= high);

function daily(days: number, peakRps: number, options = (_day: number) => ({})) {
  const replica = createReplica();
  return history(days, (day) => replica(wave(day, peakRps / 5, peakRps), options(day)));
}
const capacityOf = (measurements, inputs = {}) => learnFrom(measurements, inputs).capacity!;
const measured = capacityOf(daily(3, 11));

describe("capacity", () => {
  it("is the load at which tokens come three times slower than at light load", () => {
    expect(measured).toMatchObject({ signal: "itl", rps: between(6.5, 7.2) });
  });

  it("follows a goal for inter-token latency, and a change of that goal at once", () => {
    const known = measured;
    expect(capacityOf(daily(3, 11), { known, tokenLatencyGoalMs: 28 }).rps).toEqual(between(4.6, 5.2));
    expect(capacityOf(daily(3, 11), { known, tokenLatencyGoalMs: 100 }).rps).toEqual(between(8, 8.8));
  });

  it("ignores and reports a goal that even an idle replica misses", () => {
    expect(learnFrom(daily(3, 11), { tokenLatencyGoalMs: 10 })).toMatchObject({
      capacity: { rps: measured.rps },
      unmetGoals: ["itl"],
    });
  });

  it("is a cautious estimate if the replicas were never pushed, and a lower bound if they were nearly idle", () => {
    expect(capacityOf(daily(3, 4))).toMatchObject({ signal: "extrapolated", rps: between(5.2, 6) });
    expect(capacityOf(daily(3, 0.8))).toMatchObject({ signal: "never-pushed", rps: between(0.8, 2.6) });
  });

  describe("under a load that never varies", () => {
    const constant = (rps, options = {}) => {
      const step = createReplica()(rps, options);
      return history(3, () => step);
    };

    it.each([8, 9])("is still the load at the goal, if tokens are slow at %d requests a second", (rps) => {
      const learned = capacityOf(constant(rps));
      expect(learned).toMatchObject({ signal: "constant-load", rps: between(6.5, 7.4) });
      expect(capacityOf(constant(rps), { known: { ...learned, rps, signal: "never-pushed" } })).toEqual(learned);
    });

    it("is that load, if tokens are fast or meet the goal that was set", () => {
      expect(capacityOf(constant(6))).toMatchObject({ signal: "never-pushed", rps: between(5.8, 6.2) });
      expect(capacityOf(constant(8), { tokenLatencyGoalMs: 100 }).rps).toEqual(between(7.7, 8.3));
    });

    it("is at least 70% of the load of a slow model, and does not fall again when the load does", () => {
      const known = capacityOf(constant(0.2, { speedUp: 0.1 }));
      expect(known.rps).toEqual(between(0.14, 0.2));
      expect(capacityOf(constant(0.1, { speedUp: 0.1 }), { known }).rps).toBeCloseTo(known.rps);
    });

    it("keeps a capacity that was measured", () => {
      expect(capacityOf(constant(8), { known: { ...measured, rps: 8.5 } }).rps).toBeCloseTo(8.5);
    });
  });

  it("stops short of the load at which the KV cache would fill", () => {
    const replica = createReplica();
    const measurements = history(3, (day) => {
      const step = replica(wave(day, 1, 3));
      // 70% full at 4 requests a second.
      return { ...step, kvCacheUse: 3.75 * step.requests * step.interTokenSeconds };
    });
    expect(capacityOf(measurements).rps).toEqual(between(3, 4));
  });

  it("is bounded by a queue that forms while tokens are still fast", () => {
    const limited = daily(3, 6, () => ({ limit: 0.4 }));
    expect(capacityOf(limited)).toMatchObject({ signal: "queue", rps: between(3.5, 4.3) });
  });

  it.each([0.25, 0.6])("is the load before a collapse in which throughput falls by %d", (collapse) => {
    const collapsing = daily(3, 5.1, () => ({ limit: 0.5, collapse }));
    expect(capacityOf(collapsing)).toMatchObject({ signal: "queue", rps: between(4.5, 5.3) });
  });

  it("lies between the two loads of replicas that are either quiet or overloaded", () => {
    const replica = createReplica();
    expect(capacityOf(history(3, (day) => replica(day % 1 < 0.9 ? 2 : 12))).rps).toEqual(between(6, 7.2));
  });

  it.each([1, 1.5, 3, 5])("keeps its value when a higher floor lightens the load to %d", (peakRps) => {
    expect(capacityOf(daily(20, peakRps), { known: measured }).rps).toEqual(between(0.9 * measured.rps, measured.rps));
  });

  it.each([
    ["faster", 2, 8],
    ["slower", 0.6, 5],
  ])("follows %s pods within a day, with no change of the pod template", (_, speedUp, peakRps) => {
    const changed = daily(8, peakRps, (day) => ({ speedUp: day >= 7 ? speedUp : 1 }));
    expect(capacityOf(changed, { known: measured }).rps / (7 * speedUp)).toEqual(between(0.75, 1.05));
  });

  it("keeps its value through the first quiet hours of a new image", () => {
    const known = capacityOf(daily(3, 11), { known: measured, setup: "b" });
    for (const days of [3.1, 3.15, 3.2]) {
      expect(capacityOf(daily(days, 3), { known, setup: "b" }).rps).toEqual(between(0.85 * measured.rps, measured.rps));
    }
  });

  describe("after a 20-minute queue at light load in a new image's first night", () => {
    const known = capacityOf(daily(3, 11), { known: measured, setup: "b" });
    function afterQueue(duringQueue: object, { hours = 5, speedUp = 1, startHours = [3] } = {}) {
      const replica = createReplica();
      const measurements = history(3 + hours / 24, (day) => {
        if (day < 3) return replica(wave(day, 2.2, 11));
        const isQueued = startHours.some((start) => (day - 3) * 24 > start && (day - 3) * 24 < start + 0.35);
        const step = replica(isQueued ? 2.2 : 2, { speedUp });
        return isQueued ? { ...step, meanWaiting: 30, ...duringQueue } : step;
      });
      return capacityOf(measurements, { known, setup: "b" }).rps;
    }

    it("keeps its value if one pod hung, while tokens were as fast as before", () => {
      expect(afterQueue({})).toEqual(between(0.85 * measured.rps, measured.rps));
    });

    it.each([
      ["tokens were slower than on the old image", {}, { speedUp: 0.5 }],
      ["token speed is unknown", { interTokenSeconds: NaN }, {}],
      ["every replica had a queue", { leastWaiting: 5 }, {}],
      ["the KV cache was full", { kvCacheUse: 0.95 }, {}],
      ["the queue is still there", {}, { startHours: [4.65] }],
      ["the queue came back", {}, { hours: 18, startHours: [3, 16] }],
    ])("falls if %s", (_, duringQueue, options) => {
      expect(afterQueue(duringQueue, options)).toEqual(between(1.8, 2.3));
    });
  });

  it("follows a new, faster setup within a day", () => {
    const known = capacityOf(daily(3, 11), { known: measured, setup: "b" });
    const faster = daily(4, 8, (day) => ({ speedUp: day >= 3 ? 2 : 1 }));
    expect(capacityOf(faster, { known, setup: "b" }).rps).toEqual(between(10.5, 14.5));
  });

  it.each([
    [
      "counts every token three times",
      (step) => ({ ...step, generatedTokens: 3 * step.generatedTokens, promptTokens: 3 * step.promptTokens }),
    ],
    ["is slow for another reason", (step) => ({ ...step, interTokenSeconds: 0.2, meanWaiting: 200 })],
  ])("is not moved by two hours in which a replica %s", (_, distort) => {
    const replica = createReplica();
    const odd = history(4, (day) => {
      const step = replica(wave(day, 1, 4));
      return day > 3.45 && day < 3.53 ? distort(step) : step;
    });
    const { capacity, mix } = learnFrom(odd);
    const atUsualTokens = (capacity!.rps * workPerRequest(mix)) / (mix.promptWeight * 500 + 200);
    expect(atUsualTokens).toEqual(between(5.2, 6));
  });

  it("opens what version 1 stored, which was the most that a replica could serve", () => {
    const known = storedCapacity.parse({
      rps: 9.3,
      tokensPerRequest: 300,
      signal: "queue",
      setup: "old/0.2/",
      setupSinceMs: 0,
    });
    const noLatency = history(3, (day) => ({ requests: wave(day, 1, 4) }));
    const converted = capacityOf(noLatency, { known });
    expect(converted).toMatchObject({ signal: "inherited", rps: expect.closeTo(6.51) });
    expect(capacityOf(noLatency, { known: storedCapacity.parse(converted) })).toEqual(converted);
    expect(capacityOf(daily(3, 4), { known: { ...known, rps: 40 } }).rps).toEqual(between(5.2, 7.2));
  });

  it("is never above the load at the goal, and is the same when learned again from itself", () => {
    const peaks = fc.double({ min: 0.5, max: 14, noNaN: true });
    const property = fc.property(
      peaks,
      fc.integer({ min: 1, max: 5 }),
      fc.integer({ min: 25, max: 120 }),
      (peakRps, days, tokenLatencyGoalMs) => {
        const measurements = daily(days, peakRps);
        const known = storedCapacity.parse(capacityOf(measurements, { tokenLatencyGoalMs }));
        expect(known.rps).toBeLessThan(1.08 * 10 * (1 - 14 / tokenLatencyGoalMs));
        expect(capacityOf(measurements, { tokenLatencyGoalMs, known }).rps).toBeCloseTo(known.rps, 6);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

describe("the weight of a prompt token", () => {
  const twice = (day: number) => wave(2 * day, 0.2, 0.8);

  it.each([
    ["prompts are longer at night", { prompt: 4000, generated: 150 }, 5000 / 2550],
    ["most prompt tokens are cached at night", { cached: 0.9 }, 5000 / 230],
  ])("is learned where %s, and capacity then holds for both mixes", (_, night, nightStallRps) => {
    const replica = createReplica();
    const { capacity, mix } = learnFrom(
      history(3, (day) => (day % 1 < 0.5 ? replica(twice(day) * nightStallRps, night) : replica(twice(day) * 10))),
    );
    expect(mix.promptWeight).toEqual(between(0.55, 0.65));
    expect((capacity!.rps * workPerRequest(mix)) / (mix.promptWeight * 500 + 200)).toEqual(between(6.4, 7.3));
  });

  it("is not guessed where the mix never varies", () => {
    expect(learnPromptWeight(daily(3, 8), [])).toBeUndefined();
  });
});
