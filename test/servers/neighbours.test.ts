import { max } from "d3-array";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { run } from "../../jobs/run.ts";
import { generateTraffic } from "../../src/demo/traffic.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { requestCounters } from "../support/traffic.ts";
import { codesOf, createWorkload, DEPLOYMENT, plane } from "./workload.ts";

const NOW_MS = Date.parse("2026-06-01T12:00:00Z");

function served(model: string, workload: string, rps: number, [fromDay, toDay] = [-2, 1]) {
  const startMs = NOW_MS + fromDay * DAY_MS;
  const traffic = generateTraffic({ startMs, days: toDay - fromDay, shape: () => rps, noise: 0 });
  return requestCounters(traffic, { model_name: model }, workload);
}

describe.skipIf(!plane)("where other workloads serve the same model, a target", () => {
  let prometheus: Awaited<ReturnType<typeof startPrometheus>>;
  beforeAll(async () => {
    prometheus = await startPrometheus([
      ...served("shared", "llama", 6, [-2, 0]),
      ...served("shared", "llama-canary", 40),
      ...served("earlier", "mistral", 10, [-9, -2]),
      ...served("later", "llama", 10),
      ...served("unnamed", "engine", 14),
      ...served("renamed", "old-name", 10, [-9, 0]),
      ...served("renamed", "llama", 10, [-1 / 8, 1]),
      ...served("staged", "staging", 40),
      ...served("staged", "llama", 6, [-1 / 8, 1]),
      ...served("tried", "llama", 6),
      ...served("tried", "llama-canary", 40, [-1, 0]),
    ]);
  });
  afterAll(() => prometheus.stop());
  const workload = (model) => createWorkload({ prometheusUrl: prometheus.url, target: { model, capacity: 4 } });

  it("is sized for its own pods' traffic, also once they are gone or a model is added for a swap", async () => {
    const llama = await workload("shared");
    expect(await llama.tick(NOW_MS)).toMatchObject({ floor: 2, status: "ok" });
    expect(await llama.tick(NOW_MS, { model: ["shared", "next"] })).toMatchObject({ floor: 2, status: "ok" });
    const unscraped = await llama.tick(NOW_MS + 6 * HOUR_MS);
    expect([unscraped.floor, codesOf(unscraped)]).toEqual([2, ["history-gap"]]);
  });

  it("takes in a predecessor's history, once its model is listed", async () => {
    const llama = await workload("later");
    expect(codesOf(await llama.tick(NOW_MS))).toEqual(["short-history"]);
    expect(codesOf(await llama.tick(NOW_MS, { model: ["earlier", "later"] }))).toEqual([]);
  });

  const afterOverlapMs = NOW_MS + 10 * MINUTE_MS;
  const podsOf = (name: string) =>
    [0, 1, 2].map((pod) => ({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: `${name}-5d9f8c-pod0${pod}` },
      spec: DEPLOYMENT.spec.template.spec,
    }));

  it("takes in the history of its earlier name, once the old pods are gone", async () => {
    const llama = await workload("renamed");
    expect(codesOf(await llama.tick(NOW_MS))).toEqual(["short-history"]);
    expect(codesOf(await llama.tick(afterOverlapMs))).toEqual([]);
    expect(codesOf(await llama.tick(afterOverlapMs + 5 * MINUTE_MS))).toEqual([]);
  });

  it.each([
    ["staging that keeps running", "staged", [], 6],
    ["older pods that exist but are not scraped", "renamed", podsOf("old-name"), 10],
    ["a canary that has ended", "tried", [], 6],
  ])("does not take in the history of %s", async (_, model, pods, ownRps) => {
    const llama = await workload(model);
    if (pods.length > 0) await llama.deploy(...pods);
    await llama.tick(NOW_MS);
    const { services, targets } = llama.connect();
    let history;
    const source = { read: async (request) => (history = await services.source.read(request)) };
    await run({ ...services, source }, targets, afterOverlapMs);
    expect(max(history.measurements.columns.requests)).toBeCloseTo(ownRps, 0);
  });

  it("is not misled by a listed model that nobody serves", async () => {
    expect((await (await workload(["gone", "shared"])).tick(NOW_MS)).floor).toBe(2);
  });

  it("that has not served yet leaves a neighbour's traffic alone, but not that of series with other names", async () => {
    const llama = await workload("unnamed");
    expect(await llama.tick(NOW_MS)).toMatchObject({ floor: 4, status: "ok" });
    const canary = await workload("unnamed");
    await canary.deploy(...podsOf("engine"));
    expect(await canary.tick(NOW_MS)).toMatchObject({ floor: 1, notices: [{ code: "no-series" }, {}] });
  });
});
