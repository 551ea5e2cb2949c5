import { describeObject } from "../src/autoscalers/kinds.ts";
import type { TargetResult } from "../src/floor/result.ts";
import type { Ticker } from "../src/kubernetes/ticker.ts";
import { objectOf, type TargetConfig } from "../src/target.ts";
import type { Services } from "../src/tick/services.ts";
import { restore } from "./restore.ts";

export interface Handover {
  current: readonly TargetConfig[];
  next: readonly TargetConfig[];
  force: boolean;
}

/** Nothing of ours can be on an object that is gone or that we never drove. */
const NOTHING_TO_RELEASE = ["not-found", "owned-by-controller"];

/**
 * Restores the targets that the next config drops, while their RBAC still exists. Ticks are stopped first, or one
 * could raise a floor again, and then resumed without those targets: the upgrade may yet fail, and the other floors
 * need someone to lower them. If a target cannot be released, it stays in the config.
 */
export async function release(
  services: Services & { ticker: Ticker },
  { current, next, force }: Handover,
  now: () => number,
): Promise<{ results: TargetResult[]; isReleased: boolean }> {
  const kept = new Set(next.map((target) => describeObject(objectOf(target))));
  const dropped = current.filter((target) => !kept.has(describeObject(objectOf(target))));
  if (dropped.length === 0) return { results: [], isReleased: true };
  try {
    await services.ticker.stop();
    const results = await restore(services, dropped, { force }, now());
    const isReleased =
      force || results.every(({ status, reason }) => status !== "failed" || NOTHING_TO_RELEASE.includes(reason));
    if (isReleased) await services.ticker.forget(dropped.map((target) => current.indexOf(target)));
    return { results, isReleased };
  } finally {
    await services.ticker.resume();
  }
}
