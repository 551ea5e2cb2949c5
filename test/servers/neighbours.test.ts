import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { generateTraffic } from "../../src/demo/traffic.ts";
import { DAY_MS, HOUR_MS } from "../../src/time.ts";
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

  it("is not misled by a listed model that nobody serves", async () => {
    expect((await (await workload(["gone", "shared"])).tick(NOW_MS)).floor).toBe(2);
  });

  it("that has not served yet leaves a neighbour's traffic alone, but not that of series with other names", async () => {
    const llama = await workload("unnamed");
    expect(await llama.tick(NOW_MS)).toMatchObject({ floor: 4, status: "ok" });
    const canary = await workload("unnamed");
    const pods = [0, 1, 2].map((pod) => ({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: `engine-5d9f8c-pod0${pod}` },
      spec: DEPLOYMENT.spec.template.spec,
    }));
    await canary.deploy(...pods);
    expect(await canary.tick(NOW_MS)).toMatchObject({ floor: 1, notices: [{ code: "no-series" }, {}] });
  });
});
