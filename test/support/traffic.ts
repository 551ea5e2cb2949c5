import type { DateTime } from "luxon";
import { sampleTime, type Series } from "../../src/series.ts";
import { isoTime } from "../../src/time.ts";
import type { StoredSeries } from "../stack/prometheus.ts";

export const hourOf = (local: DateTime) => local.hour + local.minute / 60;

export function samplesOf(series: Series) {
  return Array.from(series.rates, (rate, index): [number, number] => [sampleTime(series, index), rate]).filter(
    ([, rate]) => !Number.isNaN(rate),
  );
}

export function toCsv(series: Series) {
  const rows = samplesOf(series).map(([timeMs, rate]) => `${isoTime(timeMs)},${rate}`);
  return ["timestamp,requests_per_second", ...rows].join("\n");
}

const SCRAPE_MS = 60_000;
const RESTART_EVERY_SCRAPES = 3 * 24 * 60;

/** vLLM's request counter for generated traffic: three pods that restart on different days. NaN leaves a hole. */
export function requestCounters(series: Series, labels: Record<string, string>, workload = "llama"): StoredSeries[] {
  const scrapesPerStep = series.stepMs / SCRAPE_MS;
  return [0, 1, 2].map((pod) => {
    const samples: [number, number][] = [];
    let total = 0;
    for (let scrape = 0; scrape < series.rates.length * scrapesPerStep; scrape++) {
      const rate = series.rates[Math.floor(scrape / scrapesPerStep)]!;
      if (Number.isNaN(rate)) continue;
      if ((scrape + pod * 1447) % RESTART_EVERY_SCRAPES === 0) total = 0;
      total += (rate * SCRAPE_MS) / 1000 / 3;
      samples.push([series.startMs + (scrape + 1) * SCRAPE_MS, Math.round(total)]);
    }
    const podLabels = { ...labels, pod: `${workload}-5d9f8c-pod0${pod}`, engine: "0", finished_reason: "stop" };
    return { name: "vllm:request_success_total", labels: podLabels, samples };
  });
}

export const relabelled = (series: StoredSeries[], labels: Record<string, string>) =>
  series.map((each) => ({ ...each, labels: { ...each.labels, ...labels } }));

interface Scrape {
  labels: Record<string, string>;
  fromMs: number;
  toMs: number;
  /** Requests a second in the minute that holds a time. */
  rps: number | ((timeMs: number) => number);
  everyMs?: number;
  /** How long before a whole interval the scrapes fall. */
  offsetMs?: number;
  isMissed?: (timeMs: number) => boolean;
  names?: Record<string, number>;
}

/** One engine as one scrape job sees it. `names` gives each counter's growth for one request. */
export function scrapedEngine(scrape: Scrape): StoredSeries[] {
  const { labels, fromMs, toMs, rps, everyMs = SCRAPE_MS, offsetMs = 0, isMissed = () => false } = scrape;
  const samples: [number, number][] = [];
  let total = 1000;
  for (let timeMs = fromMs + everyMs - offsetMs; timeMs <= toMs; timeMs += everyMs) {
    total += ((typeof rps === "number" ? rps : rps(timeMs - 1)) * everyMs) / 1000;
    if (!isMissed(timeMs)) samples.push([timeMs, total]);
  }
  return Object.entries(scrape.names ?? { "vllm:request_success_total": 1 }).map(([name, each]) => ({
    name,
    labels,
    samples: samples.map(([timeMs, requests]) => [timeMs, requests * each]),
  }));
}
