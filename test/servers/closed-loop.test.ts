import { describe, expect, it, onTestFinished } from "vitest";
import { run } from "../../jobs/run.ts";
import { STOCK_HPA } from "../../src/backtest/simulated-hpa.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { remoteWrite } from "../stack/remote-write.ts";
import { createVllmFleet, type FleetRecipe, QUEUE_HPA } from "../support/vllm-fleet.ts";
import { createWorkload, plane } from "./workload.ts";

const START_MS = Date.parse("2026-06-01T00:00:00Z");
const DAYS_ALONE = 2;

/** After two days under the HPA alone, each tick's floor drives the fleet whose metrics the next tick reads. */
async function closeTheLoop(recipe: Pick<FleetRecipe, "demand" | "hpa">, days: number, everyMs: number) {
  const fleet = createVllmFleet({ model: "llama", startMs: START_MS, tokensPerReplica: 2000, ...recipe });
  const alone = fleet.run(DAYS_ALONE * DAY_MS);
  const prometheus = await startPrometheus(alone.series, ["--web.enable-remote-write-receiver"]);
  onTestFinished(() => prometheus.stop());
  const llama = await createWorkload({
    prometheusUrl: prometheus.url,
    target: { model: "llama" },
    interval: `${Math.min(everyMs, HOUR_MS) / MINUTE_MS}m`,
  });
  const { services, targets } = llama.connect();

  const totals = Array.from({ length: days }, () => ({ arrived: 0, lost: 0, replicaHours: 0, capacity: 0 }));
  for (const day of totals) {
    for (let tick = 0; tick < DAY_MS / everyMs; tick++) {
      const [result] = await run(services, targets, fleet.now());
      const { series, arrived, lost, replicaHours } = fleet.run(everyMs, result!.applied);
      await remoteWrite(prometheus.url, series);
      day.arrived += arrived;
      day.lost += lost;
      day.replicaHours += replicaHours;
      day.capacity = result!.basis!.capacity!;
    }
  }
  return { alone, totals };
}

describe.skipIf(!plane)("in a closed loop with a generated fleet", { timeout: 400_000 }, () => {
  it("a fleet that saturates every morning stops doing so within three days", async () => {
    const demand = (hour: number) => (hour >= 9 && hour < 17 ? 22 : 2);
    const { alone, totals } = await closeTheLoop({ demand, hpa: QUEUE_HPA }, 3, 30 * MINUTE_MS);
    expect(alone.lost / alone.arrived).toBeGreaterThan(0.01);
    expect(totals.at(-1)!.lost).toBe(0);
    expect(totals.at(-1)!.replicaHours).toBeLessThan((1.3 * alone.replicaHours) / DAYS_ALONE);
  });

  it("an over-provisioned fleet's GPU-hours do not creep up over thirty days", async () => {
    // Every other hourly tick is skipped, which keeps a month quick.
    const demand = (hour: number) => 3 - 2 * Math.cos((hour / 12) * Math.PI);
    const { totals } = await closeTheLoop({ demand, hpa: { ...STOCK_HPA, target: 0.4 } }, 30, 2 * HOUR_MS);
    const weekOf = (first: number) => totals.slice(first, first + 7).reduce((sum, day) => sum + day.replicaHours, 0);
    expect(weekOf(23)).toBeLessThanOrEqual(1.01 * weekOf(0));
    expect(totals.at(-1)!.capacity).toBeGreaterThanOrEqual(0.99 * totals[0]!.capacity);
  });
});
