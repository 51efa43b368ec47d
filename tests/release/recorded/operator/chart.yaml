# Recorded from the release. Never edit or regenerate it.
args: [operator, '--http-address=:8080', --period=1m, --retry=5s, --lease-duration=15s]
rbac:
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: released, namespace: released, labels: {app.kubernetes.io/name: nodeyard, app.kubernetes.io/instance: released,
      app.kubernetes.io/version: 0.1.0, app.kubernetes.io/managed-by: Helm}, annotations: {}}}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {labels: {app.kubernetes.io/instance: released, app.kubernetes.io/managed-by: Helm, app.kubernetes.io/name: nodeyard, app.kubernetes.io/version: 0.1.0},
    name: released}
  rules:
  - {apiGroups: [nodeyard.dev], resources: [targetclusters, nodetemplates, workerpools], verbs: [list, watch, patch]}
  - {apiGroups: [nodeyard.dev], resources: [targetclusters/status, nodetemplates/status, workerpools/status], verbs: [patch]}
  - {apiGroups: [''], resources: [nodes], verbs: [get, list, patch]}
  - {apiGroups: [''], resources: [pods], verbs: [get, list, delete]}
  - {apiGroups: [''], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {labels: {app.kubernetes.io/instance: released, app.kubernetes.io/managed-by: Helm, app.kubernetes.io/name: nodeyard, app.kubernetes.io/version: 0.1.0},
    name: released}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: released}
  subjects: [{kind: ServiceAccount, name: released, namespace: released}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {labels: {app.kubernetes.io/instance: released, app.kubernetes.io/managed-by: Helm, app.kubernetes.io/name: nodeyard, app.kubernetes.io/version: 0.1.0},
    name: released-lease, namespace: released}
  rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}, {apiGroups: [coordination.k8s.io], resourceNames: [nodeyard], resources: [leases],
      verbs: [get, patch]}]
- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {labels: {app.kubernetes.io/instance: released, app.kubernetes.io/managed-by: Helm, app.kubernetes.io/name: nodeyard,
      app.kubernetes.io/version: 0.1.0}, name: released-events, namespace: default}, rules: [{apiGroups: [''], resources: [events], verbs: [create]}]}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {labels: {app.kubernetes.io/instance: released, app.kubernetes.io/managed-by: Helm, app.kubernetes.io/name: nodeyard,
      app.kubernetes.io/version: 0.1.0}, name: released-secrets, namespace: default}, rules: [{apiGroups: [''], resourceNames: [], resources: [secrets], verbs: [
        get]}]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {labels: {app.kubernetes.io/instance: released, app.kubernetes.io/managed-by: Helm, app.kubernetes.io/name: nodeyard, app.kubernetes.io/version: 0.1.0},
    name: released-lease, namespace: released}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: released-lease}
  subjects: [{kind: ServiceAccount, name: released, namespace: released}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {labels: {app.kubernetes.io/instance: released, app.kubernetes.io/managed-by: Helm, app.kubernetes.io/name: nodeyard, app.kubernetes.io/version: 0.1.0},
    name: released-events, namespace: default}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: released-events}
  subjects: [{kind: ServiceAccount, name: released, namespace: released}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {labels: {app.kubernetes.io/instance: released, app.kubernetes.io/managed-by: Helm, app.kubernetes.io/name: nodeyard, app.kubernetes.io/version: 0.1.0},
    name: released-secrets, namespace: default}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: released-secrets}
  subjects: [{kind: ServiceAccount, name: released, namespace: released}]
