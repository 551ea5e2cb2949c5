import type { Replica, Workload } from "../floor/workload.ts";
import type { TargetConfig } from "../target.ts";

/** What a target has of its pool, in replicas. */
export interface Holding {
  /** The desired replicas that are on a node, ready or not. */
  held: number;
  /** Those, and the ones that wait for a node or for quota. */
  asked: number;
  /** A rolling update's replicas beyond the desired count. */
  surge: number;
  draining: number;
}

/** The replicas that have a node, and so hold GPUs. */
export function placedReplicas({ replicas }: Workload): Replica[] {
  return replicas.filter(({ unschedulable }) => unschedulable === undefined);
}

export function holdingOf(workload: Workload): Holding {
  const { replicas, desiredReplicas, drainingReplicas, quotaRefusal } = workload;
  // A pod that a quota refuses does not exist.
  const wanted = replicas.length + (quotaRefusal === undefined ? 0 : 1);
  return {
    held: Math.min(placedReplicas(workload).length, desiredReplicas),
    asked: desiredReplicas,
    surge: Math.max(0, wanted - desiredReplicas),
    draining: drainingReplicas,
  };
}

/** The replicas that a ResourceQuota charges for. It charges for a pod from its creation until it is gone. */
export function chargedReplicas({ replicas, drainingReplicas }: Workload): number {
  return replicas.length + drainingReplicas;
}

/** A team can set any minimum on its own autoscaler. Beyond its namespace's limit, only real pods count in a pool. */
export function countedFloor({ floorLimit = Infinity }: TargetConfig, floor: number, held = 0): number {
  return Math.min(floor, Math.max(floorLimit, held));
}
