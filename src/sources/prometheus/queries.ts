import type { WorkloadReference } from "../../floor/autoscaler.ts";
import { podPattern } from "../../floor/workload.ts";
import { type ColumnName, STEP_MS } from "../../learning/measurements.ts";
import type { DemandSource, ModelDemand } from "../../target.ts";
import { MINUTE_MS } from "../../time.ts";
import { VLLM_METRICS, type VllmMetric } from "./metrics.ts";

/** The vLLM series that belong to one target. */
export interface ModelSeries extends ModelDemand {
  /** Limits the series to a namespace or a workload's pods, where the target's labels do not. */
  scope?: { namespace: string; workloadName?: string } | undefined;
  /** The name of a LeaderWorkerSet, whose pods are counted in groups. */
  groupName?: string | undefined;
}

export type DemandQuery = ModelSeries | Exclude<DemandSource, ModelDemand>;

export type ColumnQueries = Partial<Record<ColumnName | "scrapes", string>>;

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

/** The matchers of a target's labels that have a word in their name. */
export function labelsFor(demand: DemandSource | undefined, word: string): string[] {
  const labels = Object.entries(demand?.kind === "model" ? demand.labels : {});
  return labels.filter(([label]) => label.includes(word)).map(([label, values]) => matcher(label, values));
}

/** For other metrics of the target's namespace, in its own cluster. */
export function placeMatchers(demand: DemandSource | undefined, namespace: string): string {
  return [matcher("namespace", [namespace]), ...labelsFor(demand, "cluster")].join(",");
}

function podMatcher(workloadName: string): string {
  return `pod=~${JSON.stringify(podPattern(workloadName))}`;
}

function scopeMatchers({ scope }: ModelSeries): string[] {
  if (!scope) return [];
  // The empty value lets in series that carry no namespace.
  const inNamespace = matcher("namespace", [scope.namespace, ""]);
  return scope.workloadName === undefined ? [inNamespace] : [inNamespace, podMatcher(scope.workloadName)];
}

function selector(demand: ModelSeries, metric: VllmMetric, suffix = "", more: ModelDemand["labels"] = {}): string {
  const { models, labels, metricPrefix } = demand;
  const extra = Object.entries({ ...labels, ...more }).map(([label, values]) => matcher(label, values));
  return `${metricPrefix}${VLLM_METRICS[metric]}${suffix}{${[matcher("model_name", models), ...scopeMatchers(demand), ...extra].join(",")}}`;
}

function rateOf(series: string): string {
  return `sum(rate(${series}${WINDOW}))`;
}

/** Newer vLLM tells requests that wait for room from those that wait for something else. */
function waiting(demand: ModelSeries, summarise: (range: string) => string): string {
  const forRoom = selector(demand, "waitingByReason", "", { reason: ["capacity"] });
  return `${summarise(forRoom + WINDOW)} or ${summarise(selector(demand, "waiting") + WINDOW)}`;
}

export function quantileQuery(demand: ModelSeries, histogram: VllmMetric, share: number, window = WINDOW): string {
  return `histogram_quantile(${share}, sum by (le) (rate(${selector(demand, histogram, "_bucket")}${window})))`;
}

export function servingQuery(demand: ModelSeries): string {
  return `count by (cluster, model_name, pod) (${selector(demand, "requests")})`;
}

/** A replica may have several engines, ports or, in a LeaderWorkerSet, pods. Without a pod's name, its address serves. */
function byReplica({ groupName }: ModelSeries, query: string): string {
  const pod = groupName === undefined ? "(.+)" : `(${literalPattern(groupName)}-[0-9]+|.+)(?:-[0-9]+)?`;
  const byAddress = `label_replace(${query}, "member", "$1", "instance", "(.+)")`;
  return `max by (member) (label_replace(${byAddress}, "member", "$1", "pod", ${JSON.stringify(pod)}))`;
}

export function demandQueries(demand: ModelSeries): ColumnQueries {
  const running = selector(demand, "running");
  const scrapes = `count_over_time(${running}${WINDOW})`;
  return {
    requests: rateOf(selector(demand, "requests")),
    ...(demand.arrivals && { arrivals: rateOf(demand.arrivals) }),
    promptTokens: rateOf(selector(demand, "promptTokens")),
    generatedTokens: rateOf(selector(demand, "generatedTokens")),
    running: `sum(${running})`,
    waiting: `sum(${selector(demand, "waiting")})`,
    meanWaiting: waiting(demand, (range) => `sum(avg_over_time(${range}))`),
    // A replica counts by the share of the step that it served.
    replicas: `sum(${byReplica(demand, scrapes)}) / max(${scrapes})`,
    scrapes: `max(${scrapes})`,
  };
}

export function healthQueries(demand: ModelSeries): ColumnQueries {
  const cacheUse = (metric: VllmMetric): string => `avg(avg_over_time(${selector(demand, metric)}${WINDOW}))`;
  return {
    leastWaiting: waiting(demand, (range) => `min(min_over_time(${range}))`),
    // vLLM 0.10 has both the old name and the new.
    kvCacheUse: `${cacheUse("kvCacheUse")} or ${cacheUse("kvCacheUseOldName")}`,
    preemptions: rateOf(selector(demand, "preemptions")),
    firstTokenSeconds: quantileQuery(demand, "firstTokenSeconds", 0.95),
  };
}

/** One query whose series are told apart by the label "column". */
export function combined(queries: Record<string, string>): string {
  return Object.entries(queries)
    .map(([name, query]) => `label_replace(${query}, "column", "${name}", "", "")`)
    .join(" or ");
}

/**
 * Gives a sample wherever the workload had no replicas. kube-state-metrics says so outright. Without it, a workload
 * that may rest at zero had none wherever Prometheus was scraping but saw none of its pods.
 */
export function noReplicasQuery(
  demand: DemandSource,
  { namespace, kind, name }: WorkloadReference,
  mayRestAtZero: boolean,
): string {
  const inNamespace = placeMatchers(demand, namespace);
  const replicas =
    kind === "Deployment"
      ? `max(kube_deployment_spec_replicas{${inNamespace},${matcher("deployment", [name])}})`
      : `max(kube_statefulset_replicas{${inNamespace},${matcher("statefulset", [name])}})`;
  if (!mayRestAtZero) return `${replicas} == 0`;
  const pods = `count(up{${inNamespace},${podMatcher(name)}})`;
  const scraping = `count(up{${labelsFor(demand, "cluster").join(",")}})`;
  return `(${replicas} == 0) or (${scraping} unless ${replicas} unless ${pods})`;
}
