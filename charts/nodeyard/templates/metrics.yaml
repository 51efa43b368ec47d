{{- $name := include "nodeyard.serviceName" (list . "metrics") }}
{{- $service := .Values.metricsService | default dict }}
{{- $monitor := .Values.serviceMonitor | default dict }}
{{- if dig "enabled" true $service }}
# Headless, since only the leader reports on the pools: Prometheus has to scrape every replica.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "nodeyard.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
  annotations: {{- include "nodeyard.annotations" $service.annotations | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "nodeyard.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.httpPort }}, targetPort: http}
{{- else if $monitor.enabled }}
{{- fail "serviceMonitor.enabled needs metricsService.enabled, or Prometheus would find nothing to scrape" }}
{{- end }}

{{- if $monitor.enabled }}
{{- $labels := merge (include "nodeyard.labels" . | fromYaml) ($monitor.labels | default dict) }}
{{- $metadata := dict "name" .Release.Name "namespace" .Release.Namespace "labels" $labels }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "nodeyard.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - {port: metrics, path: /metrics, interval: {{ $monitor.interval | default "30s" | quote }}}

{{- if dig "alerts" true $monitor }}
{{- /* The Prometheus operator names a job after its Service. */}}
{{- $job := printf "job=%q, namespace=%q" $name .Release.Namespace }}
{{- $group := (.Files.Get "alerts.yaml" | replace `job="nodeyard-metrics"` $job | fromYaml).groups | first }}
{{- $rules := list }}
{{- $skipped := $monitor.skipAlerts | default list }}
{{- range $group.rules }}
{{- /* absent() yields no labels, and Alertmanager often routes by this one. */}}
{{- $_ := set .labels "namespace" $.Release.Namespace }}
{{- if has .alert $skipped }}{{ $skipped = without $skipped .alert }}{{ else }}{{ $rules = append $rules . }}{{ end }}
{{- end }}
{{- with $skipped }}{{ fail (printf "serviceMonitor.skipAlerts: there is no alert %s" (join ", " .)) }}{{ end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  groups: {{- list (set $group "rules" $rules) | toYaml | nindent 4 }}
{{- end }}
{{- end }}
