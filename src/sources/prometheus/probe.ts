import { STEP_MS } from "../../learning/measurements.ts";
import type { ModelDemand } from "../../target.ts";
import { MINUTE_MS, SECOND_MS, type TimeRange } from "../../time.ts";
import { instant, type Prometheus } from "./client.ts";
import { type Labels, NAMESPACE_LABELS } from "./labels.ts";
import { COUNTER_SUFFIXES, metricName } from "./metrics.ts";
import { anyOf, duration, matcher, queryAll } from "./promql.ts";
import { describeLabels } from "./reply.ts";
import { modelMatchers, type Timing } from "./series.ts";

export interface FoundSeries {
  labels: Labels;
  counterSuffix: string;
  /** It had a sample in the last five minutes of the period. */
  isServing: boolean;
  /** When the counter was created, to the microsecond, if the server exports that. */
  createdAt: number | undefined;
}

export interface Probe {
  found: FoundSeries[];
  timing: Timing;
}

/** A count of scrapes may be one too high, so the interval is rounded up to one of these. */
const USUAL_INTERVALS_MS = [5, 10, 15, 20, 30, 60, 120, 300].map((seconds) => seconds * SECOND_MS);

/** Lists the label sets that a model's request counter had in a period, without their samples. */
export async function probe(
  prometheus: Prometheus,
  model: ModelDemand,
  namespace: string,
  { fromMs, toMs }: TimeRange,
): Promise<Probe> {
  // With no model named, the list would otherwise hold every pod that Prometheus knows.
  const isNarrowed = model.ownNamespaceOnly === true || model.models.length === 0;
  const places = isNarrowed ? NAMESPACE_LABELS.map((label) => [matcher(label, [namespace])]) : [[]];
  const over = (summary: string, windowMs: number, names: string[]): string => {
    const selectors = places.flatMap((place) =>
      names.map((name) => `${name}{${[...modelMatchers(model), ...place].join(",")}}`),
    );
    return anyOf(selectors.map((selector) => `${summary}(${selector}[${duration(windowMs)}])`));
  };
  const nameOf = (suffix: string): string => metricName(model.metricPrefix, "requests", suffix);
  const scrapes = (windowMs: number, suffixes = COUNTER_SUFFIXES): string =>
    over("count_over_time", windowMs, suffixes.map(nameOf));
  const list = (expression: string): string => `count without (finished_reason) (${expression})`;
  const periodMs = toMs - fromMs;
  const created = over("max_over_time", periodMs, [metricName(model.metricPrefix, "requestsCreated", "")]);
  const queries: Record<string, string> = {
    ...Object.fromEntries(COUNTER_SUFFIXES.map((suffix) => [`named${suffix}`, list(scrapes(periodMs, [suffix]))])),
    // This is 90 on a server that uses only the samples in the range.
    startsBeforeRange: "delta(vector(time())[90s:1m]) == 120",
    serving: list(scrapes(STEP_MS)),
    created: `max without (finished_reason) (${created})`,
    scrapesPerStep: `max_over_time(max(${scrapes(STEP_MS)})[${duration(periodMs)}:${duration(STEP_MS)}])`,
  };
  const results = await queryAll(prometheus, queries, instant(toMs));
  const serving = new Set(results.serving?.map(({ labels }) => describeLabels(labels)));
  const createdAt = new Map(results.created?.map(({ labels, samples }) => [describeLabels(labels), samples[0]?.[1]]));
  const scrapesPerStep = results.scrapesPerStep?.[0]?.samples[0]?.[1] ?? 0;
  return {
    found: COUNTER_SUFFIXES.flatMap((counterSuffix) =>
      (results[`named${counterSuffix}`] ?? []).map(({ labels }) => ({
        labels,
        counterSuffix,
        isServing: serving.has(describeLabels(labels)),
        createdAt: createdAt.get(describeLabels(labels)),
      })),
    ),
    timing: {
      startsBeforeRange: results.startsBeforeRange !== undefined,
      scrapeMs: USUAL_INTERVALS_MS.find((each) => each * scrapesPerStep >= STEP_MS) ?? MINUTE_MS,
    },
  };
}
