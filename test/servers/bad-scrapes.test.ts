import { randomInt, randomLcg } from "d3-random";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { run } from "../../jobs/run.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { serve } from "../support/http.ts";
import { scrapedEngine } from "../support/traffic.ts";
import { codesOf, createWorkload, hpaManifest, plane, RUN_RULES, STORE_RULE } from "./workload.ts";

const NOW_MS = Date.parse("2026-06-01T12:00:00Z");
const PODS = 12;

/** Spells of 10 to 40 minutes, one in each hour. In each, some pods are scraped twice, and some are not scraped. */
function spells(seed: number) {
  const between = (low: number, high: number) => randomInt.source(randomLcg(seed++ / 97))(low, high + 1)();
  return [0, 1, 2].map((hour) => {
    const fromMs = NOW_MS + hour * HOUR_MS + between(0, 15) * MINUTE_MS;
    const [doubled, missing] = [hour === 1 ? 0 : between(4, PODS), hour === 0 ? 0 : between(3, 9)];
    return { fromMs, toMs: fromMs + between(10, 40) * MINUTE_MS, doubled, missing };
  });
}

/** A steady load that needs 11 replicas of capacity 4. */
function fleet(model_name: string, trouble: ReturnType<typeof spells>) {
  const spellAt = (timeMs: number) => trouble.find(({ fromMs, toMs }) => timeMs > fromMs && timeMs <= toMs);
  return Array.from({ length: PODS }, (_, pod) => {
    const scrape = { fromMs: NOW_MS - DAY_MS / 2, toMs: NOW_MS + 4 * HOUR_MS, rps: 3.5, offsetMs: pod * 4000 };
    const labels = { model_name, pod: `llama-${pod}`, job: "pods" };
    const isMissed = (timeMs: number) => pod < (spellAt(timeMs)?.missing ?? 0);
    const isSingle = (timeMs: number) => isMissed(timeMs) || pod >= (spellAt(timeMs)?.doubled ?? 0);
    return [
      ...scrapedEngine({ ...scrape, labels, isMissed }),
      ...scrapedEngine({ ...scrape, labels: { ...labels, job: "second" }, isMissed: isSingle }),
    ];
  }).flat();
}

const SEEDS = [1, 20];

describe.skipIf(!plane)("a run", () => {
  let prometheus: Awaited<ReturnType<typeof startPrometheus>>;
  beforeAll(async () => {
    const halfHour = [{ fromMs: NOW_MS, toMs: NOW_MS + 30 * MINUTE_MS, doubled: 0, missing: 8 }];
    const seeded = SEEDS.flatMap((seed) => fleet(`seed-${seed}`, spells(seed)));
    prometheus = await startPrometheus([...seeded, ...fleet("steady", []), ...fleet("partly", halfHour)]);
  });
  afterAll(() => prometheus.stop());

  /** The real services, except that the workload has as many ready replicas as a test says. */
  async function workload(model: string) {
    const llama = await createWorkload({
      prometheusUrl: prometheus.url,
      target: { model, capacity: 4, coldStart: "5m" },
    });
    const { services, targets } = llama.connect();
    const read = await services.cluster.readWorkload((await services.cluster.read(targets[0].object)).live);
    return async (nowMs: number, ready = PODS) => {
      const replicas = Array.from({ length: ready }, (_, id) => ({
        id: `${id}`,
        revision: "",
        createdMs: 0,
        readyMs: 1,
      }));
      const readWorkload = async () => ({ ...read, replicas });
      const cluster = new Proxy(services.cluster, {
        get: (real, key) => (key === "readWorkload" ? readWorkload : real[key]),
      });
      const history = [];
      const source = { read: async (request) => (history[0] = await services.source.read(request)) };
      return { ...(await run({ ...services, cluster, source }, targets, nowMs))[0], history: history[0] };
    };
  }

  it.each(SEEDS)("keeps its floor through random spells of double and missing scrapes (seed %d)", async (seed) => {
    const tick = await workload(`seed-${seed}`);
    const floors = [];
    for (let minute = 0; minute <= 190; minute += 10) floors.push((await tick(NOW_MS + minute * MINUTE_MS)).floor);
    expect(floors.filter((floor) => floor !== 11 && floor !== 12)).toEqual([]);
  });

  it("reports missing scrapes, and still knows them to be missing once those pods are gone", async () => {
    const tick = await workload("partly");
    const { floor } = await tick(NOW_MS);
    for (const minute of [5, 30]) {
      const result = await tick(NOW_MS + minute * MINUTE_MS);
      expect([result.floor, codesOf(result)]).toEqual([floor, expect.arrayContaining(["samples-disagree"])]);
    }
    const later = await tick(NOW_MS + 45 * MINUTE_MS, 2);
    expect([...later.history.measurements.columns.requests.subarray(-9, -3)]).toEqual(Array(6).fill(NaN));
    expect(codesOf(later)).not.toContain("samples-disagree");
  });

  /** More targets than run at once, each with stored history. */
  async function manyTargets() {
    const rules = [...RUN_RULES.map((rule) => ({ ...rule, resourceNames: undefined })), STORE_RULE];
    const target = { query: 'sum(rate(vllm:request_success_total{model_name="steady"}[5m]))', capacity: 4 };
    const llama = await createWorkload({ prometheusUrl: prometheus.url, target, rules });
    const names = Array.from({ length: 20 }, (_, index) => `target-${index}`);
    await llama.deploy(
      ...names.map((name) =>
        hpaManifest({ scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name } }, { name }),
      ),
    );
    return (url?: string) => {
      const {
        services,
        targets: [first],
      } = llama.connect({}, url);
      return { services, targets: names.map((name) => ({ ...first, name, object: { ...first.object, name } })) };
    };
  }

  it("sets every floor from the store when its time for a slow Prometheus runs out", async () => {
    const connect = await manyTargets();
    const quick = connect();
    await run(quick.services, quick.targets, NOW_MS);
    const deadline = new AbortController();
    let requests = 0;
    // It never answers, and the deadline passes while every worker is waiting for it.
    const slow = connect(await serve(() => ++requests === 16 && deadline.abort()));
    const results = await run(slow.services, slow.targets, NOW_MS + 5 * MINUTE_MS, { signal: deadline.signal });
    expect(results.filter(({ floor }) => !(floor >= 11))).toEqual([]);
    expect(results.filter((result) => !codesOf(result).includes("prometheus-unavailable"))).toEqual([]);
    expect(requests).toBe(16);
  });
});
