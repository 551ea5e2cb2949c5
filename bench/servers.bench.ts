import { Queue } from "bullmq";
import { expect, it, onTestFinished } from "vitest";
import { alignDown, DAY_MS, HOUR_MS } from "../src/time.ts";
import { apiProxy } from "../test/servers/api-proxy.ts";
import { createWorkload, hpaManifest, plane } from "../test/servers/workload.ts";
import { apply } from "../test/stack/control-plane.ts";
import { startPrometheus } from "../test/stack/prometheus.ts";
import { freePort, LOOPBACK } from "../test/stack/server.ts";
import { startRedis } from "../test/stack/small-servers.ts";
import { forewarm, scratch, scratchFile } from "../test/support/cli.ts";
import { createVllmFleet, QUEUE_HPA } from "../test/support/vllm-fleet.ts";
import { measure, round } from "./measure.ts";

const [MANY, DAYS] = [200, 56];

/** Each target has its own HPA and its own eight weeks of stored history, all of one generated fleet. */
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
  const config = (count: number, interval = "5m") => {
    const targets = names.slice(0, count).map((name) => ({ hpa: `${namespace}/${name}`, model: "llama" }));
    return [
      "--config",
      scratchFile(
        "forewarm.yaml",
        JSON.stringify({ prometheus: { url: prometheus.url }, interval, storeNamespace: namespace, targets }),
      ),
    ];
  };
  async function fillStores(savedAt: Date) {
    const { data, binaryData } = await get("configmap", `forewarm.hpa.${namespace}.llama-0`);
    for (const name of names) {
      const metadata = { name: `forewarm.hpa.${namespace}.${name}` };
      await apply(
        plane,
        [{ apiVersion: "v1", kind: "ConfigMap", metadata, data: { ...data, savedAt }, binaryData }],
        "-n",
        namespace,
        "--force-conflicts",
      );
    }
    return Buffer.from(binaryData["history.json.gz"], "base64").length;
  }
  return { config, fillStores, namespace, url: prometheus.url };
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
  const { config, fillStores, namespace, url } = await setUp();
  const admin = { KUBECONFIG: plane.adminKubeconfig };
  const once = { runs: 1 };
  const rows: Record<string, object> = {
    "run, 1 target, first tick": await measure(["run", ...config(1)], admin, once),
  };
  console.log(`A store of ${DAYS} days takes ${Math.round((await fillStores(new Date())) / 1024)} KiB.`);
  for (const count of [1, 2])
    rows[`${count} worker(s), ${MANY} targets`] = await timeWorkers(count, config(MANY, "1h"));
  await fillStores(new Date(0));
  rows[`run, ${MANY} targets, writing every store`] = await measure(["run", ...config(MANY)], admin, once);
  rows[`run, ${MANY} targets`] = await measure(["run", ...config(MANY)], admin, once);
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
    ["doctor"],
    ["backtest"],
    ["pin", "--for", "1h"],
    ["unpin"],
    ["restore", "--force"],
  ]) {
    for (const count of [1, 10]) {
      rows[`${words[0]}, ${count} target(s)`] = await measure([...words, ...config(count)], admin, {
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
