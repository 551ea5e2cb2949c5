import { counted } from "../wording.ts";
import { userValueOf } from "./ownership.ts";
import type { Notice } from "./reasons.ts";
import type { Scaler } from "./scaler.ts";

/**
 * An HPA that scales on waiting requests reads zero while the floor suffices, so the floor may be all that holds a
 * busy fleet. Gives the reason not to let go of it, if there is one.
 */
export function objectionToRestore(
  scaler: Scaler,
  loadReplicas: number,
  replicasByMetrics: number,
): Notice | undefined {
  const kept = Math.max(userValueOf(scaler) ?? 0, replicasByMetrics);
  if (Math.min(loadReplicas, scaler.value ?? 0) <= kept) return undefined;
  const message =
    `The load needs ${counted(loadReplicas, "replica")}, and without Forewarm's floor of ${scaler.value} only ${kept} ` +
    "would stay. Restore at a quieter time, set the minimum that you want yourself, or add --force.";
  return { code: "restore-declined", message };
}
