import { MINUTE_MS } from "../time.ts";
import { counted, span } from "../wording.ts";
import type { Notice } from "./reasons.ts";

/** A pod or, in a LeaderWorkerSet, a whole group of them. */
export interface Replica {
  id: string;
  /** Identifies the pod template that it was made from. */
  revision: string;
  /** Set if the workload itself shows that it was created to replace an older replica. */
  isReplacement?: boolean;
  createdMs: number;
  scheduledMs: number | undefined;
  /** Absent while it is not ready. */
  readyMs: number | undefined;
  hasRestarted: boolean;
  /** What the scheduler says while it finds no node. */
  unschedulable: string | undefined;
}

export interface Workload {
  /** Without those that are terminating. */
  replicas: Replica[];
  /** Replicas that are terminating, and still hold their GPUs. */
  drainingReplicas: number;
  /** The workload's `spec.replicas`. */
  desiredReplicas: number;
  /** Every pod that the workload has, in any state. */
  podNames: string[];
  /** Zero if it asks for no device. Absent if it asks for devices that cannot be counted as GPUs. */
  gpusPerReplica: number | undefined;
  /** The name of its GPUs in a ResourceQuota, without "requests.". For example, nvidia.com/gpu. */
  gpuResource: string | undefined;
  /** The API server's message, while a ResourceQuota keeps a Deployment from creating pods. */
  quotaRefusal: string | undefined;
  /** Changes when the pods' images, arguments, GPUs or choice of nodes do. */
  fingerprint: string;
  gracePeriodSeconds: number;
  /** Without a probe, a pod is Ready long before its model is loaded. */
  hasProbe: boolean;
  /** The words of the containers' commands and arguments. */
  commandWords: string[];
}

export interface WarmUp extends Pick<Workload, "replicas" | "drainingReplicas" | "quotaRefusal"> {
  floor: number;
  /** The replicas that should exist by now. This is less than the floor just after a raise. */
  dueReplicas: number;
  coldStartMs: number;
  /** How long new nodes usually take; zero if that is not known. */
  nodeWaitMs: number;
}

const SLACK_MS = 2 * MINUTE_MS;
/** Kubernetes cuts the name of a Deployment's pod to this length, and then adds five random characters. */
const POD_PREFIX_LENGTH = 58;
const LONGEST_HASH = 10;
const HASH_CHARACTER = "[4-9bcdf]";

/**
 * Matches a workload's pods. Those of a Deployment end in a hash and a suffix, and those of a StatefulSet or
 * LeaderWorkerSet in numbers. Where a name may have been cut, only the characters of a real hash are accepted, since a
 * word such as "canary" could stand in the same place.
 */
export function podPattern(workloadName: string): string {
  const prefix = `${workloadName}-`.slice(0, POD_PREFIX_LENGTH);
  const room = POD_PREFIX_LENGTH - prefix.length;
  const hashes = [
    room >= 3 && `[a-z0-9]{1,${Math.min(LONGEST_HASH, room - 2)}}-`,
    room >= 2 && room <= LONGEST_HASH + 1 && `${HASH_CHARACTER}{${room - 1}}-`,
    room <= LONGEST_HASH && `${HASH_CHARACTER}{${room}}`,
  ].filter(Boolean);
  return `${prefix.replaceAll(".", String.raw`\.`)}((${hashes.join("|")})[a-z0-9]{5}|[0-9-]+)`;
}

export function isPodOf(workloadName: string, pod: string): boolean {
  return new RegExp(`^${podPattern(workloadName)}$`).test(pod);
}

/** Whether the replicas that a raise asked for are coming. A lack of GPUs shows well before they are due. */
export function checkWarmUp(warmUp: WarmUp, nowMs: number): Notice[] {
  const { replicas, drainingReplicas, quotaRefusal, floor, dueReplicas, coldStartMs, nodeWaitMs } = warmUp;
  const unready = replicas.filter(({ readyMs }) => readyMs === undefined);
  const ready = replicas.length - unready.length;
  if (ready >= floor) return [];
  const count = `Only ${ready} of ${counted(floor, "replica")} are ready`;
  if (quotaRefusal !== undefined && replicas.length < floor) {
    const message = `${count}, because a ResourceQuota refuses more pods ("${quotaRefusal.slice(0, 300)}"). Raise the quota, or share it through a pool.`;
    return [{ code: "quota-exceeded", message }];
  }

  const stuck = unready.filter(
    ({ unschedulable, createdMs }) => unschedulable && nowMs - createdMs > nodeWaitMs + SLACK_MS,
  );
  const [first] = stuck;
  if (first) {
    const cause = first.unschedulable!.slice(0, 200);
    const code = /gpu|mig-|tpu|neuron|(nvidia|amd)\.com|allocate all claims/i.test(cause) ? "no-gpu" : "not-ready";
    const message = `${count}, and no node has room for ${stuck.length} ("${cause}"). Check the node pool's limit and quota.`;
    return [{ code, message }];
  }
  const late = unready.filter(({ createdMs }) => nowMs - createdMs > coldStartMs + SLACK_MS);
  if (late.length > 0) {
    const message = `${count}; ${late.length} took longer than the cold start of ${span(coldStartMs)}. Check those pods' logs and events.`;
    return [{ code: "not-ready", message }];
  }
  // A StatefulSet, for one, creates a pod only when the one that it replaces has drained.
  if (replicas.length + drainingReplicas >= dueReplicas) return [];
  return [
    {
      code: "not-ready",
      message: `${count}, and only ${replicas.length} exist. Check the workload's events and quotas.`,
    },
  ];
}
