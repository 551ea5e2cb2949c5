import { kindOf } from "../../autoscalers/kinds.ts";
import type { ServedModel } from "../../diagnosis/checks.ts";
import type { DemandSource, ObjectReference } from "../../target.ts";
import { DAY_MS, HOUR_MS } from "../../time.ts";
import type { Prometheus } from "./client.ts";
import { VLLM_METRICS, type VllmMetric } from "./metrics.ts";
import { type ModelSeries, placeMatchers, quantileQuery } from "./queries.ts";

const COUNTER = VLLM_METRICS.requests;

/** The value of a query that gives at most one series; undefined if it gives none, or NaN. */
async function valueAtTime(prometheus: Prometheus, query: string, timeMs: number): Promise<number | undefined> {
  const [series] = await prometheus.range(query, { firstMs: timeMs, lastMs: timeMs, stepMs: HOUR_MS });
  const value = series?.samples[0]?.[1];
  return Number.isFinite(value) ? value : undefined;
}

/** A quantile of one of vLLM's histograms over the day that ends at `endMs`. */
export function dayQuantile(
  prometheus: Prometheus,
  demand: ModelSeries,
  histogram: VllmMetric,
  share: number,
  endMs: number,
): Promise<number | undefined> {
  return valueAtTime(prometheus, quantileQuery(demand, histogram, share, "[1d]"), endMs);
}

/** Every model that was served in the last three days, under any metric prefix. */
export async function servedModels(prometheus: Prometheus, nowMs: number): Promise<ServedModel[]> {
  const query = `count by (__name__, model_name, namespace, pod) ({__name__=~".*${COUNTER}", model_name!=""})`;
  const found = await prometheus.range(query, { firstMs: nowMs - 3 * DAY_MS, lastMs: nowMs, stepMs: HOUR_MS });
  return found.map(({ labels: { __name__: metric = "", model_name: model = "", namespace, pod } }) => ({
    model,
    metricPrefix: metric.slice(0, -COUNTER.length),
    namespace,
    pod,
  }));
}

/** The mean of an HPA's minimum over the day that ends at `endMs`, where kube-state-metrics recorded it. */
export function meanFloor(
  prometheus: Prometheus,
  object: ObjectReference,
  demand: DemandSource | undefined,
  endMs: number,
): Promise<number | undefined> {
  const metric = kindOf(object).floorMetric;
  if (!metric) return Promise.resolve(undefined);
  const series = `${metric.name}{${placeMatchers(demand, object.namespace)},${metric.label}="${object.name}"}`;
  return valueAtTime(prometheus, `avg_over_time(max(${series})[1d:5m])`, endMs);
}
