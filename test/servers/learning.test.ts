import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { observe } from "../../src/tick/observe.ts";
import { peakIn } from "../../src/series.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { startPrometheus, type StoredSeries } from "../stack/prometheus.ts";
import { relabelled } from "../support/traffic.ts";
import { createVllmFleet, type FleetRecipe, QUEUE_HPA, shareAtLatency, STOCK_HPA } from "../support/vllm-fleet.ts";
import {
  codesOf,
  createWorkload,
  DEPLOYMENT,
  hpaManifest,
  plane,
  readyAfter,
  scaledObjectManifest,
} from "./workload.ts";

const START_MS = Date.parse("2026-06-01T00:00:00Z");
const END_MS = START_MS + 3 * DAY_MS;
const office = (peak: number) => (hour: number) => (hour >= 9 && hour < 17 ? peak : peak / 10);
const wave = (peak: number) => (hour: number) => peak * (0.55 - 0.45 * Math.cos((hour / 12) * Math.PI));
const fixedMix = (prompt: number, generated: number) => () => ({ prompt, generated });

/** Leaves out the histograms that only the daily report reads, which makes Prometheus start sooner. */
const isRead = ({ name }: StoredSeries) => !/e2e|queue_time/.test(name);

const FLEETS = {
  chat: { demand: office(22), tokensPerReplica: 2000, hpa: QUEUE_HPA },
  documents: {
    demand: wave(3),
    mix: fixedMix(12_000, 200),
    promptWeight: 0.1,
    tokensPerReplica: 700,
    noise: 0.12,
    names: "old",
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
  cached: {
    demand: (hour: number) => wave(8)(2 * hour),
    mix: (hour: number) => ({ prompt: 4000, generated: 150, cached: hour < 12 ? 0 : 0.9 }),
    promptWeight: 0.4,
    tokensPerReplica: 5000,
    names: "old",
    collapse: 0.1,
    hpa: QUEUE_HPA,
  },
  routed: { demand: office(10), tokensPerReplica: 2000, hpa: QUEUE_HPA, hasRouter: true, cancelled: 0.4 },
  relaxed: { demand: wave(6), tokensPerReplica: 2000, hpa: { ...STOCK_HPA, target: 0.4 } },
} satisfies Record<string, Omit<FleetRecipe, "model" | "startMs">>;

describe.skipIf(!plane)("with generated vLLM metrics in Prometheus", () => {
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
    const series = fleets.flatMap((fleet) => fleet.run(END_MS - START_MS).series.filter(isRead));
    const untimed = series.filter(({ name, labels }) => labels.model_name === "relaxed" && !name.includes("latency"));
    prometheus = await startPrometheus([...series, ...relabelled(untimed, { model_name: "untimed" })]);
  });
  afterAll(() => prometheus.stop());

  it.each([
    ["chat", 2000 / (0.2 * 1000 + 300)],
    ["documents", 700 / (0.1 * 12_000 + 200)],
    ["mixed", 4500 / (0.3 * 850 + 100)],
    ["cached", 5000 / (0.4 * 2200 + 150)],
  ])("learns the load at which the %s model's tokens come three times slower", async (model, mostRps) => {
    const { basis } = await (await workload({ model })).tick(END_MS);
    expect(basis!.capacity! / (mostRps * shareAtLatency())).toSatisfy((ratio) => ratio > 0.8 && ratio < 1.05);
    expect(basis!.origins.capacity).toContain("inter-token latency");
  });

  it("learns the weight of a prompt token, unless it is set", async () => {
    const originWith = async (target: object) => (await (await workload(target)).tick(END_MS)).basis!.origins.capacity;
    expect(await originWith({ model: "cached" })).toMatch(/A prompt token costs 0\.(3[6-9]|4[0-4]?) times/);
    expect(await originWith({ model: "cached", promptWeight: 0.1 })).not.toContain("prompt token");
  });

  it("learns a lower capacity under a goal for inter-token latency", async () => {
    const { basis } = await (await workload({ model: "documents", itl: "28ms" })).tick(END_MS);
    expect(basis!.capacity! / (0.5 * shareAtLatency(0.028))).toSatisfy((ratio) => ratio > 0.8 && ratio < 1.05);
  });

  it("learns where time to first token passes its goal, if that comes first", async () => {
    const { basis } = await (await workload({ model: "documents", ttft: "1s", itl: "1s" })).tick(END_MS);
    expect(basis!.origins.capacity).toContain("time to first token");
    expect(basis!.capacity).toSatisfy((rps) => rps > 0.3 && rps < 0.43);
  });

  it("gives replicas that were never pushed a cautious estimate", async () => {
    const { basis } = await (await workload({ model: "relaxed" })).tick(END_MS);
    expect(basis!.origins.capacity).toContain("never pushed");
    expect(basis!.capacity! / (4 * shareAtLatency())).toSatisfy((ratio) => ratio > 0.7 && ratio < 0.95);
  });

  it("without latency metrics, gives them a lower bound, and no more replicas than they have run", async () => {
    const llama = await workload({ model: "untimed", coverage: 0.999 });
    const { basis, floor } = await llama.tick(END_MS - 12 * HOUR_MS);
    expect(basis!.origins.capacity).toContain("lower bound");
    expect(basis!.capacity).toSatisfy((rps) => rps > 1.4 && rps < 2.2);
    expect(floor).toBeLessThanOrEqual(5);
  });

  it("sees the true demand of the minutes in which the replicas were overloaded", async () => {
    expect(await demandOf({ model: "chat" }, 9, 9 + 5 / 60)).toSatisfy((rps) => Math.abs(rps / 22 - 1) < 0.15);
    expect(await demandOf({ model: "chat" }, 8, 9)).toBeLessThan(3);
  });

  it("takes arrivals from a router's counter, without the 40% that are cancelled", async () => {
    const target = { model: "routed", arrivals: 'vllm:num_incoming_requests_total{model="routed"}' };
    expect(await demandOf(target, 9 + 5 / 60, 9 + 10 / 60)).toSatisfy((rps) => Math.abs(rps / 10 - 1) < 0.15);
    expect(await demandOf(target, 12, 12 + 10 / 60)).toSatisfy((rps) => Math.abs(rps / 10 - 1) < 0.15);
  });

  it("gives a morning of long prompts more replicas than an evening of short ones at the same request rate", async () => {
    const llama = await workload({ model: "mixed", capacity: 12 });
    const [morning, evening] = [await llama.tick(END_MS - 18 * HOUR_MS), await llama.tick(END_MS - 6 * HOUR_MS)];
    expect(morning.floor).toBeGreaterThanOrEqual(2 * evening.floor!);
    // A request is 550 weighted tokens in the morning and 160 in the evening, so the usual one is 355.
    for (const [hour, tokens] of [
      [6, 550],
      [18, 160],
    ] as const) {
      const peakRps = await demandOf({ model: "mixed", capacity: 12 }, hour, hour + 0.1);
      expect(peakRps / ((40 * tokens) / 355)).toSatisfy((ratio) => ratio > 0.95 && ratio < 1.25);
    }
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
  /** The API server sets creation times, in whole seconds. After this, a new pod is younger than the others. */
  async function nextSecond() {
    const second = Math.floor(Date.now() / 1000);
    await expect.poll(() => Math.floor(Date.now() / 1000)).toBeGreaterThan(second);
  }
  const later = (minutes: number) => Date.now() + minutes * MINUTE_MS;

  it("measures the cold start within 10%, and keeps it through a rollout onto warm nodes", async () => {
    const { llama, first } = await raisedTo(8);
    expect(first.basis).toMatchObject({
      coldStartSeconds: 600,
      origins: { coldStart: expect.stringContaining("default") },
    });
    // Six starts on fresh nodes, one pod that lost its readiness for a while, and one that waited hours for a GPU.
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

  it("does not take the pods of a rollout before its first tick for starts on fresh nodes", async () => {
    const llama = await createWorkload({ target: always(2) });
    const change = {
      strategy: { type: "Recreate", rollingUpdate: null },
      template: { metadata: { annotations: { release: "2" } } },
    };
    await llama.kubectl("patch", "deployment", "llama", "--type=merge", "-p", JSON.stringify({ spec: change }));
    const releases = async () => (await llama.get("pods")).items.map(({ metadata }) => metadata.annotations?.release);
    await expect.poll(releases).toEqual(["2"]);
    // It waited ten minutes for the old pod to drain.
    await llama.setPods((createdMs) => readyAfter(createdMs, 600, 780));
    await llama.kubectl("rollout", "status", "deployment/llama");
    await nextSecond();
    expect((await llama.tick(later(20))).basis!.coldStartSeconds).toBe(780);
    await expect.poll(llama.podCount).toBe(2);
    await llama.setPods((createdMs) => readyAfter(createdMs, 0, 180));
    expect((await llama.tick(later(25))).basis!.coldStartSeconds).toBe(180);
  });

  it("does not take a pod with no probe for one that loads its model in seconds", async () => {
    const llama = await createWorkload();
    const unprobed = { op: "remove", path: "/spec/template/spec/containers/0/readinessProbe" };
    const recreate = { op: "replace", path: "/spec/strategy", value: { type: "Recreate" } };
    await llama.kubectl("patch", "deployment", "llama", "--type=json", "-p", JSON.stringify([unprobed, recreate]));
    const probes = async () => (await llama.get("pods")).items.map(({ spec }) => spec.containers[0].readinessProbe);
    await expect.poll(probes).toEqual([undefined]);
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

  it("gives a floor that was raised late in an interval its full time to get pods", async () => {
    // KEDA does not run here, so no pod is ever created for the raise.
    const llama = await createWorkload({ target: always(3), autoscaler: scaledObjectManifest({ minReplicaCount: 1 }) });
    await expect.poll(llama.podCount).toBe(1);
    await llama.setPods((createdMs) => readyAfter(createdMs, 0, 0));
    const raisedMs = Date.parse("2026-06-01T09:04:58Z");
    const codesAfter = async (seconds: number) => codesOf(await llama.tick(raisedMs + seconds * 1000));
    for (const seconds of [0, 1, 3, 119]) expect(await codesAfter(seconds), `${seconds} s`).toEqual([]);
    expect(await codesAfter(121)).toEqual(["not-ready"]);
  });

  async function leaderWorkerSet() {
    const scaleTargetRef = { apiVersion: "leaderworkerset.x-k8s.io/v1", kind: "LeaderWorkerSet", name: "llama" };
    const llama = await createWorkload({ autoscaler: hpaManifest({ scaleTargetRef }) });
    const { template } = DEPLOYMENT.spec;
    await llama.kubectl("delete", "deployment", "llama", "--cascade=foreground");
    const { name, ...kind } = scaleTargetRef;
    await llama.deploy({
      ...kind,
      metadata: { name },
      spec: { leaderWorkerTemplate: { size: 3, workerTemplate: template } },
    });
    const podOf = (group: number, place: number) => ({
      apiVersion: "v1",
      kind: "Pod",
      metadata: {
        name: `llama-${group}-${place}`,
        labels: {
          "leaderworkerset.sigs.k8s.io/name": "llama",
          "leaderworkerset.sigs.k8s.io/group-index": String(group),
          "leaderworkerset.sigs.k8s.io/template-revision-hash": "same",
          "controller-revision-hash": `group-${group}`,
        },
      },
      spec: template.spec,
    });
    const { services, targets } = llama.connect();
    return {
      ...llama,
      addGroups: (...groups: number[]) =>
        llama.deploy(...groups.flatMap((group) => [0, 1, 2].map((place) => podOf(group, place)))),
      observe: () => observe(services, targets[0]!, Date.now()),
    };
  }

  it("takes a LeaderWorkerSet's whole group as one replica", async () => {
    const llama = await leaderWorkerSet();
    await llama.addGroups(0, 1);
    await llama.setPods((createdMs, index) => (index === 5 ? {} : readyAfter(createdMs, 0, 100 * (index + 1))));
    const { target, workload } = await llama.observe();
    expect(workload!.replicas.map(({ readyMs }) => readyMs !== undefined)).toEqual([true, false]);
    expect(target.gpusPerReplica).toBe(6);
    expect(target.coldStartMs / 1000).toBeCloseTo(300, -1);
  });

  it("learns the 20 minutes that a LeaderWorkerSet's later groups take on fresh nodes", async () => {
    const llama = await leaderWorkerSet();
    await llama.addGroups(0);
    await nextSecond();
    await llama.addGroups(1, 2);
    await llama.setPods((createdMs, index) =>
      index < 3 ? readyAfter(createdMs, 0, 300) : readyAfter(createdMs, 400, 1200),
    );
    expect((await llama.observe()).target.coldStartMs / MINUTE_MS).toBeCloseTo(20, 0);
  });
});
