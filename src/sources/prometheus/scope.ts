import { TargetError } from "../../errors.ts";
import type { LiveScaler } from "../../floor/autoscaler.ts";
import { isPodOf } from "../../floor/workload.ts";
import type { ModelDemand } from "../../target.ts";
import { HOUR_MS } from "../../time.ts";
import type { Prometheus } from "./client.ts";
import { labelsFor, servingQuery } from "./queries.ts";

// Staging, a canary or a second pool often serves the same model, and a target must not be sized for their traffic.

type Labels = Record<string, string>;

export interface ScopeQuestion {
  demand: ModelDemand;
  namespace: string;
  scaler: LiveScaler | undefined;
  /** Whether one has been seen before. */
  hasNeighbour: boolean;
  timeMs: number;
}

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
async function findsNeighbour(serving: Labels[], { models }: ModelDemand, scaler: LiveScaler): Promise<boolean> {
  const own = serving.filter(({ pod = "" }) => isPodOf(scaler.workload.name, pod));
  const others = serving.filter((series) => series.pod !== undefined && !own.includes(series));
  if (own.length > 0) return others.some((other) => own.some(({ model_name }) => model_name === other.model_name));
  // The label may not hold pods' real names, in which case these series may be this workload's after all.
  return models.length === 1 && others[0] !== undefined && scaler.hasPod(others[0].pod!).catch(() => false);
}

/** Confines demand to the namespace and, beside a neighbour, to the workload's pods, unless its labels name a namespace. */
export async function confine(prometheus: Prometheus, question: ScopeQuestion): Promise<ModelDemand> {
  const { demand: written, namespace, scaler, hasNeighbour, timeMs } = question;
  const names = (word: string): boolean => labelsFor(written, word).length > 0;
  const demand: ModelDemand = {
    ...written,
    scope: names("namespace") ? undefined : { namespace },
    groupName: scaler?.workload.kind === "LeaderWorkerSet" ? scaler.workload.name : undefined,
  };
  const found = await prometheus.range(servingQuery(demand), { firstMs: timeMs, lastMs: timeMs, stepMs: HOUR_MS });
  const serving = found.map(({ labels }) => labels);
  if (!names("cluster")) refuseSeveralClusters(serving);
  if (!demand.scope || !scaler || !(hasNeighbour || (await findsNeighbour(serving, demand, scaler)))) return demand;
  return { ...demand, scope: { namespace, workloadName: scaler.workload.name } };
}
