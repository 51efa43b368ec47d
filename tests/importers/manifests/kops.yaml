apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: shop.example.com}
spec:
  cloudProvider: aws
  kubernetesVersion: 1.32.4
  networkID: vpc-0abc
  sshKeyName: ops
  cloudLabels: {team: shop}
  rollingUpdate: {maxSurge: 0}
  subnets:
    - {name: inner, zone: us-east-1a, type: Private}
    - {name: shared, zone: us-east-1b, type: Private, id: subnet-0abc}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: nodes
  labels: {kops.k8s.io/cluster: shop.example.com}
spec:
  role: Node
  image: ami-0abc
  machineType: m5.large
  maxSize: 5
  maxPrice: "0.10"
  associatePublicIp: true
  subnets: [inner, shared]
  rootVolumeIops: 100
  nodeLabels: {tier: web}
  taints: ["dedicated=web:NoSchedule"]
  volumes:
    - {device: /dev/xvdd, size: 30, type: io1}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: control
  labels: {kops.k8s.io/cluster: shop.example.com}
spec: {role: Master, machineType: m5.large}
