apiVersion: karpenter.sh/v1alpha5
kind: Provisioner
metadata: {name: old}
spec:
  providerRef: {name: old}
  labels: {tier: old}
  kubeletConfiguration:
    evictionHard: {memory.available: 5%}
    kubeReserved: {cpu: 1, memory: 1Gi}
---
apiVersion: karpenter.k8s.aws/v1alpha1
kind: AWSNodeTemplate
metadata: {name: old}
spec:
  subnetSelector: {aws-ids: "subnet-0a, subnet-0b"}
  securityGroupSelector: {karpenter.sh/discovery: demo, role: "web,batch"}
