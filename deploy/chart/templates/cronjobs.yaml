{{- if eq .Values.mode "cronjob" }}
{{- $name := include "forewarm.name" . }}
{{- $minutes := include "forewarm.intervalMinutes" . | int }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ $name }}
  labels: {{- include "forewarm.labels" . | nindent 4 }}
spec:
  schedule: {{ ternary "0 * * * *" (printf "*/%d * * * *" $minutes) (eq $minutes 60) | quote }}
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: {{ mul $minutes 60 }}
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      # The next tick is the retry, and a hung run must not block it for long.
      backoffLimit: 0
      activeDeadlineSeconds: {{ max 240 (sub (mul $minutes 60) 10) }}
      template:
        metadata:
          labels:
            {{- include "forewarm.labels" . | nindent 12 }}
            forewarm/ticker: {{ $name }}
        spec:
          restartPolicy: Never
          {{- include "forewarm.pod" (dict "root" . "args" (list "run" "--config" "/etc/forewarm/config/forewarm.yaml")) | nindent 10 }}
{{- if and .Values.report.enabled .Values.secretName }}
{{- $at := dig "slack" "reportAt" "07:00" .Values.config | toString }}
{{- if not (regexMatch "^([01]?[0-9]|2[0-3]):[0-5][0-9]$" $at) }}
{{- fail "config.slack.reportAt: expected a time on the 24-hour clock, such as 07:00" }}
{{- end }}
{{- $zone := .Values.config.timezone | default "UTC" }}
{{- if not (regexMatch "^(UTC|[A-Z]([a-z]+|S)(/[A-Z][^/]*)+)$" $zone) }}
{{- fail "config.timezone: Kubernetes needs the zone's own capitals, as in Europe/Berlin or UTC" }}
{{- end }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ $name }}-report
  labels: {{- include "forewarm.labels" . | nindent 4 }}
spec:
  schedule: "{{ splitList ":" $at | last | atoi }} {{ splitList ":" $at | first | atoi }} * * *"
  timeZone: {{ quote $zone }}
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 21600
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 2
      activeDeadlineSeconds: 1800
      template:
        metadata:
          labels: {{- include "forewarm.labels" . | nindent 12 }}
        spec:
          restartPolicy: Never
          {{- include "forewarm.pod" (dict "root" . "args" (list "report" "--config" "/etc/forewarm/config/forewarm.yaml")) | nindent 10 }}
{{- end }}
{{- end }}
