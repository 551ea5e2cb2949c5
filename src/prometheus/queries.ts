import type { ModelDemand } from "../target.ts";
import { MINUTE_MS } from "../time.ts";

export const STEP_MS = 5 * MINUTE_MS;
// As long as the step, so that a sample covers exactly the step that ends at its time.
const WINDOW = `[${STEP_MS / MINUTE_MS}m]`;

function literalPattern(text: string): string {
  return text.replaceAll(/[\\^$.*+?()[\]{}|]/g, String.raw`\$&`);
}

/** JSON's string escapes are all valid in PromQL, so a user's text stays text. */
function matcher(label: string, values: readonly string[]): string {
  const [only] = values;
  if (values.length === 1) return `${label}=${JSON.stringify(only)}`;
  return `${label}=~${JSON.stringify(values.map(literalPattern).join("|"))}`;
}

function selector({ models, labels, metricPrefix }: ModelDemand, metric: string): string {
  const extra = Object.entries(labels).map(([label, values]) => matcher(label, values));
  return `${metricPrefix}${metric}{${[matcher("model_name", models), ...extra].join(",")}}`;
}

export function requestRateQuery(demand: ModelDemand): string {
  return `sum(rate(${selector(demand, "request_success_total")}${WINDOW}))`;
}

export interface Workload {
  namespace: string;
  kind: string;
  name: string;
}

/**
 * Gives a sample wherever the workload had no replicas. kube-state-metrics says so outright. Without it, a workload
 * that may rest at zero had none wherever Prometheus was scraping but saw none of its pods.
 */
export function noReplicasQuery({ namespace, kind, name }: Workload, mayRestAtZero: boolean): string {
  const inNamespace = matcher("namespace", [namespace]);
  const replicas =
    kind === "StatefulSet"
      ? `max(kube_statefulset_replicas{${inNamespace},${matcher("statefulset", [name])}})`
      : `max(kube_deployment_spec_replicas{${inNamespace},${matcher("deployment", [name])}})`;
  if (!mayRestAtZero) return `${replicas} == 0`;
  // A Deployment's pods end in a hash and a suffix, a StatefulSet's in a number.
  const pods = `count(up{${inNamespace},pod=~${JSON.stringify(`${literalPattern(name)}-([a-z0-9]+-[a-z0-9]{5}|[0-9-]+)`)}})`;
  return `(${replicas} == 0) or (count(up) unless ${replicas} unless ${pods})`;
}
