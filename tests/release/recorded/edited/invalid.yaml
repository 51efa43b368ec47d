apiVersion: nodeyard.dev/v1alpha1
kind: TargetCluster
metadata: {name: prod}
spec:
  region: nowhere
