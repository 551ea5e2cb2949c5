import picocolors from "picocolors";
import { beforeAll, describe, expect, it } from "vitest";
import { backtest } from "../../jobs/backtest.ts";
import { backtestPool } from "../../src/backtest/pool/backtest.ts";
import { replayable } from "../../src/backtest/result.ts";
import { observe } from "../../src/tick/observe.ts";
import { outcomeOf } from "../../src/backtest/trial.ts";
import { demoFleet } from "../../src/demo/scenario.ts";
import { fleetText } from "../../src/report/backtest-text.ts";
import { memorySource } from "../../src/sources/source.ts";
import { defaultConfig } from "../../src/target.ts";

const { configs, histories, range } = demoFleet();
const source = memorySource(new Map([...histories].map(([name, series]) => [name, { series, notices: [] }])));
const run = (targets, hpa = {}) => backtest({ source }, targets, { fromMs: range.fromMs, hpa }, range.toMs);
const inPool = (changes) => configs.map((config) => ({ ...config, pool: { ...config.pool, ...changes } }));
const gpusOf = (members, value) =>
  members.reduce((sum, { simulated }) => sum + simulated.gpusPerReplica * value(simulated), 0);

describe("a pool whose models are busy at different hours", () => {
  let fleet, pool;
  beforeAll(async () => {
    fleet = await run(configs);
    [pool] = fleet.pools;
  });

  it("has fewer late requests with Forewarm than with the HPAs alone or a fixed split", () => {
    expect(pool.verdict.code).toBe("use-forewarm");
    expect(pool.advised.late).toBeLessThan(outcomeOf(pool, "hpa-alone").tuned.late / 2);
    expect(pool.advised.late).toBeLessThan(outcomeOf(pool, "fixed-split").tuned.late / 2);
  });

  it("is compared with Forewarm once Forewarm sets its floors, so a smaller pool may not be later than that", async () => {
    const state = { userValue: 1, written: 1, tickMs: 0, reverts: 0 };
    const observations = await Promise.all(configs.map((config) => observe({ source }, config, range.toMs)));
    const running = observations.map((each) => replayable({ ...each, autoscaler: { ...each.autoscaler, state } }));
    const again = backtestPool(running, pool.supply, { fromMs: range.fromMs, hpa: { threshold: 1 } });
    const { present, smallest } = outcomeOf(again, "forewarm");
    expect(again.today).toBe(present);
    expect(smallest.late).toBeLessThanOrEqual(present.late);
    expect(smallest.gpus).toBeGreaterThan(outcomeOf(pool, "forewarm").smallest.gpus);
  });

  it("keeps the floors and the fixed split within its size", () => {
    const { members } = pool.advised;
    const floored = members[0].simulated.floors.map((_, tick) => gpusOf(members, ({ floors }) => floors[tick]));
    expect(Math.max(...floored)).toBeLessThanOrEqual(40);
    expect(gpusOf(outcomeOf(pool, "fixed-split").tuned.members, ({ maximum }) => maximum)).toBe(40);
  });

  it("names the fewest GPUs that serve as well as today, which a backtest of that size confirms", async () => {
    const { gpus, threshold } = outcomeOf(pool, "forewarm").smallest;
    const lateWith = async (size) =>
      outcomeOf((await run(inPool({ gpus: size }), { threshold })).pools[0], "forewarm").present.late;
    expect(gpus).toBeLessThan(40);
    expect(await lateWith(gpus)).toBeLessThanOrEqual(pool.today.late);
    expect(await lateWith(gpus - 1)).toBeGreaterThan(pool.today.late);
    expect(pool.verdict.details.join(" ")).toContain(`${gpus} GPUs would have served this traffic as well as 40 do`);
  });

  it("counts the GPUs of starting replicas in a shortage, which makes the hand-over from chat to coder late", () => {
    const serving = (minute) => gpusOf(pool.today.members, ({ traffic }) => Math.ceil(traffic.demand[minute]));
    expect(Math.max(...pool.members[0].traffic.demand.map((_, minute) => serving(minute)))).toBeLessThanOrEqual(40);
    expect(pool.verdict.details.join(" ")).toMatch(/too small for the demand.*needed 41 GPUs/);
  });

  it("opens with one table and its total, and shows each target only on request", () => {
    const colors = picocolors.createColors(false);
    const text = fleetText(fleet, colors, {});
    const firstWords = text.split("\n", 5).map((line) => line.trim().split(" ")[0]);
    expect(firstWords).toEqual(["Target", "chat", "coder", "summaries", "Total"]);
    expect(text).not.toContain("chat: backtest");
    expect(fleetText(fleet, colors, { details: true })).toContain("chat: backtest");
  });
});

it("says how often a pool was too small for the demand, and what the busiest minute needed", async () => {
  const summaries = inPool({ gpus: 10 }).slice(2);
  const { pools } = await run(summaries, { threshold: 1 });
  const peakReplicas = Math.ceil(Math.max(...histories.get("summaries").rates.slice(-2 * 24 * 60)) / 4);
  // The nightly job lasts four hours, which is a sixth of the day. Its replicas start 11 minutes before that.
  expect(pools[0].verdict.details.join(" ")).toMatch(
    new RegExp(`too small for the demand in 17\\.\\d% of the minutes. The busiest minute needed ${peakReplicas} GPUs`),
  );
});

it("replays the other members of a pool when one has no history", async () => {
  const empty = { ...defaultConfig("new"), replica: { capacityRps: 4, gpusPerReplica: 1 }, pool: configs[0].pool };
  const { results, pools } = await run([empty, configs[2]], { threshold: 1 });
  expect(results).toMatchObject([{ name: "new", status: "failed" }, { status: "ok" }]);
  expect(pools[0].members).toHaveLength(1);
});
