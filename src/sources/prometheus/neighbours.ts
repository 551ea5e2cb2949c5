import { TargetError } from "../../errors.ts";
import { isPodOf } from "../../floor/workload.ts";
import { STEP_MS } from "../../learning/measurements.ts";
import type { StoredHistory } from "../../store/history-format.ts";
import { DAY_MS } from "../../time.ts";
import { labelsFor } from "./cluster-queries.ts";
import { CLUSTER_LABELS, labelsOf, SITE_LABEL } from "./labels.ts";
import { type InNamespace, labelsDecide, type Owner, type PlacedSeries } from "./scope.ts";

// Staging, a canary or a second pool often serves the same model, and a target must not be sized for their traffic.

export type HasPod = (namespace: string, name: string) => Promise<boolean>;

/** After a rename, the old workload may serve beside the new one for this long. */
const HANDOVER_MS = DAY_MS;

/** The label and values, this workload's first, that show the same workload to be running in another place too. */
function findOtherSite(owner: Owner, serving: PlacedSeries[]): [label: string, values: string[]] | undefined {
  const { model, workloadName, podNames } = owner;
  const valuesOf = (all: PlacedSeries[], label: string): string[] => [
    ...new Set(all.flatMap(({ labels }) => labels[label] ?? [])),
  ];
  const live = serving.filter(({ pod = "" }) => podNames.includes(pod));
  const clusterLabels = labelsFor(model, "cluster").length > 0 ? [] : CLUSTER_LABELS;
  const cluster = clusterLabels.find((label) => valuesOf(serving, label).length > 1);
  if (cluster) return [cluster, valuesOf([...live, ...serving], cluster)];

  const namesakes = serving.filter(({ pod = "" }) => isPodOf(workloadName, pod));
  const site = labelsOf(live.map(({ labels }) => labels)).find(
    (label) =>
      SITE_LABEL.test(label) &&
      !(label in model.labels) &&
      valuesOf(live, label).length === 1 &&
      valuesOf(namesakes, label).length > 1,
  );
  return site && !labelsDecide(owner) ? [site, valuesOf([...live, ...namesakes], site)] : undefined;
}

/** Clusters that share a Prometheus often run the same manifests. While a workload has no pods, nothing shows which is which. */
export function refuseSeveralSites(owner: Owner, { all }: InNamespace): void {
  const [label, values] =
    findOtherSite(
      owner,
      all.filter(({ isServing }) => isServing),
    ) ?? [];
  if (!values) return;
  throw new TargetError(
    "several-series",
    `The model is served in several places: the label ${label} has the values ${values.join(" and ")}. Name this one, as in labels: { ${label}: ${values[0]} }.`,
  );
}

/** Whether another workload serves this one's model now. One that serves another model of the list is being replaced. */
export async function findsNeighbour(owner: Owner, { all }: InNamespace, hasPod: HasPod): Promise<boolean> {
  const { model, workload } = owner;
  if (!workload || labelsDecide(owner)) return false;
  const serving = all.filter(({ isServing, pod }) => isServing && pod !== undefined);
  const own = serving.filter(({ pod }) => isPodOf(workload.name, pod!));
  const others = serving.filter(({ pod }) => !isPodOf(workload.name, pod!));
  const ownModels = new Set(own.map(({ labels }) => labels.model_name));
  if (own.length > 0) return others.some(({ labels }) => ownModels.has(labels.model_name));
  // The label may not hold real pod names, in which case these series may be this workload's after all.
  const [other] = others;
  return model.models.length === 1 && !!other && hasPod(workload.namespace, other.pod!).catch(() => false);
}

/** Whether the whole history has been read, and it began within the time that a handover may take. */
function isNew({ measurements, unreadUntilMs }: StoredHistory, tickMs: number): boolean {
  const first = measurements.columns.requests?.findIndex((rate) => !Number.isNaN(rate)) ?? -1;
  return unreadUntilMs === undefined && measurements.startMs + first * STEP_MS > tickMs - HANDOVER_MS;
}

/**
 * Whether what was taken for a neighbour was this workload under its earlier name: it went away within this one's first
 * day. Its pods must be gone from the cluster too, since a gap in their scrapes looks the same.
 */
export async function hasTakenOver(
  { workload }: Owner,
  { all }: InNamespace,
  hasPod: HasPod,
  stored: StoredHistory,
  tickMs: number,
): Promise<boolean> {
  if (!workload || !isNew(stored, tickMs)) return false;
  const others = all.filter(({ pod }) => pod !== undefined && !isPodOf(workload.name, pod));
  const isServing = all.some((series) => series.isServing && isPodOf(workload.name, series.pod ?? ""));
  if (!isServing || others.some((series) => series.isServing)) return false;
  for (const pod of new Set(others.map((series) => series.pod!))) {
    if (await hasPod(workload.namespace, pod).catch(() => true)) return false;
  }
  return true;
}
