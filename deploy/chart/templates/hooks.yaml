{{- $name := include "forewarm.name" . }}
{{- $release := list "release" "--ticker" $name }}
{{- $current := list "--config" "/etc/forewarm/config/forewarm.yaml" }}
{{- $next := list "--next" "/etc/forewarm/next/forewarm.yaml" }}
{{- $account := printf "%s-release" $name }}
{{- $forcedNow := list (dict "name" "FOREWARM_FORCE_RELEASE" "value" (toString .Values.release.force)) }}
{{- $forcedLive := list (dict "name" "FOREWARM_FORCE_RELEASE" "valueFrom" (dict "configMapKeyRef" (dict "name" $name "key" "forceRelease"))) }}
{{- $jobs := dict "doctor" (dict "hook" "test" "args" (concat (list "doctor") $current)) }}
{{- if .Values.release.hooks }}
{{- /* Before the install, a failure would leave a release without the account that its other hooks need. */}}
{{- $_ := set $jobs "check" (dict "hook" "post-install" "args" (concat $release $next) "mounts" (dict "next" $name)) }}
{{- $_ := set $jobs "upgrade" (dict "hook" "pre-upgrade,pre-rollback" "args" (concat $release $current $next) "account" $account "env" $forcedNow "mounts" (dict "config" $name "next" (printf "%s-next" $name))) }}
{{- $_ := set $jobs "uninstall" (dict "hook" "pre-delete" "args" (concat $release $current) "account" $account "env" $forcedLive) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-next
  labels: {{- include "forewarm.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-upgrade,pre-rollback
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
data:
  forewarm.yaml: {{ include "forewarm.config" . | quote }}
{{- end }}
{{- range $suffix, $job := $jobs }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}-{{ $suffix }}
  labels: {{- include "forewarm.labels" $ | nindent 4 }}
  annotations:
    helm.sh/hook: {{ $job.hook }}
    helm.sh/hook-delete-policy: before-hook-creation{{ if ne $suffix "doctor" }},hook-succeeded{{ end }}
    helm.sh/hook-output-log-policy: hook-failed{{ if eq $suffix "doctor" }},hook-succeeded{{ end }}
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels: {{- include "forewarm.labels" $ | nindent 8 }}
    spec:
      restartPolicy: Never
      {{- include "forewarm.pod" (merge (dict "root" $) $job) | nindent 6 }}
{{- end }}
