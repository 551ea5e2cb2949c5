import type { TargetResult } from "../src/floor/result.ts";
import { objectOf, type TargetConfig, withProfile } from "../src/target.ts";
import { apply } from "../src/tick/apply.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import { decideWithPin } from "../src/tick/pin.ts";
import type { Services } from "../src/tick/services.ts";

export interface PinRequest {
  /** If absent, the floor is held where it is now. */
  replicas?: number | undefined;
  lengthMs: number;
}

/** Does not query Prometheus, because a Prometheus outage may be the reason for the pin. */
export function pin(
  services: Services,
  configs: readonly TargetConfig[],
  request: PinRequest,
  nowMs: number,
): Promise<TargetResult[]> {
  return eachTarget(configs, async (config) => {
    const situation = {
      target: withProfile(config),
      autoscaler: await services.cluster.read(objectOf(config)),
      nowMs,
      notices: [],
    };
    return apply(services, situation, (autoscaler) => {
      const wanted = { replicas: request.replicas ?? autoscaler.value ?? 0, untilMs: nowMs + request.lengthMs };
      return decideWithPin({ ...situation, autoscaler }, { kind: "skipped" }, wanted);
    });
  });
}
