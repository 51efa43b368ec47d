# The names here are those that main.tf gives. After an edit, write the policy files again: `make policies`.
apiVersion: nodeyard.dev/v1alpha1
kind: TargetCluster
metadata: {name: demo}
spec:
  region: us-east-1
  accountId: "123456789012"
  discoveryTag: {key: nodeyard.dev/nodes/demo}
  network: {webhookPorts: [8443]}
  interruptionQueue: demo-nodeyard-interruptions
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: general}
spec:
  cluster: demo
  type: Managed
  size: {min: 2, max: 6}
  instanceTypes: [m6a.large, m5.large]
  template: {role: demo-nodeyard-node}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: batch}
spec:
  cluster: demo
  type: Machines
  size: {min: 1, max: 10}
  fallback:
    - {instanceType: m6a.xlarge, capacityType: Spot}
    - {instanceType: m6a.xlarge, capacityType: OnDemand}
  template: {role: demo-nodeyard-node}
---
apiVersion: nodeyard.dev/v1alpha1
kind: TargetCluster
metadata: {name: staging}
spec:
  region: us-east-1
  accountId: "123456789012"
  discoveryTag: {key: nodeyard.dev/nodes/staging}
  network: {webhookPorts: [8443]}
  interruptionQueue: staging-nodeyard-interruptions
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: general}
spec:
  cluster: staging
  type: AutoScaling
  size: {min: 1, max: 4}
  instanceTypes: [m6a.large, m5.large]
  capacityType: Spot
  template:
    role: staging-nodeyard-node
    clusterSecurityGroup: false  # enough only while the cluster has no other nodes
