import pMap from "p-map";
import { messageOf, TargetError } from "../errors.ts";
import type { Notice } from "../floor/reasons.ts";
import type { TargetResult } from "../floor/result.ts";

// Enough that a few hanging targets do not hold up the rest, and few enough to be kind to the servers.
const TARGETS_AT_ONCE = 8;

export function noticeOf(error: unknown): Notice {
  if (error instanceof TargetError) return { code: error.code, message: error.message };
  return { code: "internal-error", message: `${messageOf(error)}. This is a fault in Forewarm; please report it.` };
}

function failure(name: string, error: unknown): TargetResult {
  const notice = noticeOf(error);
  return { name, status: "failed", floor: null, reason: notice.code, message: notice.message, notices: [notice] };
}

/** One failing target never stops the others: its error becomes its result. */
export function eachTarget<Item extends { name: string }, Result>(
  targets: readonly Item[],
  job: (target: Item) => Promise<Result>,
  concurrency = TARGETS_AT_ONCE,
): Promise<(Result | TargetResult)[]> {
  return pMap(targets, (target) => job(target).catch((error: unknown) => failure(target.name, error)), {
    concurrency,
  });
}
