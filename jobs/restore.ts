import type { Decision } from "../src/tick/decide.ts";
import { presentLoad } from "../src/floor/forecast-claim.ts";
import { userValueOf } from "../src/floor/ownership.ts";
import { objectionToRestore } from "../src/floor/restore.ts";
import type { TargetResult } from "../src/floor/result.ts";
import type { LiveScaler } from "../src/floor/autoscaler.ts";
import { objectOf, type Target } from "../src/target.ts";
import { applyDecision } from "../src/tick/apply.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import { readOutlook } from "./outlook.ts";
import type { Services } from "../src/tick/services.ts";

async function decideRestore(
  scaler: LiveScaler,
  measureLoad: (() => Promise<number | undefined>) | undefined,
): Promise<Decision> {
  const floor = scaler.value ?? 0;
  if (!scaler.record && !scaler.pin && scaler.notices.length === 0) {
    return { floor, reason: "unchanged", message: "Forewarm holds nothing on this object.", notices: [] };
  }
  const value = userValueOf(scaler);
  const isCut = (value ?? 0) < floor;
  const objection =
    isCut && measureLoad && objectionToRestore(scaler, await measureLoad(), await scaler.replicasByMetrics());
  if (objection) return { floor, reason: objection.code, message: objection.message, notices: [objection] };
  const message = "The floor is the user's own again, and Forewarm's annotations are gone.";
  return {
    floor: value ?? 0,
    reason: "restored",
    message,
    notices: [],
    change: { value, record: undefined, pin: null },
  };
}

/** Puts each floor back to the user's value and leaves no trace on the object. */
export function restore(
  services: Services,
  targets: readonly Target[],
  { force }: { force: boolean },
  nowMs: number,
): Promise<TargetResult[]> {
  return eachTarget(targets, (target) =>
    applyDecision({
      cluster: services.cluster,
      name: target.name,
      object: objectOf(target),
      nowMs,
      decide: (scaler) =>
        decideRestore(
          scaler,
          force ? undefined : async () => presentLoad((await readOutlook(services, target, nowMs, scaler)).outlook),
        ),
    }),
  );
}
