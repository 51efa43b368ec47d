# An Auto Scaling group on an image of your own, with commands around the bootstrap.
#   nodeyard apply examples/custom-ami.yaml --sandbox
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
  name: hardened
spec:
  type: AutoScaling
  size: {min: 1, max: 4}
  instanceTypes: [m6a.large, m5.large]
  labels: {image: hardened}
  template:
    role: demo-node
    ami:
      family: AL2023 # what the image was built from, which decides the user data's format
      # Put the parameter that your image pipeline writes here, or replace it with `id: ami-…`.
      ssmParameter: /aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/image_id
    disk: {sizeGiB: 80}
    bootstrap:
      files:
        - path: /etc/sysctl.d/90-inotify.conf
          content: |
            fs.inotify.max_user_watches = 524288
      preCommands:
        - sysctl --system
      postCommands:
        - logger "kubelet has started"
      kubeletExtraArgs:
        - --image-gc-high-threshold=70
        - --image-gc-low-threshold=60
