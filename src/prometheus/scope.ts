import { TargetError } from "../errors.ts";
import type { ModelDemand } from "../target.ts";
import { alignDown, HOUR_MS } from "../time.ts";
import type { Prometheus, Steps } from "./client.ts";
import { servingQuery } from "./queries.ts";

// Staging, a canary or a second pool often serves the same model, and a target must not be sized for their traffic.

function hasLabelFor({ labels }: ModelDemand, word: string): boolean {
  return Object.keys(labels).some((label) => label.includes(word));
}

/** Only the workload's pods count or, without its name, its namespace. Labels that name a namespace are left to say. */
export function confined(demand: ModelDemand, namespace: string, workloadName?: string): ModelDemand {
  return hasLabelFor(demand, "namespace") ? demand : { ...demand, scope: { namespace, workloadName } };
}

/** Not so for a workload's own pods where series name no pod, or where a listed model was a predecessor's. */
export async function hasEveryModel(prometheus: Prometheus, demand: ModelDemand, steps: Steps): Promise<boolean> {
  const { lastMs } = steps;
  const hourly = { firstMs: lastMs - alignDown(lastMs - steps.firstMs, HOUR_MS), lastMs, stepMs: HOUR_MS };
  return (await prometheus.range(servingQuery(demand, "model_name"), hourly)).length === new Set(demand.models).size;
}

/** Clusters that share a Prometheus often run the same manifests, and nothing tells which of them this is. */
export async function refuseSeveralClusters(prometheus: Prometheus, demand: ModelDemand, steps: Steps): Promise<void> {
  if (hasLabelFor(demand, "cluster")) return;
  const found = await prometheus.range(servingQuery(demand, "cluster"), { ...steps, firstMs: steps.lastMs });
  const clusters = found.flatMap(({ labels }) => labels.cluster ?? []);
  if (clusters.length < 2) return;
  throw new TargetError(
    "several-series",
    `The model is served in the clusters ${clusters.join(" and ")}. Name this one, as in labels: { cluster: ${clusters[0]} }.`,
  );
}
