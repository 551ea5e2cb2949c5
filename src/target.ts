import { TargetError } from "./errors.ts";
import type { Notice } from "./floor/reasons.ts";
import { alignDown, MINUTE_MS, type TimeRange } from "./time.ts";

export interface ObjectReference {
  /** The Kubernetes kind, such as HorizontalPodAutoscaler. */
  kind: string;
  namespace: string;
  name: string;
}

export interface ModelDemand {
  kind: "model";
  /** If empty, whatever the workload's own pods serve. */
  models: string[];
  /** For a discovered target, which must count only series that are labelled with its own namespace. */
  ownNamespaceOnly?: boolean | undefined;
  /** Each label must have one of its values. */
  labels: Record<string, string[]>;
  metricPrefix: string;
  /** The selector of a router's arrival counter. */
  arrivals?: string | undefined;
  /** The work of a prompt token, relative to a generated token. It is learned unless it is set. */
  promptWeight?: number | undefined;
  /** A goal for the mean time between tokens. */
  tokenLatencyGoalMs?: number | undefined;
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
  /** Zero if the event only scales the forecast. */
  minReplicas: number;
  /** How many times the usual demand is expected. */
  traffic?: number | undefined;
}

/** GPUs that several targets share. It has either `gpus` or `quota`. */
export interface PoolConfig {
  name: string;
  gpus?: number | undefined;
  quota?: { namespace: string; name: string } | undefined;
  /** What to do with GPUs that no forecast asks for: leave them free, or keep warm replicas on them. */
  spare: "free" | "warm";
}

/** What one replica serves, needs and takes to start. */
export interface ReplicaProfile {
  /** Absent until it is set or learned. */
  capacityRps?: number | undefined;
  coldStartMs: number;
  gpusPerReplica?: number | undefined;
  /** The most replicas that the target has run. It caps the forecast while capacity is only a lower bound. */
  provenReplicas?: number | undefined;
}

/** One autoscaled workload, as the config describes it. */
export interface TargetConfig {
  name: string;
  /** Absent when working from a history file alone. */
  object?: ObjectReference | undefined;
  /** Absent when the target has only schedules. */
  demand?: DemandSource | undefined;
  /** The values that the user set. The others are measured. */
  replica: Partial<ReplicaProfile>;
  gpuHourPrice?: number | undefined;
  currency: string;
  intervalMs: number;
  coverage: number;
  minReplicas: number;
  maxFloor?: number | undefined;
  /** Set only for a discovered target: the most that any setting or pin may ask for. It may be infinite. */
  floorLimit?: number | undefined;
  /** Set if an annotation asks for more than its namespace allows. The target still runs, within the limits. */
  overLimit?: Notice | undefined;
  /** The UID of the object whose annotation describes this target. */
  annotatedUid?: string | undefined;
  observe: boolean;
  pool?: PoolConfig | undefined;
  /** In a pool, a late request of this target counts this many times. */
  priority: number;
  timezone: string;
  schedules: Schedule[];
  events: DatedEvent[];
  /** Dates (yyyy-mm-dd), ranges of them (first..last), and holiday calendars, such as DE-BY. */
  holidays: string[];
  exclude: TimeRange[];
  /** Set if the settings of this target are wrong. Only its name, object and pool can then be trusted. */
  error?: Notice | undefined;
}

/** A target's config, with the replica profile that is in effect at one tick. */
export type Target = TargetConfig & ReplicaProfile;
export type SizedTarget = Target & { capacityRps: number };

export const DEFAULTS = { currency: "USD", intervalMs: 5 * MINUTE_MS, coverage: 0.95, priority: 1, timezone: "UTC" };
export const DEFAULT_COLD_START_MS = 10 * MINUTE_MS;

export function defaultConfig(name: string): TargetConfig {
  const calendar = { schedules: [], events: [], holidays: [], exclude: [] };
  return { ...DEFAULTS, ...calendar, name, replica: {}, minReplicas: 0, observe: false };
}

/** A value that the user set wins over a measured one. */
export function withProfile(config: TargetConfig, measured: Partial<ReplicaProfile> = {}): Target {
  const { replica } = config;
  return {
    ...config,
    capacityRps: replica.capacityRps ?? measured.capacityRps,
    coldStartMs: replica.coldStartMs ?? measured.coldStartMs ?? DEFAULT_COLD_START_MS,
    gpusPerReplica: replica.gpusPerReplica ?? measured.gpusPerReplica,
    provenReplicas: measured.provenReplicas,
  };
}

export function isSized(target: Target): target is SizedTarget {
  return target.capacityRps !== undefined;
}

export function tickOf({ intervalMs }: TargetConfig, nowMs: number): number {
  return alignDown(nowMs, intervalMs);
}

/** The cold start, plus a minute for the job to start and the HPA to sync. */
export function leadMs(target: Target): number {
  return target.coldStartMs + MINUTE_MS;
}

/** The time that a tick's floor must cover, because a raise at the next tick would be too late for it. */
export function coveredRange(target: Target, tickMs: number): TimeRange {
  return { fromMs: tickMs, toMs: tickMs + leadMs(target) + target.intervalMs };
}

export function objectOf({ name, object }: TargetConfig): ObjectReference {
  if (!object) throw new Error(`${name} has no object to scale`);
  return object;
}

/** A mistake in a target's settings leaves its object readable. Any other error stands for targets that could not be listed. */
export function readableObjectOf(config: TargetConfig): ObjectReference {
  const { error, object } = config;
  if (error && (!object || error.code !== "bad-config")) throw new TargetError(error.code, error.message);
  return objectOf(config);
}
