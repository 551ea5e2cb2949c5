import { claimInOutage } from "../../src/floor/forecast-claim.ts";
import { describe, expect, it } from "vitest";
import { afterChange, type Autoscaler, withReplicaCount } from "../../src/floor/autoscaler.ts";
import { HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { decideOn, forecastOf, NO_HISTORY, targetOf, withoutHistory } from "../support/target.ts";

const START_MS = Date.parse("2027-01-04T10:00:00Z");
const always = (minReplicas: number) => [{ days: "daily", from: "00:00", to: "24:00", minReplicas }];

/** An object that ticks are run against, with times in minutes from the start. */
function object(written: object = {}, initial: Partial<Autoscaler> = {}, intervalMs = 5 * MINUTE_MS) {
  let autoscaler: Autoscaler = { value: 1, lowest: 1, maximum: 20, notices: [], ...initial };
  return {
    edit: (value: number | null, writers?) => (autoscaler = { ...autoscaler, value, writers }),
    tick(minutes: number, demand: number | ReturnType<typeof forecastOf>) {
      const nowMs = START_MS + minutes * MINUTE_MS;
      const propose = typeof demand === "number" ? forecastOf(demand, nowMs) : demand;
      const decision = decideOn({ target: { ...targetOf(written), intervalMs }, autoscaler, propose, nowMs });
      autoscaler = afterChange(autoscaler, decision.change);
      return { ...decision, codes: decision.notices.map(({ code }) => code) };
    },
  };
}

describe("the floor", () => {
  it.each([
    [{}, 0, 1, "resting", []],
    [{ minReplicas: 3 }, 2, 3, "resting", []],
    [{ schedules: always(4) }, 3, 4, "schedule", []],
    [{ schedules: always(4) }, 5, 5, "forecast", []],
    [{ maxFloor: 6 }, 9, 6, "capped-by-max-floor", ["capped-by-max-floor"]],
    [{ maxFloor: 6, schedules: always(8) }, 9, 8, "schedule", ["capped-by-max-floor"]],
    [{ maxFloor: 6, minReplicas: 10 }, 9, 10, "resting", []],
    [{ schedules: always(30) }, 9, 20, "capped-by-maximum", ["capped-by-maximum"]],
  ])("of %j with a forecast of %d is %d (%s)", (written, replicas, floor, reason, codes) => {
    expect(object(written).tick(0, replicas)).toMatchObject({ floor, reason, codes });
  });

  it("names the event that raises its forecast, from one cold start before it", () => {
    const events = [
      { name: "launch", from: "2027-01-04 11:00", to: "2027-01-04 12:00", traffic: "3x" },
      { name: "mailing", from: "2027-01-04 11:00", to: "2027-01-04 12:00", traffic: "1.5x" },
      { name: "demo", from: "2027-01-04", to: "2027-01-04", minReplicas: 2 },
    ];
    const llama = object({ model: "llama", events });
    expect(llama.tick(0, 5).message).not.toContain("event");
    expect(llama.tick(50, 15).message).toContain('The event "launch" announces 3 times the usual traffic.');
    expect(llama.tick(120, 5).message).not.toContain("event");
  });

  it("is not written again while nothing differs", () => {
    const llama = object();
    expect(llama.tick(0, 5).change).toMatchObject({ value: 5, state: { userValue: 1, written: 5 } });
    expect(llama.tick(5, 5).change).toBeUndefined();
  });

  it("fails loudly when the recorded tick is far in the future", () => {
    const llama = object();
    llama.tick(600, 5);
    expect(llama.tick(595, 1)).toMatchObject({ floor: 5, reason: "stale-tick", codes: [] });
    expect(llama.tick(0, 1)).toMatchObject({ floor: 5, codes: ["future-tick"] });
  });
});

describe("missing history", () => {
  it("is counted from the last sample, even when a gap turns into an outage", () => {
    const llama = object();
    expect(llama.tick(600, forecastOf(5, START_MS + 10 * HOUR_MS, START_MS)).codes).toEqual(["history-gap"]);
    expect(llama.tick(23 * 60 + 55, NO_HISTORY)).toMatchObject({ floor: 5, reason: "last-forecast" });
    expect(llama.tick(24 * 60, NO_HISTORY)).toMatchObject({
      floor: 5,
      codes: ["prometheus-unavailable", "no-forecast"],
    });
    expect([30, 36, 42, 48].map((hours) => llama.tick(hours * 60, NO_HISTORY).floor)).toEqual([4, 3, 2, 1]);
  });

  it("starts a new count after history has come back", () => {
    const llama = object();
    llama.tick(0, 5);
    llama.tick(5, NO_HISTORY);
    llama.tick(23 * 60, 7);
    expect(llama.tick(25 * 60, NO_HISTORY).floor).toBe(7);
  });

  it("holds the forecast's floor and not a schedule's", () => {
    const llama = object({ schedules: [{ days: "mon", from: "09:00", to: "11:00", minReplicas: 9 }] });
    expect(llama.tick(0, 3).floor).toBe(9);
    expect(llama.tick(120, NO_HISTORY).floor).toBe(3);
  });

  it.each([
    ["as a peak ends is no surge", 11, [2, 11]],
    ["in a surge keeps it, but does not stack it on the next peak", 2, [11, 11]],
  ])("that starts %s", (_, previousReplicas, floors) => {
    const llama = object();
    const stored = (minutes: number, replicas: number) =>
      llama.tick(minutes, ({ autoscaler }) =>
        claimInOutage(
          { timeMs: START_MS + minutes * MINUTE_MS, load: { timeMs: START_MS } },
          { cause: { code: "prometheus-unavailable", message: "" }, usual: replicas, usualBefore: previousReplicas },
          autoscaler.state,
        ),
      ).floor;
    llama.tick(0, 11);
    expect([stored(5, 2), stored(600, 11)]).toEqual(floors);
  });

  it("never cuts what the stored pattern says is in use, however long it lasts", () => {
    const llama = object();
    llama.tick(0, 12);
    const outage = { cause: { code: "prometheus-unavailable", message: "" }, usual: 12, usualBefore: 12 };
    const after = (hours: number) =>
      llama.tick(hours * 60, ({ autoscaler }) =>
        claimInOutage({ timeMs: START_MS + hours * HOUR_MS, load: { timeMs: START_MS } }, outage, autoscaler.state),
      );
    expect([1, 24, 200].map(after)).toMatchObject([
      { floor: 12, codes: { length: 1 } },
      { floor: 12, codes: [expect.anything(), "no-forecast"] },
      { floor: 12 },
    ]);
  });

  it("fails a target that has never had any", () => {
    expect(object().tick(0, NO_HISTORY).codes).toContain("no-forecast");
  });
});

describe("reverts", () => {
  function revertEvery(minutes: number, count: number) {
    const llama = object();
    for (let minute = 0; minute < minutes * count; minute += 5) {
      llama.tick(minute, 5);
      if ((minute + 5) % minutes === 0) llama.edit(1);
    }
    return llama;
  }

  it("end in contested even when each raise outlives a tick", () => {
    expect(revertEvery(10, 3).tick(30, 5)).toMatchObject({ floor: 1, reason: "contested" });
  });

  it.each([20, 60, 120])("do not add up when they are ordinary deploys %d minutes apart", (minutes) => {
    expect(revertEvery(minutes, 5).tick(5 * minutes, 5)).toMatchObject({ floor: 5, codes: ["reverted"] });
  });

  it("do not add up when each deploy within one long interval is followed by a run", () => {
    const llama = object({}, {}, HOUR_MS);
    llama.tick(0, 5);
    for (const minute of [18, 36, 54]) {
      llama.edit(1, { changedAtMs: START_MS + (minute - 1) * MINUTE_MS });
      expect(llama.tick(minute, 5)).toMatchObject({ floor: 5, codes: ["reverted"] });
    }
  });

  it("are tried against once more after six hours", () => {
    const llama = revertEvery(5, 3);
    llama.tick(15, 5);
    expect(llama.tick(370, 5).reason).toBe("contested");
    expect(llama.tick(375, 5).floor).toBe(5);
    llama.edit(1);
    expect(llama.tick(380, 5).reason).toBe("contested");
  });

  it("are not seen in a ScaledObject's unset minimum being written as zero", () => {
    const llama = object({}, { value: null, lowest: 0 });
    llama.tick(0, 0);
    llama.edit(0);
    expect(llama.tick(5, 0)).toMatchObject({ codes: [], change: { value: 0, state: { userValue: 0 } } });
  });
});

it("raises a pin of zero to the lowest floor that an HPA accepts", () => {
  expect(object({}, { value: 3, pin: { replicas: 0, untilMs: START_MS + HOUR_MS } }).tick(0, 5).change).toMatchObject({
    value: 1,
  });
});

it("keeps what an observed target's load needs while history is missing, for two days at most", () => {
  const state = { userValue: 1, written: 11, tickMs: START_MS, forecastFloor: 11, loadReplicas: 10, reverts: 0 };
  let autoscaler: Autoscaler = { value: 11, lowest: 1, maximum: 20, notices: [], state };
  const floors = [1, 24, 37, 49].map((hours) => {
    const situation = { target: targetOf({ observe: true }), autoscaler, propose: NO_HISTORY, replicasByMetrics: 0 };
    autoscaler = afterChange(autoscaler, decideOn({ ...situation, nowMs: START_MS + hours * HOUR_MS }).change);
    return autoscaler.value;
  });
  expect(floors).toEqual([10, 10, 6, 1]);
});

it("does not fail a new model whose capacity is still to be learned", () => {
  const [llama, learning] = [object(), withoutHistory("no-capacity")];
  expect([0, 25 * 60].map((minutes) => llama.tick(minutes, learning).codes)).toEqual([
    ["no-capacity"],
    ["no-capacity"],
  ]);
});

it("does not take a workload whose pods are all being replaced for one that is scaled to zero", () => {
  const refusalAtZero = { code: "unsupported-mode", message: "No." };
  const refusalWith = (desiredReplicas) =>
    withReplicaCount({ refusalAtZero }, { replicas: [], desiredReplicas }).refusal;
  expect([refusalWith(6), refusalWith(0)]).toEqual([undefined, refusalAtZero]);
});
