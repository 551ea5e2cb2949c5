import { once, setMaxListeners } from "node:events";
import pMap from "p-map";
import { describeObject, KINDS } from "../autoscalers/kinds.ts";
import { annotatedTarget, failedTarget, TARGET_ANNOTATION } from "../config/annotation.ts";
import type { Config, DiscoverEntry } from "../config/resolve.ts";
import { noticeOf } from "../errors.ts";
import { type Notice, NOTICE_STATUS } from "../floor/reasons.ts";
import type { TargetResult } from "../floor/result.ts";
import type { TargetConfig } from "../target.ts";
import { alignDown, HOUR_MS, SECOND_MS } from "../time.ts";
import type { Cluster, ListedAutoscaler, Listing } from "./services.ts";

/** Leaves a run enough time to set the floors of the targets that are known. */
const LIST_WITHIN_MS = 40 * SECOND_MS;
const MAX_TARGETS_IN_NAMESPACE = 200;
const TOO_MANY = `This namespace has more than the limit of ${MAX_TARGETS_IN_NAMESPACE} discovered targets. Remove the annotation from some, or list them in the config.`;

function toTarget(
  { reference, uid, annotations }: ListedAutoscaler,
  entry: DiscoverEntry,
  config: Config,
  index: number,
): TargetConfig {
  const text = annotations[TARGET_ANNOTATION];
  // An object whose annotation was removed is observed until its floor has been released.
  if (text === undefined)
    return annotatedTarget("{ observe: true, schedules: [], events: [] }", reference, entry, config.inherited);
  const target =
    index < MAX_TARGETS_IN_NAMESPACE
      ? annotatedTarget(text, reference, entry, config.inherited)
      : failedTarget(reference, entry, config.inherited, { code: "bad-config", message: TOO_MANY });
  return { ...target, annotatedUid: uid };
}

async function listInTime(cluster: Cluster, namespace: string, deadline: AbortSignal): Promise<Listing> {
  const message = `The autoscalers of ${namespace} were not listed in time. Check the API server's health.`;
  const late: Listing = { autoscalers: [], failures: [{ code: "cluster-unavailable", message }] };
  if (deadline.aborted) return late;
  const listing = cluster.list(namespace).catch((error: unknown) => ({ autoscalers: [], failures: [noticeOf(error)] }));
  return Promise.race([listing, once(deadline, "abort").then(() => late)]);
}

function targetsIn(
  { autoscalers, failures: [failure] }: Listing,
  config: Config,
  entry: DiscoverEntry,
): TargetConfig[] {
  const configured = new Set(config.targets.map(({ object }) => object && describeObject(object)));
  // Objects that are already targets come first, so that new ones cannot push them past the limit.
  const targets = autoscalers
    .filter(
      ({ reference, annotations, isOwn }) =>
        (TARGET_ANNOTATION in annotations || isOwn) && !configured.has(describeObject(reference)),
    )
    .toSorted((first, second) => Number(second.isOwn) - Number(first.isOwn))
    .map((listed, index) => toTarget(listed, entry, config, index));
  return failure ? [...targets, listingTarget(config, entry, failure)] : targets;
}

/** One failing target stands for those of a namespace that could not be listed. */
function listingTarget(config: Config, entry: DiscoverEntry, failure?: Notice): TargetConfig {
  const object = { kind: KINDS[0]!.name, namespace: entry.namespace, name: "discovery" };
  return failedTarget(object, entry, config.inherited, failure);
}

/** The stand-ins of the namespaces that were listed whole, so that the alerts of an earlier failure can be cleared. */
export function listedWhole(
  config: Config,
  listed: readonly TargetConfig[],
  entries = config.discover,
): TargetConfig[] {
  const taken = new Set([...config.targets, ...listed].map(({ object }) => object && describeObject(object)));
  return entries
    .map((entry) => listingTarget(config, entry))
    .filter(({ object }) => !taken.has(describeObject(object!)));
}

/** The config's targets, then those that are discovered in the namespaces of `entries`. */
export async function listTargets(
  cluster: Cluster,
  config: Config,
  entries = config.discover,
): Promise<TargetConfig[]> {
  const deadline = AbortSignal.timeout(LIST_WITHIN_MS);
  setMaxListeners(0, deadline);
  const discoverIn = async (entry: DiscoverEntry): Promise<TargetConfig[]> =>
    targetsIn(await listInTime(cluster, entry.namespace, deadline), config, entry);
  const discovered = (await pMap(entries, discoverIn, { concurrency: 8 })).flat();
  const names = new Set(config.targets.map(({ name }) => name));
  const uniquelyNamed = discovered.map((target) => {
    const name = names.has(target.name) ? `${target.name}.${target.object!.kind.toLowerCase()}` : target.name;
    names.add(name);
    return { ...target, name };
  });
  return [...config.targets, ...uniquelyNamed];
}

/** Shows each discovered target's failure to its team, as an Event on its object, every half hour. */
export async function reportFailures(
  cluster: Cluster,
  targets: readonly TargetConfig[],
  results: readonly TargetResult[],
  nowMs: number,
): Promise<void> {
  const report = async ({ object, annotatedUid: uid }: TargetConfig, index: number): Promise<void> => {
    const { status, notices } = results[index]!;
    const cause = notices.find(({ code }) => NOTICE_STATUS[code] !== "ok");
    if (!object || !uid || status !== "failed" || !cause) return;
    const event = { reason: cause.code, message: cause.message, warning: true, timeMs: alignDown(nowMs, HOUR_MS / 2) };
    // The run's own result already shows the failure.
    await cluster.emitEvent({ ...object, uid }, event).catch(() => {});
  };
  await pMap(targets, report, { concurrency: 8 });
}
