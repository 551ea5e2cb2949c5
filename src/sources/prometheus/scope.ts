import { TargetError } from "../../errors.ts";
import type { WorkloadReference } from "../../floor/autoscaler.ts";
import { isPodOf } from "../../floor/workload.ts";
import { type ModelDemand, objectOf } from "../../target.ts";
import { HOUR_MS } from "../../time.ts";
import type { HistoryRequest } from "../source.ts";
import type { Prometheus } from "./client.ts";
import { labelsFor, type ModelSeries, servingQuery } from "./queries.ts";

// Staging, a canary or a second pool often serves the same model, and a target must not be sized for their traffic.

type Labels = Record<string, string>;

export type HasPod = (namespace: string, name: string) => Promise<boolean>;

/** Clusters that share a Prometheus often run the same manifests, and nothing tells which of them this is. */
function refuseSeveralClusters(serving: Labels[]): void {
  const clusters = [...new Set(serving.flatMap(({ cluster }) => cluster ?? []))];
  if (clusters.length < 2) return;
  throw new TargetError(
    "several-series",
    `The model is served in the clusters ${clusters.join(" and ")}. Name this one, as in labels: { cluster: ${clusters[0]} }.`,
  );
}

/** Another workload that serves this one's model now. One that serves another model of the list is being replaced. */
async function findsNeighbour(
  serving: Labels[],
  { models }: ModelDemand,
  workload: WorkloadReference,
  hasPod: HasPod,
): Promise<boolean> {
  const own = serving.filter(({ pod = "" }) => isPodOf(workload.name, pod));
  const others = serving.filter((series) => series.pod !== undefined && !own.includes(series));
  if (own.length > 0) return others.some((other) => own.some(({ model_name }) => model_name === other.model_name));
  // The label may not hold pods' real names, in which case these series may be this workload's after all.
  return (
    models.length === 1 && others[0] !== undefined && hasPod(workload.namespace, others[0].pod!).catch(() => false)
  );
}

/** Confines demand to the namespace and, beside a neighbour, to the workload's pods, unless its labels name a namespace. */
export async function selectSeries(
  prometheus: Prometheus,
  hasPod: HasPod,
  model: ModelDemand,
  request: HistoryRequest,
): Promise<ModelSeries> {
  const { config, autoscaler, stored, tickMs } = request;
  const [{ namespace }, workload] = [objectOf(config), autoscaler.live?.workload];
  const names = (word: string): boolean => labelsFor(model, word).length > 0;
  const series: ModelSeries = {
    ...model,
    scope: names("namespace") ? undefined : { namespace },
    groupName: workload?.kind === "LeaderWorkerSet" ? workload.name : undefined,
  };
  const found = await prometheus.range(servingQuery(series), { firstMs: tickMs, lastMs: tickMs, stepMs: HOUR_MS });
  const serving = found.map(({ labels }) => labels);
  if (!names("cluster")) refuseSeveralClusters(serving);
  if (!series.scope || !workload) return series;
  const hasNeighbour = stored?.hasNeighbour || (await findsNeighbour(serving, model, workload, hasPod));
  return hasNeighbour ? { ...series, scope: { namespace, workloadName: workload.name } } : series;
}
