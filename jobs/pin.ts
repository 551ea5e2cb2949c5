import type { Pin } from "../src/floor/autoscaler.ts";
import { declined } from "../src/floor/restore.ts";
import type { TargetResult } from "../src/floor/result.ts";
import { type TargetConfig, withProfile } from "../src/target.ts";
import { applyByHand } from "../src/tick/apply.ts";
import { checkCut } from "../src/tick/check-cut.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import { decideWithPin } from "../src/tick/pin.ts";
import { recordCommand } from "../src/tick/record.ts";
import type { Services } from "../src/tick/services.ts";

export interface PinRequest {
  /** If absent, the floor is held where it is now. */
  replicas?: number | undefined;
  lengthMs: number;
  reason?: string | undefined;
  force?: boolean | undefined;
}

/** Works without Prometheus, because a Prometheus outage may be the reason for the pin. */
export async function pin(
  services: Services,
  configs: readonly TargetConfig[],
  request: PinRequest,
  nowMs: number,
): Promise<TargetResult[]> {
  const by = await services.cluster.readUserName().catch(() => undefined);
  return eachTarget(configs, async (config) => {
    let wanted: Pin | undefined;
    const result = await applyByHand(services, config, nowMs, async (autoscaler) => {
      // No tick could end a pin on a target whose settings are wrong.
      const refusal = config.error ?? autoscaler.refusal;
      if (refusal) return declined(autoscaler, refusal);
      const replicas = request.replicas ?? autoscaler.value ?? 0;
      const cut = request.force ? undefined : await checkCut(services, config, autoscaler, replicas, nowMs);
      if (cut)
        return declined(autoscaler, { code: "pin-declined", message: `${cut} Pin a higher number, or add --force.` });
      wanted = { replicas, untilMs: nowMs + request.lengthMs, by, reason: request.reason };
      return decideWithPin(
        { target: withProfile(config), autoscaler, nowMs, notices: [] },
        { kind: "skipped" },
        wanted,
      );
    });
    return recordCommand(services, config, result, nowMs, "pin", wanted);
  });
}
