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
  size: {min: 0, max: 8, desired: 3}
  instanceTypes: [m5.large]
  tags: {team: a}
  labels: {a: b}
  template: {role: prod-node, disk: {sizeGiB: 80}}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: blue-green}
spec:
  type: Managed
  size: {min: 0, max: 6, desired: 2}
  instanceTypes: [m5.xlarge]
  template: {role: prod-node}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: group}
spec:
  type: AutoScaling
  size: {min: 0, max: 8, desired: 1}
  instanceTypes: [m5.large]
  template: {role: prod-node, disk: {sizeGiB: 80}, keepVersions: 1, bootstrap: {preCommands: ["echo two"]}}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: spot-share}
spec:
  type: AutoScaling
  size: {min: 0, max: 6, desired: 2}
  instanceTypes: [m5.large]
  mix: {onDemandPercent: 50}
  template: {role: prod-node}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: machines}
spec:
  type: Machines
  size: {min: 0, max: 8, desired: 3}
  fallback: [{instanceType: m5.large}]
  tags: {team: a}
  template: {role: prod-node, disk: {sizeGiB: 80}}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: new-managed}
spec:
  type: Managed
  size: {min: 1, max: 2}
  instanceTypes: [m5.large]
  template: {role: prod-node, ami: {release: "20260101"}}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: new-autoscaling}
spec:
  type: AutoScaling
  size: {min: 1, max: 2}
  instanceTypes: [m5.large]
  template: {role: prod-node, ami: {release: "20260101"}}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: new-machines}
spec:
  type: Machines
  size: {min: 1, max: 2}
  fallback: [{instanceType: m5.large}]
  template: {role: prod-node, ami: {release: "20260101"}}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: adopted}
spec:
  type: AutoScaling
  size: {min: 1, max: 5}
  instanceTypes: [m5.large]
  adopt: {name: old-group}
  template: {role: prod-node, ami: {release: "20260101"}}
