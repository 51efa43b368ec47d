apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodeyard.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "nodeyard.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "nodeyard.labels" . | nindent 8 }}
      annotations: {{- include "nodeyard.annotations" .Values.podAnnotations | nindent 8 }}
    spec:
      serviceAccountName: {{ include "nodeyard.serviceAccount" . }}
      priorityClassName: {{ .Values.priorityClassName | quote }}
      imagePullSecrets: {{- toYaml .Values.imagePullSecrets | nindent 8 }}
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      affinity: {{- include "nodeyard.affinity" . | trim | nindent 8 }}
      topologySpreadConstraints: {{- include "nodeyard.spread" . | nindent 8 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ include "nodeyard.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - operator
            - --http-address=:{{ .Values.httpPort }}
            - {{ print "--period=" .Values.period | quote }}
            - {{ print "--retry=" .Values.retry | quote }}
            - {{ print "--lease-duration=" .Values.leaseDuration | quote }}
            {{- if include "nodeyard.isOn" (list .Values.autoscaler.enabled false) }}
            - --autoscaler-address=:{{ .Values.autoscaler.port }}
            - --autoscaler-tls=/etc/nodeyard/autoscaler
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ include "nodeyard.text" . | quote }}
            {{- end }}
          env: {{- toYaml .Values.env | nindent 12 }}
          ports:
            - {name: http, containerPort: {{ .Values.httpPort }}}
            {{- if include "nodeyard.isOn" (list .Values.autoscaler.enabled false) }}
            - {name: autoscaler, containerPort: {{ .Values.autoscaler.port }}}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
            periodSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      {{- if include "nodeyard.isOn" (list .Values.autoscaler.enabled false) }}
          volumeMounts:
            - {name: autoscaler-tls, mountPath: /etc/nodeyard/autoscaler, readOnly: true}
      volumes:
        - name: autoscaler-tls
          secret:
            secretName: {{ required "set autoscaler.tlsSecret: the service needs mutual TLS" .Values.autoscaler.tlsSecret | quote }}
            defaultMode: 0440
      {{- end }}
