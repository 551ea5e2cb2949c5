import { type ColumnName, type MinuteColumnName, STEP_MS } from "../../learning/measurements.ts";
import { MINUTE_MS } from "../../time.ts";
import { SCRAPER_LABELS } from "./labels.ts";
import type { VllmMetric } from "./metrics.ts";
import { anyOf, duration, labelList } from "./promql.ts";
import { eachSeries, type ModelSeries, type Reading, replicaCount, total } from "./series.ts";

type Queries<Name extends string> = Partial<Record<Name, string | undefined>>;
type Apply = (selector: string) => string;

/** For each minute: the replicas that were scraped, and the most scrapes that any of them had. */
export type CoverageColumn = "scrapedReplicas" | "scrapes";

function over(name: string, windowMs: number): Apply {
  return (selector) => `${name}(${selector}[${duration(windowMs)}])`;
}

const stepRate = over("rate", STEP_MS);

/** Prometheus 2 includes a sample at the very start of a range, and later versions do not. This makes them agree. */
const JUST_UNDER_MS = 1;

/** A minute, or the scrape interval if that is longer. */
function scrapeWindowMs({ scrapeMs }: ModelSeries): number {
  return Math.max(MINUTE_MS, scrapeMs);
}

function scrapesInMinute(series: ModelSeries): Apply {
  return over("count_over_time", scrapeWindowMs(series) - JUST_UNDER_MS);
}

/**
 * In Prometheus, a rate runs from the first sample in its window to the last. So a window of a minute plus one scrape
 * interval covers one minute. A wider window serves series that are scraped less often, or missed a scrape. It must
 * not revive a pod that has stopped, whose traffic is already counted at the other pods.
 */
function minuteRate(series: ModelSeries): Apply {
  const exactMs = scrapeWindowMs(series) + (series.startsBeforeRange ? 0 : series.scrapeMs);
  const widerMs = 2 * scrapeWindowMs(series);
  const [exact, wider] = [over("rate", exactMs - JUST_UNDER_MS), over("rate", widerMs - JUST_UNDER_MS)];
  if (exactMs === widerMs) return exact;
  return (selector) => `(${exact(selector)} or ${wider(selector)} and ${scrapesInMinute(series)(selector)})`;
}

function ratio(series: ModelSeries, above: Reading, below: Reading): string {
  return `sum(${eachSeries(series, above)}) / (sum(${eachSeries(series, below)}) > 0)`;
}

/** Under overload, a blocked request is looked up again at each try. So hits are divided by lookups, not by tokens. */
function cachedShare(series: ModelSeries, rate: Apply, windowMs: number): string {
  const counters: [VllmMetric, VllmMetric][] = [
    ["cachedPromptTokens", "promptTokens"],
    ["cacheHits", "cacheQueries"],
    ["cacheHitsOldName", "cacheQueriesOldName"],
  ];
  const shares = counters.map(([part, whole]) =>
    ratio(series, { metric: part, apply: rate }, { metric: whole, apply: rate }),
  );
  const gauge = eachSeries(series, { metric: "cacheHitRate", apply: over("avg_over_time", windowMs) });
  return `clamp_max(${anyOf([...shares, `avg(${gauge} >= 0)`])}, 1)`;
}

/** Newer vLLM separates requests that wait for room from those that wait for something else. */
function waiting(summarise: (reading: Reading) => string): string {
  const forRoom = summarise({ metric: "waitingByReason", labels: { reason: ["capacity"] } });
  return anyOf([forRoom, summarise({ metric: "waiting" })]);
}

function arrivals(series: ModelSeries, rate: Apply): string | undefined {
  return series.arrivals && `sum(max without ${labelList(SCRAPER_LABELS)} (${rate(series.arrivals)}))`;
}

export function quantileQuery(series: ModelSeries, metric: VllmMetric, share: number, windowMs = STEP_MS): string {
  const buckets = eachSeries(series, { metric, part: "_bucket", apply: over("rate", windowMs) });
  return `histogram_quantile(${share}, sum by (le) (${buckets}))`;
}

export function stepQueries(series: ModelSeries): Queries<ColumnName> {
  const rateOf = (metric: VllmMetric): string => total(series, { metric, apply: stepRate });
  return {
    requests: rateOf("requests"),
    arrivals: arrivals(series, stepRate),
    promptTokens: rateOf("promptTokens"),
    cachedShare: cachedShare(series, stepRate, STEP_MS),
    generatedTokens: rateOf("generatedTokens"),
    running: total(series, { metric: "running" }),
    waiting: total(series, { metric: "waiting" }),
    meanWaiting: waiting((reading) => total(series, { ...reading, apply: over("avg_over_time", STEP_MS) })),
  };
}

export function latencyQueries(series: ModelSeries): Queries<ColumnName> {
  const mean = (metric: VllmMetric): string =>
    ratio(series, { metric, part: "_sum", apply: stepRate }, { metric, part: "_count", apply: stepRate });
  return { interTokenSeconds: anyOf([mean("interTokenSeconds"), mean("interTokenSecondsOldName")]) };
}

export function healthQueries(series: ModelSeries): Queries<ColumnName> {
  const mean = (metric: VllmMetric): string =>
    `avg(${eachSeries(series, { metric, apply: over("avg_over_time", STEP_MS) })})`;
  return {
    leastWaiting: waiting(
      (reading) => `min(${eachSeries(series, { ...reading, apply: over("min_over_time", STEP_MS) })})`,
    ),
    // vLLM 0.10 has both the old name and the new.
    kvCacheUse: anyOf([mean("kvCacheUse"), mean("kvCacheUseOldName")]),
    preemptions: total(series, { metric: "preemptions", apply: stepRate }),
    firstTokenSeconds: quantileQuery(series, "firstTokenSeconds", 0.95),
  };
}

export function minuteQueries(series: ModelSeries): Queries<MinuteColumnName | CoverageColumn> {
  const rate = minuteRate(series);
  const rateOf = (metric: VllmMetric): string => total(series, { metric, apply: rate });
  // Older vLLM has no request counter until a request has finished.
  const scrapes = (["running", "requests"] as const).map((metric) => ({ metric, apply: scrapesInMinute(series) }));
  // Where tokens are counted, requests are needed only to compare them with arrivals.
  const [prompt, generated] = [
    eachSeries(series, { metric: "promptTokens" }),
    eachSeries(series, { metric: "generatedTokens" }),
  ];
  const ifNeeded = series.arrivals ? "" : ` unless on() (count(${prompt}) and count(${generated}))`;
  return {
    computedPromptTokens: `${rateOf("promptTokens")} * (1 - (${cachedShare(series, rate, scrapeWindowMs(series))} or vector(0)))`,
    generatedTokens: rateOf("generatedTokens"),
    waiting: waiting((reading) => total(series, reading)),
    arrivals: arrivals(series, rate),
    requests: rateOf("requests") + ifNeeded,
    running: total(series, { metric: "running" }) + ifNeeded,
    scrapedReplicas: replicaCount(series, scrapes),
    scrapes: `max(${anyOf(scrapes.map((reading) => eachSeries(series, reading)))})`,
  };
}

/**
 * The share of the scrapes expected in a minute that are there. Each series is expected to have as many as in the minute
 * before, so a pod that has just started is not missed. Nor is one that Prometheus has marked as stale.
 */
export function arrivedShareQuery(series: ModelSeries): string {
  const windowMs = scrapeWindowMs(series);
  // An interval that does not divide a minute gives one more scrape in some minutes.
  const usual = Math.floor(windowMs / series.scrapeMs);
  const expected: Apply = (selector) => {
    const before = `count_over_time(${selector}[${duration(windowMs - JUST_UNDER_MS)}] offset ${duration(windowMs)})`;
    return `(clamp_max(${before}, ${usual}) and ${selector})`;
  };
  const arrived: Apply = (selector) =>
    `(clamp_max(${scrapesInMinute(series)(selector)}, ${usual}) and ${expected(selector)})`;
  return ratio(series, { metric: "requests", apply: arrived }, { metric: "requests", apply: expected });
}
