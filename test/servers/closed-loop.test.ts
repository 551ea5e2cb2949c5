import { describe, expect, it, onTestFinished } from "vitest";
import { run } from "../../jobs/run.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { remoteWrite } from "../stack/remote-write.ts";
import { createVllmFleet, type FleetRecipe, QUEUE_HPA, STOCK_HPA } from "../support/vllm-fleet.ts";
import { createWorkload, plane } from "./workload.ts";

const START_MS = Date.parse("2026-06-01T00:00:00Z");
const DAYS_ALONE = 2;

/**
 * After two days under the HPA alone, each tick's floor drives the replicas whose metrics the next tick reads.
 * `gapMs` gives the time from a tick at an hour of the day to the next tick.
 */
async function closeTheLoop(
  recipe: Pick<FleetRecipe, "demand" | "hpa">,
  { days, interval, gapMs }: { days: number; interval?: string; gapMs: (hour: number) => number },
) {
  const fleet = createVllmFleet({ model: "llama", startMs: START_MS, tokensPerReplica: 2000, ...recipe });
  const alone = fleet.run(DAYS_ALONE * DAY_MS);
  const prometheus = await startPrometheus(alone.series, ["--web.enable-remote-write-receiver"]);
  onTestFinished(() => prometheus.stop());
  const llama = await createWorkload({ prometheusUrl: prometheus.url, target: { model: "llama" }, interval });
  const { services, targets } = llama.connect();

  const totals = Array.from({ length: days }, () => ({ arrived: 0, lost: 0, slow: 0, replicaHours: 0, capacity: 0 }));
  for (const day of totals) {
    const midnightMs = fleet.now();
    while (fleet.now() < midnightMs + DAY_MS) {
      const [result] = await run(services, targets, fleet.now());
      const ran = fleet.run(gapMs((fleet.now() - midnightMs) / HOUR_MS), result!.applied);
      await remoteWrite(prometheus.url, ran.series);
      for (const key of ["arrived", "lost", "slow", "replicaHours"] as const) day[key] += ran[key];
      day.capacity = result!.basis!.capacity!;
    }
  }
  return { alone, totals };
}

describe.skipIf(!plane)("in a closed loop with generated replicas", { timeout: 400_000 }, () => {
  it("at the default interval of 5 minutes, a daily overload ends within two days", async () => {
    const demand = (hour: number) => (hour >= 9 && hour < 17 ? 22 : 2);
    // While traffic is flat, only one tick an hour is run, which keeps the test quick.
    const gapMs = (hour: number) => ([8, 9, 17].includes(Math.floor(hour)) ? 5 * MINUTE_MS : HOUR_MS);
    const { alone, totals } = await closeTheLoop({ demand, hpa: QUEUE_HPA }, { days: 2, gapMs });
    const lastDay = totals.at(-1)!;
    expect(alone.lost / alone.arrived).toBeGreaterThan(0.01);
    expect(alone.slow / alone.arrived).toBeGreaterThan(0.3);
    expect(lastDay.lost).toBe(0);
    expect(lastDay.slow / lastDay.arrived).toBeLessThan(0.05);
    expect(lastDay.replicaHours).toBeLessThan((1.3 * alone.replicaHours) / DAYS_ALONE);
  });

  it("the GPU-hours of a target with too many replicas do not creep up over thirty days", async () => {
    const demand = (hour: number) => 3 - 2 * Math.cos((hour / 12) * Math.PI);
    // Every other hourly tick is skipped, which keeps a month quick.
    const ticks = { days: 30, interval: "60m", gapMs: () => 2 * HOUR_MS };
    const { totals } = await closeTheLoop({ demand, hpa: { ...STOCK_HPA, target: 0.4 } }, ticks);
    const weekOf = (first: number) => totals.slice(first, first + 7).reduce((sum, day) => sum + day.replicaHours, 0);
    expect(weekOf(23)).toBeLessThanOrEqual(1.01 * weekOf(0));
    expect(totals.at(-1)!.capacity).toBeGreaterThanOrEqual(0.99 * totals[0]!.capacity);
  });
});
