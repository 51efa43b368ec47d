{{/* NotIn also matches a node that lacks the label, such as one of Fargate's. */}}
{{- define "nodeyard.notSpot" -}}
matchExpressions:
  - {key: nodeyard.dev/capacity-type, operator: NotIn, values: [spot]}
  - {key: eks.amazonaws.com/capacityType, operator: NotIn, values: [SPOT]}
  - {key: karpenter.sh/capacity-type, operator: NotIn, values: [spot]}
{{- end }}

{{/* The defaults are only preferred: a replica that cannot be placed would use up the budget, and block the other's drain. */}}
{{- define "nodeyard.affinity" -}}
{{- $spot := .Values.spotNodes | default "Avoid" }}
{{- with .Values.affinity }}
{{ toYaml . }}
{{- else }}
podAntiAffinity:
  preferredDuringSchedulingIgnoredDuringExecution:
    - weight: 100
      podAffinityTerm:
        topologyKey: kubernetes.io/hostname
        labelSelector:
          matchLabels: {{- include "nodeyard.selector" . | nindent 12 }}
        {{- /* Otherwise the pods that an upgrade replaces would push their successors onto spot nodes. */}}
        {{- if semverCompare ">=1.31.0-0" .Capabilities.KubeVersion.Version }}
        matchLabelKeys: [pod-template-hash]
        {{- end }}
{{- end }}
{{- if hasKey (.Values.affinity | default dict) "nodeAffinity" }}
{{- if eq $spot "Never" }}
{{- fail "affinity.nodeAffinity replaces the rule of spotNodes: Never. Exclude spot nodes there, and remove spotNodes" }}
{{- end }}
{{- else if eq $spot "Never" }}
nodeAffinity:
  requiredDuringSchedulingIgnoredDuringExecution:
    nodeSelectorTerms:
      - {{- include "nodeyard.notSpot" . | nindent 8 }}
{{- else if eq $spot "Avoid" }}
nodeAffinity:
  preferredDuringSchedulingIgnoredDuringExecution:
    - weight: 100
      preference: {{- include "nodeyard.notSpot" . | nindent 8 }}
{{- end }}
{{- end }}

{{/* Under ScheduleAnyway, maxSkew is a weight. At 1, a spot node in another zone would score as well as any other node. */}}
{{- define "nodeyard.spread" -}}
{{- $zones := dict "topologyKey" "topology.kubernetes.io/zone" "maxSkew" 2 "whenUnsatisfiable" "ScheduleAnyway" "matchLabelKeys" (list "pod-template-hash") }}
{{- $given := .Values.topologySpreadConstraints }}
{{- /* A constraint with no selector counts no pods, so it would silently spread nothing. */}}
{{- $ours := dict "labelSelector" (dict "matchLabels" (include "nodeyard.selector" . | fromYaml)) }}
{{- $constraints := list }}
{{- range ternary $given (list $zones) (kindIs "slice" $given) }}
{{- $constraints = append $constraints (.labelSelector | empty | ternary (merge (deepCopy .) $ours) .) }}
{{- end }}
{{- toYaml $constraints }}
{{- end }}
