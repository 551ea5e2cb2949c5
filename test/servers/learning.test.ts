import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { observe } from "../../src/tick/observe.ts";
import { peakIn } from "../../src/series.ts";
import { STOCK_HPA } from "../../src/backtest/simulated-hpa.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { createVllmFleet, type FleetRecipe, QUEUE_HPA } from "../support/vllm-fleet.ts";
import { codesOf, createWorkload, DEPLOYMENT, hpaManifest, plane, readyAfter } from "./workload.ts";

const START_MS = Date.parse("2026-06-01T00:00:00Z");
const END_MS = START_MS + 3 * DAY_MS;
const office = (peak: number) => (hour: number) => (hour >= 9 && hour < 17 ? peak : peak / 10);
const wave = (peak: number) => (hour: number) => peak * (0.55 - 0.45 * Math.cos((hour / 12) * Math.PI));
const fixedMix = (prompt: number, generated: number) => () => ({ prompt, generated });

const FLEETS = {
  chat: { demand: office(22), tokensPerReplica: 2000, hpa: QUEUE_HPA },
  documents: {
    demand: wave(3),
    mix: fixedMix(12_000, 200),
    promptWeight: 0.1,
    tokensPerReplica: 700,
    noise: 0.12,
    hpa: QUEUE_HPA,
  },
  mixed: {
    demand: () => 40,
    mix: (hour: number) => ({ prompt: hour < 12 ? 1500 : 200, generated: 100 }),
    promptWeight: 0.3,
    tokensPerReplica: 4500,
    noise: 0.08,
    hpa: QUEUE_HPA,
  },
  routed: { demand: office(10), tokensPerReplica: 2000, hpa: QUEUE_HPA, hasRouter: true },
  relaxed: { demand: wave(6), tokensPerReplica: 2000, hpa: { ...STOCK_HPA, target: 0.4 } },
} satisfies Record<string, Omit<FleetRecipe, "model" | "startMs">>;

describe.skipIf(!plane)("with generated vLLM fleets in Prometheus", () => {
  let prometheus: Awaited<ReturnType<typeof startPrometheus>>;
  const workload = (target: object) => createWorkload({ prometheusUrl: prometheus.url, target });
  async function demandOf(target: object, fromHour: number, toHour: number) {
    const { services, targets } = (await workload(target)).connect();
    const { history } = await observe(services, targets[0]!, END_MS);
    return peakIn(history.demand!, {
      fromMs: END_MS - DAY_MS + fromHour * HOUR_MS,
      toMs: END_MS - DAY_MS + toHour * HOUR_MS,
    })!;
  }

  beforeAll(async () => {
    const fleets = Object.entries(FLEETS).map(([model, recipe]) =>
      createVllmFleet({ model, startMs: START_MS, ...recipe }),
    );
    prometheus = await startPrometheus(fleets.flatMap((fleet) => fleet.run(END_MS - START_MS).series));
  });
  afterAll(() => prometheus.stop());

  it.each([
    ["chat", 2000 / (0.2 * 1000 + 300)],
    ["documents", 700 / (0.1 * 12_000 + 200)],
    ["mixed", 4500 / (0.3 * 850 + 100)],
  ])("learns the capacity of the %s fleet within 15%%", async (model, trueRps) => {
    const { basis } = await (await workload({ model })).tick(END_MS);
    expect(basis!.capacity! / trueRps).toSatisfy((ratio) => Math.abs(ratio - 1) < 0.15);
    expect(basis!.origins.capacity).toMatch(/where (requests began|the KV cache)/);
  });

  it("learns a lower capacity under a goal for time to first token", async () => {
    const { basis } = await (await workload({ model: "documents", ttft: "1s" })).tick(END_MS);
    expect(basis!.origins.capacity).toContain("time to first token");
    expect(basis!.capacity).toSatisfy((rps) => rps > 0.3 && rps < 0.43);
  });

  it("gives a fleet that was never pushed a lower bound, and no more replicas than it has run", async () => {
    const llama = await workload({ model: "relaxed", coverage: 0.999 });
    const { basis, floor } = await llama.tick(END_MS - 12 * HOUR_MS);
    expect(basis!.origins.capacity).toContain("lower bound");
    expect(basis!.capacity).toSatisfy((rps) => rps > 1.4 && rps < 2.2);
    expect(floor).toBeLessThanOrEqual(5);
  });

  it("sees the true demand of the minutes in which the fleet was swamped", async () => {
    expect(await demandOf({ model: "chat" }, 9, 9 + 5 / 60)).toSatisfy((rps) => Math.abs(rps / 22 - 1) < 0.1);
    expect(await demandOf({ model: "chat" }, 8, 9)).toBeLessThan(3);
  });

  it("takes arrivals from a router's counter", async () => {
    const arrivals = 'vllm:num_incoming_requests_total{model="routed"}';
    expect(await demandOf({ model: "routed", arrivals }, 9 + 5 / 60, 9 + 10 / 60)).toSatisfy(
      (rps) => Math.abs(rps / 10 - 1) < 0.1,
    );
  });

  it("gives a morning of long prompts more replicas than an evening of short ones at the same request rate", async () => {
    const llama = await workload({ model: "mixed", capacity: 12 });
    const [morning, evening] = [await llama.tick(END_MS - 18 * HOUR_MS), await llama.tick(END_MS - 6 * HOUR_MS)];
    expect(morning.floor).toBeGreaterThanOrEqual(2 * evening.floor!);
    expect((morning.basis!.expected! + evening.basis!.expected!) / 2).toSatisfy((rps) => Math.abs(rps / 40 - 1) < 0.15);
  });
});

describe.skipIf(!plane)("with pods in the API server", () => {
  const always = (minReplicas: number) => ({ schedules: [{ days: "daily", from: "00:00", to: "24:00", minReplicas }] });
  async function raisedTo(replicas: number) {
    const llama = await createWorkload({ target: always(replicas) });
    const first = await llama.tick(Date.now());
    await expect.poll(llama.podCount).toBe(replicas);
    return { llama, first };
  }
  const later = (minutes: number) => Date.now() + minutes * MINUTE_MS;

  it("measures the cold start within 10%, and keeps it through a rollout onto warm nodes", async () => {
    const { llama, first } = await raisedTo(8);
    expect(first.basis).toMatchObject({
      coldStartSeconds: 600,
      origins: { coldStart: expect.stringContaining("default") },
    });
    // Six starts on fresh nodes, one pod that flapped, and one that waited hours for a GPU.
    const starts = [
      [200, 790],
      [230, 840],
      [180, 760],
      [250, 880],
      [210, 810],
      [240, 860],
      [200, 5000],
      [14_000, 14_600],
    ];
    await llama.setPods((createdMs, index) => readyAfter(createdMs, ...starts[index]!));
    const { basis } = await llama.tick(later(300));
    expect(basis!.coldStartSeconds / 870).toSatisfy((ratio) => Math.abs(ratio - 1) < 0.1);

    await llama.kubectl("delete", "pods", "--all");
    await expect.poll(llama.podCount).toBe(8);
    await llama.setPods((createdMs) => readyAfter(createdMs, 1, 120));
    expect(await llama.tick(later(400))).toMatchObject({
      status: "ok",
      basis: { coldStartSeconds: basis!.coldStartSeconds },
    });
  });

  it("does not take a pod with no probe for one that loads its model in seconds", async () => {
    const llama = await createWorkload();
    const unprobed = { op: "remove", path: "/spec/template/spec/containers/0/readinessProbe" };
    await llama.kubectl("patch", "deployment", "llama", "--type=json", "-p", JSON.stringify([unprobed]));
    await expect.poll(llama.podCount).toBe(2);
    await llama.setPods((createdMs) => readyAfter(createdMs, 0, 4));
    expect((await llama.tick(later(5))).basis).toMatchObject({
      coldStartSeconds: 600,
      origins: { coldStart: expect.stringContaining("no readiness probe") },
    });
  });

  it("reports pods that have no GPU at the next tick, and pods that are late once they are", async () => {
    const { llama } = await raisedTo(3);
    const message = "0/4 nodes are available: 4 Insufficient nvidia.com/gpu.";
    await llama.setPods(() => ({
      conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message }],
    }));
    expect(await llama.tick(later(5))).toMatchObject({
      status: "degraded",
      notices: [{ code: "no-gpu", message: expect.stringContaining(message) }],
    });
    await llama.setPods(() => ({ conditions: [{ type: "PodScheduled", status: "True" }] }));
    expect(codesOf(await llama.tick(later(10)))).toEqual([]);
    expect(codesOf(await llama.tick(later(15)))).toEqual(["not-ready"]);
  });

  it("takes a LeaderWorkerSet's whole group as one replica", async () => {
    const scaleTargetRef = { apiVersion: "leaderworkerset.x-k8s.io/v1", kind: "LeaderWorkerSet", name: "llama" };
    const llama = await createWorkload({ autoscaler: hpaManifest({ scaleTargetRef }) });
    const { template } = DEPLOYMENT.spec;
    await llama.kubectl("delete", "deployment", "llama", "--cascade=foreground");
    const pods = ["0", "0", "0", "1", "1", "1"].map((group, index) => ({
      apiVersion: "v1",
      kind: "Pod",
      metadata: {
        name: `llama-${index}`,
        labels: { "leaderworkerset.sigs.k8s.io/name": "llama", "leaderworkerset.sigs.k8s.io/group-index": group },
      },
      spec: template.spec,
    }));
    const { name, ...kind } = scaleTargetRef;
    await llama.deploy(
      { ...kind, metadata: { name }, spec: { leaderWorkerTemplate: { size: 3, workerTemplate: template } } },
      ...pods,
    );
    await llama.setPods((createdMs, index) => (index === 5 ? {} : readyAfter(createdMs, 0, 100 * (index + 1))));

    const { services, targets } = llama.connect();
    const { target, workload } = await observe(services, targets[0]!, Date.now());
    expect(workload!.replicas.map(({ readyMs }) => readyMs !== undefined)).toEqual([true, false]);
    expect(target.gpusPerReplica).toBe(6);
    expect(target.coldStartMs / 1000).toBeCloseTo(300, -1);
  });
});
