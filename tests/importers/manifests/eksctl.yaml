apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: demo
  region: us-east-1
  version: "1.33"
managedNodeGroups:
  - name: web
    privateNetworking: true
    spot: true
    instanceTypes: [m5.large, m6a.large]
    desiredCapacity: 1
    labels: {tier: web}
    iam:
      instanceRoleARN: arn:aws:iam::123456789012:role/demo-node
nodeGroups:
  - name: batch
    privateNetworking: true
    amiFamily: Bottlerocket
    minSize: 1
    maxSize: 4
    disablePodIMDS: true
    taints:
      batch: "true:NoSchedule"
      slow: ":PreferNoSchedule"
    instancesDistribution:
      instanceTypes: [m5.large]
      onDemandPercentageAboveBaseCapacity: 50
      maxPrice: 0.10
    bottlerocket:
      settings: {motd: hello}
    iam:
      instanceRoleARN: arn:aws:iam::123456789012:role/demo-node
