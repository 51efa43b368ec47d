{{- if .Values.autoscaler.enabled }}
# Headless, since only the leader listens: the client gets every replica's address, and tries each in turn.
apiVersion: v1
kind: Service
metadata:
  name: {{ print .Release.Name "-autoscaler" | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodeyard.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "nodeyard.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: {{ .Values.autoscaler.port }}, targetPort: autoscaler}
{{- end }}
