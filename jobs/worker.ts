import { TargetError } from "../src/errors.ts";
import type { TargetResult } from "../src/floor/result.ts";
import { everyPattern, type Recurring } from "../src/queue/schedulers.ts";
import type { TargetConfig } from "../src/target.ts";
import { HOUR_MS, MINUTE_MS } from "../src/time.ts";
import { run } from "./run.ts";
import type { Services } from "../src/tick/services.ts";

export interface Duties {
  now: () => number;
  afterRun: (target: TargetConfig, result: TargetResult, nowMs: number) => Promise<void>;
}

/** The same run as the CronJob's, for one target. Its retries all fall within the interval. */
export function tickJob(services: Services, target: TargetConfig, { now, afterRun }: Duties): Recurring {
  return {
    id: `tick-${encodeURIComponent(target.name)}`,
    pattern: everyPattern(target.intervalMs),
    timezone: "UTC",
    staleAfterMs: target.intervalMs,
    retryAfterMs: target.intervalMs / 20,
    async work() {
      const nowMs = now();
      const [result] = (await run(services, [target], nowMs)) as [TargetResult];
      await afterRun(target, result, nowMs);
      if (result.reason === "cluster-unavailable" || result.reason === "conflict")
        throw new TargetError(result.reason, result.message);
    },
  };
}

export function reportJob(pattern: string, timezone: string, work: () => Promise<void>): Recurring {
  return { id: "report", pattern, timezone, staleAfterMs: 6 * HOUR_MS, retryAfterMs: MINUTE_MS, work };
}

/** Each target ticks alone, so their alerts are gathered: an outage of Prometheus is one message, not two hundred. */
export function alertsJob(intervalMs: number, work: () => Promise<void>): Recurring {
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
