import { join } from "node:path";
import { Queue } from "bullmq";
import { execa } from "execa";
import { describe, expect, it, onTestFinished } from "vitest";
import { connectQueue } from "../../src/queue/queue.ts";
import { dailyPattern, everyPattern } from "../../src/queue/schedulers.ts";
import { HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { freePort, LOOPBACK } from "../stack/server.ts";
import { startRedis } from "../stack/small-servers.ts";
import { ROOT, scratch } from "../support/cli.ts";
import { startSlack } from "../support/slack.ts";
import { apiProxy } from "./api-proxy.ts";
import { createWorkload, hpaManifest, plane } from "./workload.ts";

const INTERVAL_SECONDS = 5;
const always = { schedules: [{ days: "daily", from: "00:00", to: "24:00", minReplicas: 7 }] };
const statusOf = (url: string) =>
  fetch(url).then(
    ({ status }) => status,
    () => 0,
  );

async function redisServer() {
  const port = await freePort();
  let stop = await startRedis(scratch, port);
  onTestFinished(() => stop());
  return {
    port,
    url: `redis://${LOOPBACK}:${port}`,
    stop: () => stop(),
    start: async () => (stop = await startRedis(scratch, port)),
  };
}

describe.skipIf(!plane)("workers on real Redis", () => {
  it("lose no target for more than two intervals and double no report, through a kill and an empty Redis", async () => {
    const [llama, redis, slack] = [
      await createWorkload({ target: always, autoscaler: hpaManifest({ maxReplicas: 6 }) }),
      await redisServer(),
      await startSlack(),
    ];
    const ticks: number[] = [];
    let isKillDue = false;

    async function startWorker() {
      const address = `${LOOPBACK}:${await freePort()}`;
      const KUBECONFIG = await apiProxy(llama.kubeconfig, (request) => {
        // Between a tick's reading of the HPA and its decision.
        if (!isKillDue || !request.url.includes("/pods") || reportIsDue()) return undefined;
        isKillDue = !child.kill("SIGKILL");
        return "hang";
      });
      const env = { KUBECONFIG, REDIS_URL: redis.url, SLACK_WEBHOOK_URL: slack.webhookUrl };
      const script = join(ROOT, "test/support/fast-worker.mjs");
      const child = execa(process.execPath, [script, llama.configFile, address, String(INTERVAL_SECONDS)], {
        env,
        extendEnv: false,
        reject: false,
      });
      child.stderr.on("data", (chunk) =>
        ticks.push(
          ...String(chunk)
            .split("\n")
            .filter((line) => line.includes('"applied":6'))
            .map((line) => tickOf(JSON.parse(line).time)),
        ),
      );
      onTestFinished(() => void child.kill("SIGKILL"));
      await expect.poll(() => statusOf(`http://${address}/readyz`)).toBe(200);
      return { child, url: `http://${address}` };
    }
    const reportIsDue = () => slack.messages.length < 2;
    const tickOf = (time: string) => Math.floor(Date.parse(time) / 1000 / INTERVAL_SECONDS);
    const moreTicks = (count: number, known = ticks.length) =>
      expect.poll(() => ticks.length).toBeGreaterThanOrEqual(known + count);

    const workers = await Promise.all([startWorker(), startWorker()]);
    await moreTicks(1);
    for (const { url } of workers) {
      await expect
        .poll(async () => (await fetch(`${url}/metrics`)).text())
        .toContain('forewarm_floor_replicas{target="llama"} 6');
    }
    isKillDue = true;
    const killed = await Promise.race(workers.map(async (worker) => (await worker.child) && worker));
    const survivor = workers.find((worker) => worker !== killed)!;
    await moreTicks(1);

    await redis.stop();
    await expect.poll(() => statusOf(`${survivor.url}/readyz`)).toBe(503);
    expect(await statusOf(`${survivor.url}/healthz`)).toBe(200);
    await redis.start();
    await expect.poll(() => statusOf(`${survivor.url}/readyz`)).toBe(200);
    await moreTicks(2);

    survivor.child.kill("SIGTERM");
    expect((await survivor.child).exitCode).toBe(0);
    expect(Math.max(...ticks.slice(1).map((tick, index) => tick - ticks[index]!))).toBeLessThanOrEqual(2);
    for (const words of ["Over the next 24 hours", "Forewarm: The forecast peak exceeds the cap"])
      expect(slack.messages.filter((message) => message.includes(words))).toHaveLength(1);
  });

  it("keep the schedulers in step with the config, retry a failure and drop a stale tick", async () => {
    const redis = await redisServer();
    const inspector = new Queue("forewarm", { connection: { host: LOOPBACK, port: redis.port } });
    await inspector.upsertJobScheduler("tick-removed", { pattern: "0 0 1 1 *" });
    const [warnings, calls] = [[] as string[], { fresh: 0, stale: 0 }];
    const job = (id: "fresh" | "stale", staleAfterMs: number) => ({
      id,
      pattern: "0 0 1 1 *",
      timezone: "UTC",
      staleAfterMs,
      retryAfterMs: 1,
      work: async () => (++calls[id] < 3 ? Promise.reject(new Error("not yet")) : undefined),
    });
    const queue = connectQueue({
      redisUrl: redis.url,
      name: "forewarm",
      now: Date.now,
      warn: (message) => warnings.push(message),
    });
    queue.start([job("fresh", HOUR_MS), job("stale", -Infinity)]);
    await expect.poll(() => queue.isReady()).toBe(true);
    expect(
      (await inspector.getJobSchedulers())
        .map(({ key }) => key)
        .toSorted((first, second) => first.localeCompare(second)),
    ).toEqual(["fresh", "stale"]);

    for (const waiting of await inspector.getDelayed()) await waiting.promote();
    await expect
      .poll(() => ({ ...calls, warnings }))
      .toEqual({ fresh: 3, stale: 0, warnings: ["Dropped a stale job for stale."] });
    await Promise.all([queue.close(), inspector.close()]);
  });

  it("start while Redis is down, and stop cleanly while it still is", async () => {
    const [llama, address] = [await createWorkload(), `${LOOPBACK}:${await freePort()}`];
    const redis = await redisServer();
    await redis.stop();
    llama.environment.REDIS_URL = redis.url.replace("//", "//:hunter2@");
    const worker = llama.cli("worker", "--listen", address);
    await expect.poll(() => statusOf(`http://${address}/readyz`)).toBe(503);
    worker.kill("SIGTERM");
    expect(await worker).toMatchObject({
      exitCode: 0,
      stderr: expect.stringMatching(/^(?!.*hunter2).*Check REDIS_URL/s),
    });
  });
});

it("gives cron patterns for the interval and the report", () => {
  expect([everyPattern(5 * MINUTE_MS), everyPattern(HOUR_MS), dailyPattern(7 * 60 + 30)]).toEqual([
    "*/5 * * * *",
    "0 * * * *",
    "30 7 * * *",
  ]);
});
