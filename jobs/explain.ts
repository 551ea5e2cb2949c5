import { userValueOf } from "../src/floor/ownership.ts";
import type { Notice } from "../src/floor/reasons.ts";
import type { Basis } from "../src/floor/result.ts";
import type { Scaler } from "../src/floor/autoscaler.ts";
import { checkWarmUp } from "../src/floor/workload.ts";
import { SECOND_MS } from "../src/time.ts";
import type { Inputs } from "./inputs.ts";
import type { Reading } from "./outlook.ts";

export function basisOf({ target, outlook, origins, errorRps }: Reading): Basis {
  const forecast = outlook.kind === "forecast" ? outlook.forecast : undefined;
  return {
    models: forecast?.models,
    expected: forecast?.expectedRps,
    upper: forecast?.upperRps,
    error: errorRps,
    capacity: target.capacityRps,
    coldStartSeconds: target.coldStartMs / SECOND_MS,
    origins,
  };
}

/** Checks the replicas of an earlier raise, as far as they are still wanted. */
export function warmUpNotices(
  { target, workload, usualWaitMs }: Inputs,
  scaler: Scaler,
  floor: number,
  nowMs: number,
): Notice[] {
  const { record, value, blocked } = scaler;
  const raised = Math.min(value ?? 0, floor);
  if (!workload || !record || blocked || raised <= (userValueOf(scaler) ?? 0)) return [];
  const { replicas } = workload;
  return checkWarmUp(
    { replicas, floor: raised, sinceMs: record.tickMs, coldStartMs: target.coldStartMs, usualWaitMs },
    nowMs,
  );
}
