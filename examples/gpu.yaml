# GPU nodes in an EKS managed node group. EKS supplies its NVIDIA image, with a larger disk.
#   nodeyard apply examples/gpu.yaml --sandbox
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
  name: gpu
spec:
  type: Managed
  size: {min: 1, max: 4}
  instanceTypes: [g5.xlarge]
  labels: {accelerator: nvidia}
  taints:
    - {key: nvidia.com/gpu, value: "true", effect: NoSchedule}
  template:
    role: demo-node
    ami:
      gpu: true # the default for these types; written out, it refuses a type without a GPU
    disk: {sizeGiB: 200, throughput: 500} # room and speed for large container images
    bootstrap:
      kubeletConfig:
        serializeImagePulls: false
