{{- define "forewarm.name" -}}
{{- ternary .Release.Name (printf "%s-forewarm" .Release.Name) (contains "forewarm" .Release.Name) | trunc 44 | trimSuffix "-" -}}
{{- end -}}

{{- define "forewarm.labels" -}}
app.kubernetes.io/name: forewarm
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* The config, with history kept where the chart grants it. */}}
{{- define "forewarm.config" -}}
{{- toYaml (merge (deepCopy .Values.config) (dict "storeNamespace" .Release.Namespace)) -}}
{{- end -}}

{{- define "forewarm.intervalMinutes" -}}
{{- $interval := .Values.config.interval | default "5m" | toString | lower | nospace -}}
{{- if not (regexMatch "^((1|2|3|4|5|6|10|12|15|20|30|60)m[a-z]*|1h[a-z]*)$" $interval) -}}
{{- fail "config.interval: expected whole minutes that divide an hour, such as 5m or 1h" -}}
{{- end -}}
{{- ternary 60 (regexFind "^[0-9]+" $interval) (hasPrefix "1h" $interval) -}}
{{- end -}}

{{/* A pod under the restricted Pod Security profile. Takes root and args; optionally account, mounts, env and container. */}}
{{- define "forewarm.pod" -}}
{{- $name := include "forewarm.name" .root -}}
{{- $values := .root.Values -}}
{{- $mounts := .mounts | default (dict "config" $name) -}}
serviceAccountName: {{ .account | default $name }}
securityContext:
  runAsNonRoot: true
  seccompProfile: { type: RuntimeDefault }
imagePullSecrets: {{ toJson $values.image.pullSecrets }}
nodeSelector: {{ toJson $values.nodeSelector }}
tolerations: {{ toJson $values.tolerations }}
containers:
  - name: forewarm
    image: "{{ required "image.repository: name the image that you built from the Dockerfile" $values.image.repository }}:{{ $values.image.tag | default .root.Chart.AppVersion }}"
    imagePullPolicy: {{ $values.image.pullPolicy }}
    args: {{ toJson .args }}
    env: {{ toJson (concat (list (dict "name" "FOREWARM_INSTALL" "value" $name)) (.env | default list) $values.env) }}
    {{- with $values.secretName }}
    envFrom: [{ secretRef: { name: {{ quote . }} } }]
    {{- end }}
    resources: {{ toJson $values.resources }}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: { drop: [ALL] }
    terminationMessagePolicy: FallbackToLogsOnError
    {{- with .container }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
    volumeMounts:
      {{- range $volume, $_ := $mounts }}
      - { name: {{ $volume }}, mountPath: /etc/forewarm/{{ $volume }}, readOnly: true }
      {{- end }}
      {{- range $values.volumeMounts }}
      - {{ toJson . }}
      {{- end }}
volumes:
  {{- range $volume, $configMap := $mounts }}
  - { name: {{ $volume }}, configMap: { name: {{ $configMap }} } }
  {{- end }}
  {{- range $values.volumes }}
  - {{ toJson . }}
  {{- end }}
{{- end -}}
