/** vLLM's metric names, without the prefix. */
export const VLLM_METRICS = {
  requests: "request_success_total",
  promptTokens: "prompt_tokens_total",
  generatedTokens: "generation_tokens_total",
  running: "num_requests_running",
  waiting: "num_requests_waiting",
  waitingByReason: "num_requests_waiting_by_reason",
  kvCacheUse: "kv_cache_usage_perc",
  kvCacheUseOldName: "gpu_cache_usage_perc",
  preemptions: "num_preemptions_total",
  firstTokenSeconds: "time_to_first_token_seconds",
  queueSeconds: "request_queue_time_seconds",
  requestSeconds: "e2e_request_latency_seconds",
};

export type VllmMetric = keyof typeof VLLM_METRICS;
