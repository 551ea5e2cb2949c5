import type { DateTime } from "luxon";
import type { Series } from "../series.ts";
import { defaultConfig, type PoolConfig, type TargetConfig } from "../target.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, type TimeRange } from "../time.ts";
import { generateTraffic } from "./traffic.ts";

export interface DemoScenario {
  config: TargetConfig;
  series: Series;
  week: TimeRange;
}

const TIMEZONE = "Europe/Berlin";
const MONDAY_MS = Date.parse("2027-02-01T00:00:00+01:00");
const HISTORY_DAYS = 21;

function between(hour: number, from: number, to: number, rampHours: number): number {
  return Math.max(0, Math.min(1, (hour - from) / rampHours, (to - hour) / rampHours));
}

/** An office's assistant: a rush at nine that is larger on Mondays, a lunch dip, and a batch job each night. */
function officeDay(local: DateTime): number {
  const hour = local.hour + local.minute / 60;
  const batch = 13 * between(hour, 2, 3, 0.05);
  if (local.weekday > 5) return 1.5 + batch;
  const morning = (local.weekday === 1 ? 36 : 24) * between(hour, 9, 12.2, 0.15);
  return 1.5 + batch + morning + 7 * between(hour, 12, 13.7, 0.2) + 18 * between(hour, 13.5, 18, 0.2);
}

/** Three generated weeks of history, and the working week that follows them. */
export function demoScenario(stepMs?: number): DemoScenario {
  const startMs = MONDAY_MS - HISTORY_DAYS * DAY_MS;
  const launchMs = MONDAY_MS + 3 * DAY_MS + 19 * HOUR_MS;
  const launch = { name: "launch webinar", fromMs: launchMs, toMs: launchMs + HOUR_MS, minReplicas: 6 };
  const shape = (local: DateTime): number =>
    officeDay(local) + 18 * between((local.toMillis() - launchMs) / HOUR_MS, 0, 1, 0.1);
  return {
    config: {
      ...defaultConfig("llama"),
      replica: { capacityRps: 4, gpusPerReplica: 2 },
      gpuHourPrice: 3,
      timezone: TIMEZONE,
      events: [launch],
    },
    series: generateTraffic({ startMs, days: HISTORY_DAYS + 5, timezone: TIMEZONE, stepMs, shape, noise: 0.04 }),
    week: { fromMs: MONDAY_MS, toMs: MONDAY_MS + 5 * DAY_MS },
  };
}

const POOL: PoolConfig = { name: "h100", gpus: 40, spare: "free" };
const POOL_HISTORY_DAYS = 8;
const POOL_REPLAY_DAYS = 2;

/** Three models that are busy at different hours. Each shape is in requests a second, by local hour. */
const POOL_MODELS = [
  { name: "chat", gpusPerReplica: 4, priority: 2, shape: (hour: number) => 2 + 22 * between(hour, 8.5, 17, 0.4) },
  { name: "coder", gpusPerReplica: 2, priority: 1, shape: (hour: number) => 2 + 44 * between(hour, 16.5, 23.5, 0.6) },
  { name: "summaries", gpusPerReplica: 1, priority: 1, shape: (hour: number) => 3 + 90 * between(hour, 1, 5, 0.1) },
];

/** A generated fleet that shares one pool. The pool is too small to give every model its peak at the same time. */
export function demoFleet(): { configs: TargetConfig[]; histories: Map<string, Series>; range: TimeRange } {
  const fromMs = MONDAY_MS + DAY_MS;
  const recipe = {
    startMs: fromMs - POOL_HISTORY_DAYS * DAY_MS,
    days: POOL_HISTORY_DAYS + POOL_REPLAY_DAYS,
    timezone: TIMEZONE,
    stepMs: MINUTE_MS,
  };
  return {
    configs: POOL_MODELS.map(({ name, gpusPerReplica, priority }) => ({
      ...defaultConfig(name),
      replica: { capacityRps: 4, gpusPerReplica },
      timezone: TIMEZONE,
      pool: POOL,
      priority,
    })),
    histories: new Map(
      POOL_MODELS.map(({ name, shape }, index) => [
        name,
        generateTraffic({ ...recipe, seed: index + 2, shape: ({ hour, minute }) => shape(hour + minute / 60) }),
      ]),
    ),
    range: { fromMs, toMs: fromMs + POOL_REPLAY_DAYS * DAY_MS },
  };
}
