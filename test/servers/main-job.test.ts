import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { liveServices } from "../../cli/adapters.ts";
import { pin } from "../../jobs/pin.ts";
import { release } from "../../jobs/release.ts";
import { restore } from "../../jobs/restore.ts";
import { unpin } from "../../jobs/unpin.ts";
import { parseConfig } from "../../src/config/load.ts";
import { openTicker } from "../../src/kubernetes/ticker.ts";
import { generateTraffic } from "../../src/demo/traffic.ts";
import { alignDown, DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { forewarm } from "../support/cli.ts";
import { serve } from "../support/http.ts";
import { requestCounters } from "../support/traffic.ts";
import { connectAs, createWorkload, hpaManifest, plane, RUN_RULES, STORE_RULE } from "./workload.ts";

// A daily peak of 30 req/s that lasts two hours and next starts 10 to 15 minutes from now.
const PEAK_MS = alignDown(Date.now(), 5 * MINUTE_MS) + 15 * MINUTE_MS;
const BEFORE_MS = PEAK_MS - 15 * MINUTE_MS;
const DURING_MS = PEAK_MS + HOUR_MS;
const AFTER_MS = PEAK_MS + 4 * HOUR_MS;
// Another model has its first peak 10 minutes after a whole hour, while the daily one lasts.
const SURPRISE_MS = alignDown(DURING_MS, HOUR_MS) + 10 * MINUTE_MS;
const END_MS = PEAK_MS + 12 * HOUR_MS;
const target = { model: "meta-llama/Llama-3.3-70B-Instruct", capacity: 4, coldStart: "10m" };

describe.skipIf(!plane)("with four weeks of vLLM counters in Prometheus", () => {
  let prometheus: Awaited<ReturnType<typeof startPrometheus>>;
  const workload = (setup = {}) => createWorkload({ prometheusUrl: prometheus.url, target, ...setup });

  beforeAll(async () => {
    const startMs = PEAK_MS - 28 * DAY_MS;
    const shape = (local) => ((local.toMillis() - startMs) % DAY_MS < 2 * HOUR_MS ? 30 : 2);
    const traffic = generateTraffic({ startMs, days: (END_MS - startMs) / DAY_MS, shape, noise: 0.02 });
    const surprise = generateTraffic({
      startMs: SURPRISE_MS - DAY_MS,
      days: 1.25,
      shape: (local) => (local.toMillis() >= SURPRISE_MS ? 30 : 2),
      noise: 0.02,
    });
    prometheus = await startPrometheus([
      ...requestCounters(traffic, { model_name: target.model }),
      ...requestCounters(surprise, { model_name: "surprise" }),
    ]);
  });
  afterAll(() => prometheus.stop());

  it("has the real HPA controller scale the Deployment before the peak, through the built program", async () => {
    const llama = await workload();
    const planned = JSON.parse((await llama.cli("plan", "--json")).stdout).targets[0];
    expect(await llama.floor()).toBe(1);

    const { stdout, stderr, exitCode } = await llama.cli("run", "--json");
    const [result] = JSON.parse(stdout).targets;
    expect(exitCode).toBe(0);
    expect(result).toMatchObject({ status: "ok", reason: "forecast", previous: 1 });
    expect([planned.floor, result.floor]).toEqual([expect.toBeOneOf([8, 9]), expect.toBeOneOf([8, 9])]);
    expect(result.basis.models.join()).toMatch(/arima/i);
    expect(JSON.parse(stderr)).toMatchObject({
      level: "info",
      target: "llama",
      reason: "forecast",
      msg: result.message,
    });
    await expect.poll(llama.replicas).toBe(result.floor);
    expect(await llama.events()).toMatchObject([
      { reason: "forecast", message: expect.stringContaining("Floor 1 -> ") },
    ]);
  });

  it("brings the floor and the Deployment down after the peak", async () => {
    const llama = await workload();
    expect((await llama.tick(BEFORE_MS - HOUR_MS)).floor).toBe(1);
    const { floor } = await llama.tick(DURING_MS);
    await expect.poll(llama.replicas).toBe(floor);
    expect(floor).toBeGreaterThanOrEqual(8);
    expect(await llama.tick(AFTER_MS)).toMatchObject({ floor: 1, reason: "resting" });
    await expect.poll(llama.replicas).toBe(1);
  });

  it("leaves the HPA free to scale above the floor", async () => {
    const llama = await workload();
    await llama.tick(BEFORE_MS);
    llama.setWaiting(150);
    await expect.poll(llama.replicas).toBe(15);
    expect((await llama.tick(DURING_MS)).floor).toBeLessThan(10);
  });

  it("raises the floor even while the HPA is above it, so that it holds when the HPA lets go", async () => {
    const llama = await workload();
    llama.setWaiting(150);
    await expect.poll(llama.replicas).toBe(15);
    const { floor } = await llama.tick(BEFORE_MS);
    llama.setWaiting(0);
    await expect.poll(llama.replicas).toBe(floor);
    expect(floor).toBeGreaterThanOrEqual(8);
  });

  it("writes nothing but the journal on a second run", async () => {
    const llama = await workload();
    await llama.tick(BEFORE_MS);
    const readOnly = { ...RUN_RULES[0], verbs: ["get"] };
    await llama.kubectl(
      "patch",
      "role",
      "forewarm",
      "--type=merge",
      "-p",
      JSON.stringify({
        rules: [
          readOnly,
          ...RUN_RULES.slice(3),
          { ...STORE_RULE, verbs: ["get"] },
          { ...STORE_RULE, resourceNames: [`forewarm.recent.hpa.${llama.namespace}.llama`] },
        ],
      }),
    );
    const account = `system:serviceaccount:${llama.namespace}:forewarm`;
    await expect(llama.kubectl("auth", "can-i", "patch", "hpa/llama", "--as", account)).rejects.toThrow("no");
    expect(await llama.tick(BEFORE_MS + MINUTE_MS)).toMatchObject({ status: "ok", notices: [] });
  });

  it("agrees with runs at the same time, and is not undone by a late one", async () => {
    const llama = await workload();
    const results = await Promise.all([1, 2, 3].map(() => llama.tick(BEFORE_MS)));
    const floor = await llama.floor();
    expect(results).toMatchObject(results.map(() => ({ status: "ok", floor })));
    expect(await llama.events()).toHaveLength(1);
    expect(await llama.tick(BEFORE_MS - HOUR_MS)).toMatchObject({ reason: "stale-tick", floor });
    expect(await llama.floor()).toBe(floor);
    expect((await llama.tick(AFTER_MS)).floor).toBe(1);
  });

  it("takes a hand edit as the resting floor, also above maxFloor", async () => {
    const llama = await workload({ target: { ...target, maxFloor: 5 } });
    expect(await llama.tick(BEFORE_MS)).toMatchObject({ floor: 5, reason: "capped-by-max-floor" });
    await llama.edit({ minReplicas: 12 });
    expect(await llama.tick(DURING_MS)).toMatchObject({ floor: 12, notices: [{ code: "resting-raised" }] });
    expect(await llama.tick(AFTER_MS)).toMatchObject({ floor: 12, reason: "resting", notices: [] });
    expect(await llama.events()).toContainEqual(expect.objectContaining({ type: "Warning", reason: "resting-raised" }));
    await llama.cli("restore");
    expect(await llama.floor()).toBe(12);
  });

  it("stays within the HPA's maximum", async () => {
    const llama = await workload({ autoscaler: hpaManifest({ maxReplicas: 3 }) });
    expect(await llama.tick(BEFORE_MS)).toMatchObject({ applied: 3, reason: "capped-by-maximum" });
    expect((await llama.object()).spec).toMatchObject({ minReplicas: 3, maxReplicas: 3 });
  });

  it("holds the last forecast floor for a day while Prometheus is down and nothing is stored, and keeps schedules", async () => {
    const llama = await workload({ rules: RUN_RULES });
    const down = await serve((request) => request.socket.destroy());
    const { floor } = await llama.tick(BEFORE_MS);
    const held = {
      floor,
      status: "degraded",
      reason: "last-forecast",
      notices: expect.arrayContaining([expect.objectContaining({ code: "prometheus-unavailable" })]),
    };
    expect(await llama.tick(AFTER_MS, {}, down)).toMatchObject(held);
    expect(await llama.tick(AFTER_MS + 23 * HOUR_MS, {}, down)).toMatchObject(held);
    const schedules = [{ days: "daily", from: "00:00", to: "24:00", minReplicas: 2 }];
    expect(await llama.tick(AFTER_MS + DAY_MS, { schedules }, down)).toMatchObject({
      applied: floor,
      status: "failed",
    });
    expect(await llama.tick(AFTER_MS + 2 * DAY_MS, { schedules }, down)).toMatchObject({
      applied: 2,
      status: "failed",
    });
  });

  it("goes on with the season when samples stop, and fails after a day", async () => {
    const llama = await workload();
    const nextPeak = await llama.tick(BEFORE_MS + DAY_MS);
    expect(nextPeak).toMatchObject({ status: "degraded", notices: [{ code: "history-gap" }] });
    expect(nextPeak.floor).toBeGreaterThanOrEqual(8);
    expect(await llama.tick(BEFORE_MS + 2 * DAY_MS)).toMatchObject({
      floor: nextPeak.floor,
      notices: [{ code: "history-gap" }, { code: "no-forecast" }],
    });
  });

  it("declines to restore what only the floor holds, with or without a config, unless forced", async () => {
    const llama = await workload();
    const { floor } = await llama.tick(DURING_MS);
    const { services, targets } = llama.connect();
    expect(await restore(services, targets, { force: false }, DURING_MS)).toMatchObject([
      { reason: "restore-declined" },
    ]);

    const all = ["restore", "--all", "--namespace", llama.namespace];
    const declined = await forewarm(all, { KUBECONFIG: plane.adminKubeconfig });
    expect(declined).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("--force") });
    expect(await llama.floor()).toBe(floor);
    expect((await forewarm([...all, "--force"], { KUBECONFIG: plane.adminKubeconfig })).exitCode).toBe(0);
    expect(await llama.floor()).toBe(1);
  });

  it("changes no other floor or pin when a release is declined", async () => {
    const [busy, pinned] = [await workload(), await createWorkload()];
    await busy.tick(DURING_MS);
    const other = pinned.connect();
    await pin(other.services, other.targets, { replicas: 6, lengthMs: HOUR_MS }, DURING_MS);
    const config = parseConfig(readFileSync(busy.configFile, "utf8"), "forewarm.yaml");
    const current = { ...config, targets: [{ ...other.targets[0], name: "pinned" }, ...config.targets] };
    const admin = connectAs(plane.adminKubeconfig);
    const ticker = openTicker({ ...admin, ownNamespace: busy.namespace }, "forewarm");
    const services = { ...liveServices(current, async () => admin), ticker };
    expect(await release(services, { current, next: undefined, force: false }, () => DURING_MS)).toMatchObject({
      isReleased: false,
      results: [{ name: "llama", reason: "restore-declined" }],
    });
    expect(await pinned.tick(DURING_MS)).toMatchObject({ previous: 6, reason: "pinned" });
  });

  it("declines a pin that would remove replicas that the load needs, unless forced", async () => {
    const llama = await workload();
    const { floor } = await llama.tick(DURING_MS);
    const { services, targets } = llama.connect();
    const request = { replicas: 3, lengthMs: HOUR_MS };
    expect(await pin(services, targets, request, DURING_MS)).toMatchObject([
      { reason: "pin-declined", applied: floor },
    ]);
    expect(await pin(services, targets, { ...request, force: true }, DURING_MS)).toMatchObject([
      { reason: "pinned", applied: 3 },
    ]);
  });

  it.each([
    ["an observed target", { target: { ...target, observe: true } }],
    ["a target whose last tick was before the load rose", { interval: "1h", target: { ...target, model: "surprise" } }],
  ])("keeps the replicas that the load needs when %s is unpinned", async (_, setup) => {
    const llama = await workload(setup);
    const { services, targets } = llama.connect();
    await pin(services, targets, { replicas: 12, lengthMs: HOUR_MS }, SURPRISE_MS);
    const [{ applied }] = await unpin(services, targets, SURPRISE_MS + 20 * MINUTE_MS);
    expect(applied).toBeOneOf([8, 9]);
  });

  it("in observe mode, lets go of a busy fleet only as its load falls", async () => {
    const llama = await workload();
    await llama.tick(DURING_MS);
    expect(await llama.tick(DURING_MS, { observe: true })).toMatchObject({
      applied: 8,
      notices: [{ code: "release-waiting" }],
    });
    expect(await llama.tick(AFTER_MS, { observe: true })).toMatchObject({ applied: 1, notices: [] });
    expect((await llama.object()).metadata.annotations).toBeUndefined();
  });

  it("goes by the load of the moment to restore, however long ago the tick was", async () => {
    const llama = await workload({ interval: "1h" });
    await llama.tick(PEAK_MS);
    const { services, targets } = llama.connect();
    expect(await restore(services, targets, { force: false }, PEAK_MS + 5 * MINUTE_MS)).toMatchObject([
      { reason: "restore-declined" },
    ]);
  });

  it("restores during a peak once the HPA's own metric holds the fleet", async () => {
    const llama = await workload();
    await llama.tick(DURING_MS);
    llama.setWaiting(120);
    await expect
      .poll(async () => (await llama.object()).status)
      .toMatchObject({ currentReplicas: 12, desiredReplicas: 12 });
    const { services, targets } = llama.connect();
    expect(await restore(services, targets, { force: false }, DURING_MS)).toMatchObject([
      { reason: "restored", applied: 1 },
    ]);
  });
});
