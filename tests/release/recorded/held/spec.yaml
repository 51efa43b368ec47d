apiVersion: nodeyard.dev/v1alpha1
kind: TargetCluster
metadata: {name: prod}
spec:
  region: us-east-1
  maxConcurrentRollouts: 10
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: canary-group}
spec:
  type: AutoScaling
  size: {min: 0, max: 6, desired: 2}
  instanceTypes: [m5.large]
  rollout: {readyTimeout: 2m}
  template: {role: prod-node, bootstrap: {preCommands: ["echo sandbox:never-join"]}}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: canary-machines}
spec:
  type: Machines
  size: {min: 0, max: 6, desired: 2}
  fallback: [{instanceType: m6a.large}]
  rollout: {readyTimeout: 2m}
  subnets: [{name: prod-b}]
  template: {role: prod-node, bootstrap: {preCommands: ["echo sandbox:never-join"]}}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: back-managed}
spec:
  type: Managed
  size: {min: 0, max: 6, desired: 2}
  instanceTypes: [m5.large]
  template: {role: prod-node, bootstrap: {preCommands: ["echo two"]}}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: back-group}
spec:
  type: AutoScaling
  size: {min: 0, max: 6, desired: 2}
  instanceTypes: [m5.large]
  template: {role: prod-node, bootstrap: {preCommands: ["echo two"]}}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: back-machines}
spec:
  type: Machines
  size: {min: 0, max: 6, desired: 2}
  fallback: [{instanceType: m5.large}]
  template: {role: prod-node, bootstrap: {preCommands: ["echo two"]}}
