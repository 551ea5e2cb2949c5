import { messageOf } from "../errors.ts";
import type { TargetResult } from "../floor/result.ts";
import type { Group } from "../pool/groups.ts";
import type { Supply } from "../pool/types.ts";
import type { TargetConfig } from "../target.ts";
import { eachTarget } from "./each-target.ts";
import { readQuota, readSupply, unknownSupply } from "./pool-supply.ts";
import type { ReadingServices } from "./services.ts";
import type { Observation } from "./types.ts";

export interface ObservedGroup {
  observations: Observation[];
  /** The results of the targets that could not be read. */
  failures: TargetResult[];
  /** Absent for a target that is in no pool. */
  supply: Supply | undefined;
}

/** Reads each target of a group with `observeOne`, and the GPUs that its pool has for them. */
export async function observeGroup(
  services: ReadingServices,
  { pool, targets, leftOut }: Group,
  observeOne: (config: TargetConfig) => Promise<Observation>,
): Promise<ObservedGroup> {
  // The quota is read at the same moment as the first pods, because history may take minutes.
  const [[quota], outcomes] = await Promise.all([
    Promise.allSettled([pool && readQuota(services, pool)]),
    eachTarget(targets, observeOne),
  ]);
  const observations = outcomes.filter((outcome) => "autoscaler" in outcome);
  const failures = outcomes.filter((outcome) => "status" in outcome);
  const found = { observations, failures };
  if (!pool) return { ...found, supply: undefined };
  if (quota.status === "rejected") return { ...found, supply: unknownSupply(pool, messageOf(quota.reason)) };
  const supply = await readSupply(services, { pool, quota: quota.value }, [...targets, ...leftOut], observations);
  return { ...found, supply };
}
