import { describeObject } from "../src/autoscalers/kinds.ts";
import { TARGET_ANNOTATION } from "../src/config/annotation.ts";
import type { Config } from "../src/config/resolve.ts";
import { TargetError } from "../src/errors.ts";
import { otherOwner } from "../src/floor/ownership.ts";
import type { TargetResult } from "../src/floor/result.ts";
import type { Ticker } from "../src/kubernetes/ticker.ts";
import { objectOf, type ObjectReference, readableObjectOf, type TargetConfig } from "../src/target.ts";
import { eachTarget } from "../src/tick/each-target.ts";
import { listTargets } from "../src/tick/list-targets.ts";
import type { Services } from "../src/tick/services.ts";
import { checkRestore, restore } from "./restore.ts";

export interface Handover {
  current: Config;
  /** Absent for an uninstall. */
  next: Config | undefined;
  force: boolean;
}

/** An object that the next config discovers is not dropped, although it is no longer listed. */
async function isDiscoveredNext(
  { cluster }: Services,
  object: ObjectReference,
  next: Config | undefined,
): Promise<boolean> {
  if (!next?.discover.some(({ namespace }) => namespace === object.namespace)) return false;
  return cluster.read(object).then(
    ({ live }) => TARGET_ANNOTATION in live.metadata.annotations,
    () => false,
  );
}

function isObstacle({ status, reason }: TargetResult): boolean {
  return status === "failed" && reason !== "not-found";
}

/** Checks every target before any is restored, so that a release that is refused changes no floor and ends no pin. */
async function findObstacles(services: Services, targets: TargetConfig[], nowMs: number): Promise<TargetResult[]> {
  const checked = await eachTarget(targets, async (target) => {
    const autoscaler = await services.cluster.read(readableObjectOf(target));
    const objection = otherOwner(autoscaler, nowMs)
      ? undefined
      : await checkRestore(services, target, autoscaler, nowMs);
    if (objection) throw new TargetError(objection.code, objection.message);
  });
  return checked.filter((result) => result !== undefined).filter(isObstacle);
}

/** A floor that another install owns is left to that install. */
async function releaseOne(services: Services, target: TargetConfig, nowMs: number): Promise<TargetResult> {
  const autoscaler = await services.cluster.read(objectOf(target)).catch(() => undefined);
  const owner = autoscaler && otherOwner(autoscaler, nowMs);
  if (!owner) return (await restore(services, [target], { force: true }, nowMs))[0]!;
  return {
    name: target.name,
    status: "ok",
    floor: autoscaler.value ?? 0,
    reason: "unchanged",
    message: owner.message,
    notices: [],
  };
}

/** With another store, the install has another identity. Ending its leases lets it take over at its first tick. */
async function endLeases({ cluster }: Services, config: Config): Promise<void> {
  await eachTarget(await listTargets(cluster, config), async (target) => {
    const autoscaler = await cluster.read(objectOf(target));
    if (!autoscaler.otherInstall) await cluster.settle(autoscaler, 0);
  });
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
  for (const { object } of current.targets) {
    if (object && (await isDiscoveredNext(services, object, next))) kept.add(describeObject(object));
  }
  const isDropped = ({ object }: TargetConfig): boolean => object !== undefined && !kept.has(describeObject(object));
  const droppedEntries = current.discover.filter(
    ({ namespace }) => !next?.discover.some((entry) => entry.namespace === namespace),
  );
  try {
    if (next && next.storeNamespace !== current.storeNamespace) await endLeases(services, current);
    if (!current.targets.some(isDropped) && droppedEntries.length === 0) return { results: [], isReleased: true };
    await ticker.stop();
    const dropped = (await listTargets(cluster, current, droppedEntries)).filter(isDropped);
    const obstacles = force ? [] : await findObstacles(services, dropped, now());
    if (obstacles.length > 0) return { results: obstacles, isReleased: false };
    const results = await eachTarget(dropped, (target) => releaseOne(services, target, now()));
    const isReleased = force || !results.some(isObstacle);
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
