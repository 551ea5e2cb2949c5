import type { Pin, Scaling } from "../floor/autoscaler.ts";
import type { TimeRange } from "../time.ts";

export const SOURCES = ["tick", "pin", "unpin", "restore"] as const;

/** One decision, as it was made. Codes are plain strings, because another release may have written them. */
export interface Entry {
  /** In whole seconds. */
  timeMs: number;
  source: (typeof SOURCES)[number];
  /** The floor that was decided. Absent if the tick failed before that. */
  floor?: number | undefined;
  /** The object's floor before and after. In observe mode, `applied` differs from `floor`. */
  previous?: number | undefined;
  applied?: number | undefined;
  reason: string;
  /** Absent in an older entry whose message differs from the one before it only in its numbers. */
  message?: string | undefined;
  notices?: { code: string; message: string }[] | undefined;
  claims?: { reason: string; replicas: number }[] | undefined;
  pin?: Pin | undefined;
  models?: string[] | undefined;
  expectedRps?: number | undefined;
  upperRps?: number | undefined;
  /** The highest demand in the interval before the tick. */
  seenRps?: number | undefined;
  capacityRps?: number | undefined;
  coldStartSeconds?: number | undefined;
  gpusPerReplica?: number | undefined;
  /** The replicas that existed just before the decision, and how many of them were ready. */
  running?: number | undefined;
  ready?: number | undefined;
  /** The grant of the target's pool. */
  pool?: { name: string; wantedReplicas: number; grantedReplicas: number; shortGpus: number } | undefined;
}

/** The interval that ended at a tick, with the replicas and the floor that the tick found. */
export interface Interval extends TimeRange {
  floor: number;
  running: number;
  ready: number;
  /** Forewarm did not set the floor, or the floor had no effect, so there is no saving to work out. */
  isObserved: boolean;
}

export const SUMS = [
  /** Minutes that a tick recorded. */
  "minutes",
  "replicaHours",
  "floorReplicaHours",
  "gpuHours",
  /** The recorded minutes in which demand and capacity were known. The next three cover only those. */
  "measuredMinutes",
  "shortMinutes",
  "requests",
  /** The requests that arrived in a short minute. */
  "lateRequests",
  /** The measured minutes in which Forewarm set the floor. The rest cover only those. */
  "comparedMinutes",
  "comparedGpuHours",
  "comparedRequests",
  "earlierGpuHours",
  "earlierShortMinutes",
  "earlierLateRequests",
  /** A standard HPA was simulated, because the earlier autoscaler could not be modelled. */
  "standInMinutes",
] as const;

export type Sums = Record<(typeof SUMS)[number], number>;

/** One local day of one target, with the price of a GPU-hour on that day. */
export interface DayTotals extends Sums {
  price?: { amount: number; currency: string } | undefined;
}

/** By date (yyyy-mm-dd). */
export type Days = Record<string, DayTotals>;

/** The autoscaler as the first recorded tick found it. Savings are measured against it. */
export interface EarlierSetup {
  seenMs: number;
  minimum: number;
  /** Absent if it had none. */
  maximum?: number | undefined;
  scaling: Scaling;
}

export interface Totals {
  earlier?: EarlierSetup | undefined;
  days: Days;
}

/** The part of a journal that each tick rewrites. */
export interface Recent extends Totals {
  entries: Entry[];
  /** Intervals that are not in `days` yet, because their demand has not been read. */
  uncounted: Interval[];
  /** The tick that was added last. */
  lastTickMs?: number | undefined;
}
