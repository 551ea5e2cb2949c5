import type { Notice } from "../floor/reasons.ts";
import type { PoolConfig } from "../target.ts";
import type { Forecast, Grant, Observation, Proposal } from "../tick/types.ts";

/** The GPUs that a pool has for the members that are being decided. */
export interface Supply {
  pool: PoolConfig;
  /** The pool's size: its `gpus`, or the limit of its quota. */
  gpus: number;
  /** The part of it that other workloads hold, and members that failed or are left out. */
  takenGpus: number;
  /** Set if the size, or what a member holds, cannot be read. The members then share only what they already have. */
  unknown?: Notice | undefined;
}

/** One target, as the allocation sees it. */
export interface Member {
  observation: Observation;
  forecast: Forecast;
  proposal: Proposal;
  /** The replicas that hold GPUs now, ready or not. Default: the observed pods, or else the floor. */
  heldReplicas?: number | undefined;
}

/** A target's part in its pool at one tick. */
export interface PoolShare {
  /** The pool's name and size. */
  name: string;
  gpus: number;
  /** GPUs that other workloads hold, and members that failed or are left out. */
  takenGpus: number;
  /** How many more GPUs the pool would need for the expected demand of all its members. */
  shortGpus: number;
  gpusPerReplica: number;
  /** What its expected demand and people's values need, with no safety margin. */
  neededReplicas: number;
  /** The floor that it would have with no pool. */
  wantedReplicas: number;
  /** What the pool sets aside for it: its floor, or more if its autoscaler runs more. */
  grantedReplicas: number;
}

export type PoolGrant = Grant & { pool?: PoolShare | undefined };

/** A member with its grant. */
export type Granted = Member & { grant: PoolGrant };
