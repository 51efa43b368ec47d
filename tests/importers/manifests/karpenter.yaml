apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  limits: {nodes: "8"}
  disruption:
    budgets:
      - nodes: "2"
  template:
    metadata:
      labels: {tier: general}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: base}
      requirements:
        - key: node.kubernetes.io/instance-type
          operator: In
          values: [m5.large, m6g.large, m6a.large]
        - key: kubernetes.io/arch
          operator: In
          values: [amd64]
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: base}
spec:
  role: demo-node
  amiSelectorTerms:
    - alias: bottlerocket@latest
  subnetSelectorTerms:
    - tags: {nodeyard.dev/discovery/demo: "*"}
  securityGroupSelectorTerms:
    - tags: {kubernetes.io/cluster/demo: owned}
  kubelet:
    maxPods: 25
  blockDeviceMappings:
    - deviceName: /dev/xvdb
      ebs: {volumeSize: 100G, encrypted: true}
