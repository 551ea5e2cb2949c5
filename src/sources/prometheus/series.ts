import type { ModelDemand } from "../../target.ts";
import { metricName, type VllmMetric } from "./metrics.ts";
import { anyOf, labelList, literalPattern, matcher, matchers } from "./promql.ts";

/** One way in which a target's series are labelled. There are several if they are scraped in several ways. */
export interface Labelling {
  /** These pick the target's series that are labelled this way, and no others. */
  matchers: string[];
  namespaceLabel: string | undefined;
  /** The label with the pod's name or, failing that, its address. */
  podLabel: string;
}

/** How to count each engine once, where some are scraped more than once. */
export interface Copies {
  /** Together with the pod, these labels name an engine. */
  engineLabels: string[];
  /** Series of one job that differ in these are different engines, such as two servers on two ports. */
  withinJobLabels: string[];
  jobLabels: string[];
  /** The most copies that any engine has. */
  count: number;
}

/** What decides the range that a rate needs. */
export interface Timing {
  /** The shortest scrape interval. */
  scrapeMs: number;
  /** VictoriaMetrics starts a rate at the last sample before its range, and Prometheus at the first one in it. */
  startsBeforeRange: boolean;
}

/** The vLLM series that belong to one target during one period. */
export interface ModelSeries extends ModelDemand, Timing {
  /** Limits the series to a namespace or a workload's pods, where the target's labels do not. */
  scope?: { namespace: string; workloadName?: string | undefined } | undefined;
  /** The name of a LeaderWorkerSet, whose pods are counted in groups. */
  groupName?: string | undefined;
  labellings: Labelling[];
  counterSuffixes: string[];
  /** Two pods with the same name differ in these, such as `cluster`. */
  placeLabels: string[];
  copies: Copies | undefined;
  /** The pods, or addresses, that had series in the last five minutes. */
  pods: string[];
  /** Whether the series show single pods of the workload, so that their number can be checked against the cluster. */
  showsPods: boolean;
}

/** One of vLLM's metrics, and a function of its series such as a rate. */
export interface Reading {
  metric: VllmMetric;
  /** For a histogram: "_sum", "_count" or "_bucket". */
  part?: string;
  labels?: Record<string, string[]>;
  apply?: (selector: string) => string;
}

const POD = "forewarm_pod";

/** With no model named, every model matches. A router's series of the same names have no model. */
export function modelMatchers({ models, labels }: ModelDemand): string[] {
  return [models.length > 0 ? matcher("model_name", models) : 'model_name!=""', ...matchers(labels)];
}

function readLabelling(series: ModelSeries, labelling: Labelling, reading: Reading): string {
  const { metric, part = "", labels = {}, apply = (selector) => selector } = reading;
  const all = [...modelMatchers(series), ...labelling.matchers, ...matchers(labels)].join(",");
  const names = series.counterSuffixes.map((suffix) => metricName(series.metricPrefix, metric, suffix));
  return anyOf(names.map((name) => apply(`${name}${part}{${all}}`)));
}

/** Every matching series, copies included. Copies do no harm in a ratio, a mean or a minimum. */
export function eachSeries(series: ModelSeries, reading: Reading): string {
  return anyOf(series.labellings.map((labelling) => readLabelling(series, labelling, reading)));
}

function withPodLabel(series: ModelSeries, readings: Reading[], pattern: string): string {
  return anyOf(
    series.labellings.map((labelling) => {
      const found = anyOf(readings.map((reading) => readLabelling(series, labelling, reading)));
      return `label_replace(${found},"${POD}","$1",${JSON.stringify(labelling.podLabel)},${JSON.stringify(pattern)})`;
    }),
  );
}

/** The sum over engines, each counted once. Of an engine's copies the highest counts, since another may have gaps. */
export function total(series: ModelSeries, reading: Reading): string {
  if (!series.copies) return `sum(${eachSeries(series, reading)})`;
  const { engineLabels, jobLabels, withinJobLabels } = series.copies;
  const engine = [POD, ...series.placeLabels, ...engineLabels];
  const job = [...engine, ...jobLabels];
  const all = withPodLabel(series, [reading], "(.+)");
  const inEachJob =
    withinJobLabels.length > 0
      ? `sum by ${labelList(job)} (max by ${labelList([...job, ...withinJobLabels])} (${all}))`
      : all;
  return `sum(max by ${labelList(engine)} (${inEachJob}))`;
}

/** The number of replicas that have a series. A replica may have several engines, ports or, in a group, pods. */
export function replicaCount(series: ModelSeries, readings: Reading[]): string {
  const { groupName, placeLabels } = series;
  const pattern = groupName === undefined ? "(.+)" : `(${literalPattern(groupName)}-[0-9]+|.+)(?:-[0-9]+)?`;
  return `count(count by ${labelList([POD, ...placeLabels])} (${withPodLabel(series, readings, pattern)}))`;
}
