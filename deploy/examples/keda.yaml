# minReplicaCount is set, since unset means zero, from which these triggers could not wake the workload.
# So a deploy resets a raised floor until the next tick; `forewarm doctor` prints the rule that stops GitOps doing so.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: { name: llama, namespace: inference }
spec:
  scaleTargetRef: { name: llama }
  minReplicaCount: 1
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
        query: sum(rate(vllm:request_success_total{model_name="meta-llama/Llama-3.3-70B-Instruct"}[2m]))
        threshold: "2.8" # about 70% of a replica's capacity; `forewarm backtest` tunes it
