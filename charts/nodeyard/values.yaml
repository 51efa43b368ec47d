image:
  # Required: where you pushed the image that the Dockerfile builds.
  repository: ""
  # Default: the chart's appVersion, unless there is a digest.
  tag: ""
  # Pins the image, as in sha256:4f53…. You may also put it after an @ in the repository or the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

serviceAccount:
  # Set this to false if another tool, such as eksctl, makes the service account. One that this release has made stays.
  create: true
  # Default: the release's name.
  name: ""
  # For IRSA, set eks.amazonaws.com/role-arn. EKS Pod Identity needs no annotation.
  annotations: {}

# The Secrets that userDataFrom.secret may name. Whoever can write a WorkerPool or a NodeTemplate can read
# them through a node's user data. An entry with no names grants every Secret in its namespace.
#   - {namespace: bootstrap, names: [join]}
secrets: []

# Lets the operator delete pods, which only `rollout.onBlocked: Force` needs.
allowForcedDrains: true

# Makes `kubectl delete --cascade=orphan` keep a pool's nodes even while the operator is down. This installs a
# ValidatingAdmissionPolicy, on Kubernetes 1.30 and later.
admissionPolicy: true

# Lets Cluster Autoscaler drive Machines pools, through the Service <release>-autoscaler.
autoscaler:
  enabled: false
  port: 8086
  # Required when enabled: a Secret in this namespace with tls.crt, tls.key and ca.crt.
  # Whoever has a certificate from that authority can add and remove nodes.
  tlsSecret: ""

# The Service <release>-metrics.
metricsService:
  enabled: true
  annotations: {}

# A ServiceMonitor, and a PrometheusRule with the alerts in alerts.yaml. They need the Prometheus operator's CRDs.
serviceMonitor:
  enabled: false
  # The labels by which your Prometheus selects both objects, such as `release: kube-prometheus-stack`.
  labels: {}
  interval: 30s
  alerts: true
  # The names of alerts to leave out.
  skipAlerts: []

period: 1m
retry: 5s
leaseDuration: 15s
httpPort: 8080

extraArgs: []
env: []
podAnnotations: {}

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 512Mi}

priorityClassName: system-cluster-critical
nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - {key: CriticalAddonsOnly, operator: Exists}
# Avoid: prefer other nodes, but run on a spot node rather than not at all, or beside the other replica.
# Never: stay Pending if there are only spot nodes. Allow: no preference.
spotNodes: Avoid
# Replaces the default, which keeps the replicas on different nodes where it can. A nodeAffinity also replaces spotNodes.
affinity: {}
# A list replaces the default, which spreads the replicas over zones where it can. [] turns that off.
# A constraint with no labelSelector gets one for the operator's pods.
topologySpreadConstraints: null
