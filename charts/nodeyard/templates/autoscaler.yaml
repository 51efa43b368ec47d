{{- if include "nodeyard.isOn" (list .Values.autoscaler.enabled false) }}
{{- if eq (toString .Values.autoscaler.port) (toString .Values.httpPort) }}
{{- fail "autoscaler.port must differ from httpPort" }}
{{- end }}
# Headless, since only the leader listens: the client gets every replica's address, and tries each in turn.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "nodeyard.serviceName" (list . "autoscaler") | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodeyard.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "nodeyard.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: {{ .Values.autoscaler.port }}, targetPort: autoscaler}
{{- end }}
