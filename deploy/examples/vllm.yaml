# A vLLM Deployment to scale with hpa.yaml or keda.yaml. It sets no replicas: that is the autoscaler's job.
apiVersion: apps/v1
kind: Deployment
metadata: { name: llama, namespace: inference }
spec:
  selector:
    matchLabels: { app: llama }
  template:
    metadata:
      labels: { app: llama }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "8000" }
    spec:
      # The drain below, plus time to shut down.
      terminationGracePeriodSeconds: 330
      containers:
        - name: vllm
          image: vllm/vllm-openai:v0.11.0
          args: [--model, meta-llama/Llama-3.3-70B-Instruct, --tensor-parallel-size, "4"]
          env:
            - { name: HF_TOKEN, valueFrom: { secretKeyRef: { name: hugging-face, key: token } } }
          ports: [{ name: http, containerPort: 8000 }]
          resources:
            limits: { nvidia.com/gpu: 4 }
          # Nothing answers until the model has loaded, so allow 30 minutes.
          startupProbe: { httpGet: { path: /health, port: http }, periodSeconds: 10, failureThreshold: 180 }
          readinessProbe: { httpGet: { path: /health, port: http }, periodSeconds: 5 }
          lifecycle:
            preStop:
              exec:
                # Waits for the Service to stop sending requests, then for those in flight to finish.
                command:
                  - sh
                  - -c
                  - |
                    sleep 10
                    for second in $(seq 300); do
                      curl -s localhost:8000/metrics | grep -Eq '^vllm:num_requests_(running|waiting)\{.*\} [1-9]' || break
                      sleep 1
                    done
          volumeMounts: [{ name: shared-memory, mountPath: /dev/shm }]
      volumes: [{ name: shared-memory, emptyDir: { medium: Memory } }]
---
apiVersion: v1
kind: Service
metadata: { name: llama, namespace: inference }
spec:
  selector: { app: llama }
  ports: [{ name: http, port: 8000 }]
