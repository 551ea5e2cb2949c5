import { describeObject } from "../src/autoscalers/kinds.ts";
import type { Config } from "../src/config/resolve.ts";
import { TargetError } from "../src/errors.ts";
import { otherOwner } from "../src/floor/ownership.ts";
import type { TargetResult } from "../src/floor/result.ts";
import type { Ticker } from "../src/kubernetes/ticker.ts";
import { objectOf, type TargetConfig } from "../src/target.ts";
import { failure } from "../src/tick/each-target.ts";
import { listTargets } from "../src/tick/list-targets.ts";
import type { Services } from "../src/tick/services.ts";
import { restore } from "./restore.ts";

export interface Handover {
  current: Config;
  /** Absent for an uninstall. */
  next: Config | undefined;
  force: boolean;
}

/** Removing one install must not release a floor that another install owns. */
async function ownOnly({ cluster }: Services, targets: TargetConfig[], nowMs: number): Promise<TargetConfig[]> {
  const owners = await Promise.all(
    targets.map((target) =>
      cluster.read(objectOf(target)).then(
        (read) => otherOwner(read, nowMs),
        () => undefined,
      ),
    ),
  );
  return targets.filter((_, index) => !owners[index]);
}

/**
 * Restores the targets that the next config drops, while their RBAC still exists. Ticks are stopped first, or one could
 * raise a floor again. They are then resumed without those targets, because the upgrade may still fail and the other
 * floors must keep moving. If a target cannot be released, it stays in the config.
 */
export async function release(
  services: Services & { ticker: Ticker },
  { current, next, force }: Handover,
  now: () => number,
): Promise<{ results: TargetResult[]; isReleased: boolean }> {
  const { cluster, ticker } = services;
  const kept = new Set(next?.targets.map((target) => describeObject(objectOf(target))));
  const isDropped = ({ object }: TargetConfig): boolean => object !== undefined && !kept.has(describeObject(object));
  const droppedEntries = current.discover.filter(
    ({ namespace }) => !next?.discover.some((entry) => entry.namespace === namespace),
  );
  try {
    if (!current.targets.some(isDropped) && droppedEntries.length === 0) return { results: [], isReleased: true };
    await ticker.stop();
    const dropped = (await listTargets(cluster, current, droppedEntries)).filter(isDropped);
    const restored = await restore(services, await ownOnly(services, dropped, now()), { force }, now());
    // A namespace that cannot be listed may hold raised floors.
    const unlisted = dropped.flatMap(({ name, error }) =>
      error && error.code !== "bad-config" ? [failure(name, new TargetError(error.code, error.message))] : [],
    );
    const results = [...restored.filter(({ name }) => !unlisted.some((other) => other.name === name)), ...unlisted];
    const isReleased = force || results.every(({ status, reason }) => status !== "failed" || reason === "not-found");
    if (isReleased)
      await ticker.forget(
        dropped.map(objectOf),
        droppedEntries.map(({ namespace }) => namespace),
      );
    return { results, isReleased };
  } finally {
    await ticker.resume();
  }
}
