/** vLLM's metric names, without the prefix. Ray leaves "_total" off the counters. */
const VLLM_METRICS = {
  requests: "request_success_total",
  /** When the server made its request counter, in epoch seconds. */
  requestsCreated: "request_success_created",
  promptTokens: "prompt_tokens_total",
  cachedPromptTokens: "prompt_tokens_cached_total",
  cacheHits: "prefix_cache_hits_total",
  cacheQueries: "prefix_cache_queries_total",
  cacheHitsOldName: "gpu_prefix_cache_hits_total",
  cacheQueriesOldName: "gpu_prefix_cache_queries_total",
  /** A gauge, in the V0 engine. */
  cacheHitRate: "gpu_prefix_cache_hit_rate",
  generatedTokens: "generation_tokens_total",
  running: "num_requests_running",
  waiting: "num_requests_waiting",
  waitingByReason: "num_requests_waiting_by_reason",
  kvCacheUse: "kv_cache_usage_perc",
  kvCacheUseOldName: "gpu_cache_usage_perc",
  preemptions: "num_preemptions_total",
  interTokenSeconds: "inter_token_latency_seconds",
  interTokenSecondsOldName: "time_per_output_token_seconds",
  firstTokenSeconds: "time_to_first_token_seconds",
  queueSeconds: "request_queue_time_seconds",
  requestSeconds: "e2e_request_latency_seconds",
};

export type VllmMetric = keyof typeof VLLM_METRICS;

/** For servers that cannot search metric names by a pattern. */
export const COMMON_PREFIXES = ["vllm:", "vllm_", "ray_vllm_", "ray_vllm:", "kserve_vllm:"];

/** The labels with which vLLM and Ray tell the series of one pod apart. */
export const ENGINE_LABELS = ["model_name", "engine", "finished_reason", "ReplicaId", "WorkerId"];

export const COUNTER_SUFFIXES = ["_total", ""];

export function metricName(prefix: string, metric: VllmMetric, counterSuffix: string): string {
  return prefix + VLLM_METRICS[metric].replace(/_total$/, counterSuffix);
}
