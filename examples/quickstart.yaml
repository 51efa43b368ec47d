# One small pool of each type. To try it with no AWS account:
#   nodeyard apply FILE --sandbox
# For a cluster of your own, change its name, the region and the role.
apiVersion: nodeyard.dev/v1alpha1
kind: TargetCluster # an EKS cluster that already exists
metadata:
  name: demo
spec:
  region: us-east-1
---
apiVersion: nodeyard.dev/v1alpha1
kind: NodeTemplate # settings that the pools share
metadata:
  name: base
spec:
  role: demo-node
  disk: {sizeGiB: 50}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata:
  name: system
spec:
  type: Managed # an EKS managed node group
  templateRef: base
  size: {min: 1, max: 3}
  instanceTypes: [m6a.large]
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata:
  name: general
spec:
  type: AutoScaling # an Auto Scaling group
  templateRef: base
  size: {min: 2, max: 6, desired: 2}
  instanceTypes: [m6a.large, m5.large]
  mix: {onDemandBase: 1, onDemandPercent: 0} # one on-demand node, the rest spot
  labels: {workload: general}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata:
  name: batch
spec:
  type: Machines # instances that nodeyard launches itself
  templateRef: base
  size: {min: 0, max: 6, desired: 2}
  fallback: # tried in order, until one has capacity
    - {instanceType: m6a.large, capacityType: Spot}
    - {instanceType: m5.large, capacityType: Spot}
    - {instanceType: m6a.large, capacityType: OnDemand}
  taints:
    - {key: dedicated, value: batch, effect: NoSchedule}
