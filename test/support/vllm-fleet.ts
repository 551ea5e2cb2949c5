import { randomLcg, randomNormal } from "d3-random";
import { createFleet, type HpaModel } from "../../src/backtest/simulated-hpa.ts";
import { HOUR_MS, MINUTE_MS } from "../../src/time.ts";
import type { StoredSeries } from "../stack/prometheus.ts";

export interface FleetRecipe {
  model: string;
  startMs: number;
  /** Requests a second at an hour of the UTC day. */
  demand: (hour: number) => number;
  /** Tokens in a request at an hour of the day. */
  mix?: (hour: number) => { prompt: number; generated: number };
  /** The truth that Forewarm is not told: weighted tokens a second that a replica can serve, and a prompt token's weight. */
  tokensPerReplica: number;
  promptWeight?: number;
  hpa: HpaModel;
  noise?: number;
  hasRouter?: boolean;
}

const PATIENCE_SECONDS = 60;
const REQUEST_SECONDS = 8;
const FIRST_TOKEN_BOUNDS = ["0.25", "1.0", "2.5", "10.0", "80.0", "+Inf"];
const LATENCY_BOUNDS = ["10.0", "60.0", "120.0", "480.0", "+Inf"];

export const QUEUE_HPA: HpaModel = { kind: "queue", target: 0.9, scaleDownWindowMs: 30 * MINUTE_MS };

/**
 * A generated vLLM fleet under an HPA, scraped each minute under vLLM's metric names. Requests queue when it is full,
 * and those that would wait over a minute leave uncounted, as they do in vLLM.
 */
export function createVllmFleet(recipe: FleetRecipe) {
  const { model, demand, tokensPerReplica, promptWeight = 0.2, noise = 0.05 } = recipe;
  const { mix = () => ({ prompt: 1000, generated: 300 }) } = recipe;
  const wobble = randomNormal.source(randomLcg(0.42))(1, noise);
  const fleet = createFleet({ hpa: recipe.hpa, coldStartMs: 10 * MINUTE_MS, maximum: 20 });
  const totals = new Map<string, number>();
  let scraped = new Map<string, StoredSeries>();
  let [timeMs, queue, load] = [recipe.startMs, 0, 0.5];

  function record(name: string, labels: Record<string, string>, value: number, isCounter = false) {
    const key = name + Object.values(labels).join();
    if (isCounter) totals.set(key, (totals.get(key) ?? 0) + value);
    if (!scraped.has(key)) scraped.set(key, { name: `vllm:${name}`, labels, samples: [] });
    scraped.get(key)!.samples.push([timeMs, isCounter ? Math.round(totals.get(key)!) : value]);
  }

  function scrapePod(pod: number, served: number, use: number, tokens: { prompt: number; generated: number }) {
    const labels = { model_name: model, pod: `llama-${pod}`, engine: "0" };
    const histogram = (name: string, bounds: string[], seconds: number) =>
      bounds.forEach((le) => record(`${name}_bucket`, { ...labels, le }, Number(le) < seconds ? 0 : served, true));
    const waitSeconds = served > 0 ? (queue / fleet.ready / served) * 60 : 0;
    record("request_success_total", { ...labels, finished_reason: "stop" }, served, true);
    record("prompt_tokens_total", labels, served * tokens.prompt, true);
    record("generation_tokens_total", labels, served * tokens.generated, true);
    record("num_preemptions_total", labels, use > 0.97 ? served * 0.03 : 0, true);
    record("num_requests_running", labels, Math.round((served / 60) * REQUEST_SECONDS));
    record("num_requests_waiting", labels, Math.round(queue / fleet.ready));
    record("kv_cache_usage_perc", labels, Math.round(use * 93) / 100);
    histogram("time_to_first_token_seconds", FIRST_TOKEN_BOUNDS, 0.15 / Math.max(0.05, 1 - use) + waitSeconds);
    histogram("request_queue_time_seconds", LATENCY_BOUNDS, waitSeconds);
    histogram("e2e_request_latency_seconds", LATENCY_BOUNDS, tokens.generated / 30 + waitSeconds);
  }

  function runMinute(floor: number) {
    const hour = (timeMs / HOUR_MS) % 24;
    const tokens = mix(hour);
    const perReplica =
      (60 * tokensPerReplica * (1 + (wobble() - 1) / 2)) / (promptWeight * tokens.prompt + tokens.generated);
    const arrived = 60 * demand(hour) * Math.max(0, wobble());
    fleet.advance(floor, load);
    const limit = perReplica * fleet.ready;
    const served = Math.min(limit, queue + arrived);
    const lost = Math.max(0, queue + arrived - served - (limit * PATIENCE_SECONDS) / 60);
    queue += arrived - served - lost;
    load = arrived / perReplica;
    timeMs += MINUTE_MS;
    for (let pod = 0; pod < fleet.ready; pod++) scrapePod(pod, served / fleet.ready, served / limit, tokens);
    if (recipe.hasRouter) record("num_incoming_requests_total", { model }, arrived, true);
    return { arrived, lost, short: Number(arrived > limit), replicas: fleet.replicas };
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
        minutesShort: total("short"),
        replicaHours: total("replicas") / 60,
        series: [...scraped.values()],
      };
    },
  };
}
