name: nodes
runtime: yaml
config:
  aws:region: us-east-1
  most: {type: integer, default: 5}
variables:
  tier: web
resources:
  cluster:
    type: eks:Cluster
    properties: {name: demo}
  role:
    type: aws:iam:Role
    properties: {name: demo-node}
  workers:
    type: eks:index:ManagedNodeGroup
    properties:
      cluster: ${cluster}
      nodeRole: ${role}
      scalingConfig:
        maxSize: ${most}
      enableIMDSv2: false
      kubeletExtraArgs: --max-pods 15 --node-labels='tier=${tier}' --v=2
      taints:
        - {key: web, value: "true", effect: NO_EXECUTE}
