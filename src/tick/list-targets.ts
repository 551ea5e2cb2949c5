import pMap from "p-map";
import { describeObject, KINDS } from "../autoscalers/kinds.ts";
import { annotatedTarget, failedTarget, TARGET_ANNOTATION } from "../config/annotation.ts";
import type { Config, DiscoverEntry } from "../config/resolve.ts";
import { noticeOf } from "../errors.ts";
import type { TargetConfig } from "../target.ts";
import { alignDown, HOUR_MS } from "../time.ts";
import type { Cluster, ListedAutoscaler } from "./services.ts";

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

async function discoverIn(cluster: Cluster, config: Config, entry: DiscoverEntry): Promise<TargetConfig[]> {
  const configured = new Set(config.targets.map(({ object }) => object && describeObject(object)));
  try {
    // Objects that are already targets come first, so that new ones cannot push them past the limit.
    return (await cluster.list(entry.namespace))
      .filter(
        ({ reference, annotations, isOwn }) =>
          (TARGET_ANNOTATION in annotations || isOwn) && !configured.has(describeObject(reference)),
      )
      .toSorted((first, second) => Number(second.isOwn) - Number(first.isOwn))
      .map((listed, index) => toTarget(listed, entry, config, index));
  } catch (error) {
    const placeholder = { kind: KINDS[0]!.name, namespace: entry.namespace, name: "discovery" };
    return [failedTarget(placeholder, entry, config.inherited, noticeOf(error))];
  }
}

/** The config's targets, then those that are discovered in the namespaces of `entries`. */
export async function listTargets(
  cluster: Cluster,
  config: Config,
  entries = config.discover,
): Promise<TargetConfig[]> {
  const discovered = (await pMap(entries, (entry) => discoverIn(cluster, config, entry), { concurrency: 8 })).flat();
  const names = new Set(config.targets.map(({ name }) => name));
  const uniquelyNamed = discovered.map((target) => {
    const name = names.has(target.name) ? `${target.name}.${target.object!.kind.toLowerCase()}` : target.name;
    names.add(name);
    return { ...target, name };
  });
  return [...config.targets, ...uniquelyNamed];
}

/** Shows each wrong annotation to its team, as an Event on its object, every half hour. The run's result has it too. */
export async function reportMistakes(cluster: Cluster, targets: readonly TargetConfig[], nowMs: number): Promise<void> {
  const report = async ({ object, annotatedUid: uid, error }: TargetConfig): Promise<void> => {
    if (!object || !uid || !error) return;
    const event = { reason: error.code, message: error.message, warning: true, timeMs: alignDown(nowMs, HOUR_MS / 2) };
    await cluster.emitEvent({ ...object, uid }, event).catch(() => {});
  };
  await pMap(targets, report, { concurrency: 8 });
}
