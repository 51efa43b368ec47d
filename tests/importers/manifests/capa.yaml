apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: demo}
spec:
  controlPlaneRef: {kind: AWSManagedControlPlane, name: demo-plane}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: AWSManagedControlPlane
metadata: {name: demo-plane}
spec:
  eksClusterName: demo
  region: us-east-1
  version: v1.33.0
  sshKeyName: ops
  additionalTags: {team: platform}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachinePool
metadata: {name: managed}
spec:
  clusterName: demo
  replicas: 2
  template:
    spec:
      bootstrap: {dataSecretName: ""}
      infrastructureRef: {kind: AWSManagedMachinePool, name: managed}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSManagedMachinePool
metadata: {name: managed}
spec:
  amiType: AL2023_x86_64_STANDARD
  instanceType: m5.large
  diskSize: 40
  capacityType: spot
  roleName: demo-node
  scaling: {minSize: 1, maxSize: 4}
  labels: {tier: web}
  taints:
    - {key: dedicated, value: web, effect: prefer-no-schedule}
  updateConfig: {maxUnavailablePercentage: 25}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachinePool
metadata:
  name: scaled
  annotations: {cluster.x-k8s.io/replicas-managed-by: external-autoscaler}
spec:
  clusterName: demo
  replicas: 3
  template:
    spec:
      bootstrap:
        configRef: {kind: NodeadmConfig, name: scaled}
      infrastructureRef: {kind: AWSMachinePool, name: scaled}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachinePool
metadata: {name: scaled}
spec:
  minSize: 1
  maxSize: 6
  subnets:
    - filters:
        - name: tag:tier
          values: [private]
  awsLaunchTemplate:
    iamInstanceProfile: demo-node
    ami: {eksLookupType: AmazonLinux2023}
    rootVolume: {size: 50, encrypted: true}
    instanceMetadataOptions: {httpPutResponseHopLimit: 2}
  mixedInstancesPolicy:
    overrides:
      - instanceType: m5.large
      - instanceType: m6a.large
    instancesDistribution: {onDemandBaseCapacity: 1, onDemandPercentageAboveBaseCapacity: 0}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: NodeadmConfig
metadata: {name: scaled}
spec:
  preNodeadmCommands: [echo hello]
  kubelet:
    flags: ["--node-labels=tier=batch", "--register-with-taints=batch=true:NoSchedule", --v=2]
    config: {maxPods: 20, podPidsLimit: 4096}
  files:
    - {path: /etc/motd, content: aGVsbG8=, encoding: base64, permissions: "0600"}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {name: single}
spec:
  clusterName: demo
  strategy:
    rollingUpdate: {maxSurge: 50%}
  template:
    spec:
      nodeDrainTimeout: 5m
      bootstrap:
        configRef: {kind: NodeadmConfigTemplate, name: single}
      infrastructureRef: {kind: AWSMachineTemplate, name: single}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: single}
spec:
  template:
    spec:
      instanceType: t3.large
      iamInstanceProfile: demo-node
      instanceDetails:
        - {instanceType: m6a.large, spotMarketOptions: {maxPrice: "0.10"}}
        - {instanceType: m5.large, spotMarketOptions: {}}
        - {instanceType: m5.large}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: NodeadmConfigTemplate
metadata: {name: single}
spec:
  template: {}
