{{- define "nodeyard.rules" }}
cluster:
  - apiGroups: [nodeyard.dev]
    resources: [targetclusters, nodetemplates, workerpools]
    verbs: [list, watch, patch]
  - apiGroups: [nodeyard.dev]
    resources: [targetclusters/status, nodetemplates/status, workerpools/status]
    verbs: [patch]
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch{{ if include "nodeyard.isOn" (list .Values.allowForcedDrains false) }}, delete{{ end }}]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [list]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [list, watch]}
  - {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumes], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, csinodes], verbs: [list, watch]}
lease:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [nodeyard], verbs: [get, patch]}
events:
  - {apiGroups: [""], resources: [events], verbs: [create]}
{{- end }}
{{- $rules := include "nodeyard.rules" . | fromYaml }}
{{- $name := .Release.Name }}
{{- $creates := include "nodeyard.isOn" (list .Values.serviceAccount.create true) }}
{{- /* An earlier chart ignored `create`. Leaving out the account that it made would delete it under the operator. */}}
{{- if not $creates }}
{{- $live := lookup "v1" "ServiceAccount" .Release.Namespace (.Values.serviceAccount.name | default $name | toString) }}
{{- $creates = eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $live) $name }}
{{- end }}
{{- if $creates }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "nodeyard.serviceAccount" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodeyard.labels" . | nindent 4 }}
  annotations: {{- include "nodeyard.annotations" .Values.serviceAccount.annotations | nindent 4 }}
{{- else if .Values.serviceAccount.annotations }}
{{- fail "serviceAccount.annotations needs serviceAccount.create. Annotate your own service account instead" }}
{{- end }}
{{ include "nodeyard.grant" (dict "root" . "name" $name "rules" $rules.cluster) }}
{{ include "nodeyard.grant" (dict "root" . "name" (print $name "-lease") "namespace" .Release.Namespace "rules" $rules.lease) }}
{{- /* Kubernetes keeps the events of cluster-scoped objects in the default namespace. */}}
{{ include "nodeyard.grant" (dict "root" . "name" (print $name "-events") "namespace" "default" "rules" $rules.events) }}
{{- /* A namespace has one Role, with a rule for each of its entries. */}}
{{- $secretRules := dict }}
{{- range .Values.secrets }}
{{- $rule := dict "apiGroups" (list "") "resources" (list "secrets") "verbs" (list "get") "resourceNames" list }}
{{- range .names | default list }}{{ $_ := set $rule "resourceNames" (append $rule.resourceNames (include "nodeyard.text" .)) }}{{ end }}
{{- $namespace := required "each entry of secrets needs a namespace" .namespace | include "nodeyard.text" }}
{{- $_ := set $secretRules $namespace (append (get $secretRules $namespace | default list) $rule) }}
{{- end }}
{{- range $namespace, $granted := $secretRules }}
{{ include "nodeyard.grant" (dict "root" $ "name" (print $name "-secrets") "namespace" $namespace "rules" $granted) }}
{{- end }}
