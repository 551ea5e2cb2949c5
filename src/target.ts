import type { ForecastSettings } from "./forecast/contract.ts";
import { MINUTE_MS, type TimeRange } from "./time.ts";

export interface ObjectReference {
  kind: "HorizontalPodAutoscaler" | "ScaledObject";
  namespace: string;
  name: string;
}

export interface ModelDemand {
  kind: "model";
  models: string[];
  /** Each label must have one of its values. */
  labels: Record<string, string[]>;
  /** Whose series count, where the labels do not say. Set once it is known what Prometheus can tell apart. */
  scope?: { namespace: string; workloadName?: string } | undefined;
  /** The name of a LeaderWorkerSet, whose pods count by the group. */
  groupName?: string | undefined;
  metricPrefix: string;
  /** The selector of a router's arrival counter. */
  arrivals?: string | undefined;
  promptWeight: number;
  firstTokenGoalMs?: number | undefined;
}

export type DemandSource = ModelDemand | { kind: "query"; query: string };

export interface Schedule {
  name: string;
  /** The days on which a window starts: Monday is 1, Sunday 7. */
  weekdays: number[];
  fromMinute: number;
  /** At or before `fromMinute`, the window ends on the next day. */
  toMinute: number;
  minReplicas: number;
  timezone: string;
  holidays: string[];
}

export interface DatedEvent extends TimeRange {
  name: string;
  minReplicas: number;
}

/** One scaled workload, with every default filled in. */
export interface Target {
  name: string;
  /** Absent when working from a history file alone. */
  object?: ObjectReference;
  /** Absent when the target has only schedules. */
  demand?: DemandSource;
  /** Absent until it is learned. */
  capacityRps?: number;
  /** While capacity is only a lower bound, the forecast stays within what the fleet has run. */
  provenReplicas?: number;
  coldStartMs: number;
  /** Whether `coldStartMs` is only a default, which measured starts replace. */
  measuresColdStart: boolean;
  gpusPerReplica?: number;
  gpuHourPrice?: number;
  currency: string;
  intervalMs: number;
  coverage: number;
  minReplicas: number;
  maxFloor?: number;
  observe: boolean;
  timezone: string;
  schedules: Schedule[];
  events: DatedEvent[];
  holidays: string[];
  exclude: TimeRange[];
}

export type SizedTarget = Target & { capacityRps: number };

export function isSized(target: Target): target is SizedTarget {
  return target.capacityRps !== undefined;
}

export const DEFAULTS = {
  currency: "USD",
  coldStartMs: 10 * MINUTE_MS,
  intervalMs: 5 * MINUTE_MS,
  coverage: 0.95,
  timezone: "UTC",
};

/** A target with nothing but defaults. */
export function plainTarget(name: string): Target {
  return {
    ...DEFAULTS,
    name,
    measuresColdStart: false,
    minReplicas: 0,
    observe: false,
    schedules: [],
    events: [],
    holidays: [],
    exclude: [],
  };
}

/** The cold start, plus a minute for the job to start and the HPA to sync. */
export function leadMs(target: Target): number {
  return target.coldStartMs + MINUTE_MS;
}

/** What a tick's floor must cover: a raise at the next tick would be too late for any of it. */
export function coveredRange(target: Target, tickMs: number): TimeRange {
  return { fromMs: tickMs, toMs: tickMs + leadMs(target) + target.intervalMs };
}

export function forecastSettings(target: SizedTarget): ForecastSettings {
  const { capacityRps, timezone, holidays, exclude, coverage, intervalMs } = target;
  return { timezone, holidays, exclude, coverage, intervalMs, capacityRps, leadMs: leadMs(target) };
}

export function describeObject({ kind, namespace, name }: ObjectReference): string {
  return `${kind === "ScaledObject" ? kind : "HPA"} ${namespace}/${name}`;
}

export function objectOf({ name, object }: Target): ObjectReference {
  if (!object) throw new Error(`${name} has no object to scale`);
  return object;
}
