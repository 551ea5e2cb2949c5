// Scrape configs name the namespace and the pod in many ways. When a collector relays the series, the plain labels
// describe the collector. So each list starts with the most specific name, and the first label that a series has counts.

export type Labels = Record<string, string>;

export const NAMESPACE_LABELS = [
  "exported_namespace",
  "k8s_namespace_name",
  "kubernetes_namespace",
  "kube_namespace",
  "k8s_namespace",
  "namespace_name",
  "namespace",
];
export const POD_LABELS = [
  "exported_pod",
  "k8s_pod_name",
  "kubernetes_pod_name",
  "kubernetes_pod",
  "kube_pod_name",
  "k8s_pod",
  "pod_name",
  "pod",
];
export const ADDRESS_LABELS = ["exported_instance", "instance"];
export const JOB_LABELS = ["exported_job", "job"];
export const CLUSTER_LABELS = ["cluster", "k8s_cluster_name", "kubernetes_cluster", "cluster_name"];
/** These often tell clusters or stages apart, but may also vary within a workload. */
export const SITE_LABEL = /(^|[_.])(cluster|region|datacenter|dc|site|env|environment|stage)([_.]|$)/;
/** Labels that say who scraped a series, and nothing about what was scraped. */
export const SCRAPER_LABELS = [
  ...JOB_LABELS,
  "service",
  "endpoint",
  "prometheus",
  "prometheus_replica",
  "receive_replica",
  "replica",
  "__replica__",
];

export function firstLabel(series: Labels, candidates: readonly string[]): string | undefined {
  return candidates.find((label) => series[label]);
}

export function firstValue(series: Labels, candidates: readonly string[]): string | undefined {
  return series[firstLabel(series, candidates) ?? ""];
}

export function labelsOf(all: readonly Labels[]): string[] {
  return [...new Set(all.flatMap((series) => Object.keys(series)))].toSorted();
}

/** The usual names that these series have, in order. They may be written with dots, or have been relayed. */
function usualLabels(all: readonly Labels[], usual: readonly string[]): string[] {
  const spellings = usual.flatMap((name) => [name, name.replaceAll("_", ".")]);
  const present = new Set(labelsOf(all));
  const inOrder = new Set([...spellings.map((name) => `exported_${name}`), ...spellings]);
  return [...inOrder].filter((name) => present.has(name));
}

/**
 * The labels that carry something, most specific first. If no label with a usual name holds a value that the cluster
 * confirms, any other label that does is taken first.
 */
export function findLabels(all: readonly Labels[], usual: readonly string[], confirmed: readonly string[]): string[] {
  const named = usualLabels(all, usual);
  const values = new Set(confirmed);
  const isConfirmed = (label: string): boolean => all.some((series) => values.has(series[label]!));
  if (named.some(isConfirmed)) return named;
  const others = labelsOf(all).filter((label) => label !== "model_name" && isConfirmed(label));
  return [...others.slice(0, 1), ...named];
}
