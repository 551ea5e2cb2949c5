import { sum } from "d3-array";
import { describe, expect, it } from "vitest";
import { plan } from "../../jobs/plan.ts";
import { parseConfig } from "../../src/config/load.ts";
import { checkSharing } from "../../src/diagnosis/pools.ts";
import { shortagesAhead } from "../../src/pool/shortage.ts";
import { allocate } from "../../src/tick/allocate.ts";
import { decide } from "../../src/tick/decide.ts";
import { forecast } from "../../src/tick/forecast.ts";
import { observe } from "../../src/tick/observe.ts";
import { lowerThenRaise } from "../../src/tick/pool-order.ts";
import { readSupply } from "../../src/tick/pool-supply.ts";
import { propose } from "../../src/tick/propose.ts";
import { HOUR_MS } from "../../src/time.ts";
import { at, MODEL, twoModels } from "./traffic.ts";

function configsOf(pool: object | undefined, settings = {}) {
  const targets = ["llama", "qwen"].map((name) => ({
    ...MODEL,
    name,
    hpa: `inference/${name}`,
    pool: pool && "h100",
    gpusPerReplica: 2,
    ...settings[name],
  }));
  return parseConfig(JSON.stringify({ pools: pool && [{ name: "h100", ...pool }], targets }), "forewarm.yaml").targets;
}

function workloadOf({ running, pending = 0, draining = 0, desired = running + pending }) {
  const replicas = Array.from({ length: running + pending }, (_, index) => ({
    createdMs: 0,
    unschedulable: index < running ? undefined : "Insufficient nvidia.com/gpu",
  }));
  const gpus = { gpusPerReplica: 2, gpuResource: "nvidia.com/gpu" };
  return { ...gpus, replicas, desiredReplicas: desired, drainingReplicas: draining };
}

/** The members of a pool of ten replicas at one tick. `live` gives each target's floor and pods. */
async function membersAt(time, live, { spare = "free", settings = {}, today } = {}) {
  const configs = configsOf({ gpus: 20, spare }, settings);
  const members = [];
  for (const config of configs) {
    const {
      floor,
      running = floor,
      pin,
      blocked,
      userValue = 1,
      floorLimit,
      movedFrom,
      secondsAgo = 300,
      ...pods
    } = live[config.name];
    const read = await observe({ source: twoModels(today) }, config, at(time));
    const times = { tickMs: at(time) - config.intervalMs, movedAtMs: at(time) - secondsAgo * 1000 };
    const state = { userValue, written: floor, ...times, movedFrom, reverts: 0 };
    const autoscaler = { ...read.autoscaler, value: floor, state, pin, blocked };
    const observation = {
      ...read,
      target: { ...read.target, floorLimit },
      autoscaler,
      workload: workloadOf({ running, ...pods }),
    };
    const made = forecast(observation);
    members.push({ observation, forecast: made, proposal: propose(observation, made) });
  }
  return { members, supply: { pool: configs[0].pool, gpus: 20, takenGpus: 0 } };
}

async function tickAt(time, live, options = {}) {
  const { members, supply } = await membersAt(time, live, options);
  const [llama, qwen] = allocate(members, { ...supply, ...options.supply }).map(({ observation, proposal, grant }) => {
    const decision = decide(observation, proposal, grant);
    const codes = decision.notices.map(({ code }) => code);
    return { ...decision, codes, pool: grant.pool, alone: proposal.claim.replicas };
  });
  return { llama, qwen };
}

const RESTING = { llama: { floor: 2 }, qwen: { floor: 2 } };
const FULL = { llama: { floor: 5 }, qwen: { floor: 5 } };

describe("a pool with room", () => {
  it("changes no floor, and leaves spare GPUs free by default", async () => {
    const { llama, qwen } = await tickAt("04:00", RESTING);
    expect([llama.floor, qwen.floor]).toEqual([llama.alone, qwen.alone]);
    expect([...llama.codes, ...qwen.codes]).toEqual([]);
  });

  it("keeps spare GPUs warm within each target's caps", async () => {
    const { llama, qwen } = await tickAt("04:00", RESTING, { spare: "warm", settings: { llama: { maxFloor: 3 } } });
    expect([llama.floor, qwen.floor, qwen.reason, llama.codes]).toEqual([3, 7, "spare", []]);
  });

  it("does not move a warm replica between targets with the same demand", async () => {
    const { llama, qwen } = await tickAt("04:00", { llama: { floor: 6 }, qwen: { floor: 4 } }, { spare: "warm" });
    expect([llama.floor, qwen.floor]).toEqual([6, 4]);
  });

  it("gives spare GPUs to a surge in another target's load", async () => {
    const today = (name, timeMs, rps) => (name === "qwen" && timeMs >= at("03:55") ? 75 : rps);
    const { llama, qwen } = await tickAt("04:00", FULL, { spare: "warm", today });
    expect([llama.floor, qwen.floor]).toEqual([2, 8]);
  });

  it("gives spare GPUs to a surge also while their target is in a rolling update", async () => {
    const today = (name, timeMs, rps) => (name === "qwen" && timeMs >= at("03:55") ? 75 : rps);
    const live = { ...FULL, llama: { floor: 5, pending: 1, desired: 5 } };
    const { llama, qwen } = await tickAt("04:00", live, { spare: "warm", today });
    expect([llama.floor, qwen.floor]).toEqual([2, 8]);
    expect(qwen.codes).not.toContain("pool-short");
  });

  it("makes room for the extra pod of a rolling update once, and then holds the floors steady", async () => {
    const first = await tickAt("04:00", { ...FULL, llama: { floor: 5, pending: 1, desired: 5 } }, { spare: "warm" });
    const [llama, qwen] = [first.llama.floor, first.qwen.floor];
    expect([llama, qwen].toSorted((one, other) => one - other)).toEqual([4, 5]);
    const rolling = { llama: { floor: llama, running: llama + 1, desired: llama }, qwen: { floor: qwen } };
    for (const time of ["04:05", "04:10"]) {
      expect(await tickAt(time, rolling, { spare: "warm" })).toMatchObject({
        llama: { floor: llama },
        qwen: { floor: qwen },
      });
    }
  });

  it("keeps the floor under the busy replicas of a paused target", async () => {
    const live = { llama: { floor: 8, blocked: { code: "keda-paused", message: "Paused." } }, qwen: { floor: 2 } };
    const { llama } = await tickAt("10:00", live);
    expect([llama.floor, llama.codes]).toEqual([llama.alone, ["keda-paused"]]);
  });

  it("is not emptied by a team's own minimum that is above its namespace's limit and has no pods", async () => {
    const live = { llama: { floor: 7 }, qwen: { floor: 40, userValue: 40, running: 2, desired: 40, floorLimit: 3 } };
    const { llama } = await tickAt("10:00", live);
    expect(llama.floor).toBe(7);
    expect(llama.codes).not.toContain("pool-short");
  });

  it("gives spare GPUs to another target's pending pods", async () => {
    const { llama, qwen } = await tickAt("04:00", { ...FULL, qwen: { floor: 5, pending: 2 } }, { spare: "warm" });
    expect([llama.floor, qwen.pool.grantedReplicas]).toEqual([3, 7]);
  });

  it("gives up spare replicas when a needed pod finds no node, although the pool should have room", async () => {
    const live = { llama: { floor: 7, running: 4, pending: 3 }, qwen: { floor: 3 } };
    const { llama, qwen } = await tickAt("10:00", live, { spare: "warm", supply: { gpus: 40 } });
    expect([llama.floor, qwen.floor]).toEqual([llama.alone, qwen.alone]);
  });

  it.each(["03:00", "03:50"])("starts no spare replica for a target whose samples stopped at %s", async (time) => {
    const today = (name, timeMs, rps) => (name === "qwen" && timeMs >= at(time) ? NaN : rps);
    const { llama, qwen } = await tickAt("04:00", RESTING, { spare: "warm", today });
    expect([llama.floor, qwen.floor]).toEqual([8, 2]);
  });
});

describe("a raise for a peak", () => {
  it.each([
    ["replicas that an HPA holds above its floor", { floor: 2, running: 5 }, {}],
    ["pods that still drain", { floor: 2, draining: 3 }, {}],
    ["a pin", { floor: 2, pin: { replicas: 5, untilMs: at("12:00") } }, {}],
    ["a resting floor", { floor: 2 }, { minReplicas: 5 }],
    ["what an observed target holds", { floor: 5 }, { observe: true }],
  ])("leaves room for %s", async (_, qwen, settings) => {
    const { llama } = await tickAt("08:50", { llama: { floor: 2 }, qwen }, { settings: { qwen: settings } });
    expect([llama.floor, llama.reason]).toEqual([5, "capped-by-pool"]);
  });

  it.each([
    ["a floor that was just lowered from there", { movedFrom: 5, secondsAgo: 2 }, 7],
    ["a floor that was lowered from there a tick ago", { movedFrom: 5, secondsAgo: 300 }, 5],
    ["a floor that was just lowered from less", { movedFrom: 3, secondsAgo: 2 }, 5],
    ["a floor that was just raised", { movedFrom: 1, secondsAgo: 2 }, 5],
  ])("beside five replicas above %s gets the right share", async (_, move, floor) => {
    const { llama } = await tickAt("08:50", { llama: { floor: 2 }, qwen: { floor: 2, running: 5, ...move } });
    expect(llama.floor).toBe(floor);
  });

  it("uses only the GPUs that the targets already have while the pool's size is unknown", async () => {
    const unknown = { code: "pool-unknown", message: "The quota cannot be read." };
    const live = { llama: { floor: 2 }, qwen: { floor: 4 } };
    const { llama, qwen } = await tickAt("08:50", live, { supply: { gpus: 0, unknown } });
    expect([llama.floor, qwen.floor, qwen.codes[0]]).toEqual([4, 2, "pool-unknown"]);
  });

  it("is refused for a target whose GPUs cannot be counted", async () => {
    const { llama } = await tickAt("08:50", RESTING, { settings: { llama: { gpusPerReplica: undefined } } });
    expect([llama.floor, llama.codes]).toEqual([2, ["pool-unknown"]]);
  });
});

it.each([
  ["a floor that starts no pod", { floor: 8, userValue: 8, running: 0, blocked: { code: "scaled-to-zero" } }, 7],
  ["a floor that could not be lowered to a new limit", { floor: 8, floorLimit: 2 }, 2],
])("after the patches, a raise beside %s gets the GPUs that are really free", async (_, qwen, floor) => {
  const { members, supply } = await membersAt("08:50", { llama: { floor: 2 }, qwen });
  const results = await lowerThenRaise(allocate(members, supply), supply, async ({ observation, proposal, grant }) => {
    const { name } = observation.target;
    return { name, applied: name === "qwen" ? 8 : decide(observation, proposal, grant).floor };
  });
  expect(results.find(({ name }) => name === "llama").applied).toBe(floor);
});

it("counts a failing team's pending pods only up to its namespace's limit", async () => {
  const [config] = configsOf({ gpus: 20 });
  const cluster = {
    readFloor: async () => ({ floor: 40 }),
    readWorkload: async () => workloadOf({ running: 2, pending: 38 }),
  };
  const supply = await readSupply({ cluster }, { pool: config.pool }, [{ ...config, floorLimit: 4 }], []);
  expect(supply.takenGpus).toBe(8);
});

it("shares out a pool that is only observed, and writes nothing", async () => {
  const settings = { llama: { observe: true }, qwen: { observe: true } };
  const { llama, qwen } = await tickAt("15:50", { llama: { floor: 1 }, qwen: { floor: 1 } }, { settings });
  expect([llama.floor + qwen.floor, llama.change?.value, qwen.change?.value]).toEqual([10, 1, 1]);
  expect(llama.pool.shortGpus).toBeGreaterThan(0);
});

it("reports that people's values alone exceed the pool, and keeps them", async () => {
  const { llama, qwen } = await tickAt("04:00", RESTING, {
    settings: { llama: { minReplicas: 8 }, qwen: { minReplicas: 5 } },
  });
  expect([llama.floor, qwen.floor, qwen.codes]).toEqual([8, 5, ["pool-short"]]);
  expect(qwen.notices[0].message).toMatch(/h100 \(20 GPUs\) is short by 6 GPUs.*Resting floors/);
});

describe("the plan of a day", () => {
  const services = { source: twoModels() };

  it("stays within the pool, and says when it is short and who gets less", async () => {
    const plans = await plan(services, configsOf({ gpus: 20 }, { llama: { priority: 5 } }), at("04:00"));
    const totals = plans[0].timeline.map((_, index) => sum(plans, ({ timeline }) => 2 * timeline[index].floor));
    expect(Math.max(...totals)).toBe(20);
    const [shortage, ...others] = shortagesAhead(plans);
    expect([shortage, others]).toMatchObject([{ pool: "h100", shortGpus: 8 }, []]);
    expect(shortage.givesWay).toContain("qwen");
    expect(Math.abs(shortage.fromMs - at("16:00"))).toBeLessThan(HOUR_MS / 2);
    expect(Math.abs(shortage.toMs - at("18:00"))).toBeLessThan(HOUR_MS / 2);
    expect(checkSharing(plans[0], plans, [])).toEqual([
      { code: "pool-short", level: "warning", message: shortage.message },
    ]);
  });

  it("shows doctor a quota that floors would pass with no pool", async () => {
    const plans = await plan(services, configsOf(undefined), at("04:00"));
    const fleet = plans.map((each) => ({ ...each, workload: workloadOf({ running: 2 }) }));
    const findingsUnder = (hard) =>
      checkSharing(fleet[0], fleet, [
        { namespace: "inference", name: "gpus", limits: new Map([["nvidia.com/gpu", { hard, used: 12 }]]) },
      ]);
    expect(findingsUnder(60)).toEqual([]);
    const [{ code, message, snippet }] = findingsUnder(24);
    expect([code, snippet]).toEqual(["quota-exceeded", "pools:\n  - name: gpus\n    quota: inference/gpus"]);
    expect(message).toMatch(/the floors of 2 targets add up to \d+ GPUs, but .* inference\/gpus leaves them 20\./);
  });
});
