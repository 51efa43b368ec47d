{{/* `helm upgrade --reuse-values` ignores this chart's values.yaml, so a newer value also has its default where it is used. */}}

{{- define "nodeyard.selector" -}}
app.kubernetes.io/name: nodeyard
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "nodeyard.labels" -}}
{{ include "nodeyard.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "nodeyard.serviceAccount" -}}
{{ .Values.serviceAccount.name | default .Release.Name | quote }}
{{- end }}

{{/* A Service's name is stricter than a release's: 63 characters, no dot, and a letter first. Takes root and a suffix. */}}
{{- define "nodeyard.serviceName" -}}
{{- $name := regexReplaceAll "^[0-9]" ((first .).Release.Name | replace "." "-") "nodeyard-${0}" }}
{{- trunc (sub 62 (len (last .)) | int) $name }}-{{ last . }}
{{- end }}

{{/* Helm reads 20260101 in a values file as a float, and would print it as 2.0260101e+07. */}}
{{- define "nodeyard.text" -}}
{{ if kindIs "float64" . }}{{ toJson . }}{{ else }}{{ . }}{{ end }}
{{- end }}

{{/* Not empty if a switch is on. A template by itself takes the text "false" for true. Takes the value and its default. */}}
{{- define "nodeyard.isOn" -}}
{{- $value := ternary (last .) (first .) (kindIs "invalid" (first .)) }}
{{- if and $value (not (has (toString $value | lower) (list "false" "no" "off" "0"))) }}on{{ end }}
{{- end }}

{{/* Annotations are text, but `--set` makes a boolean of true and a number of 8080. */}}
{{- define "nodeyard.annotations" -}}
{{- $texts := dict }}
{{- range $key, $value := . }}
{{- if not (kindIs "invalid" $value) }}{{ $_ := set $texts $key (include "nodeyard.text" $value) }}{{ end }}
{{- end }}
{{- toYaml $texts }}
{{- end }}

{{/* A role with its binding. Takes root, name, rules and, unless it is for the whole cluster, namespace. */}}
{{- define "nodeyard.grant" -}}
{{- $kind := ternary "Role" "ClusterRole" (hasKey . "namespace") }}
{{- $metadata := pick . "name" "namespace" | merge (dict "labels" (include "nodeyard.labels" .root | fromYaml)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .name | quote }}}
subjects:
  - kind: ServiceAccount
    name: {{ include "nodeyard.serviceAccount" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}
