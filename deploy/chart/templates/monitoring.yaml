{{- $name := include "forewarm.name" . }}
{{- $labels := merge (include "forewarm.labels" . | fromYaml) .Values.monitoring.labels }}
{{- if and .Values.monitoring.podMonitor (eq .Values.mode "worker") }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: { name: {{ $name }}, labels: {{ toJson $labels }} }
spec:
  selector:
    matchLabels: { forewarm/ticker: {{ $name }} }
  podMetricsEndpoints: [{ port: metrics }]
{{- end }}
{{- if .Values.monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: { name: {{ $name }}, labels: {{ toJson $labels }} }
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: { name: {{ $name }}-dashboard, labels: {{ toJson (merge (dict "grafana_dashboard" "1") $labels) }} }
data:
  forewarm.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
