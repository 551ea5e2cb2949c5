import { pairs, range } from "d3-array";
import { describe, expect, it, onTestFinished } from "vitest";
import { run } from "../../jobs/run.ts";
import { DAY_MS, MINUTE_MS } from "../../src/time.ts";
import { startPrometheus } from "../stack/prometheus.ts";
import { remoteWrite } from "../stack/remote-write.ts";
import { createVllmFleet, type FleetRecipe, QUEUE_HPA } from "../support/vllm-fleet.ts";
import { createWorkload, plane } from "./workload.ts";

const START_MS = Date.parse("2026-06-01T00:00:00Z");
const DAYS_ALONE = 2;

const DAYS_IN_THE_LOOP = 2;

/** Minutes of the day. Traffic changes at 09:00 and 17:00, and most ticks away from those are skipped to save time. */
const TICKS = [0, 240, 480, ...range(510, 570, 5), 720, 960, ...range(1020, 1040, 5), 1080, 1440];

/** After two days under the HPA alone, each tick's floor drives the replicas whose metrics the next tick reads. */
async function closeTheLoop(recipe: Pick<FleetRecipe, "demand" | "hpa">) {
  const fleet = createVllmFleet({ model: "llama", startMs: START_MS, tokensPerReplica: 2000, ...recipe });
  const alone = fleet.run(DAYS_ALONE * DAY_MS);
  const prometheus = await startPrometheus(alone.series, ["--web.enable-remote-write-receiver"]);
  onTestFinished(() => prometheus.stop());
  const llama = await createWorkload({ prometheusUrl: prometheus.url, target: { model: "llama" } });
  const { services, targets } = llama.connect();

  const totals = Array.from({ length: DAYS_IN_THE_LOOP }, () => ({ arrived: 0, lost: 0, slow: 0, replicaHours: 0 }));
  for (const day of totals) {
    for (const [minute, nextMinute] of pairs(TICKS)) {
      const [result] = await run(services, targets, fleet.now());
      const ran = fleet.run((nextMinute - minute) * MINUTE_MS, result!.applied);
      await remoteWrite(prometheus.url, ran.series);
      for (const key of ["arrived", "lost", "slow", "replicaHours"] as const) day[key] += ran[key];
    }
  }
  return { alone, totals };
}

describe.skipIf(!plane)("in a closed loop with generated replicas", () => {
  it("at the default interval of 5 minutes, a daily overload ends within two days", async () => {
    const demand = (hour: number) => (hour >= 9 && hour < 17 ? 22 : 2);
    const { alone, totals } = await closeTheLoop({ demand, hpa: QUEUE_HPA });
    const lastDay = totals.at(-1)!;
    expect(alone.lost / alone.arrived).toBeGreaterThan(0.01);
    expect(alone.slow / alone.arrived).toBeGreaterThan(0.3);
    expect(lastDay.lost).toBe(0);
    expect(lastDay.slow / lastDay.arrived).toBeLessThan(0.05);
    // The latency goal needs 8 replicas for 8 hours, and 1 for the other 16.
    expect(lastDay.replicaHours).toBeLessThan(1.4 * (8 * 8 + 16));
  });
});
