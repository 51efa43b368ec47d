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
