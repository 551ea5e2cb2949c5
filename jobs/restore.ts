import type { Autoscaler } from "../src/floor/autoscaler.ts";
import { userValueOf } from "../src/floor/ownership.ts";
import type { Notice } from "../src/floor/reasons.ts";
import { decideRestore, declined } from "../src/floor/restore.ts";
import type { TargetResult } from "../src/floor/result.ts";
import type { TargetConfig } from "../src/target.ts";
import { applyByHand } from "../src/tick/apply.ts";
import { checkCut } from "../src/tick/check-cut.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import { recordCommand } from "../src/tick/record.ts";
import type { Services } from "../src/tick/services.ts";

const ADVICE = "Restore at a quieter time, set the minimum yourself, or add --force.";

/** Why the floor should not be restored now, if there is a reason. */
export async function checkRestore(
  services: Services,
  config: TargetConfig,
  autoscaler: Autoscaler,
  nowMs: number,
): Promise<Notice | undefined> {
  const cut = await checkCut(services, config, autoscaler, userValueOf(autoscaler) ?? 0, nowMs);
  return cut === undefined ? undefined : { code: "restore-declined", message: `${cut} ${ADVICE}` };
}

/** Puts each floor back to the user's value, and removes Forewarm's state. */
export function restore(
  services: Services,
  configs: readonly TargetConfig[],
  { force }: { force: boolean },
  nowMs: number,
): Promise<TargetResult[]> {
  return eachTarget(configs, async (config) => {
    const result = await applyByHand(services, config, nowMs, async (autoscaler) => {
      const objection = force ? undefined : await checkRestore(services, config, autoscaler, nowMs);
      return objection ? declined(autoscaler, objection) : decideRestore(autoscaler);
    });
    return recordCommand(services, config, result, nowMs, "restore");
  });
}
