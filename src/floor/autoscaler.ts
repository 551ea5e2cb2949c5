import type { ObjectReference } from "../target.ts";
import type { Notice } from "./reasons.ts";

/** A floor as the object holds it. Null means that the field is unset. */
export type FloorValue = number | null;

/** What Forewarm remembers about an autoscaler between runs. */
export interface FloorState {
  userValue: FloorValue;
  /** The last value that Forewarm wrote. */
  written: FloorValue;
  tickMs: number;
  /** The last forecast floor, which is held while there is no history. */
  forecastFloor?: number | undefined;
  /** The replicas that the load needed at that tick, so that `restore --all` can check what it would remove. */
  loadReplicas?: number | undefined;
  /** When history stopped arriving. */
  troubleSinceMs?: number | undefined;
  /** How far the floor was above the stored forecast when Prometheus went down. */
  excessReplicas?: number | undefined;
  reverts: number;
  /** When the floor was last raised from the user's value. It is kept only while reverts are being counted. */
  raisedAtMs?: number | undefined;
  contestedUntilMs?: number | undefined;
}

export interface Pin {
  replicas: number;
  untilMs: number;
  /** Who set it, and why. */
  by?: string | undefined;
  reason?: string | undefined;
}

export interface WorkloadReference extends ObjectReference {
  apiVersion: string;
}

/** How the autoscaler scales above the floor. */
export interface Scaling {
  /** Its load metrics. `name` is the metric's name or query. `perReplica` is its threshold, if that is an average over replicas. */
  metrics: { name: string; perReplica?: number | undefined }[];
  scaleDownWindowMs?: number | undefined;
  /** Times at which the autoscaler keeps replicas by itself. `start` and `end` are cron expressions. */
  cronTriggers?: { start: string; end: string; timezone: string; replicas: number }[];
}

/** The parts of an autoscaler that exist only in a real cluster. */
export interface LiveObject {
  reference: ObjectReference;
  workload: WorkloadReference;
  scaling: Scaling;
  /** The HPA that does the scaling: the object itself, or one that its controller made. */
  hpaName: string;
  metadata: { uid: string; resourceVersion: string; managedFields: { manager?: string | undefined }[] };
}

/** An autoscaler of any kind, as it was when it was read. */
export interface Autoscaler {
  value: FloorValue;
  /** The lowest floor that this kind of object accepts. */
  lowest: number;
  maximum: number;
  state?: FloorState | undefined;
  pin?: Pin | undefined;
  /** Set when a higher floor would have no effect. */
  blocked?: Notice | undefined;
  notices: Notice[];
  live?: LiveObject;
}

export type LiveAutoscaler = Autoscaler & { live: LiveObject };

/** What to write. An absent state is removed. An absent pin is left as it is, and a null pin is removed. */
export interface Change {
  value: FloorValue;
  state: FloorState | undefined;
  pin?: Pin | null;
}

/** Used where there is no object to read: the resting floor is 1, and there is no maximum. */
export const DEFAULT_AUTOSCALER: Autoscaler = { value: 1, lowest: 1, maximum: Infinity, notices: [] };

export function afterChange(autoscaler: Autoscaler, change: Change | undefined): Autoscaler {
  if (!change) return autoscaler;
  const pin = change.pin === undefined ? autoscaler.pin : (change.pin ?? undefined);
  return { ...autoscaler, value: change.value, state: change.state, pin };
}
