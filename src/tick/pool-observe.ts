import type { TargetResult } from "../floor/result.ts";
import type { Group } from "../pool/groups.ts";
import type { Supply } from "../pool/types.ts";
import type { TargetConfig } from "../target.ts";
import { eachTarget } from "./each-target.ts";
import type { ReadingServices } from "./services.ts";
import type { Observation } from "./types.ts";

export interface ObservedGroup {
  observations: Observation[];
  /** The results of the targets that could not be read. */
  failures: TargetResult[];
  /** Absent for a target that is in no pool. */
  supply: Supply | undefined;
}

/** Reads each target of a group with `observeOne`, and then the GPUs that its pool has for them. */
export async function observeGroup(
  _services: ReadingServices,
  { pool, targets }: Group,
  observeOne: (config: TargetConfig) => Promise<Observation>,
): Promise<ObservedGroup> {
  const outcomes = await eachTarget(targets, observeOne);
  const observations = outcomes.filter((outcome) => "autoscaler" in outcome);
  const failures = outcomes.filter((outcome) => "status" in outcome);
  return { observations, failures, supply: pool && { pool, gpus: pool.gpus ?? 0, takenGpus: 0 } };
}
