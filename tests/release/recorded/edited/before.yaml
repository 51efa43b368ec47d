apiVersion: nodeyard.dev/v1alpha1
kind: TargetCluster
metadata: {name: prod}
spec:
  region: us-east-1
  maxConcurrentRollouts: 10
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: managed}
spec:
  type: Managed
  size: {min: 0, max: 6, desired: 2}
  instanceTypes: [m5.large]
  template: {role: prod-node}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: blue-green}
spec:
  type: Managed
  size: {min: 0, max: 6, desired: 2}
  instanceTypes: [m5.large]
  template: {role: prod-node}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: group}
spec:
  type: AutoScaling
  size: {min: 0, max: 6, desired: 2}
  instanceTypes: [m5.large]
  template: {role: prod-node, keepVersions: 1, bootstrap: {preCommands: ["echo one"]}}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: spot-share}
spec:
  type: AutoScaling
  size: {min: 0, max: 6, desired: 2}
  instanceTypes: [m5.large]
  mix: {onDemandPercent: 100}
  template: {role: prod-node}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: machines}
spec:
  type: Machines
  size: {min: 0, max: 6, desired: 2}
  fallback: [{instanceType: m5.large}]
  template: {role: prod-node}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: pruned}
spec:
  type: AutoScaling
  size: {min: 0, max: 6, desired: 2}
  instanceTypes: [m5.large]
  template: {role: prod-node}
