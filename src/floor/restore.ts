import type { Decision } from "../tick/types.ts";
import type { Autoscaler } from "./autoscaler.ts";
import { userValueOf } from "./ownership.ts";
import type { Notice } from "./reasons.ts";

/**
 * Whether lowering the floor to `floor` would remove replicas that the load needs. An HPA on waiting requests reads zero
 * while the floor is high enough, so the floor may be the only thing that keeps them.
 */
export function wouldCut(
  autoscaler: Autoscaler,
  floor: number,
  loadReplicas: number,
  replicasByMetrics: number,
): boolean {
  return !autoscaler.blocked && Math.min(loadReplicas, autoscaler.value ?? 0) > Math.max(floor, replicasByMetrics);
}

export function declined({ value }: Autoscaler, objection: Notice): Decision {
  return { floor: value ?? 0, reason: objection.code, message: objection.message, notices: [objection] };
}

export function decideRestore(autoscaler: Autoscaler): Decision {
  if (!autoscaler.state && !autoscaler.pin && !autoscaler.notices.some(({ code }) => code === "bad-pin")) {
    return {
      floor: autoscaler.value ?? 0,
      reason: "unchanged",
      message: "Forewarm has not changed this object.",
      notices: [],
    };
  }
  const value = userValueOf(autoscaler);
  const message = "The floor is back at your own value, and Forewarm's state and pin are removed.";
  return {
    floor: value ?? 0,
    reason: "restored",
    message,
    notices: [],
    change: { value, state: undefined, pin: null },
  };
}
