import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { activeRanges, scheduleFor } from "../../src/autoscalers/cron.ts";
import { readHpa } from "../../src/backtest/read-hpa.ts";
import { podAutoscaler } from "../../src/autoscalers/pod-autoscaler.ts";
import { draftConfig } from "../../src/config/draft.ts";
import { parseConfig } from "../../src/config/load.ts";
import { calendarWindows } from "../../src/floor/schedules.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { targetOf } from "../support/target.ts";
import { START_MS } from "./support.ts";

describe("reading an autoscaler's metrics", () => {
  const rate = 'sum(rate(vllm:request_success_total{model_name="a/b"}[2m]))';
  const waiting = 'sum(vllm:num_requests_waiting{model_name="a/b"})';
  const read = (metrics: object, given = {}) => {
    const list = Object.entries(metrics).map(([name, perReplica]) => ({ name, perReplica }));
    return readHpa({ metrics: list, scaleDownWindowMs: MINUTE_MS }, 4, given);
  };

  it.each([
    [{ vllm_num_requests_waiting: 5 }, undefined, true],
    [{ requests_per_second: 3 }, 0.75, false],
    [{ [rate]: 2, [waiting]: 5, http_qps: 3 }, 0.5, true],
    [{ [`${rate} or vector(0)`]: 2 }, 0.5, false],
    [{ [`${rate} > bool 0`]: 1, [waiting]: 5 }, undefined, true],
    [{ vllm_kv_cache_usage_perc: 1, [waiting]: 5 }, undefined, true],
    [{ vllm_kv_cache_usage_perc: 1 }, undefined, false],
    [{ "max(forewarm_floor_replicas) or vector(0)": 1, [rate]: 2 }, 0.5, false],
    [{}, undefined, false],
  ])("models %j with the threshold %s, and on the queue: %s", (metrics, threshold, onQueue) => {
    expect(read(metrics)).toMatchObject({ hpa: { threshold, onQueue, scaleDownWindowMs: MINUTE_MS }, problems: [] });
  });

  it.each([
    [{ vllm_kv_cache_usage_perc: 0.5 }],
    [{ requests_per_second: 3, "avg(vllm:gpu_cache_usage_perc)": 0.8 }],
    [{ cpu: undefined }],
    [{ requests_per_second: undefined }],
    [{ [`${rate} * 60`]: 120 }],
    [{ [rate.replace("rate", "increase")]: 120 }],
    [{ [`${waiting} + sum(vllm:num_requests_running)`]: 50 }],
    [{ "sum(rate(vllm:generation_tokens_total[1m]))": 900 }],
  ])("says that it cannot model %j", (metrics) => {
    expect(read(metrics).problems).toHaveLength(1);
  });

  it("says that it cannot model scaling policies", () => {
    const scaling = { metrics: [{ name: rate, perReplica: 2 }], otherRules: ["behavior.scaleUp"] };
    expect(readHpa(scaling, 4).problems).toEqual(["its behavior.scaleUp is not simulated"]);
  });

  it("takes the user's word over the object's", () => {
    expect(read({ cpu: undefined }, { threshold: 0.6 })).toMatchObject({ hpa: { threshold: 0.6 }, problems: [] });
    expect(read({ cpu: undefined }, { kind: "queue" })).toMatchObject({ hpa: { onQueue: true }, problems: [] });
  });
});

describe("a cron trigger", () => {
  const trigger = (start, end, timezone = "UTC") => ({ start, end, timezone, replicas: 5 });
  const week = { fromMs: START_MS, toMs: START_MS + 7 * DAY_MS };
  const hours = (ranges) => ranges.map(({ fromMs, toMs }) => [fromMs, toMs].map((ms) => (ms - START_MS) / HOUR_MS));

  it("is active from its start to its end in its own time zone, also if it began before the replay", () => {
    expect(hours(activeRanges(trigger("0 22 * * 0,2", "30 6 * * MON,WED", "Europe/Berlin"), week))).toEqual([
      [0, 5.5],
      [45, 53.5],
      [165, 168],
    ]);
  });

  it("follows a change of the clocks", () => {
    const fromMs = Date.parse("2027-03-27T00:00:00Z");
    const ranges = activeRanges(trigger("0 1 * * *", "0 9 * * *", "Europe/Berlin"), {
      fromMs,
      toMs: fromMs + 2 * DAY_MS,
    });
    expect(ranges.map((range) => (range.toMs - range.fromMs) / HOUR_MS)).toEqual([8, 7, 1]);
  });

  it("becomes a schedule", () => {
    expect(scheduleFor(trigger("30 8 * * 1-2,7", "0 18 * * 0-2"))).toEqual({
      days: ["mon", "tue", "sun"],
      from: "08:30",
      to: "18:00",
      minReplicas: 5,
      timezone: "UTC",
    });
  });

  it.each([
    ["0 8 * * 1", "0 18 * * 5"],
    ["0 8 * * 1-5", "0 18 * * *"],
    ["0 22 * * 1-5", "0 6 * * 1-5"],
    ["0 8 1 * *", "0 18 1 * *"],
    ["0 8 * 6 *", "0 18 * 6 *"],
    ["0 * * * *", "30 * * * *"],
  ])("from %s to %s has no exact schedule", (start, end) => {
    expect(scheduleFor(trigger(start, end))).toBeUndefined();
  });

  it.each([[""], ["soon"], ["0 0 8 * * *"], ["0 8 30 2 *"], ["0 8 * * *", "Mars/Olympus"]])(
    "cannot be read with the start %j",
    (start, timezone = "UTC") => {
      expect(activeRanges(trigger(start, "0 18 * * *", timezone), week)).toBeUndefined();
    },
  );

  it("is active at the same times as the schedule that it becomes", () => {
    const days = fc.uniqueArray(fc.nat(6), { minLength: 1 });
    const minutes = fc.uniqueArray(fc.nat(24 * 60 - 1), { minLength: 2, maxLength: 2 });
    const property = fc.property(
      days,
      minutes,
      fc.constantFrom("UTC", "Asia/Kolkata"),
      (startDays, [from, to], zone) => {
        const cron = (minute, on) => `${minute % 60} ${Math.floor(minute / 60)} * * ${on.join(",")}`;
        const endDays = startDays.map((day) => (day + Number(to < from)) % 7);
        const given = trigger(cron(from, startDays), cron(to, endDays), zone);
        const windows = calendarWindows(targetOf({ schedules: [scheduleFor(given)] }), week);
        expect(activeRanges(given, week)).toEqual(
          windows.map(({ fromMs, toMs }) => ({
            fromMs: Math.max(fromMs, week.fromMs),
            toMs: Math.min(toMs, week.toMs),
          })),
        );
      },
    );
    fc.assert(property, { seed: 1, numRuns: 25 });
  });
});

it("finds the field of a PodAutoscaler's threshold", () => {
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "llama" };
  const spec = {
    scaleTargetRef,
    maxReplicas: 9,
    metricsSources: [{ targetMetric: "requests_per_second", targetValue: "3" }],
  };
  const { scaling } = podAutoscaler.read({ metadata: { name: "llama" }, spec });
  expect(readHpa(scaling, 4).thresholdMetric.thresholdPath).toEqual(["spec", "metricsSources", 0, "targetValue"]);
});

it("drafts no schedule in a time zone that the config refuses", () => {
  const cronTriggers = ["CET", "Europe/Berlin"].map((timezone) => ({
    start: "0 8 * * *",
    end: "0 18 * * *",
    timezone,
    replicas: 4,
  }));
  const object = { kind: "ScaledObject", namespace: "inference", name: "llama" };
  const candidates = [{ object, resting: 1, workloadName: "llama", cronTriggers }];
  const served = [{ model: "llama", metricPrefix: "vllm:", namespace: "inference", pod: "llama-0" }];
  const draft = draftConfig({
    prometheus: { url: "http://localhost:9090" },
    timezone: "UTC",
    candidates,
    served,
    failures: [],
    unreadable: [],
  });
  expect(parseConfig(draft, "draft").targets[0].schedules).toMatchObject([{ timezone: "Europe/Berlin" }]);
  expect(draft).toContain("1 cron trigger cannot be written as a schedule");
});
