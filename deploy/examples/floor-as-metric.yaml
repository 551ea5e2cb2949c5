# For a target in observe mode: Forewarm patches nothing, and KEDA reads the floor as one more trigger.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: { name: llama, namespace: inference }
spec:
  scaleTargetRef: { name: llama }
  minReplicaCount: 1
  maxReplicaCount: 16
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: sum(vllm:num_requests_waiting{model_name="meta-llama/Llama-3.3-70B-Instruct"})
        threshold: "5"
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        # A floor that is 15 minutes old is dropped, so that a stopped Forewarm holds no GPUs.
        query: >-
          max(forewarm_floor_replicas{target="llama"} and time() - forewarm_last_success_timestamp_seconds < 900) or
          vector(0)
        threshold: "1"
