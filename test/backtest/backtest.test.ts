import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { backtestTarget } from "../../jobs/backtest.ts";
import { modelHpa } from "../../src/backtest/hpa-model.ts";
import { generateTraffic } from "../../src/demo/traffic.ts";
import { defaultConfig } from "../../src/target.ts";
import { MINUTE_MS } from "../../src/time.ts";
import { forewarm, scratchFile } from "../support/cli.ts";
import { servicesWith, targetOf } from "../support/target.ts";
import { hourOf, toCsv } from "../support/traffic.ts";

const startMs = Date.parse("2027-01-04T00:00:00Z");
const trafficOf = (shape, noise = 0.05) => generateTraffic({ startMs, days: 15, shape, noise });
const ramps = trafficOf((local) =>
  local.weekday > 5
    ? 4
    : 4 + 60 * Math.max(0, Math.sin(((hourOf(local) - 7) / 12) * Math.PI)) + (hourOf(local) % 6 < 0.5 ? 40 : 0),
);
const replayed = (series, changes = {}, hpa = {}) =>
  backtestTarget(
    servicesWith("llama", series),
    { ...defaultConfig("llama"), replica: { capacityRps: 4 }, ...changes },
    { hpa },
    0,
  );

describe("the verdict", () => {
  it("is for Forewarm, with a higher HPA target, where peaks recur", async () => {
    const { verdict, outcomes, trades } = await replayed(ramps);
    expect(verdict).toMatchObject({ code: "use-forewarm", hpaTarget: expect.toBeOneOf([0.9, 1]) });
    expect(verdict.details.join(" ")).toMatch(
      /raise the HPA's target from 70% to (9|10)0%.*8 days of replayed traffic, after 7 days/,
    );
    const byName = Object.fromEntries(outcomes.map(({ policy, tuned }) => [policy, tuned]));
    expect(byName.foresight.unserved).toBe(0);
    expect(byName["fixed-fleet"].minutesShort).toBe(0);
    expect(byName.forewarm.unserved).toBeLessThan(byName["hpa-alone"].unserved / 3);
    expect(trades.at(-1)!.replicaHours).toBeGreaterThan(trades[0]!.replicaHours);
  });

  it("says so where prediction does not help", async () => {
    expect((await replayed(trafficOf(() => 2.5))).verdict.code).toBe("prediction-does-not-help");
  });

  it("says so where the user's own schedule does as well", async () => {
    const office = trafficOf(({ hour }) => (hour >= 9 && hour < 17 ? 34 : 2), 0.01);
    const schedules = [
      {
        name: "office",
        weekdays: [1, 2, 3, 4, 5, 6, 7],
        fromMinute: 540,
        toMinute: 1020,
        minReplicas: 9,
        timezone: "UTC",
        holidays: [],
      },
    ];
    expect((await replayed(office, { schedules })).verdict).toMatchObject({
      code: "simpler-is-enough",
      headline: expect.stringContaining("schedule"),
    });
  });

  it("prints the hourly schedule that it recommends, as a config that gives the same floors", async () => {
    const office = trafficOf(({ hour, weekday }) => (weekday < 6 && hour >= 9 && hour < 17 ? 34 : 2), 0.01);
    const { verdict, outcomes } = await replayed(office);
    expect(verdict.snippet).toContain('{ days: mon-fri, from: "09:00", to: "17:00", minReplicas: 9 }');
    const pasted = await replayed(office, { schedules: targetOf(parse(verdict.snippet)).schedules });
    const floorsOf = (all, name) => all.find(({ policy }) => policy === name).floors;
    expect(floorsOf(pasted.outcomes, "own-schedules")).toEqual(floorsOf(outcomes, "hourly-schedule"));
  });

  it("says when its advice makes shortages more frequent, and what was left out", async () => {
    const withGap = { ...ramps, rates: ramps.rates.map((rate, index) => (index > 4000 && index < 4100 ? NaN : rate)) };
    const { verdict } = await replayed(withGap, { coverage: 0.8 });
    expect(verdict.details.join(" ")).toMatch(/short in [\d,]+ minutes instead of.*The 8 hours with no samples/);
  });

  it("advises no HPA target at which the fleet is short for more of the time than the coverage allows", async () => {
    const { outcomes, load } = await replayed(trafficOf(({ hour }) => (hour >= 9 && hour < 17 ? 40 : 4), 0.03));
    expect(outcomes.find(({ policy }) => policy === "forewarm")!.tuned.minutesShort).toBeLessThan(0.05 * load.length);
  });

  it("is withheld on too little history, or no traffic", async () => {
    expect((await replayed({ ...ramps, rates: ramps.rates.subarray(0, 300) })).verdict).toMatchObject({
      code: "cannot-judge",
      hpaTarget: 0.7,
    });
    expect((await replayed(trafficOf(() => 0))).verdict.headline).toContain("no traffic");
  });

  it("offers no retune of an HPA on waiting requests", async () => {
    expect((await replayed(ramps, {}, { kind: "queue" })).verdict.details[0]).toContain("leave the HPA as it is");
  });
});

it.each([
  [[{ name: "vllm_num_requests_waiting", perReplica: 5 }], { kind: "queue" }, 0],
  [[{ name: "requests_per_second", perReplica: 3 }], { kind: "utilisation", target: 0.75 }, 0],
  [
    [{ name: "vllm_num_requests_waiting" }, { name: "vllm_kv_cache_usage_perc", perReplica: 0.8 }],
    { kind: "utilisation", target: 0.8 },
    0,
  ],
  [[{ name: "cpu" }], { kind: "utilisation", target: 0.7 }, 1],
])("an HPA on %j is modelled as %j, with %d doubts", (metrics, hpa, doubts) => {
  expect(modelHpa({ metrics, scaleDownWindowMs: MINUTE_MS }, 4, {})).toMatchObject({
    hpa: { ...hpa, scaleDownWindowMs: MINUTE_MS },
    notices: { length: doubts },
  });
});

describe("the command", () => {
  const file = scratchFile("traffic.csv", toCsv(ramps));
  const flags = ["--history", file, "--capacity", "4"];

  it("writes floors that plan gives too, in a fresh process on a file cut off at that tick", async () => {
    const out = scratchFile("floors.csv", "");
    const { stdout } = await forewarm([
      "backtest",
      ...flags,
      "--from",
      "2027-01-12",
      "--floors",
      out,
      "--price",
      "2",
      "--gpus",
      "4",
      "--json",
    ]);
    const [{ present }] = JSON.parse(stdout).targets[0].policies;
    expect(present.cost).toBe(8 * present.replicaHours);
    const [head, ...rows] = readFileSync(out, "utf8").trim().split("\n");
    expect([head, rows.length]).toEqual(["timestamp,minReplicas", 7 * 288 + 1]);
    for (const row of rows.filter((_, index) => index % 357 === 70)) {
      const [time, floor] = row.split(",");
      const cut = scratchFile("cut.csv", toCsv(ramps).replace(new RegExp(`(${time}[^\n]*).*`, "s"), "$1"));
      const planned = await forewarm(["plan", "--history", cut, "--capacity", "4", "--at", time!, "--json"]);
      expect(JSON.parse(planned.stdout).targets[0].floor).toBe(Number(floor));
    }
  });

  it("does not overwrite its input, or replay what is not there", async () => {
    expect(await forewarm(["backtest", ...flags, "--floors", file])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("overwrite"),
    });
    expect((await forewarm(["backtest", ...flags, "--from", "2028-01-01"])).stderr).toContain("Set --from inside it");
  });
});
