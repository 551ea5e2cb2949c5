# Needs an adapter, such as prometheus-adapter, that serves the two vLLM gauges under these names.
# minReplicas is left out, so that a deploy does not reset Forewarm's floor.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: llama, namespace: inference }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: llama }
  maxReplicas: 16
  metrics:
    - type: Pods
      pods: { metric: { name: vllm_num_requests_waiting }, target: { type: AverageValue, averageValue: "5" } }
    - type: Pods
      pods: { metric: { name: vllm_kv_cache_usage_perc }, target: { type: AverageValue, averageValue: 800m } }
  behavior:
    scaleDown: { stabilizationWindowSeconds: 600 }
