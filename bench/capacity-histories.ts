import { readFileSync } from "node:fs";
import { join } from "node:path";
import { group, mean, min, pairs, range, sum } from "d3-array";
import { randomInt, randomLcg } from "d3-random";
import Papa from "papaparse";
import { type Measurements, STEP_MS } from "../src/learning/measurements.ts";

type Row = Record<string, number>;

const ROW_SECONDS = 15;
const STEP_SECONDS = STEP_MS / 1000;
const ROWS_PER_STEP = STEP_SECONDS / ROW_SECONDS;
const START_MS = Date.parse("2026-06-01T00:00:00Z");

export function readTable(folder: string, name: string): Row[] {
  const text = readFileSync(join(folder, `${name}.csv`), "utf8");
  return Papa.parse<Row>(text, { header: true, dynamicTyping: true, skipEmptyLines: true }).data;
}

/** Turns cumulative counters into their increase since the row before. */
function increases(rows: Row[]): Row[] {
  const isCounter = (name: string) => /_total$|_sum$|_count$|^ttft_le_/.test(name);
  return pairs(rows, (before, row) =>
    Object.fromEntries(
      Object.entries(row).map(([name, value]) => [name, value - (isCounter(name) ? before[name] : 0)]),
    ),
  ).filter((row) => row.generation_tokens_total >= 0);
}

/** As PromQL's histogram_quantile: linear within the bucket. */
function firstTokenSeconds(rows: Row[]): number {
  const buckets = Object.keys(rows[0])
    .filter((name) => name.startsWith("ttft_le_"))
    .map((name) => ({ bound: Number(name.slice("ttft_le_".length)), count: sum(rows, (row) => row[name]) }));
  const rank = 0.95 * buckets.at(-1)!.count;
  const index = buckets.findIndex(({ count }) => count >= rank);
  const [low, high] = [buckets[index - 1] ?? { bound: 0, count: 0 }, buckets[index]];
  return low.bound + ((high.bound - low.bound) * (rank - low.count)) / (high.count - low.count);
}

/** One replica's five minutes, as Forewarm's queries would read them. */
function toStep(rows: Row[]): Row {
  const rate = (name: string) => sum(rows, (row) => row[name]) / STEP_SECONDS;
  return {
    requests: rate("request_success_total"),
    promptTokens: rate("prompt_tokens_total"),
    cachedShare: rate("prefix_cache_hits_total") / rate("prefix_cache_queries_total"),
    generatedTokens: rate("generation_tokens_total"),
    interTokenSeconds: rate("inter_token_latency_seconds_sum") / rate("inter_token_latency_seconds_count"),
    running: rows.at(-1)!.num_requests_running,
    waiting: rows.at(-1)!.num_requests_waiting,
    meanWaiting: mean(rows, (row) => row.num_requests_waiting)!,
    leastWaiting: min(rows, (row) => row.num_requests_waiting)!,
    replicas: 1,
    kvCacheUse: mean(rows, (row) => row.kv_cache_usage_perc)!,
    preemptions: rate("num_preemptions_total"),
    firstTokenSeconds: firstTokenSeconds(rows),
  };
}

/** Splices histories for one replica from a folder of vLLM recordings. */
export function createSplicer(folder: string) {
  const random = randomInt.source(randomLcg(0.3))(1e6);
  const steady = new Map<string, [offeredRps: number, rows: Row[]][]>();
  const rowsFrom = (rows: Row[], first: number) => range(ROWS_PER_STEP).map((row) => rows[(first + row) % rows.length]);
  return {
    /** A random five minutes at the recorded load that is nearest to `rps`. */
    steadyStep(mix: string, rps: number): Row {
      if (!steady.has(mix)) {
        const loads = group(readTable(folder, `steady-${mix}`), (row) => row.offered_rps);
        steady.set(
          mix,
          Array.from(loads, ([offered, rows]) => [offered, increases(rows)]),
        );
      }
      const [[, rows]] = steady.get(mix)!.toSorted(([a], [b]) => Math.abs(a - rps) - Math.abs(b - rps));
      return toStep(rowsFrom(rows, random()));
    },
    /** An unbroken recording, repeated. */
    rampSteps(mix: string, count: number): Row[] {
      const rows = increases(readTable(folder, `ramp-${mix}`));
      return range(count).map((step) => toStep(rowsFrom(rows, step * ROWS_PER_STEP)));
    },
  };
}

export function toMeasurements(steps: Row[]): Measurements {
  const columns = Object.keys(steps[0]).map((name) => [name, Float64Array.from(steps, (step) => step[name])]);
  return { startMs: START_MS, length: steps.length, columns: Object.fromEntries(columns) };
}
