import { TargetError } from "../errors.ts";
import type { LiveScaler } from "../floor/scaler.ts";
import { userValueOf } from "../floor/ownership.ts";
import { HISTORY_WINDOW_MS } from "../forecast/contract.ts";
import { badSamples, type History, type HistorySource, isRate } from "../history/source.ts";
import { indexAt, sampleTime, type Series } from "../series.ts";
import type { Target } from "../target.ts";
import { alignDown } from "../time.ts";
import type { Prometheus } from "./client.ts";
import { noReplicasQuery, requestRateQuery, STEP_MS } from "./queries.ts";
import { describeLabels, type LabelledSamples } from "./reply.ts";

function onlySeries(found: LabelledSamples[], query: string): LabelledSamples {
  const [first, second] = found;
  if (!first) {
    const advice = "Check the model name, labels and metricPrefix, or the query, and that the pods are scraped.";
    throw new TargetError("no-series", `Prometheus has no series for ${query}. ${advice}`);
  }
  if (second) {
    const examples = `${describeLabels(first.labels)} and ${describeLabels(second.labels)}`;
    throw new TargetError(
      "several-series",
      `The query gives ${found.length} series, such as ${examples}. Wrap it in sum().`,
    );
  }
  return first;
}

/** vLLM's series vanish with its pods. That is no traffic served, not traffic unknown. */
async function fillIdleSteps(prometheus: Prometheus, series: Series, query: string, sinceMs: number): Promise<void> {
  const { rates, stepMs } = series;
  const first = rates.findIndex((rate, index) => Number.isNaN(rate) && sampleTime(series, index) > sinceMs);
  if (first < 0) return;
  const lastMs = sampleTime(series, rates.findLastIndex(Number.isNaN));
  const idle = await prometheus.range(query, { firstMs: sampleTime(series, first), lastMs, stepMs });
  for (const [timeMs] of idle.flatMap(({ samples }) => samples)) {
    const index = indexAt(series, timeMs);
    if (Number.isNaN(rates[index])) rates[index] = 0;
  }
}

async function read(prometheus: Prometheus, target: Target, tickMs: number, scaler?: LiveScaler): Promise<History> {
  const { demand, object } = target;
  if (!demand || demand.kind === "file") throw new Error(`${target.name} has no query`);
  const query = demand.kind === "model" ? requestRateQuery(demand) : demand.query;
  const lastMs = alignDown(tickMs, STEP_MS);
  const startMs = lastMs - HISTORY_WINDOW_MS;
  const { samples } = onlySeries(
    await prometheus.range(query, { firstMs: startMs + STEP_MS, lastMs, stepMs: STEP_MS }),
    query,
  );

  const series = { startMs, stepMs: STEP_MS, rates: new Float64Array(HISTORY_WINDOW_MS / STEP_MS).fill(NaN) };
  for (const [timeMs, value] of samples) if (isRate(value)) series.rates[indexAt(series, timeMs)] = value;
  if (scaler && object) {
    const mayRestAtZero = (userValueOf(scaler) ?? 0) === 0;
    const idleQuery = noReplicasQuery({ namespace: object.namespace, ...scaler.workload }, mayRestAtZero);
    await fillIdleSteps(prometheus, series, idleQuery, samples[0]?.[0] ?? lastMs);
  }
  return { series, notices: badSamples(samples.filter(([, value]) => !isRate(value)).length) };
}

export function prometheusHistory(prometheus: Prometheus): HistorySource {
  return (target, tickMs, scaler) => read(prometheus, target, tickMs, scaler);
}
