import type { Workload } from "../floor/workload.ts";

/** What a target has of its pool, in replicas. */
export interface Holding {
  /** On a node, ready or not. */
  held: number;
  /** Those, and the ones that wait for a node or for quota. */
  asked: number;
  draining: number;
}

export function holdingOf({ replicas, desiredReplicas, drainingReplicas, quotaRefusal }: Workload): Holding {
  // A rolling update asks for a pod beyond the desired count, which a full quota refuses.
  const existing = replicas.length + (quotaRefusal === undefined ? 0 : 1);
  return {
    held: replicas.filter(({ unschedulable }) => unschedulable === undefined).length,
    asked: Math.max(existing, desiredReplicas),
    draining: drainingReplicas,
  };
}

/** The replicas that a ResourceQuota charges for. It charges for a pod from its creation until it is gone. */
export function chargedReplicas({ replicas, drainingReplicas }: Workload): number {
  return replicas.length + drainingReplicas;
}
