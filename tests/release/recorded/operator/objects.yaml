# Recorded from the release. Never edit or regenerate it.
- apiVersion: nodeyard.dev/v1alpha1
  kind: TargetCluster
  metadata: {creationTimestamp: '2026-12-25T10:09:51Z', finalizers: [nodeyard.dev/cleanup], generation: 1, name: prod, resourceVersion: '365', uid: 5222f64f-92c3-49b2-93f4-cafd873d72ee}
  spec: {maxConcurrentRollouts: 10, region: us-east-1}
  status: {conditions: [{lastTransitionTime: '2026-12-25T10:09:53Z', message: '', observedGeneration: 1, reason: Ready, status: 'True', type: Ready}], observedGeneration: 1}
- apiVersion: nodeyard.dev/v1alpha1
  kind: NodeTemplate
  metadata: {creationTimestamp: '2026-12-25T10:09:51Z', finalizers: [nodeyard.dev/cleanup], generation: 1, name: base, resourceVersion: '362', uid: a111a6a5-3100-42aa-857a-f628662efd36}
  spec: {keyName: prod, role: prod-node}
  status: {conditions: [{lastTransitionTime: '2026-12-25T10:09:51Z', message: '', observedGeneration: 1, reason: Ready, status: 'True', type: Ready}], observedGeneration: 1}
- apiVersion: nodeyard.dev/v1alpha1
  kind: WorkerPool
  metadata: {creationTimestamp: '2026-12-25T10:09:55Z', finalizers: [nodeyard.dev/cleanup], generation: 1, name: group, resourceVersion: '380', uid: 4a222edb-deaf-4f0d-8cc0-f4fd3e3bc590}
  spec: {instanceTypes: [m5.large], rollout: {maxSurge: 50%}, size: {desired: 1, max: 6, min: 0}, template: {bootstrap: {userDataFrom: {secret: {name: join, namespace: default}}}},
    templateRef: base, type: AutoScaling}
  status:
    cluster: prod
    conditions:
    - {lastTransitionTime: '2026-12-25T10:09:56Z', message: '', observedGeneration: 1, reason: Ready, status: 'True', type: Ready}
    - {lastTransitionTime: '2026-12-25T10:09:55Z', message: '', observedGeneration: 1, reason: Ready, status: 'True', type: LaunchTemplateReady}
    - {lastTransitionTime: '2026-12-25T10:09:55Z', message: '', observedGeneration: 1, reason: Available, status: 'True', type: CapacityAvailable}
    - {lastTransitionTime: '2026-12-25T10:09:56Z', message: '', observedGeneration: 1, reason: UpToDate, status: 'True', type: UpToDate}
    launchTemplate: {id: lt-00000000000000016, version: '1'}
    nodes: {desired: 1, draining: 0, outdated: 0, ready: 1, total: 1}
    observedGeneration: 1
- apiVersion: nodeyard.dev/v1alpha1
  kind: WorkerPool
  metadata: {annotations: {nodeyard.dev/keep-on-delete: 'true'}, creationTimestamp: '2026-12-25T10:09:58Z', finalizers: [nodeyard.dev/cleanup], generation: 1, name: kept,
    resourceVersion: '398', uid: 96cf3c26-3298-4489-abf2-313a26f459f7}
  spec: {fallback: [{instanceType: m5.large}], size: {desired: 1, max: 6, min: 0}, templateRef: base, type: Machines}
  status:
    cluster: prod
    conditions:
    - {lastTransitionTime: '2026-12-25T10:10:01Z', message: '', observedGeneration: 1, reason: Ready, status: 'True', type: Ready}
    - {lastTransitionTime: '2026-12-25T10:09:59Z', message: '', observedGeneration: 1, reason: Ready, status: 'True', type: LaunchTemplateReady}
    - {lastTransitionTime: '2026-12-25T10:09:59Z', message: '', observedGeneration: 1, reason: Available, status: 'True', type: CapacityAvailable}
    - {lastTransitionTime: '2026-12-25T10:10:01Z', message: '', observedGeneration: 1, reason: UpToDate, status: 'True', type: UpToDate}
    fallback: [{capacityType: OnDemand, entry: 1, instanceType: m5.large, nodes: 1}]
    launchTemplate: {id: lt-00000000000000018, version: '1'}
    nodes: {desired: 1, draining: 0, outdated: 0, ready: 1, total: 1}
    observedGeneration: 1
- apiVersion: nodeyard.dev/v1alpha1
  kind: WorkerPool
  metadata: {creationTimestamp: '2026-12-25T10:09:56Z', finalizers: [nodeyard.dev/cleanup], generation: 1, name: machines, resourceVersion: '390', uid: 08ff003f-556a-4d3f-9eed-3d4a0fdd4596}
  spec: {fallback: [{capacityType: Spot, instanceType: m6a.large}, {instanceType: m5.large}], size: {desired: 1, max: 6, min: 0}, templateRef: base, type: Machines}
  status:
    cluster: prod
    conditions:
    - {lastTransitionTime: '2026-12-25T10:09:58Z', message: '1 of 1 machine fell back; last seen: m6a.large spot: InsufficientInstanceCapacity', observedGeneration: 1,
      reason: Ready, status: 'True', type: Ready}
    - {lastTransitionTime: '2026-12-25T10:09:57Z', message: '', observedGeneration: 1, reason: Ready, status: 'True', type: LaunchTemplateReady}
    - {lastTransitionTime: '2026-12-25T10:09:56Z', message: 1 node not from the first fallback entry, observedGeneration: 1, reason: FellBack, status: 'True', type: CapacityAvailable}
    - {lastTransitionTime: '2026-12-25T10:09:58Z', message: '', observedGeneration: 1, reason: UpToDate, status: 'True', type: UpToDate}
    fallback: [{capacityType: OnDemand, entry: 2, instanceType: m5.large, nodes: 1}]
    launchTemplate: {id: lt-00000000000000017, version: '1'}
    nodes: {desired: 1, draining: 0, outdated: 0, ready: 1, total: 1}
    observedGeneration: 1
- apiVersion: nodeyard.dev/v1alpha1
  kind: WorkerPool
  metadata: {creationTimestamp: '2026-12-25T10:09:51Z', finalizers: [nodeyard.dev/cleanup], generation: 1, name: managed, resourceVersion: '372', uid: 8db3fff7-5471-4de7-874e-53562dc1a0b7}
  spec: {instanceTypes: [m5.large], size: {desired: 1, max: 6, min: 0}, template: {keyName: null}, templateRef: base, type: Managed}
  status:
    cluster: prod
    conditions:
    - {lastTransitionTime: '2026-12-25T10:09:54Z', message: '', observedGeneration: 1, reason: Ready, status: 'True', type: Ready}
    - {lastTransitionTime: '2026-12-25T10:09:54Z', message: '', observedGeneration: 1, reason: Ready, status: 'True', type: LaunchTemplateReady}
    - {lastTransitionTime: '2026-12-25T10:09:53Z', message: '', observedGeneration: 1, reason: Available, status: 'True', type: CapacityAvailable}
    - {lastTransitionTime: '2026-12-25T10:09:54Z', message: '', observedGeneration: 1, reason: UpToDate, status: 'True', type: UpToDate}
    launchTemplate: {id: lt-00000000000000014, version: '1'}
    nodes: {desired: 1, draining: 0, outdated: 0, ready: 1, total: 1}
    observedGeneration: 1
- apiVersion: nodeyard.dev/v1alpha1
  kind: WorkerPool
  metadata: {annotations: {nodeyard.dev/paused: 'true'}, creationTimestamp: '2026-12-25T10:10:01Z', finalizers: [nodeyard.dev/cleanup], generation: 1, name: paused,
    resourceVersion: '408', uid: a713f52a-a3f5-456c-b8ee-42ce5a84f2ce}
  spec: {fallback: [{instanceType: m5.large}], size: {desired: 1, max: 6, min: 0}, templateRef: base, type: Machines}
  status:
    cluster: prod
    conditions:
    - {lastTransitionTime: '2026-12-25T10:10:04Z', message: nothing is changed or deleted while nodeyard.dev/paused is set, observedGeneration: 1, reason: Paused,
      status: Unknown, type: Ready}
    - {lastTransitionTime: '2026-12-25T10:10:04Z', message: nothing is changed or deleted while nodeyard.dev/paused is set, observedGeneration: 1, reason: Paused,
      status: Unknown, type: LaunchTemplateReady}
    - {lastTransitionTime: '2026-12-25T10:10:04Z', message: nothing is changed or deleted while nodeyard.dev/paused is set, observedGeneration: 1, reason: Paused,
      status: Unknown, type: CapacityAvailable}
    - {lastTransitionTime: '2026-12-25T10:10:04Z', message: nothing is changed or deleted while nodeyard.dev/paused is set, observedGeneration: 1, reason: Paused,
      status: Unknown, type: UpToDate}
    fallback: [{capacityType: OnDemand, entry: 1, instanceType: m5.large, nodes: 1}]
    launchTemplate: {id: lt-00000000000000019, version: '1'}
    nodes: {desired: 1, draining: 0, outdated: 0, ready: 1, total: 1}
    observedGeneration: 1
