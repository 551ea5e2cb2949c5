import { randomLcg, randomNormal } from "d3-random";
import { HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import type { StoredSeries } from "../stack/prometheus.ts";
import { createPods, type SmallHpa } from "./small-hpa.ts";

interface Tokens {
  prompt: number;
  generated: number;
  /** The share of prompt tokens that hit the prefix cache. */
  cached?: number;
}

export interface FleetRecipe {
  model: string;
  startMs: number;
  /** Requests a second at an hour of the UTC day. */
  demand: (hour: number) => number;
  /** Tokens in a request at an hour of the day. */
  mix?: (hour: number) => Tokens;
  /** The truth that Forewarm is not told: the most weighted tokens a second that a replica serves, and the weight. */
  tokensPerReplica: number;
  promptWeight?: number;
  hpa: SmallHpa;
  noise?: number;
  hasRouter?: boolean;
  /** The share of the router's requests that are cancelled before they reach vLLM. */
  cancelled?: number;
  /** The share of its throughput that a replica loses while it has a queue, as when the KV cache is what fills. */
  collapse?: number;
  /** Which metric names are exported: those before vLLM 0.10, or after it. */
  names?: "old" | "new";
}

const PATIENCE_SECONDS = 60;
const IDLE_TOKEN_SECONDS = 0.014;
/** Speed falls in a line with load, and is at 7% of the idle speed when a replica serves the most that it can. */
const SLOWDOWN_AT_LIMIT = 0.93;
const FIRST_TOKEN_BOUNDS = ["0.25", "1.0", "2.5", "10.0", "80.0", "+Inf"];
const LATENCY_BOUNDS = ["10.0", "60.0", "120.0", "480.0", "+Inf"];
const NAMES = {
  old: { kvCache: "gpu_cache_usage_perc", prefix: "gpu_prefix_cache", latency: "time_per_output_token_seconds" },
  new: { kvCache: "kv_cache_usage_perc", prefix: "prefix_cache", latency: "inter_token_latency_seconds" },
};

export const QUEUE_HPA: SmallHpa = { kind: "queue", target: 0.9, scaleDownWindowMs: 30 * MINUTE_MS };
export const STOCK_HPA: SmallHpa = { kind: "utilisation", target: 0.7, scaleDownWindowMs: 5 * MINUTE_MS };

/** The share of its maximum throughput at which a replica reaches an inter-token latency. The default goal is 47 ms. */
export const shareAtLatency = (seconds = IDLE_TOKEN_SECONDS / 0.3) =>
  (1 - IDLE_TOKEN_SECONDS / seconds) / SLOWDOWN_AT_LIMIT;

/**
 * Generated vLLM replicas under an HPA, scraped each minute under vLLM's metric names. They slow down as they fill,
 * and then queue. Requests that would wait over a minute leave uncounted, as they do in vLLM.
 */
export function createVllmFleet(recipe: FleetRecipe) {
  const { model, demand, tokensPerReplica, promptWeight = 0.2, noise = 0.05, collapse = 0, cancelled = 0 } = recipe;
  const { mix = (): Tokens => ({ prompt: 1000, generated: 300 }) } = recipe;
  const names = NAMES[recipe.names ?? "new"];
  const wobble = randomNormal.source(randomLcg(0.42))(1, noise);
  const pods = createPods(recipe.hpa);
  const totals = new Map<string, number>();
  let scraped = new Map<string, StoredSeries>();
  let [timeMs, queue, load] = [recipe.startMs, 0, 0.5];

  function record(name: string, labels: Record<string, string>, value: number, isCounter = false) {
    const key = name + labels.pod + (labels.le ?? "");
    const total = isCounter ? (totals.get(key) ?? 0) + value : value;
    if (isCounter) totals.set(key, total);
    if (!scraped.has(key)) scraped.set(key, { name: `vllm:${name}`, labels, samples: [] });
    scraped.get(key)!.samples.push([timeMs, isCounter ? Math.round(total) : value]);
  }

  function scrapePod(pod: number, served: number, use: number, { prompt, generated, cached }: Tokens) {
    const labels = { model_name: model, pod: `llama-${pod}`, engine: "0" };
    const count = (name: string, value: number) => record(name, labels, value, true);
    const histogram = (name: string, bounds: string[], seconds: number) =>
      bounds.forEach((le) => record(`${name}_bucket`, { ...labels, le }, Number(le) < seconds ? 0 : served, true));
    const waitSeconds = served > 0 ? (queue / pods.ready / served) * 60 : 0;
    const tokenSeconds = IDLE_TOKEN_SECONDS / (1 - SLOWDOWN_AT_LIMIT * use);
    record("request_success_total", { ...labels, finished_reason: "stop" }, served, true);
    count("prompt_tokens_total", served * prompt);
    count("generation_tokens_total", served * generated);
    count("num_preemptions_total", use > 0.97 ? served * 0.03 : 0);
    count(`${names.latency}_sum`, served * generated * tokenSeconds);
    count(`${names.latency}_count`, served * generated);
    if (cached !== undefined) {
      // A request that does not fit is looked up again at each try.
      const lookedUp = served * prompt * (queue > 0 ? 2.5 : 1);
      count(`${names.prefix}_queries_total`, lookedUp);
      count(`${names.prefix}_hits_total`, lookedUp * cached);
    }
    record("num_requests_running", labels, Math.round((served / 60) * generated * tokenSeconds));
    record("num_requests_waiting", labels, Math.round(queue / pods.ready));
    record(
      names.kvCache,
      labels,
      Number(((use * tokenSeconds * (1 - SLOWDOWN_AT_LIMIT)) / IDLE_TOKEN_SECONDS).toFixed(3)),
    );
    histogram("time_to_first_token_seconds", FIRST_TOKEN_BOUNDS, 0.15 / Math.max(0.05, 1 - use) + waitSeconds);
    histogram("request_queue_time_seconds", LATENCY_BOUNDS, waitSeconds);
    histogram("e2e_request_latency_seconds", LATENCY_BOUNDS, generated * tokenSeconds + waitSeconds);
  }

  function runMinute(floor: number) {
    const hour = (timeMs / HOUR_MS) % 24;
    const tokens = mix(hour);
    const work = promptWeight * tokens.prompt * (1 - (tokens.cached ?? 0)) + tokens.generated;
    const perReplica = (60 * tokensPerReplica * (1 + (wobble() - 1) / 2)) / work;
    const arrived = 60 * demand(hour) * Math.max(0, wobble());
    pods.advance(floor, load);
    const most = perReplica * pods.ready;
    const limit = queue + arrived > most ? most * (1 - collapse) : most;
    const served = Math.min(limit, queue + arrived);
    const lost = Math.max(0, queue + arrived - served - (limit * PATIENCE_SECONDS) / 60);
    queue = Math.max(0, queue + arrived - served - lost);
    load = arrived / perReplica;
    timeMs += MINUTE_MS;
    for (let pod = 0; pod < pods.ready; pod++) scrapePod(pod, served / pods.ready, served / limit, tokens);
    if (recipe.hasRouter) record("num_incoming_requests_total", { model }, arrived / (1 - cancelled), true);
    const slow = served / limit > shareAtLatency() ? arrived : 0;
    return { arrived, lost, slow, short: Number(arrived > most), replicas: pods.replicas };
  }

  return {
    now: () => timeMs,
    /** Runs under a fixed floor, and gives what happened and what was scraped. */
    run(durationMs: number, floor = 1) {
      scraped = new Map();
      const minutes = Array.from({ length: durationMs / MINUTE_MS }, () => runMinute(floor));
      const total = (key: keyof (typeof minutes)[0]) => minutes.reduce((sum, minute) => sum + minute[key], 0);
      return {
        arrived: total("arrived"),
        lost: total("lost"),
        /** Requests whose tokens came more slowly than the default goal. */
        slow: total("slow"),
        minutesShort: total("short"),
        replicaHours: total("replicas") / 60,
        series: [...scraped.values()],
      };
    },
  };
}
