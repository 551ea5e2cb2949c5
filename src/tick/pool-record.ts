import type { TargetResult } from "../floor/result.ts";
import type { Group } from "../pool/groups.ts";
import { eachTarget } from "./each-target.ts";
import { record, recordFailure } from "./record.ts";
import type { Services } from "./services.ts";
import type { Observation } from "./types.ts";

/** Records the result of each target. It comes after every patch of the group, so a slow store delays none of them. */
export function recordGroup(
  services: Services,
  { targets }: Group,
  observations: readonly Observation[],
  results: readonly TargetResult[],
  nowMs: number,
): Promise<TargetResult[]> {
  return eachTarget(targets, (config) => {
    const result = results.find(({ name }) => name === config.name)!;
    const observation = observations.find(({ target }) => target.name === config.name);
    return observation && result.floor !== null
      ? record(services, observation, result)
      : recordFailure(services, config, result, nowMs, observation);
  });
}
