import { readFileSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { noteAlerts, postAlerts } from "../../src/notify/alerts.ts";
import { report } from "../../jobs/report.ts";
import { run } from "../../jobs/run.ts";
import { parseConfig } from "../../src/config/load.ts";
import { listedWhole, listTargets } from "../../src/tick/list-targets.ts";
import { pastDay } from "../../src/report/day-sentences.ts";
import { connectSlack } from "../../src/slack/client.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { scratchFile } from "../support/cli.ts";
import { SECRET, startSlack } from "../support/slack.ts";
import { createVllmFleet, QUEUE_HPA } from "../support/vllm-fleet.ts";
import { createWorkload, hpaManifest, plane, RUN_RULES } from "./workload.ts";

const always = { schedules: [{ days: "daily", from: "00:00", to: "24:00", minReplicas: 6 }] };
const refuse = (response) => response.writeHead(403).end("action_prohibited");

async function withSlack(setup = {}) {
  const [llama, slack] = [await createWorkload({ target: always, ...setup }), await startSlack()];
  llama.environment.SLACK_WEBHOOK_URL = slack.webhookUrl;
  return { llama, ...slack };
}

describe.skipIf(!plane)("the daily report", () => {
  it("is posted once by two jobs, after one that Slack refused", async () => {
    const { llama, messages, faults } = await withSlack();
    faults.push(refuse);
    const refused = await llama.cli("report");
    expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("action_prohibited") });
    expect(refused.stderr + refused.stdout).not.toContain(SECRET);
    expect(await Promise.all([llama.cli("report"), llama.cli("report")])).toMatchObject([
      { exitCode: 0 },
      { exitCode: 0 },
    ]);
    expect(messages).toEqual([expect.stringContaining("The coming day is covered for llama")]);
    await llama.cli("report", "--force");
    expect(messages).toHaveLength(2);
  });

  it("is not posted by --dry-run or --html", async () => {
    const { llama, messages } = await withSlack();
    const file = scratchFile("report.html", "");
    expect(JSON.parse((await llama.cli("report", "--dry-run")).stdout).blocks[0].type).toBe("header");
    await llama.cli("report", "--html", file);
    expect(readFileSync(file, "utf8")).toContain("288 GPU-hours");
    expect(messages).toEqual([]);
  });

  it("adds yesterday's latency from Prometheus", async () => {
    const startMs = Date.parse("2026-06-01T00:00:00Z");
    const demand = (hour: number) => (hour >= 9 && hour < 11 ? 14 : 2);
    const fleet = createVllmFleet({ model: "llama", startMs, tokensPerReplica: 2000, hpa: QUEUE_HPA, demand });
    const { series, minutesShort } = fleet.run(DAY_MS + 7 * HOUR_MS);
    const prometheus = await startPrometheus(series);
    onTestFinished(() => prometheus.stop());
    const llama = await createWorkload({ target: { model: "llama", capacity: 4 }, interval: "1h" });
    const { services, targets } = llama.connect({}, prometheus.url);
    for (const hour of [8, 9, 10, 11, 12]) await run(services, targets, startMs + hour * HOUR_MS);
    const [daily] = await report(services, targets, fleet.now());
    // No pod of this cluster is ready, so this figure can only come from vLLM's metrics.
    expect(daily.yesterday.minutesShort).toSatisfy((minutes) => Math.abs(minutes - minutesShort) <= 15);
    expect(pastDay(daily)).toContainEqual(
      expect.stringMatching(/waited [\d.]+ s for the first token and [\d.]+ s in the queue/),
    );
  });
});

describe.skipIf(!plane)("an alert", () => {
  it("does not fail the patch when Slack refuses it, and is sent once by a later run", async () => {
    const { llama, messages, faults } = await withSlack({ autoscaler: hpaManifest({ maxReplicas: 4 }) });
    faults.push(refuse);
    expect(await llama.cli("run")).toMatchObject({
      exitCode: 0,
      stderr: expect.stringContaining("Alerts were not sent"),
    });
    expect(await llama.floor()).toBe(4);
    await Promise.all([llama.cli("run"), llama.cli("run")]);
    expect(messages).toEqual([expect.stringContaining("maximum allows only 4; raise it")]);
  });

  it("is one message for targets that tick at once, each by itself", async () => {
    const { llama, messages, webhookUrl } = await withSlack({ autoscaler: hpaManifest({ maxReplicas: 4 }) });
    const {
      services,
      targets: [target],
    } = llama.connect();
    const result = await llama.tick(Date.now());
    const names = Array.from({ length: 16 }, (_, index) => `llama-${index}`);
    await Promise.all(
      names.map((name) =>
        noteAlerts(
          services.store,
          [{ ...target, object: { ...target.object, name } }],
          [{ ...result, name }],
          Date.now(),
        ),
      ),
    );
    await postAlerts({ ...services, slack: connectSlack({ webhookUrl }) });
    expect(messages).toEqual([expect.stringContaining("exceeds the cap (16 targets)")]);
  });

  it("waits for its whole delay if the first run came late in an interval", async () => {
    const { llama, messages, webhookUrl } = await withSlack({});
    const { services, targets } = llama.connect();
    const firstMs = Date.parse("2026-06-01T09:04:58Z");
    const result = { ...(await llama.tick(firstMs)), notices: [{ code: "quota-exceeded", message: "No room." }] };
    const counts = [];
    for (const laterMs of [0, 4000, 5 * MINUTE_MS]) {
      await noteAlerts(services.store, targets, [result], firstMs + laterMs);
      await postAlerts({ ...services, slack: connectSlack({ webhookUrl }) });
      counts.push(messages.length);
    }
    expect(counts).toEqual([0, 0, 1]);
  });

  it("about a namespace that could not be listed clears when it can be", async () => {
    const { llama, messages, webhookUrl } = await withSlack({});
    const { services } = llama.connect();
    const config = parseConfig(JSON.stringify({ discover: [{ namespace: llama.namespace }] }), "forewarm.yaml");
    async function tickAt(minutes: number) {
      const [targets, nowMs] = [await listTargets(services.cluster, config), minutes * MINUTE_MS];
      await noteAlerts(
        services.store,
        targets,
        await run(services, targets, nowMs),
        nowMs,
        listedWhole(config, targets),
      );
      await postAlerts({ ...services, slack: connectSlack({ webhookUrl }) });
    }
    for (const minutes of [0, 10]) await tickAt(minutes);
    const mayList = [0, 1].map((rule) => ({
      op: "add",
      path: `/rules/-`,
      value: { ...RUN_RULES[rule], resourceNames: undefined, verbs: ["list"] },
    }));
    await llama.kubectl("patch", "role", "forewarm", "--type=json", "-p", JSON.stringify(mayList));
    await expect.poll(() => listTargets(services.cluster, config)).toEqual([]);
    for (const minutes of [15, 30]) await tickAt(minutes);
    expect(messages).toEqual([expect.stringContaining("keeps failing"), expect.stringContaining("works again")]);
  });

  it("clears once", async () => {
    const { llama, messages, webhookUrl } = await withSlack({ autoscaler: hpaManifest({ maxReplicas: 4 }) });
    const { services, targets } = llama.connect();
    for (const minutes of [0, 5, 20, 25]) {
      const nowMs = Date.now() + minutes * MINUTE_MS;
      await noteAlerts(services.store, targets, [await llama.tick(nowMs)], nowMs);
      await postAlerts({ ...services, slack: connectSlack({ webhookUrl }) });
      await llama.edit({ maxReplicas: 10 });
    }
    expect(messages).toEqual([
      expect.stringContaining("exceeds the cap"),
      expect.stringContaining("within the cap again"),
    ]);
  });
});
