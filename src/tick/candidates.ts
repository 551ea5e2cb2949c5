import pMap from "p-map";
import { describeObject } from "../autoscalers/kinds.ts";
import { TARGET_ANNOTATION } from "../config/annotation.ts";
import { type Candidate, seriesOf, type Unreadable } from "../config/draft.ts";
import type { Diagnosis, Finding } from "../diagnosis/finding.ts";
import { messageOf } from "../errors.ts";
import { userValueOf } from "../floor/ownership.ts";
import { servedModels } from "../sources/prometheus/survey.ts";
import type { ObjectReference, TargetConfig } from "../target.ts";
import type { Cluster, ListedAutoscaler, Services } from "./services.ts";

async function describe(cluster: Cluster, object: ObjectReference): Promise<Candidate | Unreadable> {
  try {
    const autoscaler = await cluster.read(object);
    const { live, refusal } = autoscaler;
    const workload = await cluster.readWorkload(live).catch(() => undefined);
    const { cronTriggers = [] } = live.scaling;
    return {
      object,
      resting: userValueOf(autoscaler) ?? 0,
      workloadName: live.workload.name,
      workload,
      refusal,
      cronTriggers,
    };
  } catch (error) {
    return { object, problem: messageOf(error) };
  }
}

/** Reads autoscalers that could become targets, with their workloads. One that cannot be read stops no other. */
export async function readCandidates(
  cluster: Cluster,
  objects: readonly ObjectReference[],
): Promise<{ candidates: Candidate[]; unreadable: Unreadable[] }> {
  const described = await pMap(objects, (object) => describe(cluster, object), { concurrency: 8 });
  return {
    candidates: described.filter((each) => "resting" in each),
    unreadable: described.filter((each) => "problem" in each),
  };
}

/** Lists the vLLM autoscalers that are not targets, in all namespaces or else in those of the fleet that may be listed. */
export async function findUnmanaged(
  { cluster, prometheus }: Services,
  fleet: readonly TargetConfig[],
  namespaces: readonly string[],
  nowMs: number,
): Promise<Diagnosis[]> {
  const listIn = async (namespace?: string): Promise<ListedAutoscaler[]> =>
    (await cluster.list(namespace).catch(() => undefined))?.autoscalers ?? [];
  const everywhere = await listIn();
  const listed =
    everywhere.length > 0
      ? everywhere
      : (await pMap(namespaces, (namespace) => listIn(namespace), { concurrency: 8 })).flat();
  const targets = new Set(fleet.map(({ object }) => object && describeObject(object)));
  const others = listed.map(({ reference }) => reference).filter((object) => !targets.has(describeObject(object)));
  if (!prometheus || others.length === 0) return [];
  const [{ candidates }, served] = await Promise.all([
    readCandidates(cluster, others),
    servedModels(prometheus, nowMs).catch(() => []),
  ]);
  const findings = candidates
    .filter((candidate) => seriesOf(candidate, served).length > 0)
    .map(({ object }): Finding => ({
      code: "not-a-target",
      level: "warning",
      message: `${describeObject(object)} scales vLLM, but is not a target. Add it to targets or, in a namespace under discover, annotate it with ${TARGET_ANNOTATION}.`,
    }));
  return findings.length > 0 ? [{ name: "Other autoscalers", status: "ok", findings }] : [];
}
