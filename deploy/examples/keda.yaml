# minReplicaCount is left out, so that a deploy does not reset Forewarm's floor. Unset means zero, from which these
# triggers cannot wake the workload: keep minReplicas: 1 in Forewarm's config, and set it here before you uninstall.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: { name: llama, namespace: inference }
spec:
  scaleTargetRef: { name: llama }
  maxReplicaCount: 16
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: { stabilizationWindowSeconds: 600 }
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: sum(vllm:num_requests_waiting{model_name="meta-llama/Llama-3.3-70B-Instruct"})
        threshold: "5"
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: sum(vllm:kv_cache_usage_perc{model_name="meta-llama/Llama-3.3-70B-Instruct"})
        threshold: "0.8"
