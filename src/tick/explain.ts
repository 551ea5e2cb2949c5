import { floorsInEffect } from "../floor/autoscaler.ts";
import { readOnlyReason, restingFloor, userValueOf } from "../floor/ownership.ts";
import type { Notice } from "../floor/reasons.ts";
import { type Basis, type TargetResult, withNotices } from "../floor/result.ts";
import { checkWarmUp } from "../floor/workload.ts";
import { SECOND_MS } from "../time.ts";
import { wholePercent } from "../wording.ts";
import type { Forecast, Observation, Proposal } from "./types.ts";

/** Checks the replicas of an earlier raise, as far as they are still wanted. */
function warmUpNotices({ target, autoscaler, workload, pods, nowMs }: Observation, floor: number): Notice[] {
  const { state, value, blocked } = autoscaler;
  const raised = Math.min(value ?? 0, floor);
  if (!workload || !state || blocked || readOnlyReason(autoscaler, nowMs) || raised <= (userValueOf(autoscaler) ?? 0))
    return [];
  const dueReplicas = Math.min(raised, ...floorsInEffect(autoscaler, nowMs));
  const timing = { coldStartMs: target.coldStartMs, nodeWaitMs: pods.nodeWaitMs };
  return checkWarmUp({ ...workload, ...timing, floor: raised, dueReplicas }, nowMs);
}

function idleSchedules({ target, autoscaler }: Observation): Notice[] {
  const resting = restingFloor(target, autoscaler);
  return target.schedules
    .filter(({ minReplicas }) => minReplicas < resting)
    .map(({ name, minReplicas }) => ({
      code: "schedule-below-resting",
      message: `The schedule "${name}" has no effect: it asks for ${minReplicas}, and the resting floor is ${resting}. A schedule can only raise the floor. Lower the resting floor, and schedule the busy hours instead.`,
    }));
}

function burstOrigin(allowance = 0): { bursts?: string } {
  if (allowance < 0.005) return {};
  return {
    bursts: `History coarser than one minute hides short bursts, so ${wholePercent(allowance)} is added to its demand.`,
  };
}

/** Adds what the decision was based on, and whether earlier raises have worked. */
export function explain(
  result: TargetResult,
  observation: Observation,
  forecast: Forecast,
  proposal: Proposal,
): TargetResult & { basis: Basis } {
  const { target, history, pods } = observation;
  const made = forecast.kind === "forecast" ? forecast : undefined;
  const basis = {
    models: made?.demand.models,
    expected: made?.demand.expectedRps,
    upper: proposal.upperRps,
    error: made?.errorRps,
    capacity: target.capacityRps,
    coldStartSeconds: target.coldStartMs / SECOND_MS,
    origins: { ...history.origins, ...pods.origins, ...burstOrigin(made?.demand.burstAllowance) },
  };
  return {
    ...withNotices(result, [...warmUpNotices(observation, result.floor ?? 0), ...idleSchedules(observation)]),
    basis,
  };
}
