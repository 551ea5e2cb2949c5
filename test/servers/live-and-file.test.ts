import { describe, expect, it, onTestFinished } from "vitest";
import { plan } from "../../jobs/plan.ts";
import { generateTraffic } from "../../src/demo/traffic.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { servicesWith } from "../support/target.ts";
import { hourOf, samplesOf } from "../support/traffic.ts";
import { createWorkload, hpaManifest, plane } from "./workload.ts";

const START_MS = Date.parse("2026-06-01T00:00:00Z");

describe.skipIf(!plane)("the same traffic", () => {
  it("gives the same floors from Prometheus as from a file with one-minute steps", async () => {
    const shape = (local) => (local.minute % 20 === 7 ? 1.4 : 1) * (30 - 20 * Math.cos((hourOf(local) / 12) * Math.PI));
    const generated = generateTraffic({ startMs: START_MS, days: 4, stepMs: MINUTE_MS, shape, noise: 0.1 });
    const traffic = { ...generated, rates: generated.rates.map((rate) => Math.round(10 * rate) / 10) };
    // Prometheus understates the first minute of a counter that starts at zero, or within that minute.
    let total = 10_000;
    const first = [START_MS, total];
    const scrapes = samplesOf(traffic).flatMap(([endMs, rate]) =>
      [30_000, 0].map((earlyMs) => [endMs - earlyMs, (total += 30 * rate)]),
    );
    const labels = { model_name: "llama", pod: "llama-5d9f8c-pod00" };
    const prometheus = await startPrometheus([
      { name: "vllm:request_success_total", labels, samples: [first, ...scrapes] },
    ]);
    onTestFinished(() => prometheus.stop());
    const llama = await createWorkload({
      autoscaler: hpaManifest({ maxReplicas: 40 }),
      prometheusUrl: prometheus.url,
      target: { model: "llama", capacity: 4.03 },
    });

    const [live, fromFile] = [[], []];
    for (let hour = 1; hour < 24; hour += 2) {
      const nowMs = START_MS + 3 * DAY_MS + hour * HOUR_MS;
      live.push((await llama.tick(nowMs)).floor);
      fromFile.push((await plan(servicesWith("llama", traffic), llama.connect().targets, nowMs))[0].floor);
    }
    expect(live).toEqual(fromFile);
    expect(new Set(live).size).toBeGreaterThan(5);
  });
});
