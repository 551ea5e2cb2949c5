import { MINUTE_MS } from "../time.ts";
import { counted, span } from "../wording.ts";
import type { Notice } from "./reasons.ts";

/** A pod or, in a LeaderWorkerSet, a whole group of them. */
export interface Replica {
  id: string;
  /** Of the pod template that it was made from. */
  revision: string;
  createdMs: number;
  scheduledMs: number | undefined;
  /** Absent while it is not ready. */
  readyMs: number | undefined;
  hasRestarted: boolean;
  /** What the scheduler says while it finds no node. */
  unschedulable: string | undefined;
}

export interface Workload {
  replicas: Replica[];
  gpusPerReplica: number;
  /** Changes when the pods' images, arguments or GPUs do. */
  fingerprint: string;
  gracePeriodSeconds: number;
  /** Without a probe, a pod is Ready long before its model is loaded. */
  hasProbe: boolean;
  /** The words of the containers' commands and arguments. */
  commandWords: string[];
}

export interface WarmUp {
  replicas: readonly Replica[];
  floor: number;
  /** When the floor was last written. */
  sinceMs: number;
  coldStartMs: number;
  /** How long new nodes usually take; zero if that is not known. */
  nodeWaitMs: number;
}

const SLACK_MS = 2 * MINUTE_MS;
/** Kubernetes cuts a pod's name to 58 characters before its suffix, which eats into the hash after a name of over 46. */
const POD_PREFIX_LENGTH = 58;
const LONGEST_WHOLE_NAME = 46;

/** A Deployment's pods end in a hash and a suffix; those of a StatefulSet or LeaderWorkerSet in numbers. */
export function podPattern(workloadName: string): string {
  const prefix = `${workloadName}-`.slice(0, POD_PREFIX_LENGTH).replaceAll(".", String.raw`\.`);
  return prefix + (workloadName.length > LONGEST_WHOLE_NAME ? "[a-z0-9-]+" : "([a-z0-9]+-[a-z0-9]{5}|[0-9-]+)");
}

export function isPodOf(workloadName: string, pod: string): boolean {
  return new RegExp(`^${podPattern(workloadName)}$`).test(pod);
}

/** Whether the replicas that a raise asked for are coming. A lack of GPUs shows well before they are due. */
export function checkWarmUp({ replicas, floor, sinceMs, coldStartMs, nodeWaitMs }: WarmUp, nowMs: number): Notice[] {
  const unready = replicas.filter(({ readyMs }) => readyMs === undefined);
  const ready = replicas.length - unready.length;
  if (ready >= floor) return [];
  const count = `Only ${ready} of ${counted(floor, "replica")} are ready`;

  const stuck = unready.filter(
    ({ unschedulable, createdMs }) => unschedulable && nowMs - createdMs > nodeWaitMs + SLACK_MS,
  );
  const [first] = stuck;
  if (first) {
    const said = first.unschedulable!.slice(0, 200);
    const lack = /gpu|mig-|tpu|neuron/i.test(said) ? "no-gpu" : "not-ready";
    const message = `${count}, and no node has room for ${stuck.length} ("${said}"). Check the node pool's limit and quota.`;
    return [{ code: lack, message }];
  }
  const late = unready.filter(({ createdMs }) => nowMs - createdMs > coldStartMs + SLACK_MS);
  if (late.length > 0) {
    const message = `${count}; ${late.length} took longer than the cold start of ${span(coldStartMs)}. Check those pods' logs and events.`;
    return [{ code: "not-ready", message }];
  }
  if (replicas.length >= floor || nowMs - sinceMs <= SLACK_MS) return [];
  return [
    {
      code: "not-ready",
      message: `${count}, and only ${replicas.length} exist. Check the workload's events and quotas.`,
    },
  ];
}
