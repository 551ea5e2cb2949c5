import pMap from "p-map";
import type { TargetResult } from "../floor/result.ts";
import { type EarlierRun, earlierRun, setupOf } from "../journal/earlier.ts";
import type { Group } from "../pool/groups.ts";
import { journalOf } from "../store/journal-parts.ts";
import { JOURNALS_AT_ONCE, readJournal } from "../store/journal-read.ts";
import { eachTarget } from "./each-target.ts";
import { record, recordFailure } from "./record.ts";
import type { Services } from "./services.ts";
import type { Observation } from "./types.ts";

/** Without Forewarm, the members of a pool would have competed for the same GPUs. So they are simulated together. */
async function earlierPool(
  { store }: Services,
  observations: readonly Observation[],
  results: readonly TargetResult[],
): Promise<EarlierRun | undefined> {
  const pool = results.find((result) => result.pool)?.pool;
  if (!pool) return undefined;
  const withSetup = async (observation: Observation) => {
    // A journal that cannot be read is reported when it is written.
    const journal = await readJournal(journalOf(store, observation.target), { withTotals: false }).catch(
      () => undefined,
    );
    return { observation, setup: journal?.earlier ?? setupOf(observation) };
  };
  return earlierRun(await pMap(observations, withSetup, { concurrency: JOURNALS_AT_ONCE }), pool.gpus - pool.takenGpus);
}

/** Records the result of each target. It comes after every patch of the group, so a slow store delays none of them. */
export async function recordGroup(
  services: Services,
  { targets }: Group,
  observations: readonly Observation[],
  results: readonly TargetResult[],
  nowMs: number,
): Promise<TargetResult[]> {
  const inPool = await earlierPool(services, observations, results);
  return eachTarget(targets, (config) => {
    const result = results.find(({ name }) => name === config.name)!;
    const observation = observations.find(({ target }) => target.name === config.name);
    return observation && result.floor !== null
      ? record(services, observation, result, inPool)
      : recordFailure(services, config, result, nowMs, observation, inPool);
  });
}
