import fc from "fast-check";
import picocolors from "picocolors";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { cheaperThan, choose } from "../../src/backtest/choose.ts";
import { outcomeOf } from "../../src/backtest/trial.ts";
import { verdictFor } from "../../src/backtest/verdict.ts";
import { backtestText, fleetText } from "../../src/report/backtest-text.ts";
import { DAY_MS, MINUTE_MS } from "../../src/time.ts";
import { targetOf } from "../support/target.ts";
import { backtested, rushes, START_MS, trafficOf } from "./support.ts";

const daily = trafficOf(rushes);
const office = trafficOf((hour) => (hour >= 9 && hour < 17 ? 34 : 2), { noise: 0.01 });
const textOf = (backtest) => backtestText(backtest, picocolors.createColors(false));
const rateMetric = {
  name: "sum(rate(vllm:request_success_total[1m]))",
  perReplica: 2.4,
  thresholdPath: ["spec", "triggers", 1, "metadata", "threshold"],
};

it("chooses the cheapest set-up that has no more late requests than today, in either half of the replay", () => {
  const share = fc.integer({ min: 0, max: 10 }).map((percent) => percent / 100);
  const candidate = fc
    .record({ gpuHours: fc.integer({ min: 50, max: 150 }), lateByHalf: fc.tuple(share, share) })
    .map(({ gpuHours, lateByHalf }) => {
      const late = (lateByHalf[0] + lateByHalf[1]) / 2;
      return { policy: "forewarm", isRetuned: true, gpuHours, lateByHalf, late, waste: gpuHours / 50 + 20 * late };
    });
  const property = fc.property(candidate, fc.array(candidate), (today, others) => {
    const isAllowed = ({ lateByHalf }) => lateByHalf.every((late, half) => late <= today.lateByHalf[half]);
    const chosen = choose([today, ...others], today);
    const savings = others.filter((other) => isAllowed(other) && other.gpuHours < 0.98 * today.gpuHours);
    expect(isAllowed(chosen)).toBe(true);
    expect(savings.filter(({ gpuHours }) => 1.01 * gpuHours < chosen.gpuHours)).toEqual([]);
    expect(savings.length > 0 || chosen.waste <= today.waste).toBe(true);
  });
  fc.assert(property, { seed: 1 });
});

it("does not prefer a policy that is a little cheaper and much later", () => {
  const candidate = (policy, gpuHours, late) => {
    return { policy, isRetuned: true, gpuHours, late, lateByHalf: [late, late], waste: gpuHours / 60 - 1 + 20 * late };
  };
  const today = candidate("hpa-alone", 100, 0.08);
  const others = [candidate("hourly-schedule", 90, 0.03), candidate("forewarm", 93, 0)];
  expect(choose([today, ...others], today).policy).toBe("forewarm");
  const later = candidate("forewarm", 70, 0.09);
  expect(cheaperThan(others[1], [today, later, ...others], today)).toBe(others[0]);
  expect(cheaperThan(others[0], [today, later, ...others], today)).toBeUndefined();
});

describe("the advice", () => {
  it("is Forewarm with a higher threshold where peaks recur, as the YAML to change", async () => {
    const object = { kind: "ScaledObject", namespace: "inference", name: "llama" };
    const result = await backtested(daily, { config: { object }, scaling: { metrics: [rateMetric] } });
    const { verdict, advised, today, options } = result;
    expect(verdict.code).toBe("use-forewarm");
    expect(verdict.details[0]).toContain("Raise the HPA's threshold from 60% to");
    expect(advised.gpuHours).toBeLessThan(0.95 * today.gpuHours);
    expect(advised.late).toBeLessThan(today.late);
    expect(verdict.hpaSnippet).toContain("ScaledObject inference/llama");
    expect(Number(parse(verdict.hpaSnippet).spec.triggers[0].metadata.threshold)).toBeCloseTo(4 * verdict.hpaTarget);
    expect(options[0].gpuHours).toBeLessThan(advised.gpuHours);
    expect(outcomeOf(result, "foresight").tuned.late).toBe(0);
    expect(outcomeOf(result, "fixed-fleet").tuned).toMatchObject({ late: 0, podStarts: 0 });
  });

  it("also names the cheapest setting with no more late requests, and warns of its threshold in a fleet", async () => {
    const result = await backtested(daily);
    const { cheapest, today, options, outcomes, verdict } = result;
    const settable = outcomes.filter(({ policy }) => ["hpa-alone", "hourly-schedule"].includes(policy));
    const allowed = [...options, ...settable.map(({ tuned }) => tuned)].filter(({ late }) => late <= today.late);
    expect(cheapest.gpuHours).toBe(Math.min(...allowed.map(({ gpuHours }) => gpuHours)));
    expect(textOf(result)).toContain('than today is "Forewarm, coverage 0.8, threshold 100% (4 req/s a replica)"');

    const schedule = { ...result, cheapest: outcomeOf(result, "hourly-schedule").tuned };
    expect(verdict.cheapestSnippet).toBeUndefined();
    expect(parse(verdictFor(result, schedule, undefined).cheapestSnippet).schedules.length).toBeGreaterThan(0);

    const fleet = fleetText({ results: [result, result], pools: [] }, picocolors.createColors(false), {});
    expect(fleet).toContain("Before you raise a threshold");
  });

  it("says that late requests may be overstated if the learned capacity is only a lower bound", async () => {
    const result = await backtested(trafficOf(() => 2, { days: 3 }));
    const learned = { ...result, target: { ...result.target, provenReplicas: 2 } };
    expect(result.verdict.details.join(" ")).not.toContain("lower bound");
    expect(verdictFor(learned, result, undefined).details.join(" ")).toContain(
      "capacity of llama is only a lower bound",
    );
  });

  it("is to change nothing where a forecast does not help", async () => {
    expect((await backtested(trafficOf(() => 2))).verdict).toMatchObject({
      code: "prediction-does-not-help",
      hpaTarget: 0.7,
      hpaSnippet: undefined,
    });
  });

  it("is an hourly schedule where that is enough, as a config that gives the same floors", async () => {
    const result = await backtested(office);
    expect(result.verdict.snippet).toContain('{ days: mon-fri, from: "09:00", to: "17:00", minReplicas: 9 }');
    const pasted = await backtested(office, {
      config: { schedules: targetOf(parse(result.verdict.snippet)).schedules },
    });
    const floorsOf = (backtest, policy) => outcomeOf(backtest, policy).present.simulated.floors;
    expect(floorsOf(pasted, "own-schedules")).toEqual(floorsOf(result, "hourly-schedule"));
    expect(pasted.verdict.code).toBe("simpler-is-enough");

    const advised = outcomeOf(pasted, "hourly-schedule").tuned;
    expect(result.verdict.snippet).toContain("add this to the target");
    expect(verdictFor(pasted, { ...pasted, advised }, undefined).snippet).toContain("replace this target's schedules");
  });

  it("pays for fewer late requests on an HPA that waits for a queue, and leaves that HPA alone", async () => {
    const growing = trafficOf((hour, { day }) => (rushes(hour) * day) / 10);
    const result = await backtested(growing, { hpa: { kind: "queue" } });
    const { verdict, advised, today } = result;
    expect(verdict).toMatchObject({ code: "use-forewarm", hpaSnippet: undefined });
    expect(advised.late).toBeLessThan(today.late / 3);
    expect(verdict.details.join(" ")).toContain("Today's set-up costs less.");

    const read = { ...result, isAssumed: false };
    const fleet = fleetText({ results: [read, read], pools: [] }, picocolors.createColors(false), {});
    expect(fleet).toContain("HPA of these targets scales only on waiting requests");
  });

  it("has no threshold for an autoscaler that cannot be modelled", async () => {
    const result = await backtested(daily, { scaling: { metrics: [rateMetric, { name: "cpu" }] } });
    expect(result.notices).toMatchObject([{ code: "hpa-not-modelled", message: expect.stringContaining("cpu") }]);
    expect(result.verdict).toMatchObject({ hpaTarget: 0.6, hpaSnippet: undefined });
    expect(textOf(result)).not.toMatch(/threshold \d/);
  });

  it("compares with today's cron triggers, and runs Forewarm without them", async () => {
    const cronTriggers = [{ start: "0 6 * * *", end: "0 22 * * *", timezone: "UTC", replicas: 20 }];
    const result = await backtested(office, { scaling: { metrics: [rateMetric], cronTriggers } });
    const days = (result.range.toMs - result.range.fromMs) / DAY_MS;
    expect(result.today).toMatchObject({ late: 0, replicaHours: expect.closeTo(days * (16 * 20 + 8 + (4 * 19) / 60)) });
    expect(outcomeOf(result, "forewarm").present.replicaHours).toBeLessThan(result.today.replicaHours / 2);
    expect(textOf(result)).toMatch(/HPA and cron triggers \(today\).*with observe off, remove the cron triggers/s);
    expect(result.verdict.details.join(" ")).not.toContain("first add one");
  });

  it("says to add a trigger before the only ones are removed", async () => {
    const cronTriggers = [{ start: "0 6 * * *", end: "0 22 * * *", timezone: "UTC", replicas: 20 }];
    const { verdict } = await backtested(office, { scaling: { metrics: [], cronTriggers } });
    expect(verdict.details.join(" ")).toContain("first add one on the load");
  });

  it("compares with Forewarm, and not with the HPA alone, once Forewarm sets the floor", async () => {
    const state = { userValue: 1, written: 1, tickMs: 0, reverts: 0 };
    const result = await backtested(daily, { scaling: { metrics: [{ ...rateMetric, perReplica: 4 }] }, state });
    const [alone, ours] = ["hpa-alone", "forewarm"].map((policy) => outcomeOf(result, policy).present);
    expect(alone.late).toBeGreaterThan(5 * ours.late);
    expect(result.today).toBe(ours);
    expect(result.advised.late).toBeLessThanOrEqual(ours.late);
    expect(textOf(result)).toContain("Forewarm (today)");
    expect(textOf(result)).not.toMatch(/does not help|Today's set-up costs less/);
  });

  it.each([
    [
      "KV-cache use that the user described",
      [{ name: "vllm_kv_cache_usage_perc", perReplica: 0.8 }],
      { threshold: 0.6 },
    ],
    ["two request rates", [rateMetric, { ...rateMetric, name: rateMetric.name.replace("1m", "10m") }], {}],
  ])("does not change the threshold of %s", async (_, metrics, hpa) => {
    const { advised, verdict } = await backtested(daily, { scaling: { metrics }, hpa });
    expect([advised.isRetuned, verdict.hpaSnippet]).toEqual([false, undefined]);
  });

  it.each([
    ["a five-minute step", trafficOf(rushes, { stepMs: 5 * MINUTE_MS })],
    ["five-minute means in one-minute steps", { ...daily, coarseUntilMs: START_MS + 9 * DAY_MS }],
  ])("never raises the threshold on %s, and says why", async (_, series) => {
    const { verdict } = await backtested(series);
    expect(verdict.hpaTarget).toBeLessThanOrEqual(0.7);
    expect(verdict.details.join(" ")).toMatch(/each sample is the mean of 5 minutes.*Forewarm adds [1-9]\d*%/);
  });

  it("replays only the one-minute part of a history, and says how much is missing", async () => {
    const coarseUntilMs = START_MS + 6 * DAY_MS;
    const rates = daily.rates.slice().fill(NaN, 12_000, 12_480);
    const { range, verdict } = await backtested({ ...daily, rates, coarseUntilMs });
    expect(range.fromMs).toBe(coarseUntilMs);
    expect(verdict.details.join(" ")).toContain("The 8 hours with no samples are left out");
  });

  it("is withheld with too little history, or no traffic", async () => {
    const short = await backtested({ ...daily, rates: daily.rates.subarray(0, 1500) });
    expect(short.verdict).toMatchObject({ code: "cannot-judge", hpaTarget: 0.7 });
    const idle = await backtested(trafficOf(() => 0, { days: 3 }));
    expect(idle.verdict.headline).toContain("no traffic");
    expect(textOf(idle)).not.toMatch(/NaN|undefined|Infinity/);
  });
});
