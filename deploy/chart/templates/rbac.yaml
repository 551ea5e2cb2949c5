{{- $name := include "forewarm.name" . }}
{{- $byNamespace := dict }}
{{- $stores := list "forewarm.notifications" }}
{{- range .Values.config.targets }}
  {{- $kind := ternary "hpa" "scaledobject" (hasKey . "hpa") }}
  {{- $path := splitList "/" (required "config.targets: each needs hpa or scaledObject, as namespace/name" (.hpa | default .scaledObject)) }}
  {{- $objects := get $byNamespace (first $path) | default (dict "hpa" list "scaledobject" list) }}
  {{- $_ := set $byNamespace (first $path) (set $objects $kind (append (get $objects $kind) (last $path))) }}
  {{- $stores = append $stores (printf "forewarm.%s.%s.%s" $kind (first $path) (last $path)) }}
{{- end }}
{{- $both := list $name (printf "%s-release" $name) }}
{{- $roles := list }}

{{- range $namespace, $objects := $byNamespace }}
  {{- $rules := list
    (dict "apiGroups" (list "apps") "resources" (list "deployments" "statefulsets") "verbs" (list "get"))
    (dict "apiGroups" (list "leaderworkerset.x-k8s.io") "resources" (list "leaderworkersets") "verbs" (list "get"))
    (dict "apiGroups" (list "") "resources" (list "pods") "verbs" (list "list"))
    (dict "apiGroups" (list "") "resources" (list "events") "verbs" (list "create")) }}
  {{- with $objects.hpa }}
    {{- $rules = append $rules (dict "apiGroups" (list "autoscaling") "resources" (list "horizontalpodautoscalers") "resourceNames" . "verbs" (list "get" "patch")) }}
  {{- end }}
  {{- with $objects.scaledobject }}
    {{- $rules = append $rules (dict "apiGroups" (list "keda.sh") "resources" (list "scaledobjects") "resourceNames" . "verbs" (list "get" "patch")) }}
    {{- /* The HPA that KEDA makes may have any name. */}}
    {{- $rules = append $rules (dict "apiGroups" (list "autoscaling") "resources" (list "horizontalpodautoscalers") "verbs" (list "get")) }}
  {{- end }}
  {{- $roles = append $roles (dict "name" (printf "%s.%s" $name $.Release.Namespace) "namespace" $namespace "accounts" $both "rules" $rules) }}
{{- end }}

{{- $roles = append $roles (dict "name" (printf "%s-store" $name) "namespace" (.Values.config.storeNamespace | default .Release.Namespace) "accounts" $both "rules" (list
  (dict "apiGroups" (list "") "resources" (list "configmaps") "resourceNames" $stores "verbs" (list "get" "create" "patch")))) }}
{{- /* Only the hooks may stop the ticks and edit their config. */}}
{{- $roles = append $roles (dict "name" (last $both) "namespace" .Release.Namespace "accounts" (rest $both) "rules" (list
  (dict "apiGroups" (list "" "batch" "apps") "resources" (list "configmaps" "cronjobs" "deployments") "resourceNames" (list $name) "verbs" (list "get" "patch"))
  (dict "apiGroups" (list "") "resources" (list "pods") "verbs" (list "list")))) }}

{{- range $both }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ . }}
  labels: {{- include "forewarm.labels" $ | nindent 4 }}
{{- end }}
{{- range $roles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .name }}
  namespace: {{ quote .namespace }}
  labels: {{- include "forewarm.labels" $ | nindent 4 }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .name }}
  namespace: {{ quote .namespace }}
  labels: {{- include "forewarm.labels" $ | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .name }} }
subjects:
  {{- range .accounts }}
  - { kind: ServiceAccount, name: {{ . }}, namespace: {{ quote $.Release.Namespace }} }
  {{- end }}
{{- end }}
