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
      annotations: {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      serviceAccountName: {{ include "nodeyard.serviceAccount" . }}
      priorityClassName: {{ .Values.priorityClassName | quote }}
      imagePullSecrets: {{- toYaml .Values.imagePullSecrets | nindent 8 }}
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      affinity:
        {{- with .Values.affinity }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        # Only preferred: a replica that cannot be placed would use up the budget, and block the other's drain.
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "nodeyard.selector" . | nindent 20 }}
        {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: "{{ required "set image.repository to where you pushed the image" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - operator
            - --http-address=:{{ .Values.httpPort }}
            - {{ print "--period=" .Values.period | quote }}
            - {{ print "--retry=" .Values.retry | quote }}
            - {{ print "--lease-duration=" .Values.leaseDuration | quote }}
            {{- if .Values.autoscaler.enabled }}
            - --autoscaler-address=:{{ .Values.autoscaler.port }}
            - --autoscaler-tls=/etc/nodeyard/autoscaler
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env: {{- toYaml .Values.env | nindent 12 }}
          ports:
            - {name: http, containerPort: {{ .Values.httpPort }}}
            {{- if .Values.autoscaler.enabled }}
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
      {{- if .Values.autoscaler.enabled }}
          volumeMounts:
            - {name: autoscaler-tls, mountPath: /etc/nodeyard/autoscaler, readOnly: true}
      volumes:
        - name: autoscaler-tls
          secret:
            secretName: {{ required "set autoscaler.tlsSecret: the service needs mutual TLS" .Values.autoscaler.tlsSecret | quote }}
            defaultMode: 0440
      {{- end }}
