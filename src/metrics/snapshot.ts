import { NOTICE_STATUS } from "../floor/reasons.ts";
import type { TargetResult } from "../floor/result.ts";
import type { TargetConfig } from "../target.ts";
import { SECOND_MS } from "../time.ts";

export const GAUGES = {
  floor_replicas: "The floor that was decided, also in observe mode.",
  raised_replicas: "How far the object's floor stands above the user's own value.",
  forecast_requests_per_second: "The highest demand expected within one cold start.",
  upper_forecast_requests_per_second: "The upper forecast for the same stretch.",
  forecast_error_requests_per_second: "What was expected for the stretch that has just ended, less what came.",
  capacity_requests_per_second: "What one replica serves well, as set or learned.",
  cold_start_seconds: "From a pod's creation to serving, as set or measured.",
  interval_seconds: "The time between ticks.",
  last_success_timestamp_seconds: "When a run last set or confirmed the floor.",
  run_duration_seconds: "How long the last run of this target took.",
};

/** One target's last run. A value that it could not give is absent, so that the one before it stands. */
export interface Snapshot {
  target: string;
  status: TargetResult["status"];
  /** The code of what went wrong, or "none". */
  problem: string;
  values: Partial<Record<keyof typeof GAUGES, number | undefined>>;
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
  };
  const problem = status === "ok" ? undefined : notices.find(({ code }) => NOTICE_STATUS[code] === status)?.code;
  return {
    target: name,
    status,
    problem: problem ?? "none",
    values: Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)),
  };
}
