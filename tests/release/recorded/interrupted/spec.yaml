apiVersion: nodeyard.dev/v1alpha1
kind: TargetCluster
metadata: {name: prod}
spec:
  region: us-east-1
  maxConcurrentRollouts: 10
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: surge}
spec:
  type: AutoScaling
  size: {min: 2, max: 2}
  instanceTypes: [m5.large]
  template: {role: prod-node, bootstrap: {preCommands: ["echo two"]}}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: surge-ending}
spec:
  type: AutoScaling
  size: {min: 2, max: 3}
  instanceTypes: [m5.large]
  template: {role: prod-node, bootstrap: {preCommands: ["echo two"]}}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: roll}
spec:
  type: Machines
  size: {min: 2, max: 3}
  fallback: [{instanceType: m5.large}]
  template: {role: prod-node, bootstrap: {preCommands: ["echo two"]}}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: blue-green}
spec:
  type: Managed
  size: {min: 2, max: 3}
  instanceTypes: [m5.xlarge]
  template: {role: prod-node}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: marked}
spec:
  type: Machines
  size: {min: 0, max: 6, desired: 2}
  fallback: [{instanceType: m5.large}]
  template: {role: prod-node}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: launch-recorded}
spec:
  type: Machines
  size: {min: 0, max: 6, desired: 2}
  fallback: [{instanceType: m5.large}]
  template: {role: prod-node}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: launch-made}
spec:
  type: Machines
  size: {min: 0, max: 6, desired: 2}
  fallback: [{instanceType: m6a.large, capacityType: Spot}, {instanceType: m5.large}]
  template: {role: prod-node}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: fleet-made}
spec:
  type: Machines
  size: {min: 0, max: 6, desired: 2}
  instanceTypes: [m5.large]
  template: {role: prod-node}
