# Chart values for vllm.yaml with hpa.yaml. With keda.yaml, write scaledObject: instead of hpa:.
image:
  repository: registry.example.com/forewarm
config:
  prometheus:
    url: http://prometheus.monitoring:9090
  timezone: Europe/Berlin
  targets:
    - hpa: inference/llama
      model: meta-llama/Llama-3.3-70B-Instruct
      minReplicas: 1
