import { NOTICE_STATUS } from "../floor/reasons.ts";
import type { TargetResult } from "../floor/result.ts";
import type { PoolShare } from "../pool/types.ts";
import type { TargetConfig } from "../target.ts";
import { SECOND_MS } from "../time.ts";

export const GAUGES = {
  floor_replicas: "The floor that was decided, also in observe mode.",
  raised_replicas: "How far the object's floor is above the user's own value.",
  forecast_requests_per_second: "The highest demand expected within one cold start.",
  upper_forecast_requests_per_second: "The upper forecast for the same time.",
  forecast_error_requests_per_second: "The demand expected for the time that has just ended, minus the actual demand.",
  capacity_requests_per_second: "The demand that one replica serves within the latency goal, as set or learned.",
  cold_start_seconds: "The time from a pod's creation until it serves, as set or measured.",
  interval_seconds: "The time between ticks.",
  last_success_timestamp_seconds: "When a run last set or confirmed the floor.",
  run_duration_seconds: "How long the last run of this target, or of its pool, took.",
};

/** These also have the label `pool`. The first three are the same for every member of a pool. */
export const POOL_GAUGES = {
  pool_size_gpus: "The size of the target's pool.",
  pool_taken_gpus: "The GPUs of the pool that other workloads hold, and members that failed or were left out.",
  pool_short_gpus: "How many more GPUs the pool needs for the expected demand of its members.",
  pool_granted_gpus: "The GPUs that the pool sets aside for the target.",
  pool_wanted_gpus: "The GPUs of the floor that the target would have with no pool.",
};

export type GaugeName = keyof typeof GAUGES | keyof typeof POOL_GAUGES;

/** One target's last run. A value that the run could not give is absent, so that the earlier value is kept. */
export interface Snapshot {
  target: string;
  pool?: string | undefined;
  status: TargetResult["status"];
  /** The code of what went wrong, or "none". */
  problem: string;
  values: Partial<Record<GaugeName, number | undefined>>;
}

function poolValues(share: PoolShare): Record<keyof typeof POOL_GAUGES, number> {
  return {
    pool_size_gpus: share.gpus,
    pool_taken_gpus: share.takenGpus,
    pool_short_gpus: share.shortGpus,
    pool_granted_gpus: share.gpusPerReplica * share.grantedReplicas,
    pool_wanted_gpus: share.gpusPerReplica * share.wantedReplicas,
  };
}

export function snapshotOf(target: TargetConfig, result: TargetResult, nowMs: number): Snapshot {
  const { name, status, floor, applied, userValue = 0, basis, seconds, notices } = result;
  const isDecided = floor !== null && result.reason !== "future-tick";
  const values = {
    floor_replicas: floor ?? undefined,
    raised_replicas: applied === undefined ? undefined : Math.max(0, applied - userValue),
    forecast_requests_per_second: basis?.expected,
    upper_forecast_requests_per_second: basis?.upper,
    forecast_error_requests_per_second: basis?.error,
    capacity_requests_per_second: basis?.capacity,
    cold_start_seconds: basis?.coldStartSeconds,
    interval_seconds: target.intervalMs / SECOND_MS,
    last_success_timestamp_seconds: isDecided ? nowMs / SECOND_MS : undefined,
    run_duration_seconds: seconds,
    ...(result.pool && poolValues(result.pool)),
  };
  const problem = status === "ok" ? undefined : notices.find(({ code }) => NOTICE_STATUS[code] === status)?.code;
  return {
    target: name,
    pool: target.pool?.name,
    status,
    problem: problem ?? "none",
    values: Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)),
  };
}
