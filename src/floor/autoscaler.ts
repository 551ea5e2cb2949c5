import type { ObjectReference } from "../target.ts";
import type { Notice } from "./reasons.ts";
import type { Workload } from "./workload.ts";

/** A floor as the object holds it: a ScaledObject may leave it unset, which means zero. */
export type FloorValue = number | null;

/** What Forewarm remembers on the object between runs. */
export interface FloorRecord {
  userValue: FloorValue;
  written: FloorValue;
  tickMs: number;
  /** The last forecast floor, held while there is no history. */
  forecastFloor?: number | undefined;
  /** What the load then needed, so that `restore --all` can tell what it would cut. */
  loadReplicas?: number | undefined;
  troubleSinceMs?: number | undefined;
  /** How far the floor stood above the stored forecast when Prometheus went down. */
  excessReplicas?: number | undefined;
  reverts: number;
  /** When the floor last left the user's value; kept only while reverts are being counted. */
  raisedAtMs?: number | undefined;
  contestedUntilMs?: number | undefined;
}

export interface Pin {
  replicas: number;
  untilMs: number;
}

/** An HPA or a ScaledObject, as far as the floor is concerned. */
export interface Scaler {
  value: FloorValue;
  /** The lowest floor that this kind of object accepts. */
  lowest: number;
  maximum: number;
  record?: FloorRecord | undefined;
  pin?: Pin | undefined;
  /** Why a raise would do nothing, if so. */
  blocked?: Notice | undefined;
  notices: Notice[];
}

/** The whole wanted state: an absent record is removed. The pin is left alone unless given; null removes it. */
export interface Change {
  value: FloorValue;
  record: FloorRecord | undefined;
  pin?: Pin | null;
}

export interface FloorEvent {
  reason: string;
  message: string;
  warning: boolean;
  timeMs: number;
}

export interface WorkloadReference {
  apiVersion: string;
  kind: string;
  namespace: string;
  name: string;
}

/** How the autoscaler reacts above the floor. */
export interface Reaction {
  /** A name may be a KEDA trigger's query. `perReplica` is the value that it aims at, if that is an average. */
  metrics: { name: string; perReplica?: number | undefined }[];
  scaleDownWindowMs?: number | undefined;
}

/** A scaler as it was read, and the ways to act on that reading. */
export interface LiveScaler extends Scaler {
  workload: WorkloadReference;
  reaction: Reaction;
  readWorkload(): Promise<Workload | undefined>;
  /** Whether the namespace has a pod of this name. */
  hasPod(name: string): Promise<boolean>;
  /** Fails with the code "conflict" if the object has changed since it was read. */
  write(change: Change): Promise<void>;
  /** Gives up field ownership, so that a server-side apply does not collide with us. */
  disown(): Promise<void>;
  announce(event: FloorEvent): Promise<void>;
  /** The replicas that the autoscaler's own metrics ask for; zero where they cannot be read. */
  replicasByMetrics(): Promise<number>;
}

export interface Cluster {
  read(object: ObjectReference): Promise<LiveScaler>;
}

/** Stands in where there is no object: resting is 1 and there is no cap. */
export const UNBOUNDED_SCALER: Scaler = { value: 1, lowest: 1, maximum: Infinity, notices: [] };

export function afterChange(scaler: Scaler, change: Change | undefined): Scaler {
  if (!change) return scaler;
  const pin = change.pin === undefined ? scaler.pin : (change.pin ?? undefined);
  return { ...scaler, value: change.value, record: change.record, pin };
}
