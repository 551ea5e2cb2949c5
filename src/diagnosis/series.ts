import type { Workload } from "../floor/workload.ts";
import { nearest } from "../nearest.ts";
import type { ModelSeries } from "../sources/prometheus/series.ts";
import type { TargetHistory } from "../sources/source.ts";
import type { TargetConfig } from "../target.ts";
import { SECOND_MS } from "../time.ts";
import { counted, nameList, rate } from "../wording.ts";
import type { Finding } from "./finding.ts";

/** A model that Prometheus has series of, from one pod. */
export interface ServedModel {
  model: string;
  metricPrefix: string;
  namespace: string | undefined;
  pod: string | undefined;
  /** It was served in the last three days. */
  isRecent: boolean;
}

const PODS_SHOWN = 5;
const MODELS_SHOWN = 10;

function failure(code: string, message: string): Finding {
  return { code, level: "failure", message };
}

function distinct(values: (string | undefined)[]): string[] {
  return [...new Set(values.filter((value) => value !== undefined))];
}

/** Explains why a target has no series. A discovered target is told nothing about other namespaces. */
export function suggestSeries(
  wanted: Pick<ModelSeries, "models" | "metricPrefix" | "labels" | "scope" | "ownNamespaceOnly">,
  everything: readonly ServedModel[],
): Finding {
  const { models, metricPrefix, labels, scope, ownNamespaceOnly } = wanted;
  const isOwnOnly = ownNamespaceOnly === true || models.length === 0;
  const served = everything.filter(({ namespace }) => !isOwnOnly || namespace === scope?.namespace);
  const named = served.filter(({ model }) => models.length === 0 || models.includes(model));
  const prefixed = named.filter((each) => each.metricPrefix === metricPrefix);
  const namespaces = distinct(prefixed.map(({ namespace = scope?.namespace }) => namespace));
  if (scope && namespaces.length > 0 && !namespaces.includes(scope.namespace)) {
    return failure(
      "wrong-namespace",
      `The model has series in ${namespaces.join(" and ")}, but none in ${scope.namespace}. Have Prometheus scrape this workload. Only if those series really come from its pods, set labels: { namespace: ${namespaces[0]} }.`,
    );
  }
  if (prefixed.length > 0 && scope?.workloadName !== undefined && Object.keys(labels).length === 0) {
    const message = `There are vLLM series in ${scope.namespace}, but none from the pods of ${scope.workloadName}. Have Prometheus scrape them, and label each series with its pod.`;
    return failure("not-scraped", message);
  }
  if (prefixed.length > 0)
    return failure(
      "wrong-labels",
      `The model has series, but none with the labels ${JSON.stringify(labels)}. Correct labels.`,
    );
  if (named[0])
    return failure(
      "wrong-prefix",
      `The model's metrics have another name. Set metricPrefix: "${named[0].metricPrefix}".`,
    );
  const names = distinct(served.map(({ model }) => model).toReversed());
  if (names.length === 0) {
    const place = isOwnOnly ? `with the namespace ${scope?.namespace}` : "at all";
    const message = `Prometheus has no vLLM metrics ${place}. Have it scrape the pods' /metrics, for example with a PodMonitor.`;
    return failure("not-scraped", message);
  }
  const near = nearest(models.at(-1) ?? "", names);
  const hint = near
    ? `Did you mean ${JSON.stringify(near)}?`
    : `Set model to one of ${JSON.stringify(names.slice(0, MODELS_SHOWN))}.`;
  return failure("wrong-model", `Prometheus knows no model named ${JSON.stringify(models.at(-1))}. ${hint}`);
}

function describeCounted({ pods, labellings, copies, scrapeMs }: ModelSeries, requestRps: number): Finding {
  const origin = pods.length > 0 ? ` from ${counted(pods.length, "pod")} (${nameList(pods, PODS_SHOWN)})` : "";
  const labels = distinct(labellings.flatMap(({ namespaceLabel, podLabel }) => [namespaceLabel, podLabel]));
  const sentences = [
    Number.isNaN(requestRps)
      ? `The request rate of the last five minutes is unknown. There are series${origin || " from no pod"}.`
      : `Counted ${rate(requestRps)} in the last five minutes${origin}.`,
    `Pods are identified by ${labels.join(" and ")}, and scraped every ${Math.round(scrapeMs / SECOND_MS)} s.`,
    ...(copies ? [`Some were scraped ${copies.count} times over, and each is counted once.`] : []),
  ];
  return { code: "counted", level: "ok", message: sentences.join(" ") };
}

/** Without a namespace label, the pods of another namespace or cluster would be counted too. */
function checkForeignPods({ pods, labellings, scope }: ModelSeries, { podNames }: Workload): Finding[] {
  const foreign = pods.filter((pod) => !podNames.includes(pod));
  const isUnlabelled = scope && labellings.some(({ namespaceLabel }) => namespaceLabel === undefined);
  if (!isUnlabelled || foreign.length === 0 || foreign.length === pods.length) return [];
  const message = `The series have no namespace label, and ${counted(foreign.length, "counted pod")}, such as ${foreign[0]}, did not belong to this workload just now. Add a namespace label to the scrape, or set labels.`;
  return [{ code: "foreign-pods", level: "warning", message }];
}

function checkGpuCount({ replica }: TargetConfig, { gpusPerReplica }: Workload): Finding[] {
  if (gpusPerReplica !== undefined || replica.gpusPerReplica !== undefined) return [];
  const message = "The pods ask for devices that Forewarm cannot count as GPUs. Set gpusPerReplica.";
  return [{ code: "gpus-unknown", level: "warning", message }];
}

/** Shows what was counted, so that a person can compare it with a dashboard. */
export function checkSeries(config: TargetConfig, history: TargetHistory, workload: Workload | undefined): Finding[] {
  const { series, measurements, error } = history;
  const hasSeries = series && series.labellings.length > 0 && error?.code !== "no-series";
  return [
    ...(hasSeries ? [describeCounted(series, measurements?.columns.requests?.at(-1) ?? NaN)] : []),
    ...(hasSeries && workload ? checkForeignPods(series, workload) : []),
    ...(workload ? checkGpuCount(config, workload) : []),
  ];
}
