import { rollup, sort } from "d3-array";
import type { ServedModel } from "../../diagnosis/series.ts";
import { hasCode } from "../../errors.ts";
import { HISTORY_WINDOW_MS } from "../../forecast/contract.ts";
import { alignDown, DAY_MS, HOUR_MS } from "../../time.ts";
import { instant, type Prometheus, type QueryRange } from "./client.ts";
import { firstValue, NAMESPACE_LABELS, POD_LABELS } from "./labels.ts";
import { COMMON_PREFIXES, COUNTER_SUFFIXES, metricName, type VllmMetric } from "./metrics.ts";
import { labelList, queryAll } from "./promql.ts";
import { quantileQuery } from "./queries.ts";
import type { LabelledSamples } from "./reply.ts";
import type { ModelSeries } from "./series.ts";

// Questions that `init`, `doctor` and the reports ask, and a tick does not.

const RECENT_MS = 3 * DAY_MS;
const COUNTER_NAMES = COUNTER_SUFFIXES.map((suffix) => metricName("", "requests", suffix));
const COUNTER_PATTERN = `(${COUNTER_NAMES.join("|")})`;

/** The value of a query that gives at most one series; undefined if it gives none, or NaN. */
async function valueAtTime(prometheus: Prometheus, query: string, timeMs: number): Promise<number | undefined> {
  const [series] = await prometheus.range(query, instant(timeMs));
  const value = series?.samples[0]?.[1];
  return Number.isFinite(value) ? value : undefined;
}

/** A quantile of one of vLLM's histograms over the day that ends at `endMs`. */
export async function dayQuantile(
  prometheus: Prometheus,
  series: ModelSeries,
  histogram: VllmMetric,
  share: number,
  endMs: number,
): Promise<number | undefined> {
  if (series.labellings.length === 0) return undefined;
  return valueAtTime(prometheus, quantileQuery(series, histogram, share, DAY_MS), endMs);
}

/** The request counters of all models, each with its metric's name. */
async function requestCounters(prometheus: Prometheus, steps: QueryRange): Promise<[string, LabelledSamples][]> {
  const labels = ["model_name", ...NAMESPACE_LABELS, ...POD_LABELS];
  try {
    const query = `count by ${labelList(["__name__", ...labels])} ({__name__=~".*${COUNTER_PATTERN}",model_name!=""})`;
    return (await prometheus.range(query, steps)).map((series) => [series.labels["__name__"] ?? "", series]);
  } catch (error) {
    // Google Managed Prometheus rejects a pattern for the metric's name.
    if (!hasCode(error, "query-rejected")) throw error;
    const names = COMMON_PREFIXES.flatMap((prefix) => COUNTER_NAMES.map((name) => prefix + name));
    const queries = Object.fromEntries(
      names.map((name) => [name, `count by ${labelList(labels)} (${name}{model_name!=""})`]),
    );
    const found = Object.entries(await queryAll(prometheus, queries, steps));
    return found.flatMap(([name, all = []]) => all.map((series): [string, LabelledSamples] => [name, series]));
  }
}

/** Every model and pod within the history window, under any metric prefix. Those that served last come last. */
export async function servedModels(prometheus: Prometheus, nowMs: number): Promise<ServedModel[]> {
  const every = (stepMs: number, lengthMs: number): QueryRange => {
    const lastMs = alignDown(nowMs, stepMs);
    return { firstMs: lastMs - lengthMs, lastMs, stepMs };
  };
  const ranges = [every(12 * HOUR_MS, HISTORY_WINDOW_MS), every(HOUR_MS, RECENT_MS), instant(nowMs)];
  const found = (await Promise.all(ranges.map((steps) => requestCounters(prometheus, steps)))).flat();
  const sightings = found.map(([metric, { labels, samples }]) => ({
    model: labels.model_name ?? "",
    metricPrefix: metric.replace(new RegExp(`${COUNTER_PATTERN}$`), ""),
    namespace: firstValue(labels, NAMESPACE_LABELS),
    pod: firstValue(labels, POD_LABELS),
    lastSeenMs: samples.at(-1)?.[0] ?? 0,
  }));
  const latest = rollup(
    sort(sightings, ({ lastSeenMs }) => lastSeenMs),
    (same) => same.at(-1)!,
    ({ model, metricPrefix, namespace, pod }) => JSON.stringify([model, metricPrefix, namespace, pod]),
  );
  return sort(latest.values(), ({ lastSeenMs }) => lastSeenMs).map(({ lastSeenMs, ...served }) => ({
    ...served,
    isRecent: lastSeenMs > nowMs - RECENT_MS,
  }));
}
