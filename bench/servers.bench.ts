import { Queue } from "bullmq";
import { sum } from "d3-array";
import pMap from "p-map";
import { expect, it, onTestFinished } from "vitest";
import { generateTraffic } from "../src/demo/traffic.ts";
import { HISTORY_WINDOW_MS } from "../src/forecast/contract.ts";
import { configMapStore } from "../src/kubernetes/config-maps.ts";
import type { StoreContent } from "../src/store/store.ts";
import { alignDown, DAY_MS, HOUR_MS, isoTime, MINUTE_MS } from "../src/time.ts";
import { apiProxy } from "../test/servers/api-proxy.ts";
import { connectAs, createWorkload, hpaManifest, plane } from "../test/servers/workload.ts";

import { startPrometheus } from "../test/stack/prometheus.ts";
import { freePort, LOOPBACK } from "../test/stack/server.ts";
import { startRedis } from "../test/stack/small-servers.ts";
import { forewarm, scratch, scratchFile } from "../test/support/cli.ts";
import { memoryStore, recordTick } from "../test/support/journal.ts";
import { targetOf } from "../test/support/target.ts";
import { createVllmFleet, QUEUE_HPA } from "../test/support/vllm-fleet.ts";
import { measure, round } from "./measure.ts";

const [MANY, DAYS] = [200, HISTORY_WINDOW_MS / DAY_MS];

const JOURNAL_DAYS = 35;

/** Each target has its own HPA and its own full history and journal in the store, all copied from one generated model. */
async function setUp() {
  const demand = (hour: number) => (hour >= 9 && hour < 17 ? 10 : 3);
  const fleet = createVllmFleet({
    model: "llama",
    startMs: alignDown(Date.now(), HOUR_MS) - DAYS * DAY_MS,
    tokensPerReplica: 2000,
    hpa: QUEUE_HPA,
    demand,
  });
  const prometheus = await startPrometheus(
    fleet.run(DAYS * DAY_MS + 3 * HOUR_MS).series.filter(({ name }) => !/e2e|queue_time/.test(name)),
  );
  onTestFinished(() => prometheus.stop());
  const { namespace, deploy, get } = await createWorkload();
  const names = Array.from({ length: MANY }, (_, index) => `llama-${index}`);
  const { spec } = await get("deployment", "llama");
  await deploy(
    ...names.flatMap((name) => [
      {
        apiVersion: "apps/v1",
        kind: "Deployment",
        metadata: { name },
        spec: {
          selector: { matchLabels: { app: name } },
          template: { ...spec.template, metadata: { labels: { app: name } } },
        },
      },
      hpaManifest({ scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name } }, { name }),
    ]),
  );
  const config = (count: number, interval = "5m", poolCount = 0) => {
    const pools = Array.from({ length: poolCount }, (_, index) => ({
      name: `pool-${index}`,
      gpus: (8 * count) / poolCount,
    }));
    const targets = names
      .slice(0, count)
      .map((name, index) => ({ hpa: `${namespace}/${name}`, model: "llama", pool: pools[index % poolCount]?.name }));
    return [
      "--config",
      scratchFile(
        "forewarm.yaml",
        JSON.stringify({ prometheus: { url: prometheus.url }, interval, storeNamespace: namespace, pools, targets }),
      ),
    ];
  };
  const store = configMapStore(connectAs(plane.adminKubeconfig), namespace);
  async function copyToAll(prefix: string, content: StoreContent) {
    const copy = async (name: string) => store.write(await store.read(`${prefix}.hpa.${namespace}.${name}`), content);
    await pMap(names, copy, { concurrency: 4 });
  }
  async function fillStores(savedAt: Date) {
    const { text, binary } = await store.read(`forewarm.hpa.${namespace}.llama-0`);
    await copyToAll("forewarm", { text: { ...text, savedAt: savedAt.toISOString() }, binary });
    return sum(Object.values(binary), ({ length }) => length);
  }
  async function fillJournals() {
    const [journal, target] = [memoryStore(), targetOf({ capacity: 4 })];
    const startMs = alignDown(Date.now(), HOUR_MS) - JOURNAL_DAYS * DAY_MS;
    const traffic = generateTraffic({
      startMs,
      days: JOURNAL_DAYS,
      stepMs: MINUTE_MS,
      shape: ({ hour }) => demand(hour),
    });
    for (let minute = 5; minute < traffic.rates.length; minute += 5) {
      const running = Math.ceil(traffic.rates[minute] / 3);
      await recordTick(journal, target, startMs + minute * MINUTE_MS, { demand: traffic, running });
    }
    for (const [name, content] of journal.entries) await copyToAll(name.split(".hpa.")[0], content);
  }
  return { config, fillStores, fillJournals, namespace, url: prometheus.url };
}

/** Seconds from all ticks falling due to the last one's end. */
async function timeWorkers(count: number, config: string[]) {
  const port = await freePort();
  const stopRedis = await startRedis(scratch, port);
  const environment = { KUBECONFIG: plane.adminKubeconfig, REDIS_URL: `redis://${LOOPBACK}:${port}` };
  const done = new Set<string>();
  const workers = [];
  for (let index = 0; index < count; index++) {
    const address = `${LOOPBACK}:${await freePort()}`;
    workers.push(forewarm(["worker", ...config, "--listen", address], environment));
    workers[index].stderr.on("data", (chunk) =>
      String(chunk)
        .match(/"target":"[\w-]+"/g)
        ?.forEach((name) => done.add(name)),
    );
    await expect.poll(async () => (await fetch(`http://${address}/readyz`)).status).toBe(200);
  }
  const queue = new Queue("forewarm", { connection: { host: LOOPBACK, port } });
  const startedMs = performance.now();
  await Promise.all((await queue.getDelayed()).map((job) => job.promote()));
  await expect.poll(() => done.size).toBe(MANY);
  const seconds = round((performance.now() - startedMs) / 1000);
  await Promise.all([queue.close(), ...workers.map((worker) => worker.kill() && worker)]);
  await stopRedis();
  return { seconds };
}

it("commands against the real servers", async () => {
  const { config, fillStores, fillJournals, namespace, url } = await setUp();
  const admin = { KUBECONFIG: plane.adminKubeconfig };
  const once = { runs: 1 };
  const rows: Record<string, object> = {
    "run, 1 target, first tick": await measure(["run", ...config(1)], admin, once),
  };
  console.log(`A store of ${DAYS} days takes ${Math.round((await fillStores(new Date())) / 1024)} KiB.`);
  await fillJournals();
  for (const count of [1, 2])
    rows[`${count} worker(s), ${MANY} targets`] = await timeWorkers(count, config(MANY, "1h"));
  await fillStores(new Date(0));
  rows[`run, ${MANY} targets, writing every store`] = await measure(["run", ...config(MANY)], admin, once);
  rows[`run, ${MANY} targets`] = await measure(["run", ...config(MANY)], admin, once);
  rows[`run, ${MANY} targets in ten pools`] = await measure(["run", ...config(MANY, "5m", 10)], admin, once);
  rows[`plan, ${MANY} targets`] = await measure(["plan", ...config(MANY)], admin, once);
  const month = ["report", "--from", isoTime(Date.now() - 31 * DAY_MS).slice(0, 10)];
  rows[`report of a month, ${MANY} targets`] = await measure([...month, ...config(MANY)], admin, once);
  const hanging = await apiProxy(plane.adminKubeconfig, ({ url: path }) =>
    path!.endsWith("autoscalers/llama-0") ? "hang" : undefined,
  );
  rows[`run, ${MANY} targets, one hanging`] = await measure(
    ["run", ...config(MANY)],
    { KUBECONFIG: hanging },
    { runs: 1, exitCode: 1 },
  );

  for (const words of [
    ["run"],
    ["plan"],
    ["report"],
    month,
    ["why"],
    ["validate"],
    ["doctor"],
    ["backtest"],
    ["pin", "--for", "1h"],
    ["unpin"],
    ["restore", "--force"],
  ]) {
    for (const count of [1, 10]) {
      rows[`${words.slice(0, 2).join(" ")}, ${count} target(s)`] = await measure([...words, ...config(count)], admin, {
        runs: words[0] === "run" ? 3 : 1,
      });
    }
  }
  rows[`init, ${MANY} autoscalers`] = await measure(
    ["init", "--prometheus", url, "--namespace", namespace],
    admin,
    once,
  );
  console.table(rows);
  expect(Object.keys(rows).length).toBeGreaterThan(20);
});
