import type { Autoscaler } from "../src/floor/autoscaler.ts";
import { userValueOf } from "../src/floor/ownership.ts";
import type { Notice } from "../src/floor/reasons.ts";
import { decideRestore, objectionToRestore } from "../src/floor/restore.ts";
import type { TargetResult } from "../src/floor/result.ts";
import { size } from "../src/forecast/sizing.ts";
import { isSized, objectOf, type TargetConfig, withProfile } from "../src/target.ts";
import { apply } from "../src/tick/apply.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import { forecast } from "../src/tick/forecast.ts";
import { observe } from "../src/tick/observe.ts";
import type { Services } from "../src/tick/services.ts";
import { MINUTE_MS } from "../src/time.ts";

async function checkLoad(
  services: Services,
  config: TargetConfig,
  autoscaler: Autoscaler,
  nowMs: number,
): Promise<Notice | undefined> {
  if ((userValueOf(autoscaler) ?? 0) >= (autoscaler.value ?? 0)) return undefined;
  // The load is measured now, not at the last tick.
  const observation = await observe(services, { ...config, intervalMs: MINUTE_MS }, nowMs);
  const [{ target }, made] = [observation, forecast(observation)];
  const isFresh = made.kind === "forecast" && !made.outage && !made.demand.hasGap && isSized(target);
  const { replicasByMetrics } = await services.cluster.readHpaStatus(autoscaler.live!);
  return objectionToRestore(
    autoscaler,
    isFresh ? size(made.demand, target).loadReplicas : undefined,
    replicasByMetrics,
  );
}

/** Puts each floor back to the user's value, and removes Forewarm's annotations. */
export function restore(
  services: Services,
  configs: readonly TargetConfig[],
  { force }: { force: boolean },
  nowMs: number,
): Promise<TargetResult[]> {
  return eachTarget(configs, async (config) => {
    const situation = { target: withProfile(config), autoscaler: await services.cluster.read(objectOf(config)), nowMs };
    return apply(services, situation, async (autoscaler) =>
      decideRestore(autoscaler, force ? undefined : await checkLoad(services, config, autoscaler, nowMs)),
    );
  });
}
