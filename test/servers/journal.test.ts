import { readFileSync } from "node:fs";
import { CoreV1Api, KubeConfig, PatchStrategy, setHeaderOptions } from "@kubernetes/client-node";
import { range, sum } from "d3-array";

import Papa from "papaparse";
import { describe, expect, it, onTestFinished } from "vitest";
import { pin } from "../../jobs/pin.ts";
import { report } from "../../jobs/report.ts";
import { run } from "../../jobs/run.ts";
import { unpin } from "../../jobs/unpin.ts";
import { why } from "../../jobs/why.ts";
import { reportMessage } from "../../src/report/slack/report-message.ts";
import { readJournal } from "../../src/store/journal-read.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { freePort, LOOPBACK } from "../stack/server.ts";
import { scratchFile } from "../support/cli.ts";
import { codesOf, createWorkload, hpaManifest, plane, readyAfter, RUN_RULES } from "./workload.ts";

const START_MS = Date.parse("2026-06-28T00:00:00Z");
const at = (hour: number) => START_MS + hour * HOUR_MS;
const [CAPACITY, GPUS, PRICE] = [4, 2, 2.5];
const always = { schedules: [{ days: "daily", from: "00:00", to: "24:00", minReplicas: 3 }] };

// The events of the three days, in hours from the start.
const [PIN, UNPIN, REVERT, SURGE] = [2.5, 5.5, 36, 68];
const PROMETHEUS_DOWN = [56, 57];
const FOREWARM_DOWN = [26, 27];

/** Generated: a busy working day, and one surge that nothing could foresee. */
function demandIn(hour: number) {
  return Math.floor(hour) === SURGE ? 23 : (hour + 240) % 24 >= 9 && (hour + 240) % 24 < 17 ? 11 : 2;
}

/** Waits until the controllers have made as many pods as the floor, and marks them ready as a kubelet would. */
function podWatcher(namespace: string) {
  const config = new KubeConfig();
  config.loadFromFile(plane.adminKubeconfig);
  const core = config.makeApiClient(CoreV1Api);
  const pods = async () => (await core.listNamespacedPod({ namespace })).items;
  return async (floor: number) => {
    await expect.poll(async () => (await pods()).length).toBe(floor);
    for (const { metadata, status } of await pods()) {
      if (status!.phase === "Running") continue;
      const request = { namespace, name: metadata!.name!, body: { status: readyAfter(Date.now(), 0, 0) } };
      await core.patchNamespacedPodStatus(request, setHeaderOptions("Content-Type", PatchStrategy.MergePatch));
    }
  };
}

describe.skipIf(!plane)("the journal", () => {
  it("agrees with the cluster after three days with a pin, a revert and outages", async () => {
    const samples = range(-72, 80, 1 / 60).map((hour) => [Math.round(at(hour)), demandIn(hour - 1 / 120)]);
    const prometheus = await startPrometheus([{ name: "demand", labels: {}, samples }]);
    onTestFinished(() => prometheus.stop());
    const llama = await createWorkload({
      // This HPA's metric is always zero, so the replicas follow the floor. The earlier set-up is a fixed four.
      autoscaler: hpaManifest({ minReplicas: 4, maxReplicas: 4 }),
      prometheusUrl: prometheus.url,
      interval: "1h",
      target: { query: "demand", capacity: CAPACITY, coldStart: "5m", gpuHourPrice: PRICE },
    });
    llama.setWaiting(0);
    const { services, targets } = llama.connect();
    const offline = llama.connect({}, `http://${LOOPBACK}:${await freePort()}`).services;
    const settle = podWatcher(llama.namespace);
    const liveFloor = async () => (await services.cluster.read(targets[0].object)).value;

    const floors: number[] = [];
    const podsBefore = new Map<number, number>();
    for (let hour = 0; hour <= 73; hour++) {
      if (hour === 1) await llama.edit({ minReplicas: 1, maxReplicas: 20 });
      if (hour === PIN + 0.5)
        await pin(services, targets, { replicas: 7, lengthMs: DAY_MS, reason: "load test" }, at(PIN));
      if (hour === UNPIN + 0.5) await unpin(services, targets, at(UNPIN));
      if (hour === REVERT) await llama.edit({ minReplicas: 1 });
      const found = await liveFloor();
      await settle(found);
      if (!FOREWARM_DOWN.includes(hour)) {
        podsBefore.set(hour, found);
        await run(PROMETHEUS_DOWN.includes(hour) ? offline : services, targets, at(hour));
      }
      floors.push(await liveFloor());
    }
    expect(new Set(floors).size).toBeGreaterThan(3);

    const explain = async (hour: number) => (await why(services, targets, at(hour) + 10 * MINUTE_MS))[0];
    const explained = await Promise.all(floors.map((_, hour) => explain(hour)));
    expect(explained.map(({ decided }) => decided.applied)).toEqual(floors);
    expect(explained[REVERT - 1]).toMatchObject({ foundLater: { timeMs: at(REVERT), floor: 1 } });
    expect(explained[REVERT].before).toContainEqual(
      expect.objectContaining({ source: "other", to: 1, reason: "reverted" }),
    );
    expect(codesOf(explained[PROMETHEUS_DOWN[0]].entry)).toContain("prometheus-unavailable");
    expect(explained.flatMap(({ hasGap }, hour) => (hasGap ? [hour] : []))).toEqual(FOREWARM_DOWN);
    const { stdout } = await llama.cli("why", "--at", "2026-06-28 03:00");
    expect(stdout).toContain("llama: at Sun 28 Jun 2026 03:00 (UTC), the floor was 7.");
    expect(stdout).toMatch(/by system:serviceaccount:.*:forewarm .*"load test"/);
    expect(stdout).toMatch(/Sun 02:30 +\d -> 7 +pinned +forewarm pin\n.*Sun 05:30 +7 -> \d .*forewarm unpin/);

    const csv = scratchFile("days.csv", "");
    const printed = await llama.cli("report", "--from", "2026-06-27", "--to", "2026-06-30", "--json", "--csv", csv);
    const {
      total,
      targets: [{ days }],
    } = JSON.parse(printed.stdout);
    // Each tick stands for the hour that ends at it.
    const hours = [...podsBefore].filter(([hour]) => hour >= 1 && hour <= 72);
    const gpuHours = GPUS * sum(hours, ([, pods]) => pods);
    // The first hour of the Prometheus outage ended too long before Prometheus came back.
    const measured = hours.filter(([hour]) => hour !== PROMETHEUS_DOWN[0]);
    const saved = GPUS * sum(measured, ([, pods]) => 4 - pods);
    const shortHours = measured.filter(([hour, pods]) => demandIn(hour - 0.5) > pods * CAPACITY).map(([hour]) => hour);
    expect(shortHours).toEqual([REVERT, SURGE + 1]);
    expect(total).toMatchObject({
      recordedHours: 72 - FOREWARM_DOWN.length,
      gpuHours: expect.closeTo(gpuHours),
      cost: expect.closeTo(gpuHours * PRICE),
      minutesShort: 120,
      lateShare: expect.closeTo(
        sum(shortHours, (hour) => demandIn(hour - 0.5)) / sum(measured, ([hour]) => demandIn(hour - 0.5)),
        4,
      ),
      simulated: { savedGpuHours: expect.closeTo(saved), savedCost: expect.closeTo(saved * PRICE) },
    });
    expect(days.map(({ recordedHours }) => recordedHours)).toEqual([0, 24, 22, 24]);
    const rows = Papa.parse(readFileSync(csv, "utf8"), { header: true, skipEmptyLines: true }).data;
    expect(sum(rows, (row) => row.gpu_hours)).toBeCloseTo(gpuHours);

    const morning = await report(services, targets, at(73));
    expect(morning[0].yesterday).toMatchObject({ gpuHours: days[3].gpuHours, minutesShort: 60, actualPeakRps: 23 });
    expect(JSON.stringify(reportMessage(morning, true))).toContain(`June 2026. Used: ${gpuHours} GPU-hours`);
  });

  it("counts a tick once when several runs record it at the same time", async () => {
    const llama = await createWorkload({ target: always, interval: "1h" });
    const { services, targets } = llama.connect();
    for (const hour of range(8))
      await Promise.all([0, 1, 2].map((second) => run(services, targets, at(hour) + second * 1000)));
    const journal = { store: services.store, object: targets[0].object };
    const { entries, days } = await readJournal(journal, { withTotals: true, range: { fromMs: at(0), toMs: at(9) } });
    expect([entries.length, days["2026-06-28"].minutes]).toEqual([24, 7 * 60]);
  });

  it("explains a tick that failed", async () => {
    const llama = await createWorkload({ target: always });
    await llama.tick(at(0));
    await llama.kubectl("delete", "hpa", "llama");
    await llama.tick(at(1));
    const { stdout } = await llama.cli("why", "--at", "2026-06-28 01:00");
    expect(stdout).toMatch(/the last recorded floor was 3\.\n +Failed +not-found: /);
  });

  it("does not stop a floor when it cannot be written", async () => {
    const llama = await createWorkload({ target: always, rules: RUN_RULES });
    const result = await llama.tick(at(0));
    expect([result.status, await llama.floor()]).toEqual(["ok", 3]);
    expect(codesOf(result)).toContain("journal-unavailable");
  });
});
