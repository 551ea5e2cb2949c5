{{- if eq .Values.mode "worker" }}
{{- $name := include "forewarm.name" . }}
{{- $container := dict
  "ports" (list (dict "name" "metrics" "containerPort" 9464))
  "readinessProbe" (dict "httpGet" (dict "path" "/readyz" "port" "metrics") "timeoutSeconds" 5)
  "livenessProbe" (dict "httpGet" (dict "path" "/healthz" "port" "metrics") "timeoutSeconds" 10 "failureThreshold" 6) }}
{{- $env := list (dict "name" "FOREWARM_QUEUE" "value" (printf "%s.%s" $name .Release.Namespace)) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "forewarm.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.worker.replicas }}
  # Old and new workers would each make the schedulers match their own config.
  strategy: { type: Recreate }
  selector:
    matchLabels: { forewarm/ticker: {{ $name }} }
  template:
    metadata:
      labels:
        {{- include "forewarm.labels" . | nindent 8 }}
        forewarm/ticker: {{ $name }}
      annotations:
        checksum/config: {{ include "forewarm.config" . | sha256sum | quote }}
    spec:
      terminationGracePeriodSeconds: 90
      {{- include "forewarm.pod" (dict "root" . "args" (list "worker" "--config" "/etc/forewarm/config/forewarm.yaml") "container" $container "env" $env) | nindent 6 }}
{{- end }}
