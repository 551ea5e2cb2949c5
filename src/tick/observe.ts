import { hasCode, messageOf, TargetError } from "../errors.ts";
import { type Autoscaler, DEFAULT_AUTOSCALER, withReplicaCount } from "../floor/autoscaler.ts";
import type { Notice } from "../floor/reasons.ts";
import type { Workload } from "../floor/workload.ts";
import { learnFromPods } from "../learning/learn.ts";
import { sourceOf } from "../sources/prometheus/carry-over.ts";
import { type LoadedHistory, loadHistory } from "../store/history.ts";
import { type TargetConfig, tickOf, withProfile } from "../target.ts";
import type { ReadingServices } from "./services.ts";
import type { Observation } from "./types.ts";

async function readWorkload(
  { cluster }: ReadingServices,
  { live }: Autoscaler,
): Promise<{ workload?: Workload; notices: Notice[] }> {
  try {
    return { workload: live && (await cluster?.readWorkload(live)), notices: [] };
  } catch (error) {
    const message = `${messageOf(error)} Until then, cold starts are not measured and new replicas are not checked.`;
    return { notices: [{ code: "pods-not-read", message }] };
  }
}

async function readStore(
  { store }: ReadingServices,
  { object, demand, replica }: TargetConfig,
): Promise<LoadedHistory> {
  const hasNothingToKeep = !demand && replica.coldStartMs !== undefined;
  return !store || !object || hasNothingToKeep ? { notices: [] } : loadHistory(store, object, sourceOf(demand));
}

/** Reads a target's autoscaler, pods and history. It throws only if its config is wrong or its autoscaler cannot be read. */
export async function observe(
  services: ReadingServices,
  config: TargetConfig,
  nowMs: number,
  signal?: AbortSignal,
): Promise<Observation> {
  if (config.error) throw new TargetError(config.error.code, config.error.message);
  const { cluster, source } = services;
  const tickMs = tickOf(config, nowMs);
  const autoscaler: Autoscaler = cluster && config.object ? await cluster.read(config.object) : DEFAULT_AUTOSCALER;
  const [stored, { workload, notices }, hpaStatus] = await Promise.all([
    readStore(services, config),
    readWorkload(services, autoscaler),
    config.observe && autoscaler.state && autoscaler.live ? cluster?.readHpaStatus(autoscaler.live) : undefined,
  ]);
  const history = await source.read({ config, tickMs, autoscaler, workload, stored: stored.history, signal });
  const pods = learnFromPods(config, workload, stored.history?.starts ?? [], tickMs);
  return {
    target: withProfile(config, { ...history.profile, ...pods.profile }),
    nowMs,
    autoscaler: withReplicaCount(autoscaler, workload),
    replicasByMetrics: hpaStatus?.replicasByMetrics,
    workload,
    pods,
    history,
    stored,
    notices: [...(config.overLimit ? [config.overLimit] : []), ...stored.notices, ...notices, ...history.notices],
  };
}

/** A plan or a replay shows what Forewarm would do, even on an object that it may not change. */
function asIfWritable(observation: Observation): Observation {
  const { autoscaler, notices } = observation;
  const { refusal } = autoscaler;
  return {
    ...observation,
    autoscaler: { ...autoscaler, refusal: undefined, otherInstall: undefined },
    notices: refusal ? [{ code: "read-only", message: refusal.message }, ...notices] : notices,
  };
}

/** For jobs that write nothing, which also work on a machine that has no cluster. */
export async function observeReadOnly(
  services: ReadingServices,
  config: TargetConfig,
  nowMs: number,
): Promise<Observation> {
  try {
    return asIfWritable(await observe(services, config, nowMs));
  } catch (error) {
    if (!hasCode(error, "no-cluster")) throw error;
    const observation = await observe({ ...services, cluster: undefined }, config, nowMs);
    const message = `${error.message} Until then, the object's minimum is assumed to be 1, with no maximum.`;
    return { ...observation, notices: [{ code: "object-not-read", message }, ...observation.notices] };
  }
}
