import { setImmediate } from "node:timers/promises";
import pMap from "p-map";
import { noticeOf } from "../errors.ts";
import type { TargetResult } from "../floor/result.ts";
import { type Group, groupByPool } from "../pool/groups.ts";
import type { TargetConfig } from "../target.ts";

// High enough that a few slow targets do not delay the rest, and low enough not to overload the servers.
const TARGETS_AT_ONCE = 16;
// The history of all of a pool's members is in memory at once.
const POOLS_AT_ONCE = 2;

export function failure(name: string, error: unknown): TargetResult {
  const notice = noticeOf(error);
  return { name, status: "failed", floor: null, reason: notice.code, message: notice.message, notices: [notice] };
}

/** One failing target never stops the others: its error becomes its result. */
export function eachTarget<Item extends { name: string }, Result>(
  targets: readonly Item[],
  job: (target: Item) => Promise<Result>,
  concurrency = TARGETS_AT_ONCE,
): Promise<(Result | TargetResult)[]> {
  return pMap(targets, (target) => job(target).catch((error: unknown) => failure(target.name, error)), { concurrency });
}

/**
 * Runs a job for each pool, and for each target that is in none; those never wait for a pool. An error fails only the
 * targets of its group. The results are in the order of `targets`.
 */
export async function eachGroup<Result extends { name: string }>(
  targets: readonly TargetConfig[],
  fleet: readonly TargetConfig[] | undefined,
  job: (group: Group) => Promise<(Result | TargetResult)[]>,
  onResult?: (result: Result | TargetResult) => void,
): Promise<(Result | TargetResult)[]> {
  const groups = groupByPool(targets, fleet);
  const attempt = async (group: Group): Promise<(Result | TargetResult)[]> => {
    const done = await job(group).catch((error: unknown) => group.targets.map(({ name }) => failure(name, error)));
    for (const result of done) onResult?.(result);
    return done;
  };
  const [alone, pools] = [groups.filter(({ pool }) => !pool), groups.filter(({ pool }) => pool)];
  const results = await Promise.all([
    pMap(alone, attempt, { concurrency: TARGETS_AT_ONCE }),
    pMap(pools, attempt, { concurrency: POOLS_AT_ONCE }),
  ]);
  return inOrderOf(targets, results.flat(2));
}

export function inOrderOf<Result extends { name: string }>(
  targets: readonly TargetConfig[],
  results: readonly Result[],
): Result[] {
  const byName = new Map(results.map((result) => [result.name, result]));
  return targets.map(({ name }) => byName.get(name)!);
}

/** For work that takes CPU time. It pauses between items, so that other targets' requests do not time out. */
export function oneByOne<Item, Result>(items: readonly Item[], work: (item: Item) => Result): Promise<Result[]> {
  return pMap(items, async (item) => work(await setImmediate(item)), { concurrency: 1 });
}
