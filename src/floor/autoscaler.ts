import type { KubernetesObject } from "../autoscalers/kind.ts";
import type { StoreEntry } from "../store/store.ts";
import type { ObjectReference } from "../target.ts";
import { MINUTE_MS } from "../time.ts";
import type { Notice } from "./reasons.ts";
import type { Workload } from "./workload.ts";

/** A floor as the object holds it. Null means that the field is unset. */
export type FloorValue = number | null;

/** What Forewarm remembers about an autoscaler between runs. */
export interface FloorState {
  userValue: FloorValue;
  /** The last value that Forewarm wrote. */
  written: FloorValue;
  /** When Forewarm last moved the floor, which can be at any time within a tick's interval, and from what value. */
  movedAtMs?: number | undefined;
  movedFrom?: number | undefined;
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
  /** The floor in the manifest that kubectl had last applied, so that a change to it can be seen. */
  manifestValue?: number | undefined;
}

export interface Pin {
  replicas: number;
  untilMs: number;
  /** Who set it, and why. */
  by?: string | undefined;
  reason?: string | undefined;
}

/** Shows which install of Forewarm owns an object, and that it is still running. */
export interface Lease {
  /** The namespace of its store, a slash and its name. */
  install: string;
  renewedMs: number;
}

export interface WorkloadReference extends ObjectReference {
  apiVersion: string;
}

/** How the autoscaler scales above the floor. */
export interface Scaling {
  /** Its load metrics. `name` is the metric's name or query. `perReplica` is its threshold, if that is an average over replicas. */
  metrics: { name: string; perReplica?: number | undefined; thresholdPath?: (string | number)[] | undefined }[];
  /** Fields that change how it scales in other ways, such as rate limits. */
  otherRules?: string[];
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
  metadata: KubernetesObject["metadata"];
  /** The store's copy of the state, or why it could not be read. Absent on an object that a controller owns. */
  copy?: { namespace: string; entry?: StoreEntry; error?: Notice } | undefined;
  /** If the user left the floor unset, the value that the operator uses in its place. */
  unsetValue?: FloorValue;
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
  /** Set when raising the floor would do harm or be undone, so that the object is only read. */
  refusal?: Notice | undefined;
  /** These apply only while the workload is scaled to zero. */
  blockedAtZero?: Notice | undefined;
  refusalAtZero?: Notice | undefined;
  otherInstall?: Lease | undefined;
  /** The state annotation is gone, and `state` comes from the store. */
  isStateLost?: boolean | undefined;
  /** What the object shows about others who have written the floor. */
  writers?:
    | {
        /** Someone else owns the field. */
        isOwned: boolean;
        /** A server-side apply sets it. */
        isApplied: boolean;
        /** Its value in the manifest of the last client-side apply. */
        manifestValue?: number | undefined;
        changedAtMs?: number | undefined;
      }
    | undefined;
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

/** The autoscaler and the workload's controller may need this long to act on a new floor. */
const REACTION_MS = 2 * MINUTE_MS;

/** Used where there is no object to read: the resting floor is 1, and there is no maximum. */
export const DEFAULT_AUTOSCALER: Autoscaler = { value: 1, lowest: 1, maximum: Infinity, notices: [] };

/** Applies the conditions that depend on whether the workload is scaled to zero. */
export function withReplicaCount(autoscaler: Autoscaler, workload: Workload | undefined): Autoscaler {
  const { blocked, blockedAtZero, refusal, refusalAtZero } = autoscaler;
  if (workload?.desiredReplicas !== 0) return autoscaler;
  return { ...autoscaler, blocked: blocked ?? blockedAtZero, refusal: refusal ?? refusalAtZero };
}

/** The floors that the cluster may be following: the present one and, just after Forewarm moved it, the one before. */
export function floorsInEffect({ value, state }: Autoscaler, nowMs: number): number[] {
  const { movedAtMs = -Infinity, movedFrom } = state ?? {};
  return movedFrom !== undefined && nowMs - movedAtMs < REACTION_MS ? [value ?? 0, movedFrom] : [value ?? 0];
}

export function afterChange(autoscaler: Autoscaler, change: Change | undefined): Autoscaler {
  if (!change) return autoscaler;
  const pin = change.pin === undefined ? autoscaler.pin : (change.pin ?? undefined);
  // A write that moves the floor takes the field from its earlier owners.
  const writers =
    change.value === autoscaler.value
      ? autoscaler.writers
      : autoscaler.writers && { ...autoscaler.writers, isOwned: false, isApplied: false };
  return { ...autoscaler, value: change.value, state: change.state, pin, writers, isStateLost: false };
}
