import pMap from "p-map";
import { noticeOf } from "../errors.ts";
import type { TargetResult } from "../floor/result.ts";

// High enough that a few slow targets do not delay the rest, and low enough not to overload the servers.
const TARGETS_AT_ONCE = 16;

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
