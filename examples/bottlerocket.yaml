# Bottlerocket on Arm spot instances.
#   nodeyard apply examples/bottlerocket.yaml --sandbox
apiVersion: nodeyard.dev/v1alpha1
kind: TargetCluster
metadata:
  name: demo
spec:
  region: us-east-1
  kubernetesVersion: "1.33"
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata:
  name: bottlerocket
spec:
  type: AutoScaling
  size: {min: 2, max: 6}
  instanceTypes: [m6g.large] # the Arm image follows from this
  capacityType: Spot
  labels: {os: bottlerocket}
  template:
    role: demo-node
    ami: {family: Bottlerocket}
    disk: {sizeGiB: 100} # the data volume; the system's volume is encrypted too
    bootstrap:
      kubeletConfig:
        evictionHard: {memory.available: 200Mi}
      userData: | # merged with nodeyard's own settings
        [settings.kernel.sysctl]
        "vm.max_map_count" = "262144"
