{{- define "nodeyard.rules" }}
cluster:
  - apiGroups: [nodeyard.dev]
    resources: [targetclusters, nodetemplates, workerpools]
    verbs: [list, watch, patch]
  - apiGroups: [nodeyard.dev]
    resources: [targetclusters/status, nodetemplates/status, workerpools/status]
    verbs: [patch]
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list{{ if .Values.allowForcedDrains }}, delete{{ end }}]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
lease:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [nodeyard], verbs: [get, patch]}
events:
  - {apiGroups: [""], resources: [events], verbs: [create]}
{{- end }}
{{- $rules := include "nodeyard.rules" . | fromYaml }}
{{- $name := .Release.Name -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "nodeyard.serviceAccount" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodeyard.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.serviceAccount.annotations | nindent 4 }}
{{ include "nodeyard.grant" (dict "root" . "name" $name "rules" $rules.cluster) }}
{{ include "nodeyard.grant" (dict "root" . "name" (print $name "-lease") "namespace" .Release.Namespace "rules" $rules.lease) }}
{{- /* Kubernetes keeps the events of cluster-scoped objects in the default namespace. */}}
{{ include "nodeyard.grant" (dict "root" . "name" (print $name "-events") "namespace" "default" "rules" $rules.events) }}
{{- range .Values.secrets }}
{{- $rule := dict "apiGroups" (list "") "resources" (list "secrets") "verbs" (list "get") "resourceNames" (.names | default list) }}
{{- $namespace := required "each entry of secrets needs a namespace" .namespace }}
{{ include "nodeyard.grant" (dict "root" $ "name" (print $name "-secrets") "namespace" $namespace "rules" (list $rule)) }}
{{- end }}
