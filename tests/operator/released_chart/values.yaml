image:
  # Required: where you pushed the image that the Dockerfile builds.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

serviceAccount:
  # Default: the release's name.
  name: ""
  # For IRSA, set eks.amazonaws.com/role-arn. EKS Pod Identity needs no annotation.
  annotations: {}

# The Secrets that userDataFrom.secret may name. Whoever can write a WorkerPool or a NodeTemplate can read
# them through a node's user data. Without `names`, that is every Secret in the namespace.
#   - {namespace: bootstrap, names: [join]}
secrets: []

# Lets the operator delete pods, which only `rollout.onBlocked: Force` needs.
allowForcedDrains: true

# Lets Cluster Autoscaler drive Machines pools, through the Service <release>-autoscaler.
autoscaler:
  enabled: false
  port: 8086
  # Required when enabled: a Secret in this namespace with tls.crt, tls.key and ca.crt.
  # Whoever has a certificate from that authority can add and remove nodes.
  tlsSecret: ""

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
# Replaces the default, which keeps the replicas on different nodes where it can.
affinity: {}
