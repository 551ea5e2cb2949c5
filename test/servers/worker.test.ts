import type { ServerResponse } from "node:http";
import { Queue } from "bullmq";
import { Redis } from "ioredis";
import { describe, expect, it, onTestFinished } from "vitest";
import { connectQueue } from "../../src/queue/queue.ts";
import { dailyPattern, everyPattern } from "../../src/queue/schedulers.ts";
import { HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { freePort, LOOPBACK } from "../stack/server.ts";
import { startRedis } from "../stack/small-servers.ts";
import { forewarm, scratch, scratchFile } from "../support/cli.ts";
import { serve } from "../support/http.ts";
import { startSlack } from "../support/slack.ts";
import { apiProxy } from "./api-proxy.ts";
import { createWorkload, hpaManifest, plane } from "./workload.ts";

const always = { schedules: [{ days: "daily", from: "00:00", to: "24:00", minReplicas: 7 }] };
const statusOf = (url: string) =>
  fetch(url).then(
    ({ status }) => status,
    () => 0,
  );

// execa's own kill sends SIGKILL five seconds later, which a busy machine can reach.
const terminate = (child: { pid?: number }) => process.kill(child.pid!, "SIGTERM");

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

/** Runs a scheduler's next job now, so that no test waits for a cron time. */
async function runNow(redisUrl: string, name: string) {
  const connection = new Redis(redisUrl);
  const queue = new Queue("forewarm", { connection });
  const promote = async () => {
    const job = (await queue.getDelayed()).find((each) => each?.name === name);
    return job?.promote().then(() => true);
  };
  await expect.poll(promote).toBe(true);
  await queue.close();
  connection.disconnect();
}

async function startWorker(configFile: string, environment: Record<string, string>) {
  const address = `${LOOPBACK}:${await freePort()}`;
  const child = forewarm(["worker", "--config", configFile, "--listen", address], environment);
  let log = "";
  child.stderr.on("data", (chunk) => (log += chunk));
  onTestFinished(() => void child.kill("SIGKILL"));
  await expect.poll(() => statusOf(`http://${address}/readyz`)).toBe(200);
  return { child, url: `http://${address}`, log: () => log };
}

describe.skipIf(!plane)("workers on real Redis", () => {
  it("run the next tick and post nothing twice, after one is killed and after Redis comes back empty", async () => {
    const llama = await createWorkload({ target: always, autoscaler: hpaManifest({ maxReplicas: 6 }) });
    const [redis, slack] = [await redisServer(), await startSlack()];
    let isKillDue = false;
    const start = async (index: number) => {
      const KUBECONFIG = await apiProxy(llama.kubeconfig, (request) => {
        if (!isKillDue || !request.url!.includes("horizontalpodautoscalers")) return undefined;
        isKillDue = !workers[index]!.child.kill("SIGKILL");
        return "hang";
      });
      return startWorker(llama.configFile, { KUBECONFIG, REDIS_URL: redis.url, SLACK_WEBHOOK_URL: slack.webhookUrl });
    };
    const workers = await Promise.all([start(0), start(1)]);
    const logged = (pattern: RegExp) => workers.flatMap(({ log }) => log().match(pattern) ?? []);
    async function runUntilLogged(name: string, pattern: RegExp) {
      const before = logged(pattern).length;
      await runNow(redis.url, name);
      await expect.poll(() => logged(pattern).length).toBeGreaterThan(before);
    }
    const tick = () => runUntilLogged("tick-llama", /"applied":6/g);
    const report = () => runUntilLogged("report", /report for [\d-]+/g);

    await tick();
    for (const { url } of workers) {
      await expect
        .poll(async () => (await fetch(`${url}/metrics`)).text())
        .toContain('forewarm_floor_replicas{target="llama"} 6');
    }
    await expect.poll(() => runNow(redis.url, "alerts").then(() => slack.messages)).not.toEqual([]);
    await report();

    // The killed worker's job stays locked, and the next tick does not wait for it.
    isKillDue = true;
    await runNow(redis.url, "tick-llama");
    const killed = await Promise.race(workers.map(async (worker) => (await worker.child) && worker));
    const survivor = workers.find((worker) => worker !== killed)!;
    await tick();

    await redis.stop();
    await expect.poll(() => statusOf(`${survivor.url}/readyz`)).toBe(503);
    expect(await statusOf(`${survivor.url}/healthz`)).toBe(200);
    await redis.start();
    await tick();
    await runNow(redis.url, "alerts");
    await report();
    expect(await statusOf(`${survivor.url}/readyz`)).toBe(200);

    terminate(survivor.child);
    expect((await survivor.child).exitCode).toBe(0);
    // One alert, then one report for each date, since the date may change during the test.
    const dates = new Set(logged(/report for [\d-]+/g));
    expect(
      slack.messages.map((message) => /exceeds the cap|needs action/.exec(message)?.[0] ?? message).toSorted(),
    ).toEqual(["exceeds the cap", ...Array(dates.size).fill("needs action")]);
  });

  it.each(["dies", "stops answering"])("finish the running job and exit if Redis %s during shutdown", async (fault) => {
    const [llama, redis] = [await createWorkload({ target: always }), await redisServer()];
    const posts: ServerResponse[] = [];
    const SLACK_WEBHOOK_URL = await serve((_, response) => posts.push(response));
    const worker = await startWorker(llama.configFile, {
      ...llama.environment,
      REDIS_URL: redis.url,
      SLACK_WEBHOOK_URL,
    });
    await runNow(redis.url, "report");
    await expect.poll(() => posts.length).toBeGreaterThan(0);
    terminate(worker.child);
    await expect.poll(() => statusOf(`${worker.url}/healthz`)).toBe(0);
    const client = new Redis(redis.url).on("error", () => {});
    await (fault === "dies" ? redis.stop() : client.call("CLIENT", "PAUSE", 600_000, "ALL"));
    client.disconnect();
    for (const response of posts) response.end("ok");
    expect(await worker.child).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("Posted the report") });
  });

  it.each(["100%sure", "a#b"])("refuse the Redis password %s, and say how to write it", async (password) => {
    const REDIS_URL = `redis://user:${password}@${LOOPBACK}:1`;
    const { exitCode, stderr } = await forewarm(["worker", "--config", scratchFile("a.yaml", "targets: []")], {
      REDIS_URL,
    });
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/^REDIS_URL .* write % as %25.*$/)]);
    expect(stderr).not.toContain(password);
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

  it.each([
    ["runs a job at its due time if its own clock is slightly behind", 2000, 0],
    ["runs a job by its own clock if someone starts it early", MINUTE_MS, MINUTE_MS],
  ])("a worker %s", async (_, behindMs, earlyMs) => {
    const redis = await redisServer();
    const dueMs = Date.UTC(new Date().getUTCFullYear() + 1, 0, 1);
    const times: number[] = [];
    const queue = connectQueue({ redisUrl: redis.url, name: "forewarm", now: () => dueMs - behindMs, warn: () => {} });
    const schedule = { pattern: "0 0 1 1 *", timezone: "UTC", staleAfterMs: HOUR_MS, retryAfterMs: 1 };
    queue.start([{ id: "yearly", ...schedule, work: async (nowMs) => void times.push(nowMs) }]);
    await runNow(redis.url, "yearly");
    await expect.poll(() => times).toEqual([dueMs - earlyMs]);
    await queue.close();
  });

  it("start while Redis is down, and stop cleanly while it still is", async () => {
    const [llama, address] = [await createWorkload(), `${LOOPBACK}:${await freePort()}`];
    const redis = await redisServer();
    await redis.stop();
    llama.environment.REDIS_URL = redis.url.replace("//", "//:hunter2@");
    const worker = llama.cli("worker", "--listen", address);
    await expect.poll(() => statusOf(`http://${address}/readyz`)).toBe(503);
    terminate(worker);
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
