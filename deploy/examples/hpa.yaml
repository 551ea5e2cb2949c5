# Needs an adapter, such as prometheus-adapter, that serves these two metrics for each pod. The first is
# rate(vllm:request_success_total[2m]), with a threshold of about 70% of a replica's capacity. `forewarm backtest` tunes it.
# minReplicas is left out, so that a deploy does not reset Forewarm's floor.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: llama, namespace: inference }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: llama }
  maxReplicas: 16
  metrics:
    - type: Pods
      pods: { metric: { name: vllm_requests_per_second }, target: { type: AverageValue, averageValue: 2800m } }
    - type: Pods
      pods: { metric: { name: vllm_num_requests_waiting }, target: { type: AverageValue, averageValue: "5" } }
  behavior:
    scaleDown: { stabilizationWindowSeconds: 600 }
