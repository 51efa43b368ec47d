apiVersion: nodeyard.dev/v1alpha1
kind: TargetCluster
metadata: {name: prod}
spec:
  region: us-east-1
  maxConcurrentRollouts: 10
---
apiVersion: nodeyard.dev/v1alpha1
kind: NodeTemplate
metadata: {name: base}
spec:
  role: prod-node
  keyName: prod
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: managed}
spec:
  type: Managed
  size: {min: 0, max: 6, desired: 1}
  instanceTypes: [m5.large]
  template: {keyName: null}
  templateRef: base
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: group}
spec:
  type: AutoScaling
  size: {min: 0, max: 6, desired: 1}
  instanceTypes: [m5.large]
  rollout: {maxSurge: 50%}
  template:
    bootstrap: {userDataFrom: {secret: {namespace: default, name: join}}}
  templateRef: base
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: machines}
spec:
  type: Machines
  size: {min: 0, max: 6, desired: 1}
  fallback: [{instanceType: m6a.large, capacityType: Spot}, {instanceType: m5.large}]
  templateRef: base
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: kept, annotations: {nodeyard.dev/keep-on-delete: "true"}}
spec:
  type: Machines
  size: {min: 0, max: 6, desired: 1}
  fallback: [{instanceType: m5.large}]
  templateRef: base
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: paused}
spec:
  type: Machines
  size: {min: 0, max: 6, desired: 1}
  fallback: [{instanceType: m5.large}]
  templateRef: base
