apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "forewarm.name" . }}
  labels: {{- include "forewarm.labels" . | nindent 4 }}
data:
  forewarm.yaml: {{ include "forewarm.config" . | quote }}
  # Read when a hook starts, so that it can still be set once an uninstall has stopped half-way.
  forceRelease: {{ .Values.release.force | quote }}
