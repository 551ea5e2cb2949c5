import type { Autoscaler } from "../floor/autoscaler.ts";
import { wouldCut } from "../floor/restore.ts";
import { size } from "../forecast/sizing.ts";
import { isSized, type TargetConfig } from "../target.ts";
import { isoTime, MINUTE_MS, SECOND_MS } from "../time.ts";
import { counted } from "../wording.ts";
import { forecast } from "./forecast.ts";
import { observe } from "./observe.ts";
import type { Services } from "./services.ts";

/** A person is waiting, perhaps because Prometheus is down. */
const READ_WITHIN_MS = 15 * SECOND_MS;

/** The replicas that the load needs now. Undefined if that cannot be measured. */
export async function measureLoad(
  services: Services,
  config: TargetConfig,
  nowMs: number,
): Promise<number | undefined> {
  if (!config.demand || config.error) return undefined;
  // The load is measured now, not at the last tick.
  const observation = await observe(
    services,
    { ...config, intervalMs: MINUTE_MS },
    nowMs,
    AbortSignal.timeout(READ_WITHIN_MS),
  );
  const [{ target }, made] = [observation, forecast(observation)];
  const isFresh = made.kind === "forecast" && !made.outage && !made.demand.hasGap && isSized(target);
  return isFresh ? size(made.demand, target).loadReplicas : undefined;
}

/**
 * Says why the floor should not be lowered to `floor` by hand, if that would remove replicas that the load needs.
 * Where the load cannot be measured, the last run's figure is used.
 */
export async function checkCut(
  services: Services,
  config: TargetConfig,
  autoscaler: Autoscaler,
  floor: number,
  nowMs: number,
): Promise<string | undefined> {
  if (floor >= (autoscaler.value ?? 0)) return undefined;
  const measured = await measureLoad(services, config, nowMs);
  const { replicasByMetrics } = await services.cluster.readHpaStatus(autoscaler.live!);
  const { loadReplicas = 0, tickMs = 0 } = autoscaler.state ?? {};
  if (!wouldCut(autoscaler, floor, measured ?? loadReplicas, replicasByMetrics)) return undefined;
  const need =
    measured === undefined
      ? `At ${isoTime(tickMs)} the load needed ${counted(loadReplicas, "replica")}`
      : `The load needs ${counted(measured, "replica")}`;
  return `${need}, and only the floor of ${autoscaler.value} keeps them running.`;
}
