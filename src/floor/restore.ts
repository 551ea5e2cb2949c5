import { isoTime } from "../time.ts";
import { counted } from "../wording.ts";
import { userValueOf } from "./ownership.ts";
import type { Notice } from "./reasons.ts";
import type { Scaler } from "./autoscaler.ts";

/** An HPA on waiting requests reads zero while the floor suffices, so the floor may be all that holds a busy fleet. */
export function wouldCut(scaler: Scaler, loadReplicas: number, replicasByMetrics: number): boolean {
  return (
    !scaler.blocked && Math.min(loadReplicas, scaler.value ?? 0) > Math.max(userValueOf(scaler) ?? 0, replicasByMetrics)
  );
}

/** The reason not to let go of the floor, if there is one. Without a measured load, the last run's record serves. */
export function objectionToRestore(
  scaler: Scaler,
  measuredLoad: number | undefined,
  replicasByMetrics: number,
): Notice | undefined {
  const { loadReplicas = 0, tickMs = 0 } = scaler.record ?? {};
  if (!wouldCut(scaler, measuredLoad ?? loadReplicas, replicasByMetrics)) return undefined;
  const [need, advice] =
    measuredLoad === undefined
      ? [
          `At ${isoTime(tickMs)} the load needed ${counted(loadReplicas, "replica")}`,
          "Restore with a config, which measures it now",
        ]
      : [`The load needs ${counted(measuredLoad, "replica")}`, "Restore at a quieter time"];
  const message = `${need}, and only Forewarm's floor of ${scaler.value} holds them. ${advice}, set the minimum yourself, or add --force.`;
  return { code: "restore-declined", message };
}
