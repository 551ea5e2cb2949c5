import type { WorkloadReference } from "../../floor/autoscaler.ts";
import { podPattern } from "../../floor/workload.ts";
import type { DemandSource } from "../../target.ts";
import { anyOf, duration, matcher, patternMatcher } from "./promql.ts";

// Queries about the workload itself, from kube-state-metrics and from Prometheus's own record of its scrapes.

/** The labels for namespace and pod that the common scrape configs give to `up`. */
const TARGET_LABELS = [
  ["namespace", "pod"],
  ["exported_namespace", "exported_pod"],
  ["kubernetes_namespace", "kubernetes_pod_name"],
  ["k8s_namespace_name", "k8s_pod_name"],
] as const;

/** The matchers for those of a target's labels that have a word in their name. */
export function labelsFor(demand: DemandSource | undefined, word: string): string[] {
  const labels = Object.entries(demand?.kind === "model" ? demand.labels : {});
  return labels.filter(([label]) => label.includes(word)).map(([label, values]) => matcher(label, values));
}

/** Selectors for one object's series in kube-state-metrics. Unless its labels are honoured, they get "exported_". */
function objectSelectors(
  metric: string,
  demand: DemandSource | undefined,
  namespace: string,
  nameMatcher: string,
): string[] {
  const places = [
    [matcher("exported_namespace", [namespace])],
    [matcher("exported_namespace", [""]), matcher("namespace", [namespace])],
  ];
  return places.map((place) => `${metric}{${[...place, ...labelsFor(demand, "cluster"), nameMatcher].join(",")}}`);
}

/** A LeaderWorkerSet keeps its leaders in a StatefulSet of the same name. */
function workloadSelectors(demand: DemandSource, workload: WorkloadReference, count: "wanted" | "ready"): string[] {
  const isDeployment = workload.kind === "Deployment";
  const metrics = isDeployment
    ? {
        wanted: ["kube_deployment_spec_replicas"],
        ready: ["kube_deployment_status_replicas_ready", "kube_deployment_status_replicas_available"],
      }
    : { wanted: ["kube_statefulset_replicas"], ready: ["kube_statefulset_status_replicas_ready"] };
  const name = matcher(isDeployment ? "deployment" : "statefulset", [workload.name]);
  return metrics[count].flatMap((metric) => objectSelectors(metric, demand, workload.namespace, name));
}

/** The fewest replicas that were ready at any time in a window. */
export function readyReplicasQuery(demand: DemandSource, workload: WorkloadReference, windowMs: number): string {
  const selectors = workloadSelectors(demand, workload, "ready");
  return `min(${anyOf(selectors.map((selector) => `min_over_time(${selector}[${duration(windowMs)}])`))})`;
}

/**
 * Gives a sample wherever the workload had no replicas. kube-state-metrics says so directly. Without it, a workload
 * that may rest at zero had none wherever Prometheus was scraping but saw none of its pods.
 */
export function noReplicasQuery(demand: DemandSource, workload: WorkloadReference, mayRestAtZero: boolean): string {
  const replicas = `max(${anyOf(workloadSelectors(demand, workload, "wanted"))})`;
  if (!mayRestAtZero) return `${replicas} == 0`;
  const inCluster = labelsFor(demand, "cluster");
  const pods = TARGET_LABELS.map(([namespaceLabel, podLabel]) => {
    const own = [matcher(namespaceLabel, [workload.namespace]), patternMatcher(podLabel, podPattern(workload.name))];
    return `up{${[...own, ...inCluster].join(",")}}`;
  });
  return `(${replicas} == 0) or (count(up{${inCluster.join(",")}}) unless ${replicas} unless count(${anyOf(pods)}))`;
}
