import type { Config, DiscoverEntry } from "../src/config/resolve.ts";
import type { TargetResult } from "../src/floor/result.ts";
import { everyPattern, type Recurring } from "../src/queue/schedulers.ts";
import type { TargetConfig } from "../src/target.ts";
import { listedWhole, listTargets, reportFailures } from "../src/tick/list-targets.ts";
import type { Services } from "../src/tick/services.ts";
import { HOUR_MS, MINUTE_MS } from "../src/time.ts";
import { run } from "./run.ts";

export type AfterRun = (
  targets: TargetConfig[],
  results: TargetResult[],
  nowMs: number,
  listedWhole: TargetConfig[],
) => Promise<void>;

/** What one recurring job ticks: a pool, a namespace outside any pool, or a single target. */
interface Unit {
  id: string;
  targets: TargetConfig[];
  discover: DiscoverEntry[];
}

function unitsOf({ targets, discover, inherited }: Config): Unit[] {
  const units = new Map<string, Unit>();
  const unitFor = (pool: string | null | undefined, own: string): Unit => {
    const id = pool ? `pool-${encodeURIComponent(pool)}` : own;
    if (!units.has(id)) units.set(id, { id, targets: [], discover: [] });
    return units.get(id)!;
  };
  for (const target of targets)
    unitFor(target.pool?.name, `tick-${encodeURIComponent(target.name)}`).targets.push(target);
  for (const entry of discover)
    unitFor(entry.pool ?? inherited.defaults?.pool, `discover-${entry.namespace}`).discover.push(entry);
  return [...units.values()];
}

/** The same run as the CronJob's, in parts that workers can share. A job's retries all fall within the interval. */
export function tickJobs(services: Services, config: Config, afterRun: AfterRun): Recurring[] {
  const { intervalMs } = config;
  return unitsOf(config).map((unit) => ({
    id: unit.id,
    pattern: everyPattern(intervalMs),
    timezone: "UTC",
    staleAfterMs: intervalMs,
    retryAfterMs: intervalMs / 20,
    async work(nowMs) {
      const discovered = (await listTargets(services.cluster, config, unit.discover)).slice(config.targets.length);
      const targets = [...unit.targets, ...discovered];
      const results = await run(services, targets, nowMs);
      await Promise.all([
        afterRun(targets, results, nowMs, listedWhole(config, discovered, unit.discover)),
        reportFailures(services.cluster, targets, results, nowMs),
      ]);
      const passing = results.find(({ reason }) => reason === "cluster-unavailable" || reason === "conflict");
      if (passing) throw new Error(passing.message);
    },
  }));
}

export function reportJob(pattern: string, timezone: string, work: Recurring["work"]): Recurring {
  return { id: "report", pattern, timezone, staleAfterMs: 6 * HOUR_MS, retryAfterMs: MINUTE_MS, work };
}

/** Targets tick in separate jobs, so their alerts are collected. An outage of Prometheus is then one message. */
export function alertsJob(intervalMs: number, work: Recurring["work"]): Recurring {
  const everyMs = Math.min(intervalMs, MINUTE_MS);
  return {
    id: "alerts",
    pattern: everyPattern(everyMs),
    timezone: "UTC",
    staleAfterMs: everyMs,
    retryAfterMs: everyMs,
    work,
  };
}
