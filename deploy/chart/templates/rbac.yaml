{{- $name := include "forewarm.name" . }}
{{- $config := .Values.config }}
{{- /* Each kind of autoscaler, by its setting: the API group and the resource. */}}
{{- $kinds := dict
  "hpa" (list "autoscaling" "horizontalpodautoscalers")
  "scaledObject" (list "keda.sh" "scaledobjects")
  "inferenceService" (list "serving.kserve.io" "inferenceservices")
  "llmInferenceService" (list "serving.kserve.io" "llminferenceservices")
  "podAutoscaler" (list "autoscaling.aibrix.ai" "podautoscalers") }}
{{- $workloadRules := list
  (dict "apiGroups" (list "apps") "resources" (list "deployments" "statefulsets") "verbs" (list "get"))
  (dict "apiGroups" (list "leaderworkerset.x-k8s.io") "resources" (list "leaderworkersets") "verbs" (list "get"))
  (dict "apiGroups" (list "resource.k8s.io") "resources" (list "resourceclaimtemplates") "verbs" (list "get"))
  (dict "apiGroups" (list "") "resources" (list "pods") "verbs" (list "list"))
  (dict "apiGroups" (list "") "resources" (list "events") "verbs" (list "create")) }}
{{- $byNamespace := dict }}
{{- $stores := list "forewarm.notifications" }}

{{- range $target := $config.targets }}
  {{- $isNamed := false }}
  {{- range $setting, $resource := $kinds }}
  {{- with get $target $setting }}
    {{- $isNamed = true }}
    {{- $path := splitList "/" . }}
    {{- $rules := append (get $byNamespace (first $path) | default $workloadRules) (dict "apiGroups" (list (first $resource)) "resources" (rest $resource) "resourceNames" (rest $path) "verbs" (list "get" "patch")) }}
    {{- /* The HPA that an operator makes may have any name. */}}
    {{- if ne $setting "hpa" }}
      {{- $rules = append $rules (dict "apiGroups" (list "autoscaling") "resources" (list "horizontalpodautoscalers") "verbs" (list "get")) }}
    {{- end }}
    {{- $_ := set $byNamespace (first $path) $rules }}
    {{- range list "" "state." "recent." "ticks." "totals." }}
      {{- $stores = append $stores (printf "forewarm.%s%s.%s" . (lower $setting) (join "." $path)) }}
    {{- end }}
  {{- end }}
  {{- end }}
  {{- if not $isNamed }}
    {{- fail (printf "config.targets: each needs its autoscaler as namespace/name, in one of: %s" (keys $kinds | sortAlpha | join ", ")) }}
  {{- end }}
{{- end }}

{{- range $config.discover }}
  {{- $rules := get $byNamespace .namespace | default $workloadRules }}
  {{- range $_, $resource := $kinds }}
    {{- $rules = append $rules (dict "apiGroups" (list (first $resource)) "resources" (rest $resource) "verbs" (list "get" "list" "patch")) }}
  {{- end }}
  {{- $_ := set $byNamespace .namespace $rules }}
{{- end }}

{{- range $config.pools }}
  {{- with .quota }}
    {{- $path := splitList "/" . }}
    {{- $rule := dict "apiGroups" (list "") "resources" (list "resourcequotas") "resourceNames" (rest $path) "verbs" (list "get") }}
    {{- $_ := set $byNamespace (first $path) (append (get $byNamespace (first $path) | default list) $rule) }}
  {{- end }}
{{- end }}

{{- $both := list $name (printf "%s-release" $name) }}
{{- $roles := list }}
{{- range $namespace, $rules := $byNamespace }}
  {{- $roles = append $roles (dict "name" (printf "%s.%s" $name $.Release.Namespace) "namespace" $namespace "accounts" $both "rules" (uniq $rules)) }}
{{- end }}

{{- /* The names of discovered targets' ConfigMaps are not known in advance. */}}
{{- $storeRule := dict "apiGroups" (list "") "resources" (list "configmaps") "verbs" (list "get" "create" "patch") }}
{{- if not $config.discover }}
  {{- $_ := set $storeRule "resourceNames" $stores }}
{{- end }}
{{- $roles = append $roles (dict "name" (printf "%s-store" $name) "namespace" ($config.storeNamespace | default .Release.Namespace) "accounts" $both "rules" (list $storeRule)) }}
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
