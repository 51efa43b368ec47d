{{- /* Without this, a deletion with --cascade=orphan that no replica watched would look like any other. */}}
{{- /* The version decides, because `helm template` knows no cluster's kinds and would leave the policy out. */}}
{{- if and (include "nodeyard.isOn" (list .Values.admissionPolicy true)) (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Release.Name }}-orphans
  labels: {{- include "nodeyard.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [nodeyard.dev], apiVersions: ["*"], operations: [UPDATE], resources: [workerpools]}
  validations:
    - expression: >-
        !has(oldObject.metadata.deletionTimestamp)
        || !('orphan' in oldObject.metadata.?finalizers.orValue([]))
        || 'orphan' in object.metadata.?finalizers.orValue([])
        || !('nodeyard.dev/cleanup' in object.metadata.?finalizers.orValue([]))
        || object.metadata.?annotations[?'nodeyard.dev/keep-on-delete'].orValue('') == 'true'
      message: the finalizer orphan stays until the operator has set nodeyard.dev/keep-on-delete
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .Release.Name }}-orphans
  labels: {{- include "nodeyard.labels" . | nindent 4 }}
spec:
  policyName: {{ .Release.Name }}-orphans
  validationActions: [Deny]
{{- end }}
