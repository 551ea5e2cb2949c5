import type { Decision } from "../tick/types.ts";
import { isoTime } from "../time.ts";
import { counted } from "../wording.ts";
import type { Autoscaler } from "./autoscaler.ts";
import { userValueOf } from "./ownership.ts";
import type { Notice } from "./reasons.ts";

/** An HPA on waiting requests reads zero while the floor suffices, so the floor may be all that holds a busy fleet. */
export function wouldCut(autoscaler: Autoscaler, loadReplicas: number, replicasByMetrics: number): boolean {
  return (
    !autoscaler.blocked &&
    Math.min(loadReplicas, autoscaler.value ?? 0) > Math.max(userValueOf(autoscaler) ?? 0, replicasByMetrics)
  );
}

/** The reason not to let go of the floor, if there is one. Without a measured load, the last run's record serves. */
export function objectionToRestore(
  autoscaler: Autoscaler,
  measuredLoad: number | undefined,
  replicasByMetrics: number,
): Notice | undefined {
  const { loadReplicas = 0, tickMs = 0 } = autoscaler.state ?? {};
  if (!wouldCut(autoscaler, measuredLoad ?? loadReplicas, replicasByMetrics)) return undefined;
  const [need, advice] =
    measuredLoad === undefined
      ? [
          `At ${isoTime(tickMs)} the load needed ${counted(loadReplicas, "replica")}`,
          "Restore with a config, which measures it now",
        ]
      : [`The load needs ${counted(measuredLoad, "replica")}`, "Restore at a quieter time"];
  const message = `${need}, and only Forewarm's floor of ${autoscaler.value} holds them. ${advice}, set the minimum yourself, or add --force.`;
  return { code: "restore-declined", message };
}

/** `objection` is the reason not to restore, if there is one. */
export function decideRestore(autoscaler: Autoscaler, objection: Notice | undefined): Decision {
  const floor = autoscaler.value ?? 0;
  if (!autoscaler.state && !autoscaler.pin && autoscaler.notices.length === 0) {
    return { floor, reason: "unchanged", message: "Forewarm has not changed this object.", notices: [] };
  }
  if (objection) return { floor, reason: objection.code, message: objection.message, notices: [objection] };
  const value = userValueOf(autoscaler);
  const message = "The floor is back at your own value, and Forewarm's annotations are removed.";
  return {
    floor: value ?? 0,
    reason: "restored",
    message,
    notices: [],
    change: { value, state: undefined, pin: null },
  };
}
