apiVersion: nodeyard.dev/v1alpha1
kind: TargetCluster
metadata: {name: prod}
spec:
  region: us-east-1
  accountId: "123456789012"
  network: {prefixDelegation: true, webhookPorts: [9443]}
  tags: {env: prod}
---
apiVersion: nodeyard.dev/v1alpha1
kind: NodeTemplate
metadata: {name: base}
spec:
  role: prod-node
  keyName: prod
  disk: {sizeGiB: 50}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: managed}
spec:
  type: Managed
  size: {min: 1, max: 3}
  instanceTypes: [m6a.large]
  template: {role: prod-node}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: managed-gpu}
spec:
  type: Managed
  size: {min: 0, max: 3, desired: 1}
  instanceTypes: [g5.xlarge]
  capacityType: Spot
  labels: {accelerator: nvidia}
  taints: [{key: nvidia.com/gpu, value: "true", effect: NoSchedule}]
  templateRef: base
  template:
    ami: {gpu: true, release: "20251201"}
    disk: {sizeGiB: 200, iops: 4000, throughput: 500}
    bootstrap: {kubeletConfig: {serializeImagePulls: false}, maxPods: 40}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: managed-bottlerocket}
spec:
  type: Managed
  size: {min: 1, max: 3}
  instanceTypes: [m6g.large]
  templateRef: base
  template: {ami: {type: BOTTLEROCKET_ARM_64}, keyName: null}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: managed-ubuntu}
spec:
  type: Managed
  size: {min: 1, max: 3}
  instanceTypes: [m5.large]
  labels: {os: ubuntu}
  templateRef: base
  template: {ami: {family: Ubuntu, osVersion: "24.04"}}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: mixed}
spec:
  type: AutoScaling
  size: {min: 2, max: 6}
  instanceTypes: [m6a.large, m5.large]
  mix: {onDemandBase: 1, onDemandPercent: 0}
  spot: {strategy: lowest-price, instancePools: 2, maxPrice: "0.2"}
  subnets: [{name: prod-a}, {tags: {zone: b}}]
  labels: {workload: general}
  taints: [{key: spare, effect: PreferNoSchedule}]
  tags: {team: équipe}
  rollout: {maxSurge: 25%, maxUnavailable: 1, drainTimeout: 1h30m, onBlocked: Skip, readyTimeout: 20m}
  templateRef: base
  template:
    volumes: [{deviceName: /dev/xvdc, sizeGiB: 100, type: io2, iops: 1000, encrypted: false}]
    metadataService: {hopLimit: 2}
    detailedMonitoring: true
    launchTemplateData: {MaintenanceOptions: {AutoRecovery: disabled}}
    bootstrap:
      preCommands: [sysctl --system]
      postCommands: [logger "kubelet has started ✓"]
      files: [{path: /etc/sysctl.d/90.conf, content: "fs.inotify.max_user_watches = 524288\n", mode: "0600"}]
      kubeletExtraArgs: [--image-gc-high-threshold=90]
      kubeletConfig: {kubeReserved: {cpu: 1}, memoryThrottlingFactor: 0.8}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: bottlerocket}
spec:
  type: AutoScaling
  size: {min: 1, max: 3}
  instanceTypes: [m5.large]
  capacityType: Spot
  spot: {capacityRebalance: true}
  templateRef: base
  template:
    ami: {family: Bottlerocket, variant: FIPS}
    bootstrap:
      userData: |
        [settings.kernel.sysctl]
        "vm.max_map_count" = "262144"
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: al2}
spec:
  type: AutoScaling
  size: {min: 1, max: 3}
  kubernetesVersion: "1.32"
  instanceTypes: [m5.xlarge]
  scaleInOrder: Newest
  template:
    instanceProfile: prod-node
    role: prod-node
    ami: {family: AL2}
    publicIP: true
    nitroEnclaves: true
    securityGroups: [{tags: {Name: prod-nodes}}]
    clusterSecurityGroup: false
    metadataService: {httpTokens: optional}
    placement: {groupName: prod, tenancy: dedicated}
    bootstrap: {bootstrapExtraArgs: [--dns-cluster-ip, 172.20.0.10]}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: windows}
spec:
  type: AutoScaling
  size: {min: 1, max: 3}
  instanceTypes: [m5.large]
  template: {role: prod-windows, ami: {family: Windows2022, variant: Full}}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: fallback} # made while there was no spot capacity
spec:
  type: Machines
  size: {min: 0, max: 6, desired: 2}
  fallback:
    - {instanceType: m6a.large, capacityType: Spot, maxPrice: "0.05"}
    - {instanceType: m5.large, deletionPriority: 7}
    - {instanceType: m6g.large}
  rollout: {mode: Manual}
  templateRef: base
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: fleet}
spec:
  type: Machines
  size: {min: 2, max: 6}
  instanceTypes: [m6a.large, m5.large]
  mix: {onDemandPercent: 50, onDemandStrategy: lowest-price}
  templateRef: base
  template:
    bootstrap: {userData: "#!/bin/sh\necho kept\n", onUserDataChange: Keep}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: custom}
spec:
  type: Machines
  size: {min: 1, max: 3}
  fallback: [{instanceType: m5.large}, {instanceType: m6a.large}]
  returnToPreferred: true
  rollout: {returnHoldOff: 30m}
  templateRef: base
  template:
    ami: {family: Custom, ssmParameter: /prod/image}
    bootstrap: {userDataFrom: {file: join.sh}}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: adopted-group} # what runs differs from this, and counts as it
spec:
  type: AutoScaling
  size: {min: 1, max: 5}
  instanceTypes: [m5.large]
  adopt: {name: old-group}
  templateRef: base
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: adopted-node-group} # likewise
spec:
  type: Managed
  size: {min: 1, max: 5}
  instanceTypes: [m5.large]
  adopt: {name: old-node-group}
  templateRef: base
