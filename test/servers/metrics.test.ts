import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, it, onTestFinished } from "vitest";
import { parse } from "yaml";
import { alignDown, DAY_MS, HOUR_MS } from "../../src/time.ts";
import { program } from "../stack/programs.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { freePort, LOOPBACK } from "../stack/server.ts";
import { startPushgateway } from "../stack/small-servers.ts";
import { ROOT, scratch } from "../support/cli.ts";
import { createVllmFleet, QUEUE_HPA } from "../support/vllm-fleet.ts";
import { createWorkload, hpaManifest, plane } from "./workload.ts";

const deployed = (path: string) => parse(readFileSync(join(ROOT, "deploy", path), "utf8"));

describe.skipIf(!plane)("metrics", () => {
  it("fire the alert rules when they should", async () => {
    const { stdout } = await execa(program("promtool"), ["test", "rules", join(ROOT, "test/deploy/alerts.yaml")]);
    expect(stdout).toContain("SUCCESS");
  });

  it("pushed by an observing run feed the dashboard, and hold a floor as an external metric", async () => {
    const port = await freePort();
    onTestFinished(await startPushgateway(scratch, port));
    const startMs = alignDown(Date.now(), HOUR_MS) - 2 * DAY_MS;
    const fleet = createVllmFleet({
      model: "llama",
      startMs,
      tokensPerReplica: 2000,
      hpa: QUEUE_HPA,
      demand: () => 14,
      noise: 0.01,
    });
    // With no floor, this HPA would let go and overload every half hour, so demand would depend on the test's start time.
    const history = await startPrometheus(fleet.run(2 * DAY_MS + 2 * HOUR_MS, 6).series);
    const scrape = {
      job_name: "push",
      honor_labels: true,
      scrape_interval: "1s",
      static_configs: [{ targets: [`${LOOPBACK}:${port}`] }],
    };
    const monitor = await startPrometheus([], [], { scrape_configs: [scrape] });
    onTestFinished(async () => {
      await Promise.all([history.stop(), monitor.stop()]);
    });
    const valuesOf = async (query: string) =>
      (await (await fetch(`${monitor.url}/api/v1/query?${new URLSearchParams({ query })}`)).json()).data.result.map(
        ({ value }) => value[1],
      );

    const [, trigger] = deployed("examples/floor-as-metric.yaml").spec.triggers;
    const external = {
      metric: { name: "waiting" },
      target: { type: "AverageValue", averageValue: trigger.metadata.threshold },
    };
    const autoscaler = hpaManifest({ metrics: [{ type: "External", external }] });
    const llama = await createWorkload({
      autoscaler,
      prometheusUrl: history.url,
      target: { model: "llama", capacity: 4, observe: true },
    });
    const config = JSON.parse(readFileSync(llama.configFile, "utf8"));
    const pool = { pools: [{ name: "h100", gpus: 16 }], targets: [{ ...config.targets[0], pool: "h100" }] };
    writeFileSync(llama.configFile, JSON.stringify({ ...config, ...pool }));
    llama.environment.PUSHGATEWAY_URL = `http://${LOOPBACK}:${port}`;
    expect(await valuesOf(trigger.metadata.query)).toEqual(["0"]);
    await llama.cli("run");
    await expect.poll(() => valuesOf(trigger.metadata.query)).toEqual(["4"]);
    llama.setWaiting(4);
    await expect.poll(llama.replicas).toBe(4);
    expect(await llama.floor()).toBe(1);
    await expect
      .poll(() => valuesOf('forewarm_pool_wanted_gpus{pool="h100"} / forewarm_pool_size_gpus'))
      .toEqual(["0.5"]);

    // A failed run must leave the last success, and the other figures, standing.
    await llama.kubectl("delete", "hpa", "llama");
    await llama.cli("run");
    await expect.poll(() => valuesOf('forewarm_status{status="failed",reason="not-found"}')).toEqual(["1"]);
    const queries = deployed("chart/files/dashboard.json").panels.flatMap(({ targets }) =>
      targets.map(({ expr }) => expr),
    );
    for (const query of queries)
      await expect.poll(() => valuesOf(query.replace(/\$(target|pool)/, ".*")), { message: query }).toHaveLength(1);
  });
});
