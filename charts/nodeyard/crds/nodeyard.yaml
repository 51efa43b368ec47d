# Printed by `nodeyard crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: targetclusters.nodeyard.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: nodeyard.dev
  scope: Cluster
  names:
    kind: TargetCluster
    plural: targetclusters
    singular: targetcluster
    categories:
    - nodeyard
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Region
      type: string
      jsonPath: .spec.region
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: An existing Kubernetes cluster. nodeyard never creates one.
        properties:
          apiVersion:
            description: The format.
            type: string
            enum:
            - nodeyard.dev/v1alpha1
          kind:
            description: The kind of document.
            type: string
            enum:
            - TargetCluster
          metadata:
            type: object
          spec:
            description: Where the cluster is, and the defaults for its pools.
            properties:
              region:
                description: The cluster's AWS Region.
                pattern: ^([a-z]{2,4}(-[a-z]+)+-\d{1,2})$
                type: string
              accountId:
                pattern: ^(\d{12})$
                type: string
                description: The AWS account. Credentials for any other are refused.
              assumeRoleARN:
                pattern: ^(arn:aws[a-z-]*:iam::\d{12}:role/[\w+=,.@/-]{1,576})$
                type: string
                description: A role to assume for all calls for this cluster.
              eksName:
                pattern: ^([0-9A-Za-z][\w-]{0,99})$
                type: string
                description: 'The name in EKS. Default: `metadata.name`.'
              selfManaged:
                description: Set for a cluster that EKS does not run, such as kOps or kubeadm.
                properties:
                  vpcId:
                    description: The VPC that the cluster is in.
                    pattern: ^(vpc-[0-9a-f]{1,32})$
                    type: string
                required:
                - vpcId
                type: object
              kubernetesVersion:
                pattern: ^(1\.[1-9]\d{1,2})$
                type: string
                description: The default Kubernetes version of this cluster's pools.
              discoveryTag:
                description: The tag that finds subnets and security groups for pools that select none.
                properties:
                  key:
                    pattern: ^([^\x00-\x1f\x7f]{1,255})$
                    type: string
                    description: 'Default: `nodeyard.dev/discovery/<cluster>`.'
                  value:
                    pattern: ^([^\x00-\x1f\x7f]{0,255})$
                    type: string
                    description: 'Default: the cluster''s name.'
                type: object
              network:
                description: How the cluster's network is set up.
                properties:
                  prefixDelegation:
                    description: The VPC CNI assigns prefixes, so that a node holds more pods.
                    type: boolean
                  customNetworking:
                    description: The VPC CNI uses custom networking, so that a node holds fewer pods.
                    type: boolean
                  webhookPorts:
                    description: Ports on which the control plane must reach nodes; `doctor` checks them.
                    items:
                      maximum: 65535
                      minimum: 1
                      type: integer
                    type: array
                type: object
              maxConcurrentRollouts:
                description: How many pools may replace nodes at one time.
                maximum: 2147483647
                minimum: 1
                type: integer
              interruptionQueue:
                pattern: ^([\w-]{1,80})$
                type: string
                description: The SQS queue from which the operator reads interruption notices.
              tags:
                additionalProperties:
                  maxLength: 256
                  type: string
                description: AWS tags for everything made for this cluster.
                type: object
                x-kubernetes-validations:
                - rule: (self.all(key, !key.matches('^(?i)(aws|nodeyard):'))) || dyn(oldSelf) == optional.of(self)
                    || dyn(oldSelf) == self
                  message: 'tag keys that start with aws: or nodeyard: are reserved'
                  optionalOldSelf: true
              poolDefaults:
                description: 'Defaults for the spec of every WorkerPool. A pool''s own fields override them: maps
                  merge, lists replace, null unsets.'
                properties:
                  type:
                    description: An EKS node group, an Auto Scaling group, or machines that nodeyard launches one
                      by one.
                    enum:
                    - Managed
                    - AutoScaling
                    - Machines
                    type: string
                  size:
                    description: How many nodes the pool has.
                    properties:
                      min:
                        description: The fewest nodes.
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        nullable: true
                      max:
                        description: The most nodes.
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        nullable: true
                      desired:
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        description: 'A fixed number of nodes, which every apply restores. Default: start at `min`,
                          and let an autoscaler size the pool.'
                        nullable: true
                    type: object
                  autoscale:
                    description: 'Have the operator size the pool by its pods, instead of `size.desired`. `autoscale:
                      {}` takes the defaults. Machines pools only.'
                    properties:
                      consolidateAfter:
                        description: How long an underused node must keep the same pods before it is removed, or
                          `Never`.
                        pattern: ^(Never|0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                        type: string
                        nullable: true
                      limits:
                        description: Limits on the pool's total size, which no launch for pending pods exceeds.
                        properties:
                          vcpus:
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                            description: 'The most vCPUs. Default: no limit.'
                            nullable: true
                          memoryGiB:
                            anyOf:
                            - type: integer
                            - type: string
                            maximum: 2147483647
                            minimum: 0
                            pattern: ^(\d{1,10}(\.0{1,9})?( ?GiB?)?|\d{1,10}(\.\d{1,9})? ?[MT]iB?)$
                            x-kubernetes-int-or-string: true
                            description: 'The most memory, in GiB. Default: no limit.'
                            nullable: true
                        type: object
                        nullable: true
                      weight:
                        description: A pending pod goes to the pool with the highest weight that it fits.
                        maximum: 100
                        minimum: 0
                        type: integer
                        nullable: true
                    type: object
                    nullable: true
                  kubernetesVersion:
                    pattern: ^(1\.[1-9]\d{1,2})$
                    type: string
                    description: 'The nodes'' Kubernetes version. Default: the TargetCluster''s. If that has none,
                      a new pool takes the control plane''s version, and then keeps it.'
                    nullable: true
                  instanceTypes:
                    description: Instance types, the preferred first. Give this, `instanceRequirements` or `fallback`.
                    items:
                      pattern: ^([a-z][a-z0-9-]{0,30}\.[a-z0-9-]{1,30})$
                      type: string
                    type: array
                    nullable: true
                  instanceRequirements:
                    description: Use any instance type that meets these requirements, the cheapest first, instead
                      of `instanceTypes`.
                    properties:
                      vcpus:
                        description: The number of vCPUs.
                        properties:
                          min:
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                            description: The minimum.
                            nullable: true
                          max:
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                            description: The maximum.
                            nullable: true
                        type: object
                        nullable: true
                      memoryGiB:
                        description: The memory, in GiB.
                        properties:
                          min:
                            anyOf:
                            - type: integer
                            - type: string
                            maximum: 2147483647
                            minimum: 0
                            pattern: ^(\d{1,10}(\.0{1,9})?( ?GiB?)?|\d{1,10}(\.\d{1,9})? ?[MT]iB?)$
                            x-kubernetes-int-or-string: true
                            description: The minimum, such as 16 or 16Gi.
                            nullable: true
                          max:
                            anyOf:
                            - type: integer
                            - type: string
                            maximum: 2147483647
                            minimum: 0
                            pattern: ^(\d{1,10}(\.0{1,9})?( ?GiB?)?|\d{1,10}(\.\d{1,9})? ?[MT]iB?)$
                            x-kubernetes-int-or-string: true
                            description: The maximum.
                            nullable: true
                        type: object
                        nullable: true
                      architectures:
                        description: 'The processors'' architectures. Default: `x86_64`.'
                        items:
                          enum:
                          - x86_64
                          - arm64
                          - amd64
                          - aarch64
                          type: string
                        type: array
                        nullable: true
                      categories:
                        description: The letters that a type starts with, such as `c`, `m` and `r`.
                        items:
                          pattern: ^([a-z]{1,8})$
                          type: string
                        type: array
                        nullable: true
                      families:
                        description: Families, such as `m6a`. A `*` stands for any text.
                        items:
                          pattern: ^([a-z0-9*-]{1,31})$
                          type: string
                        type: array
                        nullable: true
                      sizes:
                        description: Sizes, such as `2xlarge`. A `*` stands for any text.
                        items:
                          pattern: ^([a-z0-9*-]{1,30})$
                          type: string
                        type: array
                        nullable: true
                      generation:
                        description: 'The number in a family''s name. Default: what AWS calls current.'
                        properties:
                          min:
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                            description: The minimum.
                            nullable: true
                          max:
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                            description: The maximum.
                            nullable: true
                        type: object
                        nullable: true
                      gpus:
                        description: 'The number of GPUs. Default: none.'
                        properties:
                          min:
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                            description: The minimum.
                            nullable: true
                          max:
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                            description: The maximum.
                            nullable: true
                        type: object
                        nullable: true
                      localNVMe:
                        type: boolean
                        description: 'Whether the type has local NVMe disks. Default: either.'
                        nullable: true
                      exclude:
                        description: Types or families to leave out. A `*` stands for any text.
                        items:
                          pattern: ^([a-z0-9*.-]{1,62})$
                          type: string
                        type: array
                        nullable: true
                    type: object
                    nullable: true
                  capacityType:
                    type: string
                    description: 'Whether all nodes are on-demand or spot. Default: OnDemand.'
                    nullable: true
                    pattern: ^(OnDemand|Spot|on\-demand|ON_DEMAND|onDemand|spot|SPOT)$
                  mix:
                    description: On-demand and spot together, instead of `capacityType`. Not for Managed pools.
                    properties:
                      onDemandBase:
                        description: This many nodes are on-demand before any is spot.
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        nullable: true
                      onDemandPercent:
                        description: The on-demand share of the nodes above the base.
                        maximum: 100
                        minimum: 0
                        type: integer
                        nullable: true
                      onDemandStrategy:
                        description: How AWS picks among the types for on-demand nodes.
                        type: string
                        nullable: true
                        pattern: ^(prioritized|lowest\-price|lowestPrice)$
                    type: object
                    nullable: true
                  spot:
                    description: How spot capacity is bought. Not for Managed pools.
                    properties:
                      strategy:
                        description: How AWS picks among the types for spot nodes. `diversified` is for Machines
                          pools only.
                        type: string
                        nullable: true
                        pattern: ^(price\-capacity\-optimized|capacity\-optimized|capacity\-optimized\-prioritized|lowest\-price|diversified|priceCapacityOptimized|capacityOptimized|capacityOptimizedPrioritized|lowestPrice)$
                      maxPrice:
                        pattern: ^(\d{1,6}(\.\d{1,12})?)$
                        type: string
                        description: 'The most to pay, in US dollars an hour. Default: the on-demand price.'
                        nullable: true
                      capacityRebalance:
                        description: Let AWS replace spot nodes that are at risk. AutoScaling pools only.
                        type: boolean
                        nullable: true
                      instancePools:
                        maximum: 20
                        minimum: 1
                        type: integer
                        description: How many of the cheapest spot capacity pools `lowest-price` spreads over.
                        nullable: true
                    type: object
                    nullable: true
                  fallback:
                    description: What to launch, tried in order, instead of `instanceTypes` and `capacityType`.
                      Machines pools only.
                    items:
                      description: One instance type, or all that meet some requirements, in one market.
                      properties:
                        instanceType:
                          pattern: ^([a-z][a-z0-9-]{0,30}\.[a-z0-9-]{1,30})$
                          type: string
                          description: The instance type. Give this or `instanceRequirements`.
                        instanceRequirements:
                          description: Use any instance type that meets these requirements, the cheapest first.
                          properties:
                            vcpus:
                              description: The number of vCPUs.
                              properties:
                                min:
                                  maximum: 2147483647
                                  minimum: 0
                                  type: integer
                                  description: The minimum.
                                max:
                                  maximum: 2147483647
                                  minimum: 0
                                  type: integer
                                  description: The maximum.
                              type: object
                            memoryGiB:
                              description: The memory, in GiB.
                              properties:
                                min:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  pattern: ^(\d{1,10}(\.0{1,9})?( ?GiB?)?|\d{1,10}(\.\d{1,9})? ?[MT]iB?)$
                                  x-kubernetes-int-or-string: true
                                  description: The minimum, such as 16 or 16Gi.
                                max:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  pattern: ^(\d{1,10}(\.0{1,9})?( ?GiB?)?|\d{1,10}(\.\d{1,9})? ?[MT]iB?)$
                                  x-kubernetes-int-or-string: true
                                  description: The maximum.
                              type: object
                            architectures:
                              description: 'The processors'' architectures. Default: `x86_64`.'
                              items:
                                enum:
                                - x86_64
                                - arm64
                                - amd64
                                - aarch64
                                type: string
                              type: array
                            categories:
                              description: The letters that a type starts with, such as `c`, `m` and `r`.
                              items:
                                pattern: ^([a-z]{1,8})$
                                type: string
                              type: array
                            families:
                              description: Families, such as `m6a`. A `*` stands for any text.
                              items:
                                pattern: ^([a-z0-9*-]{1,31})$
                                type: string
                              type: array
                            sizes:
                              description: Sizes, such as `2xlarge`. A `*` stands for any text.
                              items:
                                pattern: ^([a-z0-9*-]{1,30})$
                                type: string
                              type: array
                            generation:
                              description: 'The number in a family''s name. Default: what AWS calls current.'
                              properties:
                                min:
                                  maximum: 2147483647
                                  minimum: 0
                                  type: integer
                                  description: The minimum.
                                max:
                                  maximum: 2147483647
                                  minimum: 0
                                  type: integer
                                  description: The maximum.
                              type: object
                            gpus:
                              description: 'The number of GPUs. Default: none.'
                              properties:
                                min:
                                  maximum: 2147483647
                                  minimum: 0
                                  type: integer
                                  description: The minimum.
                                max:
                                  maximum: 2147483647
                                  minimum: 0
                                  type: integer
                                  description: The maximum.
                              type: object
                            localNVMe:
                              type: boolean
                              description: 'Whether the type has local NVMe disks. Default: either.'
                            exclude:
                              description: Types or families to leave out. A `*` stands for any text.
                              items:
                                pattern: ^([a-z0-9*.-]{1,62})$
                                type: string
                              type: array
                          type: object
                        capacityType:
                          description: Whether this entry is on-demand or spot.
                          enum:
                          - OnDemand
                          - Spot
                          - on-demand
                          - ON_DEMAND
                          - onDemand
                          - spot
                          - SPOT
                          type: string
                        maxPrice:
                          pattern: ^(\d{1,6}(\.\d{1,12})?)$
                          type: string
                          description: The most to pay for Spot, in US dollars an hour.
                        deletionPriority:
                          maximum: 2147483647
                          minimum: -2147483648
                          type: integer
                          description: 'A scale-in first removes machines of the entry with the highest number.
                            Default: the entry''s index.'
                      type: object
                    type: array
                    nullable: true
                  returnToPreferred:
                    description: Replace machines with those of earlier `fallback` entries when capacity returns.
                    type: boolean
                    nullable: true
                  scaleInOrder:
                    description: Which node a scale-in removes first, when no other rule decides.
                    type: string
                    nullable: true
                    pattern: ^(Oldest|Newest|Random)$
                  subnets:
                    description: 'Use the subnets that match any of these selectors. Default: those with the discovery
                      tag, else the cluster''s.'
                    items:
                      description: One way to find resources in the cluster's VPC. Give one of id, name and tags.
                      properties:
                        id:
                          pattern: ^([^\x00-\x1f\x7f]{1,255})$
                          type: string
                          description: The resource's id.
                        name:
                          pattern: ^([^\x00-\x1f\x7f]{1,255})$
                          type: string
                          description: A security group's name, or a subnet's Name tag.
                        tags:
                          description: Tags that the resource must all carry. "*" stands for any value.
                          type: object
                          additionalProperties:
                            pattern: ^([^\x00-\x1f\x7f]{0,255})$
                            type: string
                      type: object
                    type: array
                    nullable: true
                  zones:
                    description: 'Use only the subnets in these zones, given by name or id. Default: all zones.'
                    items:
                      pattern: ^([a-z][a-z0-9]*(-[a-z0-9]+){1,7})$
                      type: string
                    type: array
                    nullable: true
                  targetGroupARNs:
                    description: Load balancer target groups. AutoScaling pools only.
                    items:
                      pattern: ^(arn:aws[a-z-]*:elasticloadbalancing:[a-z0-9-]+:\d{12}:targetgroup/[\w-]+/\w+)$
                      type: string
                    type: array
                    nullable: true
                  labels:
                    description: Kubernetes labels of the nodes.
                    type: object
                    additionalProperties:
                      pattern: ^(([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?)$
                      type: string
                      nullable: true
                    nullable: true
                  taints:
                    description: Kubernetes taints of the nodes.
                    items:
                      description: A Kubernetes taint.
                      properties:
                        key:
                          description: The taint's key.
                          maxLength: 317
                          pattern: ^(([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)$
                          type: string
                        value:
                          description: The taint's value.
                          pattern: ^(([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?)$
                          type: string
                        effect:
                          description: The effect on pods that do not tolerate the taint.
                          enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                          - NO_SCHEDULE
                          - no-schedule
                          - PREFER_NO_SCHEDULE
                          - prefer-no-schedule
                          - NO_EXECUTE
                          - no-execute
                          type: string
                      required:
                      - key
                      - effect
                      type: object
                    type: array
                    nullable: true
                  startupTaints:
                    description: Taints that a node starts with, and that an agent removes. The node counts as Ready
                      only once they are gone.
                    items:
                      description: A Kubernetes taint.
                      properties:
                        key:
                          description: The taint's key.
                          maxLength: 317
                          pattern: ^(([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)$
                          type: string
                        value:
                          description: The taint's value.
                          pattern: ^(([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?)$
                          type: string
                        effect:
                          description: The effect on pods that do not tolerate the taint.
                          enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                          - NO_SCHEDULE
                          - no-schedule
                          - PREFER_NO_SCHEDULE
                          - prefer-no-schedule
                          - NO_EXECUTE
                          - no-execute
                          type: string
                      required:
                      - key
                      - effect
                      type: object
                    type: array
                    nullable: true
                  tags:
                    additionalProperties:
                      maxLength: 256
                      type: string
                      nullable: true
                    description: AWS tags, which add to and override the cluster's.
                    type: object
                    nullable: true
                    x-kubernetes-validations:
                    - rule: (self.all(key, !key.matches('^(?i)(aws|nodeyard):'))) || dyn(oldSelf) == optional.of(self)
                        || dyn(oldSelf) == self
                      message: 'tag keys that start with aws: or nodeyard: are reserved'
                      optionalOldSelf: true
                  rollout:
                    description: How nodes are replaced and drained.
                    properties:
                      mode:
                        description: Manual only reports outdated nodes until `nodeyard roll` is run.
                        type: string
                        nullable: true
                        pattern: ^(Automatic|Manual)$
                      paused:
                        description: Stop replacing nodes, even in mid-rollout. Scaling and repair go on.
                        type: boolean
                        nullable: true
                      windows:
                        description: 'When the replacement of a node may start. Default: at any time.'
                        items:
                          description: A weekly span of time in which the replacement of a node may start.
                          properties:
                            days:
                              description: 'The days on which the window opens. Default: every day.'
                              items:
                                enum:
                                - Mon
                                - Tue
                                - Wed
                                - Thu
                                - Fri
                                - Sat
                                - Sun
                                - Monday
                                - Tuesday
                                - Wednesday
                                - Thursday
                                - Friday
                                - Saturday
                                - Sunday
                                type: string
                              minItems: 1
                              type: array
                            start:
                              description: The time of day at which the window opens, in `timeZone`, such as "22:00".
                              pattern: ^(([01]?\d|2[0-3]):[0-5]\d)$
                              type: string
                            duration:
                              description: How long the window stays open, from 1m to 7d. It may run past midnight.
                              pattern: ^(0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                              type: string
                            timeZone:
                              description: An IANA time zone, such as Europe/Berlin.
                              pattern: ^([^\x00-\x1f\x7f]{1,255})$
                              type: string
                          required:
                          - start
                          - duration
                          type: object
                        type: array
                        nullable: true
                      maxSurge:
                        anyOf:
                        - type: integer
                        - type: string
                        description: 'Extra nodes during a rollout: a count, or a percentage rounded up.'
                        x-kubernetes-int-or-string: true
                        nullable: true
                      maxUnavailable:
                        anyOf:
                        - type: integer
                        - type: string
                        description: 'Nodes that may be missing during a rollout: a count, or a percentage rounded
                          down.'
                        x-kubernetes-int-or-string: true
                        nullable: true
                      drainTimeout:
                        description: How long a drain may take before `onBlocked` applies.
                        pattern: ^(0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                        type: string
                        nullable: true
                      onBlocked:
                        description: 'When a drain times out: stop, skip that node, or remove it by force.'
                        type: string
                        nullable: true
                        pattern: ^(Stop|Skip|Force)$
                      readyTimeout:
                        description: How long a new node, or a pod that was moved, may take to become Ready.
                        pattern: ^(0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                        type: string
                        nullable: true
                      returnHoldOff:
                        description: How old a machine must be before `returnToPreferred` moves it, and the wait
                          after a failed attempt.
                        pattern: ^(0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                        type: string
                        nullable: true
                      after:
                        description: Pools of this cluster that must take a shared change before this pool does.
                        items:
                          maxLength: 63
                          pattern: ^([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*)$
                          type: string
                        type: array
                        nullable: true
                      soak:
                        description: How long the pools in `after` must stay healthy on a change before this pool
                          takes it.
                        pattern: ^(0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                        type: string
                        nullable: true
                    type: object
                    nullable: true
                  warmPool:
                    description: Keep instances ready for a scale-up. Not for Machines pools.
                    properties:
                      min:
                        description: The fewest warm instances.
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        nullable: true
                      max:
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        description: 'Keep warm instances until they and the pool''s nodes add up to this number.
                          Default: `size.max`.'
                        nullable: true
                      state:
                        description: The state of warm instances. A stopped instance costs only its volumes.
                        type: string
                        nullable: true
                        pattern: ^(Stopped|Running|Hibernated)$
                    type: object
                    nullable: true
                  drainOnTerminate:
                    description: Have the operator drain the nodes that Auto Scaling itself removes. AutoScaling
                      pools only.
                    type: boolean
                    nullable: true
                  repair:
                    description: 'Replace nodes that do not work. `repair: {}` takes the defaults.'
                    properties:
                      after:
                        description: How long a node may be unhealthy before it is replaced. At least 1m.
                        pattern: ^(0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                        type: string
                        nullable: true
                      maxUnhealthy:
                        anyOf:
                        - type: integer
                        - type: string
                        description: 'Repair stops while more nodes than this are unhealthy: a count, or a percentage
                          rounded down. One is always allowed.'
                        x-kubernetes-int-or-string: true
                        nullable: true
                    type: object
                    nullable: true
                  maxNodeAge:
                    pattern: ^(0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                    type: string
                    description: Replace nodes that are older than this, as a rollout would. At least 1h.
                    nullable: true
                  deletionProtection:
                    description: Refuse to destroy or prune the pool. The setting is stored in AWS, and lasts until
                      you apply `false`.
                    type: boolean
                    nullable: true
                  templateRef:
                    maxLength: 63
                    pattern: ^([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*)$
                    type: string
                    description: The name of a NodeTemplate.
                    nullable: true
                  template:
                    description: 'The fields of a NodeTemplate. They override those of `templateRef`: maps merge,
                      lists replace, null unsets.'
                    properties:
                      role:
                        pattern: ^([\w+=,.@-]{1,64}|arn:aws[a-z-]*:iam::\d{12}:role/[\w+=,.@/-]{1,576})$
                        type: string
                        description: The node's IAM role, by name or ARN. Its instance profile is looked up.
                        nullable: true
                      instanceProfile:
                        pattern: ^([\w+=,.@-]{1,128}|arn:aws[a-z-]*:iam::\d{12}:instance-profile/[\w+=,.@/-]{1,640})$
                        type: string
                        description: The node's instance profile, by name or ARN. Not for Managed pools.
                        nullable: true
                      ami:
                        description: Which image nodes boot from.
                        properties:
                          family:
                            type: string
                            description: 'The operating system. With `id` or `ssmParameter`, this only sets the
                              user data format. Default: the family of `type`, else AL2023.'
                            nullable: true
                            pattern: ^(AL2023|AL2|Bottlerocket|Ubuntu|Windows2019|Windows2022|Windows2025|Custom|al2023|AmazonLinux2023|al2|AmazonLinux2|bottlerocket|windows2019|windows2022|windows2025)$
                          gpu:
                            type: boolean
                            description: 'Use the image with GPU drivers. Default: follows the instance types.'
                            nullable: true
                          type:
                            type: string
                            description: An EKS amiType.
                            nullable: true
                            pattern: ^(AL2023_x86_64_STANDARD|AL2023_ARM_64_STANDARD|AL2023_x86_64_NVIDIA|AL2023_ARM_64_NVIDIA|AL2023_x86_64_NEURON|AL2_x86_64|AL2_x86_64_GPU|AL2_ARM_64|BOTTLEROCKET_x86_64|BOTTLEROCKET_ARM_64|BOTTLEROCKET_x86_64_FIPS|BOTTLEROCKET_ARM_64_FIPS|BOTTLEROCKET_x86_64_NVIDIA|BOTTLEROCKET_ARM_64_NVIDIA|BOTTLEROCKET_x86_64_NVIDIA_FIPS|BOTTLEROCKET_ARM_64_NVIDIA_FIPS|WINDOWS_CORE_2019_x86_64|WINDOWS_FULL_2019_x86_64|WINDOWS_CORE_2022_x86_64|WINDOWS_FULL_2022_x86_64|WINDOWS_CORE_2025_x86_64|WINDOWS_FULL_2025_x86_64|CUSTOM)$
                          id:
                            pattern: ^(ami-[0-9a-f]{1,32})$
                            type: string
                            description: An image of your own.
                            nullable: true
                          ssmParameter:
                            maxLength: 2048
                            pattern: ^([\w./:-]+)$
                            type: string
                            description: An SSM parameter that holds an image's id.
                            nullable: true
                          release:
                            pattern: ^(\w[\w.-]{0,63})$
                            type: string
                            description: 'A release to pin, or `latest` to follow AWS. Default: a new pool takes
                              the newest release, and then keeps it.'
                            nullable: true
                          minAge:
                            pattern: ^(0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                            type: string
                            description: Take an image only once it is this old, such as 7d. Not with a pinned `release`
                              or an `id`.
                            nullable: true
                          skip:
                            description: Releases or image ids never to take. Not with a pinned `release` or an
                              `id`.
                            items:
                              pattern: ^(\w[\w.-]{0,63})$
                              type: string
                            type: array
                            nullable: true
                          variant:
                            type: string
                            description: Core or Full for Windows, FIPS for Bottlerocket, Pro for Ubuntu.
                            nullable: true
                            pattern: ^(Core|Full|FIPS|Pro)$
                          osVersion:
                            pattern: ^(\d\d\.\d\d)$
                            type: string
                            description: Ubuntu's version, such as "24.04".
                            nullable: true
                        type: object
                        nullable: true
                      disk:
                        description: The EBS volume that holds pods and their images.
                        properties:
                          sizeGiB:
                            anyOf:
                            - type: integer
                            - type: string
                            maximum: 2147483647
                            minimum: 1
                            pattern: ^(\d{1,10}(\.0{1,9})?( ?GiB?)?|\d{1,10}(\.\d{1,9})? ?[MT]iB?)$
                            x-kubernetes-int-or-string: true
                            description: 'The size, such as 100 or 100Gi. Default: 20 for most images, and 50 for
                              Windows.'
                            nullable: true
                          type:
                            description: The EBS volume type.
                            type: string
                            nullable: true
                            pattern: ^(gp3|gp3a|gp2|io1|io2|io2a|st1|sc1|standard)$
                          iops:
                            maximum: 2147483647
                            minimum: 1
                            type: integer
                            description: Provisioned IOPS, for gp3, io1 and io2.
                            nullable: true
                          throughput:
                            maximum: 2147483647
                            minimum: 1
                            type: integer
                            description: Throughput in MiB/s, for gp3.
                            nullable: true
                          encrypted:
                            description: Encrypt the volume.
                            type: boolean
                            nullable: true
                          kmsKeyId:
                            pattern: ^([^\x00-\x1f\x7f]{1,255})$
                            type: string
                            description: 'The KMS key''s id, alias or ARN. Default: the account''s key for EBS.'
                            nullable: true
                        type: object
                        nullable: true
                      volumes:
                        description: Further EBS volumes.
                        items:
                          description: A further EBS volume.
                          properties:
                            sizeGiB:
                              anyOf:
                              - type: integer
                              - type: string
                              description: The size, such as 100 or 100Gi.
                              maximum: 2147483647
                              minimum: 1
                              pattern: ^(\d{1,10}(\.0{1,9})?( ?GiB?)?|\d{1,10}(\.\d{1,9})? ?[MT]iB?)$
                              x-kubernetes-int-or-string: true
                            type:
                              description: The EBS volume type.
                              enum:
                              - gp3
                              - gp3a
                              - gp2
                              - io1
                              - io2
                              - io2a
                              - st1
                              - sc1
                              - standard
                              type: string
                            iops:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: Provisioned IOPS, for gp3, io1 and io2.
                            throughput:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: Throughput in MiB/s, for gp3.
                            encrypted:
                              description: Encrypt the volume.
                              type: boolean
                            kmsKeyId:
                              pattern: ^([^\x00-\x1f\x7f]{1,255})$
                              type: string
                              description: 'The KMS key''s id, alias or ARN. Default: the account''s key for EBS.'
                            deviceName:
                              description: Where the volume is attached, such as /dev/xvdc.
                              pattern: ^((/dev/)?[a-z][a-z0-9]{1,15})$
                              type: string
                          required:
                          - sizeGiB
                          - deviceName
                          type: object
                        type: array
                        nullable: true
                      instanceStore:
                        type: string
                        description: Stripe the local NVMe disks, and keep pods and images there.
                        nullable: true
                        pattern: ^(RAID0)$
                      securityGroups:
                        description: 'Attach the security groups that match any of these selectors. Default: those
                          with the discovery tag.'
                        items:
                          description: One way to find resources in the cluster's VPC. Give one of id, name and
                            tags.
                          properties:
                            id:
                              pattern: ^([^\x00-\x1f\x7f]{1,255})$
                              type: string
                              description: The resource's id.
                            name:
                              pattern: ^([^\x00-\x1f\x7f]{1,255})$
                              type: string
                              description: A security group's name, or a subnet's Name tag.
                            tags:
                              description: Tags that the resource must all carry. "*" stands for any value.
                              type: object
                              additionalProperties:
                                pattern: ^([^\x00-\x1f\x7f]{0,255})$
                                type: string
                          type: object
                        type: array
                        nullable: true
                      clusterSecurityGroup:
                        description: Attach EKS's own security group too.
                        type: boolean
                        nullable: true
                      metadataService:
                        description: Access to the instance metadata service.
                        properties:
                          httpTokens:
                            description: '`required` allows IMDSv2 only.'
                            type: string
                            nullable: true
                            pattern: ^(required|optional)$
                          hopLimit:
                            description: With 1, only pods on the host's network can reach the service.
                            maximum: 64
                            minimum: 1
                            type: integer
                            nullable: true
                        type: object
                        nullable: true
                      keyName:
                        pattern: ^([^\x00-\x1f\x7f]{1,255})$
                        type: string
                        description: An EC2 key pair, for SSH.
                        nullable: true
                      publicIP:
                        type: boolean
                        description: 'Give nodes a public address. Default: the subnet decides.'
                        nullable: true
                      detailedMonitoring:
                        description: Send CloudWatch metrics every minute.
                        type: boolean
                        nullable: true
                      nitroEnclaves:
                        description: Enable Nitro Enclaves.
                        type: boolean
                        nullable: true
                      placement:
                        description: A placement group, and tenancy.
                        properties:
                          groupName:
                            pattern: ^([^\x00-\x1f\x7f]{1,255})$
                            type: string
                            description: An existing placement group.
                            nullable: true
                          tenancy:
                            type: string
                            description: Whether instances share hardware with other accounts.
                            nullable: true
                            pattern: ^(default|dedicated|host)$
                        type: object
                        nullable: true
                      capacityReservation:
                        description: Reserved capacity to launch into.
                        properties:
                          id:
                            description: The capacity reservation's id.
                            pattern: ^(cr-[0-9a-f]{1,32})$
                            type: string
                            nullable: true
                          type:
                            description: The kind of reservation. A CapacityBlock's nodes are drained before it
                              ends.
                            type: string
                            nullable: true
                            pattern: ^(OnDemand|CapacityBlock|on\-demand|ON_DEMAND|onDemand|capacity\-block|CAPACITY_BLOCK)$
                        type: object
                        nullable: true
                      bootstrap:
                        description: What a node does at its first boot.
                        properties:
                          preCommands:
                            description: Commands run before the node joins.
                            items:
                              minLength: 1
                              type: string
                            type: array
                            nullable: true
                          postCommands:
                            description: Commands run after kubelet starts.
                            items:
                              minLength: 1
                              type: string
                            type: array
                            nullable: true
                          files:
                            description: Files written before the node joins.
                            items:
                              description: A file written before the node joins.
                              properties:
                                path:
                                  description: The file's absolute path.
                                  pattern: ^((/|[A-Za-z]:[\\/])[^\x00-\x1f\x7f]+)$
                                  type: string
                                content:
                                  description: The file's text.
                                  type: string
                                mode:
                                  description: The file's permissions, in octal.
                                  pattern: ^(0?[0-7]{3,4})$
                                  type: string
                              required:
                              - path
                              - content
                              type: object
                            type: array
                            nullable: true
                          kubeletExtraArgs:
                            description: More flags for kubelet.
                            items:
                              minLength: 1
                              type: string
                            type: array
                            nullable: true
                          kubeletConfig:
                            description: Fields of KubeletConfiguration.
                            type: object
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                          bootstrapExtraArgs:
                            description: More arguments for the bootstrap script, in families that have one.
                            items:
                              minLength: 1
                              type: string
                            type: array
                            nullable: true
                          maxPods:
                            maximum: 2147483647
                            minimum: 1
                            type: integer
                            description: 'The most pods on a node. Default: follows the instance types.'
                            nullable: true
                          userData:
                            minLength: 1
                            type: string
                            description: User data, merged with what nodeyard renders. With family Custom it is
                              passed through.
                            nullable: true
                          userDataFrom:
                            description: User data from a file or a Secret. Only its size and hash are ever shown.
                            properties:
                              file:
                                pattern: ^([^\x00-\x1f\x7f]+)$
                                type: string
                                description: A file, relative to the spec file that names it. Not for the operator.
                                nullable: true
                              secret:
                                description: A Secret in the cluster.
                                properties:
                                  name:
                                    description: The Secret's name.
                                    maxLength: 253
                                    pattern: ^([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*)$
                                    type: string
                                    nullable: true
                                  namespace:
                                    description: The Secret's namespace.
                                    maxLength: 253
                                    pattern: ^([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*)$
                                    type: string
                                    nullable: true
                                  key:
                                    description: The key that holds the user data. Cluster API uses `value`.
                                    pattern: ^([\w.-]{1,253})$
                                    type: string
                                    nullable: true
                                type: object
                                nullable: true
                            type: object
                            nullable: true
                            x-kubernetes-validations:
                            - rule: '!has(self.file)'
                              message: the operator reads no files; use secret
                          onUserDataChange:
                            type: string
                            description: 'Whether to replace the nodes when the user data changes. Default: Keep
                              if it comes from a Secret and the pool is not Managed, else Roll.'
                            nullable: true
                            pattern: ^(Roll|Keep)$
                        type: object
                        nullable: true
                      keepVersions:
                        description: Launch template versions to keep, besides those in use.
                        maximum: 9999
                        minimum: 1
                        type: integer
                        nullable: true
                      launchTemplateData:
                        description: Any other field of EC2's launch template data, under EC2's own names.
                        type: object
                        nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    nullable: true
                type: object
            required:
            - region
            type: object
            x-kubernetes-validations:
            - rule: '!has(self.selfManaged) || !has(self.eksName)'
              message: give eksName or selfManaged, not both
            - rule: (!has(self.accountId) || !has(self.assumeRoleARN) || self.assumeRoleARN.split(':', 6)[4] ==
                self.accountId) || dyn(oldSelf) == optional.of(self) || dyn(oldSelf) == self
              message: assumeRoleARN is in another account than accountId
              optionalOldSelf: true
          status:
            type: object
            description: What the operator last saw.
            properties:
              observedGeneration:
                type: integer
                description: The generation that the operator last acted on.
              conditions:
                type: array
                description: What holds now.
                items:
                  type: object
                  description: One fact about the object.
                  properties:
                    type:
                      type: string
                      description: What the condition is about.
                    status:
                      type: string
                      description: True, False or Unknown.
                    reason:
                      type: string
                      description: A stable name for the cause.
                    message:
                      type: string
                      description: The cause, in words.
                    observedGeneration:
                      type: integer
                      description: The generation that this was judged for.
                    lastTransitionTime:
                      type: string
                      description: When the status last changed.
                      format: date-time
                  required:
                  - type
                  - status
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
            default:
              observedGeneration: -1
        required:
        - spec
        type: object
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodetemplates.nodeyard.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: nodeyard.dev
  scope: Cluster
  names:
    kind: NodeTemplate
    plural: nodetemplates
    singular: nodetemplate
    categories:
    - nodeyard
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Family
      type: string
      jsonPath: .spec.ami.family
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: Node settings that pools share. Each pool still gets its own launch template.
        properties:
          apiVersion:
            description: The format.
            type: string
            enum:
            - nodeyard.dev/v1alpha1
          kind:
            description: The kind of document.
            type: string
            enum:
            - NodeTemplate
          metadata:
            type: object
          spec:
            description: The settings of a node.
            properties:
              role:
                pattern: ^([\w+=,.@-]{1,64}|arn:aws[a-z-]*:iam::\d{12}:role/[\w+=,.@/-]{1,576})$
                type: string
                description: The node's IAM role, by name or ARN. Its instance profile is looked up.
              instanceProfile:
                pattern: ^([\w+=,.@-]{1,128}|arn:aws[a-z-]*:iam::\d{12}:instance-profile/[\w+=,.@/-]{1,640})$
                type: string
                description: The node's instance profile, by name or ARN. Not for Managed pools.
              ami:
                description: Which image nodes boot from.
                properties:
                  family:
                    enum:
                    - AL2023
                    - AL2
                    - Bottlerocket
                    - Ubuntu
                    - Windows2019
                    - Windows2022
                    - Windows2025
                    - Custom
                    - al2023
                    - AmazonLinux2023
                    - al2
                    - AmazonLinux2
                    - bottlerocket
                    - windows2019
                    - windows2022
                    - windows2025
                    type: string
                    description: 'The operating system. With `id` or `ssmParameter`, this only sets the user data
                      format. Default: the family of `type`, else AL2023.'
                  gpu:
                    type: boolean
                    description: 'Use the image with GPU drivers. Default: follows the instance types.'
                  type:
                    enum:
                    - AL2023_x86_64_STANDARD
                    - AL2023_ARM_64_STANDARD
                    - AL2023_x86_64_NVIDIA
                    - AL2023_ARM_64_NVIDIA
                    - AL2023_x86_64_NEURON
                    - AL2_x86_64
                    - AL2_x86_64_GPU
                    - AL2_ARM_64
                    - BOTTLEROCKET_x86_64
                    - BOTTLEROCKET_ARM_64
                    - BOTTLEROCKET_x86_64_FIPS
                    - BOTTLEROCKET_ARM_64_FIPS
                    - BOTTLEROCKET_x86_64_NVIDIA
                    - BOTTLEROCKET_ARM_64_NVIDIA
                    - BOTTLEROCKET_x86_64_NVIDIA_FIPS
                    - BOTTLEROCKET_ARM_64_NVIDIA_FIPS
                    - WINDOWS_CORE_2019_x86_64
                    - WINDOWS_FULL_2019_x86_64
                    - WINDOWS_CORE_2022_x86_64
                    - WINDOWS_FULL_2022_x86_64
                    - WINDOWS_CORE_2025_x86_64
                    - WINDOWS_FULL_2025_x86_64
                    - CUSTOM
                    type: string
                    description: An EKS amiType.
                  id:
                    pattern: ^(ami-[0-9a-f]{1,32})$
                    type: string
                    description: An image of your own.
                  ssmParameter:
                    maxLength: 2048
                    pattern: ^([\w./:-]+)$
                    type: string
                    description: An SSM parameter that holds an image's id.
                  release:
                    pattern: ^(\w[\w.-]{0,63})$
                    type: string
                    description: 'A release to pin, or `latest` to follow AWS. Default: a new pool takes the newest
                      release, and then keeps it.'
                  minAge:
                    pattern: ^(0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                    type: string
                    description: Take an image only once it is this old, such as 7d. Not with a pinned `release`
                      or an `id`.
                  skip:
                    description: Releases or image ids never to take. Not with a pinned `release` or an `id`.
                    items:
                      pattern: ^(\w[\w.-]{0,63})$
                      type: string
                    type: array
                  variant:
                    enum:
                    - Core
                    - Full
                    - FIPS
                    - Pro
                    type: string
                    description: Core or Full for Windows, FIPS for Bottlerocket, Pro for Ubuntu.
                  osVersion:
                    pattern: ^(\d\d\.\d\d)$
                    type: string
                    description: Ubuntu's version, such as "24.04".
                type: object
              disk:
                description: The EBS volume that holds pods and their images.
                properties:
                  sizeGiB:
                    anyOf:
                    - type: integer
                    - type: string
                    maximum: 2147483647
                    minimum: 1
                    pattern: ^(\d{1,10}(\.0{1,9})?( ?GiB?)?|\d{1,10}(\.\d{1,9})? ?[MT]iB?)$
                    x-kubernetes-int-or-string: true
                    description: 'The size, such as 100 or 100Gi. Default: 20 for most images, and 50 for Windows.'
                  type:
                    description: The EBS volume type.
                    enum:
                    - gp3
                    - gp3a
                    - gp2
                    - io1
                    - io2
                    - io2a
                    - st1
                    - sc1
                    - standard
                    type: string
                  iops:
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                    description: Provisioned IOPS, for gp3, io1 and io2.
                  throughput:
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                    description: Throughput in MiB/s, for gp3.
                  encrypted:
                    description: Encrypt the volume.
                    type: boolean
                  kmsKeyId:
                    pattern: ^([^\x00-\x1f\x7f]{1,255})$
                    type: string
                    description: 'The KMS key''s id, alias or ARN. Default: the account''s key for EBS.'
                type: object
              volumes:
                description: Further EBS volumes.
                items:
                  description: A further EBS volume.
                  properties:
                    sizeGiB:
                      anyOf:
                      - type: integer
                      - type: string
                      description: The size, such as 100 or 100Gi.
                      maximum: 2147483647
                      minimum: 1
                      pattern: ^(\d{1,10}(\.0{1,9})?( ?GiB?)?|\d{1,10}(\.\d{1,9})? ?[MT]iB?)$
                      x-kubernetes-int-or-string: true
                    type:
                      description: The EBS volume type.
                      enum:
                      - gp3
                      - gp3a
                      - gp2
                      - io1
                      - io2
                      - io2a
                      - st1
                      - sc1
                      - standard
                      type: string
                    iops:
                      maximum: 2147483647
                      minimum: 1
                      type: integer
                      description: Provisioned IOPS, for gp3, io1 and io2.
                    throughput:
                      maximum: 2147483647
                      minimum: 1
                      type: integer
                      description: Throughput in MiB/s, for gp3.
                    encrypted:
                      description: Encrypt the volume.
                      type: boolean
                    kmsKeyId:
                      pattern: ^([^\x00-\x1f\x7f]{1,255})$
                      type: string
                      description: 'The KMS key''s id, alias or ARN. Default: the account''s key for EBS.'
                    deviceName:
                      description: Where the volume is attached, such as /dev/xvdc.
                      pattern: ^((/dev/)?[a-z][a-z0-9]{1,15})$
                      type: string
                  required:
                  - sizeGiB
                  - deviceName
                  type: object
                type: array
              instanceStore:
                type: string
                description: Stripe the local NVMe disks, and keep pods and images there.
                enum:
                - RAID0
              securityGroups:
                description: 'Attach the security groups that match any of these selectors. Default: those with
                  the discovery tag.'
                items:
                  description: One way to find resources in the cluster's VPC. Give one of id, name and tags.
                  properties:
                    id:
                      pattern: ^([^\x00-\x1f\x7f]{1,255})$
                      type: string
                      description: The resource's id.
                    name:
                      pattern: ^([^\x00-\x1f\x7f]{1,255})$
                      type: string
                      description: A security group's name, or a subnet's Name tag.
                    tags:
                      description: Tags that the resource must all carry. "*" stands for any value.
                      type: object
                      additionalProperties:
                        pattern: ^([^\x00-\x1f\x7f]{0,255})$
                        type: string
                  type: object
                type: array
              clusterSecurityGroup:
                description: Attach EKS's own security group too.
                type: boolean
              metadataService:
                description: Access to the instance metadata service.
                properties:
                  httpTokens:
                    description: '`required` allows IMDSv2 only.'
                    enum:
                    - required
                    - optional
                    type: string
                  hopLimit:
                    description: With 1, only pods on the host's network can reach the service.
                    maximum: 64
                    minimum: 1
                    type: integer
                type: object
              keyName:
                pattern: ^([^\x00-\x1f\x7f]{1,255})$
                type: string
                description: An EC2 key pair, for SSH.
              publicIP:
                type: boolean
                description: 'Give nodes a public address. Default: the subnet decides.'
              detailedMonitoring:
                description: Send CloudWatch metrics every minute.
                type: boolean
              nitroEnclaves:
                description: Enable Nitro Enclaves.
                type: boolean
              placement:
                description: A placement group, and tenancy.
                properties:
                  groupName:
                    pattern: ^([^\x00-\x1f\x7f]{1,255})$
                    type: string
                    description: An existing placement group.
                  tenancy:
                    enum:
                    - default
                    - dedicated
                    - host
                    type: string
                    description: Whether instances share hardware with other accounts.
                type: object
              capacityReservation:
                description: Reserved capacity to launch into.
                properties:
                  id:
                    description: The capacity reservation's id.
                    pattern: ^(cr-[0-9a-f]{1,32})$
                    type: string
                  type:
                    description: The kind of reservation. A CapacityBlock's nodes are drained before it ends.
                    enum:
                    - OnDemand
                    - CapacityBlock
                    - on-demand
                    - ON_DEMAND
                    - onDemand
                    - capacity-block
                    - CAPACITY_BLOCK
                    type: string
                required:
                - id
                type: object
              bootstrap:
                description: What a node does at its first boot.
                properties:
                  preCommands:
                    description: Commands run before the node joins.
                    items:
                      minLength: 1
                      type: string
                    type: array
                  postCommands:
                    description: Commands run after kubelet starts.
                    items:
                      minLength: 1
                      type: string
                    type: array
                  files:
                    description: Files written before the node joins.
                    items:
                      description: A file written before the node joins.
                      properties:
                        path:
                          description: The file's absolute path.
                          pattern: ^((/|[A-Za-z]:[\\/])[^\x00-\x1f\x7f]+)$
                          type: string
                        content:
                          description: The file's text.
                          type: string
                        mode:
                          description: The file's permissions, in octal.
                          pattern: ^(0?[0-7]{3,4})$
                          type: string
                      required:
                      - path
                      - content
                      type: object
                    type: array
                  kubeletExtraArgs:
                    description: More flags for kubelet.
                    items:
                      minLength: 1
                      type: string
                    type: array
                  kubeletConfig:
                    description: Fields of KubeletConfiguration.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  bootstrapExtraArgs:
                    description: More arguments for the bootstrap script, in families that have one.
                    items:
                      minLength: 1
                      type: string
                    type: array
                  maxPods:
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                    description: 'The most pods on a node. Default: follows the instance types.'
                  userData:
                    minLength: 1
                    type: string
                    description: User data, merged with what nodeyard renders. With family Custom it is passed through.
                  userDataFrom:
                    description: User data from a file or a Secret. Only its size and hash are ever shown.
                    properties:
                      file:
                        pattern: ^([^\x00-\x1f\x7f]+)$
                        type: string
                        description: A file, relative to the spec file that names it. Not for the operator.
                      secret:
                        description: A Secret in the cluster.
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*)$
                            type: string
                          namespace:
                            description: The Secret's namespace.
                            maxLength: 253
                            pattern: ^([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*)$
                            type: string
                          key:
                            description: The key that holds the user data. Cluster API uses `value`.
                            pattern: ^([\w.-]{1,253})$
                            type: string
                        required:
                        - name
                        - namespace
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - rule: '!has(self.file)'
                      message: the operator reads no files; use secret
                  onUserDataChange:
                    enum:
                    - Roll
                    - Keep
                    type: string
                    description: 'Whether to replace the nodes when the user data changes. Default: Keep if it comes
                      from a Secret and the pool is not Managed, else Roll.'
                type: object
              keepVersions:
                description: Launch template versions to keep, besides those in use.
                maximum: 9999
                minimum: 1
                type: integer
              launchTemplateData:
                description: Any other field of EC2's launch template data, under EC2's own names.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
          status:
            type: object
            description: What the operator last saw.
            properties:
              observedGeneration:
                type: integer
                description: The generation that the operator last acted on.
              conditions:
                type: array
                description: What holds now.
                items:
                  type: object
                  description: One fact about the object.
                  properties:
                    type:
                      type: string
                      description: What the condition is about.
                    status:
                      type: string
                      description: True, False or Unknown.
                    reason:
                      type: string
                      description: A stable name for the cause.
                    message:
                      type: string
                      description: The cause, in words.
                    observedGeneration:
                      type: integer
                      description: The generation that this was judged for.
                    lastTransitionTime:
                      type: string
                      description: When the status last changed.
                      format: date-time
                  required:
                  - type
                  - status
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
            default:
              observedGeneration: -1
        required:
        - spec
        type: object
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workerpools.nodeyard.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: nodeyard.dev
  scope: Cluster
  names:
    kind: WorkerPool
    plural: workerpools
    singular: workerpool
    categories:
    - nodeyard
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
      scale:
        specReplicasPath: .spec.size.desired
        statusReplicasPath: .status.nodes.total
    additionalPrinterColumns:
    - name: Type
      type: string
      jsonPath: .spec.type
    - name: Desired
      type: integer
      jsonPath: .status.nodes.desired
    - name: Nodes
      type: integer
      jsonPath: .status.nodes.ready
    - name: Outdated
      type: integer
      jsonPath: .status.nodes.outdated
    - name: Template
      type: string
      jsonPath: .status.launchTemplate.id
      priority: 1
    - name: Version
      type: string
      jsonPath: .status.launchTemplate.version
      priority: 1
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: A set of like worker nodes in one cluster.
        properties:
          apiVersion:
            description: The format.
            type: string
            enum:
            - nodeyard.dev/v1alpha1
          kind:
            description: The kind of document.
            type: string
            enum:
            - WorkerPool
          metadata:
            type: object
          spec:
            description: The settings of a pool.
            properties:
              cluster:
                maxLength: 63
                pattern: ^([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*)$
                type: string
                description: The TargetCluster's name. May be left out when there is only one.
              type:
                description: An EKS node group, an Auto Scaling group, or machines that nodeyard launches one by
                  one.
                enum:
                - Managed
                - AutoScaling
                - Machines
                type: string
              size:
                description: How many nodes the pool has.
                properties:
                  min:
                    description: The fewest nodes.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    nullable: true
                  max:
                    description: The most nodes.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    nullable: true
                  desired:
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    description: 'A fixed number of nodes, which every apply restores. Default: start at `min`,
                      and let an autoscaler size the pool.'
                    nullable: true
                type: object
                x-kubernetes-validations:
                - rule: '!has(self.min) || !has(self.max) || (self.min <= self.max)'
                  message: min must not be above max
                - rule: '!has(self.min) || !has(self.max) || (!has(self.desired) || (self.min <= self.desired &&
                    self.desired <= self.max))'
                  message: desired must be between min and max
              autoscale:
                description: 'Have the operator size the pool by its pods, instead of `size.desired`. `autoscale:
                  {}` takes the defaults. Machines pools only.'
                properties:
                  consolidateAfter:
                    description: How long an underused node must keep the same pods before it is removed, or `Never`.
                    pattern: ^(Never|0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                    type: string
                    nullable: true
                  limits:
                    description: Limits on the pool's total size, which no launch for pending pods exceeds.
                    properties:
                      vcpus:
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        description: 'The most vCPUs. Default: no limit.'
                        nullable: true
                      memoryGiB:
                        anyOf:
                        - type: integer
                        - type: string
                        maximum: 2147483647
                        minimum: 0
                        pattern: ^(\d{1,10}(\.0{1,9})?( ?GiB?)?|\d{1,10}(\.\d{1,9})? ?[MT]iB?)$
                        x-kubernetes-int-or-string: true
                        description: 'The most memory, in GiB. Default: no limit.'
                        nullable: true
                    type: object
                    nullable: true
                  weight:
                    description: A pending pod goes to the pool with the highest weight that it fits.
                    maximum: 100
                    minimum: 0
                    type: integer
                    nullable: true
                type: object
                nullable: true
              kubernetesVersion:
                pattern: ^(1\.[1-9]\d{1,2})$
                type: string
                description: 'The nodes'' Kubernetes version. Default: the TargetCluster''s. If that has none, a
                  new pool takes the control plane''s version, and then keeps it.'
                nullable: true
              instanceTypes:
                description: Instance types, the preferred first. Give this, `instanceRequirements` or `fallback`.
                items:
                  pattern: ^([a-z][a-z0-9-]{0,30}\.[a-z0-9-]{1,30})$
                  type: string
                type: array
                nullable: true
              instanceRequirements:
                description: Use any instance type that meets these requirements, the cheapest first, instead of
                  `instanceTypes`.
                properties:
                  vcpus:
                    description: The number of vCPUs.
                    properties:
                      min:
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        description: The minimum.
                        nullable: true
                      max:
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        description: The maximum.
                        nullable: true
                    type: object
                    nullable: true
                  memoryGiB:
                    description: The memory, in GiB.
                    properties:
                      min:
                        anyOf:
                        - type: integer
                        - type: string
                        maximum: 2147483647
                        minimum: 0
                        pattern: ^(\d{1,10}(\.0{1,9})?( ?GiB?)?|\d{1,10}(\.\d{1,9})? ?[MT]iB?)$
                        x-kubernetes-int-or-string: true
                        description: The minimum, such as 16 or 16Gi.
                        nullable: true
                      max:
                        anyOf:
                        - type: integer
                        - type: string
                        maximum: 2147483647
                        minimum: 0
                        pattern: ^(\d{1,10}(\.0{1,9})?( ?GiB?)?|\d{1,10}(\.\d{1,9})? ?[MT]iB?)$
                        x-kubernetes-int-or-string: true
                        description: The maximum.
                        nullable: true
                    type: object
                    nullable: true
                  architectures:
                    description: 'The processors'' architectures. Default: `x86_64`.'
                    items:
                      enum:
                      - x86_64
                      - arm64
                      - amd64
                      - aarch64
                      type: string
                    type: array
                    nullable: true
                  categories:
                    description: The letters that a type starts with, such as `c`, `m` and `r`.
                    items:
                      pattern: ^([a-z]{1,8})$
                      type: string
                    type: array
                    nullable: true
                  families:
                    description: Families, such as `m6a`. A `*` stands for any text.
                    items:
                      pattern: ^([a-z0-9*-]{1,31})$
                      type: string
                    type: array
                    nullable: true
                  sizes:
                    description: Sizes, such as `2xlarge`. A `*` stands for any text.
                    items:
                      pattern: ^([a-z0-9*-]{1,30})$
                      type: string
                    type: array
                    nullable: true
                  generation:
                    description: 'The number in a family''s name. Default: what AWS calls current.'
                    properties:
                      min:
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        description: The minimum.
                        nullable: true
                      max:
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        description: The maximum.
                        nullable: true
                    type: object
                    nullable: true
                  gpus:
                    description: 'The number of GPUs. Default: none.'
                    properties:
                      min:
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        description: The minimum.
                        nullable: true
                      max:
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        description: The maximum.
                        nullable: true
                    type: object
                    nullable: true
                  localNVMe:
                    type: boolean
                    description: 'Whether the type has local NVMe disks. Default: either.'
                    nullable: true
                  exclude:
                    description: Types or families to leave out. A `*` stands for any text.
                    items:
                      pattern: ^([a-z0-9*.-]{1,62})$
                      type: string
                    type: array
                    nullable: true
                type: object
                nullable: true
              capacityType:
                type: string
                description: 'Whether all nodes are on-demand or spot. Default: OnDemand.'
                nullable: true
                pattern: ^(OnDemand|Spot|on\-demand|ON_DEMAND|onDemand|spot|SPOT)$
              mix:
                description: On-demand and spot together, instead of `capacityType`. Not for Managed pools.
                properties:
                  onDemandBase:
                    description: This many nodes are on-demand before any is spot.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    nullable: true
                  onDemandPercent:
                    description: The on-demand share of the nodes above the base.
                    maximum: 100
                    minimum: 0
                    type: integer
                    nullable: true
                  onDemandStrategy:
                    description: How AWS picks among the types for on-demand nodes.
                    type: string
                    nullable: true
                    pattern: ^(prioritized|lowest\-price|lowestPrice)$
                type: object
                nullable: true
              spot:
                description: How spot capacity is bought. Not for Managed pools.
                properties:
                  strategy:
                    description: How AWS picks among the types for spot nodes. `diversified` is for Machines pools
                      only.
                    type: string
                    nullable: true
                    pattern: ^(price\-capacity\-optimized|capacity\-optimized|capacity\-optimized\-prioritized|lowest\-price|diversified|priceCapacityOptimized|capacityOptimized|capacityOptimizedPrioritized|lowestPrice)$
                  maxPrice:
                    pattern: ^(\d{1,6}(\.\d{1,12})?)$
                    type: string
                    description: 'The most to pay, in US dollars an hour. Default: the on-demand price.'
                    nullable: true
                  capacityRebalance:
                    description: Let AWS replace spot nodes that are at risk. AutoScaling pools only.
                    type: boolean
                    nullable: true
                  instancePools:
                    maximum: 20
                    minimum: 1
                    type: integer
                    description: How many of the cheapest spot capacity pools `lowest-price` spreads over.
                    nullable: true
                type: object
                nullable: true
              fallback:
                description: What to launch, tried in order, instead of `instanceTypes` and `capacityType`. Machines
                  pools only.
                items:
                  description: One instance type, or all that meet some requirements, in one market.
                  properties:
                    instanceType:
                      pattern: ^([a-z][a-z0-9-]{0,30}\.[a-z0-9-]{1,30})$
                      type: string
                      description: The instance type. Give this or `instanceRequirements`.
                    instanceRequirements:
                      description: Use any instance type that meets these requirements, the cheapest first.
                      properties:
                        vcpus:
                          description: The number of vCPUs.
                          properties:
                            min:
                              maximum: 2147483647
                              minimum: 0
                              type: integer
                              description: The minimum.
                            max:
                              maximum: 2147483647
                              minimum: 0
                              type: integer
                              description: The maximum.
                          type: object
                        memoryGiB:
                          description: The memory, in GiB.
                          properties:
                            min:
                              anyOf:
                              - type: integer
                              - type: string
                              maximum: 2147483647
                              minimum: 0
                              pattern: ^(\d{1,10}(\.0{1,9})?( ?GiB?)?|\d{1,10}(\.\d{1,9})? ?[MT]iB?)$
                              x-kubernetes-int-or-string: true
                              description: The minimum, such as 16 or 16Gi.
                            max:
                              anyOf:
                              - type: integer
                              - type: string
                              maximum: 2147483647
                              minimum: 0
                              pattern: ^(\d{1,10}(\.0{1,9})?( ?GiB?)?|\d{1,10}(\.\d{1,9})? ?[MT]iB?)$
                              x-kubernetes-int-or-string: true
                              description: The maximum.
                          type: object
                        architectures:
                          description: 'The processors'' architectures. Default: `x86_64`.'
                          items:
                            enum:
                            - x86_64
                            - arm64
                            - amd64
                            - aarch64
                            type: string
                          type: array
                        categories:
                          description: The letters that a type starts with, such as `c`, `m` and `r`.
                          items:
                            pattern: ^([a-z]{1,8})$
                            type: string
                          type: array
                        families:
                          description: Families, such as `m6a`. A `*` stands for any text.
                          items:
                            pattern: ^([a-z0-9*-]{1,31})$
                            type: string
                          type: array
                        sizes:
                          description: Sizes, such as `2xlarge`. A `*` stands for any text.
                          items:
                            pattern: ^([a-z0-9*-]{1,30})$
                            type: string
                          type: array
                        generation:
                          description: 'The number in a family''s name. Default: what AWS calls current.'
                          properties:
                            min:
                              maximum: 2147483647
                              minimum: 0
                              type: integer
                              description: The minimum.
                            max:
                              maximum: 2147483647
                              minimum: 0
                              type: integer
                              description: The maximum.
                          type: object
                        gpus:
                          description: 'The number of GPUs. Default: none.'
                          properties:
                            min:
                              maximum: 2147483647
                              minimum: 0
                              type: integer
                              description: The minimum.
                            max:
                              maximum: 2147483647
                              minimum: 0
                              type: integer
                              description: The maximum.
                          type: object
                        localNVMe:
                          type: boolean
                          description: 'Whether the type has local NVMe disks. Default: either.'
                        exclude:
                          description: Types or families to leave out. A `*` stands for any text.
                          items:
                            pattern: ^([a-z0-9*.-]{1,62})$
                            type: string
                          type: array
                      type: object
                    capacityType:
                      description: Whether this entry is on-demand or spot.
                      enum:
                      - OnDemand
                      - Spot
                      - on-demand
                      - ON_DEMAND
                      - onDemand
                      - spot
                      - SPOT
                      type: string
                    maxPrice:
                      pattern: ^(\d{1,6}(\.\d{1,12})?)$
                      type: string
                      description: The most to pay for Spot, in US dollars an hour.
                    deletionPriority:
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                      description: 'A scale-in first removes machines of the entry with the highest number. Default:
                        the entry''s index.'
                  type: object
                type: array
                nullable: true
                x-kubernetes-validations:
                - rule: self.all(entry, has(entry.instanceType) != has(entry.instanceRequirements))
                  message: give each entry exactly one of instanceType and instanceRequirements
              returnToPreferred:
                description: Replace machines with those of earlier `fallback` entries when capacity returns.
                type: boolean
                nullable: true
              scaleInOrder:
                description: Which node a scale-in removes first, when no other rule decides.
                type: string
                nullable: true
                pattern: ^(Oldest|Newest|Random)$
              subnets:
                description: 'Use the subnets that match any of these selectors. Default: those with the discovery
                  tag, else the cluster''s.'
                items:
                  description: One way to find resources in the cluster's VPC. Give one of id, name and tags.
                  properties:
                    id:
                      pattern: ^([^\x00-\x1f\x7f]{1,255})$
                      type: string
                      description: The resource's id.
                    name:
                      pattern: ^([^\x00-\x1f\x7f]{1,255})$
                      type: string
                      description: A security group's name, or a subnet's Name tag.
                    tags:
                      description: Tags that the resource must all carry. "*" stands for any value.
                      type: object
                      additionalProperties:
                        pattern: ^([^\x00-\x1f\x7f]{0,255})$
                        type: string
                  type: object
                type: array
                nullable: true
              zones:
                description: 'Use only the subnets in these zones, given by name or id. Default: all zones.'
                items:
                  pattern: ^([a-z][a-z0-9]*(-[a-z0-9]+){1,7})$
                  type: string
                type: array
                nullable: true
              targetGroupARNs:
                description: Load balancer target groups. AutoScaling pools only.
                items:
                  pattern: ^(arn:aws[a-z-]*:elasticloadbalancing:[a-z0-9-]+:\d{12}:targetgroup/[\w-]+/\w+)$
                  type: string
                type: array
                nullable: true
              labels:
                description: Kubernetes labels of the nodes.
                type: object
                additionalProperties:
                  pattern: ^(([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?)$
                  type: string
                  nullable: true
                nullable: true
                x-kubernetes-validations:
                - rule: (self.all(key, !('.' + key).contains('.kubernetes.io/') || key.contains('kubelet.kubernetes.io/')
                    || key.contains('node.kubernetes.io/') || key == 'beta.kubernetes.io/arch' || key == 'beta.kubernetes.io/instance-type'
                    || key == 'beta.kubernetes.io/os' || key == 'failure-domain.beta.kubernetes.io/region' || key
                    == 'failure-domain.beta.kubernetes.io/zone' || key == 'kubernetes.io/arch' || key == 'kubernetes.io/hostname'
                    || key == 'kubernetes.io/os' || key == 'topology.kubernetes.io/region' || key == 'topology.kubernetes.io/zone'))
                    || dyn(oldSelf) == optional.of(self) || dyn(oldSelf) == self
                  message: kubelet refuses to start with a label like node-role.kubernetes.io/worker; use another
                    prefix
                  optionalOldSelf: true
                - rule: (self.all(key, !('.' + key).contains('.k8s.io/'))) || dyn(oldSelf) == optional.of(self)
                    || dyn(oldSelf) == self
                  message: kubelet refuses to start with a label like node-role.k8s.io/worker; use another prefix
                  optionalOldSelf: true
              taints:
                description: Kubernetes taints of the nodes.
                items:
                  description: A Kubernetes taint.
                  properties:
                    key:
                      description: The taint's key.
                      maxLength: 317
                      pattern: ^(([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)$
                      type: string
                    value:
                      description: The taint's value.
                      pattern: ^(([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?)$
                      type: string
                    effect:
                      description: The effect on pods that do not tolerate the taint.
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      - NO_SCHEDULE
                      - no-schedule
                      - PREFER_NO_SCHEDULE
                      - prefer-no-schedule
                      - NO_EXECUTE
                      - no-execute
                      type: string
                  required:
                  - key
                  - effect
                  type: object
                type: array
                nullable: true
              startupTaints:
                description: Taints that a node starts with, and that an agent removes. The node counts as Ready
                  only once they are gone.
                items:
                  description: A Kubernetes taint.
                  properties:
                    key:
                      description: The taint's key.
                      maxLength: 317
                      pattern: ^(([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)$
                      type: string
                    value:
                      description: The taint's value.
                      pattern: ^(([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?)$
                      type: string
                    effect:
                      description: The effect on pods that do not tolerate the taint.
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      - NO_SCHEDULE
                      - no-schedule
                      - PREFER_NO_SCHEDULE
                      - prefer-no-schedule
                      - NO_EXECUTE
                      - no-execute
                      type: string
                  required:
                  - key
                  - effect
                  type: object
                type: array
                nullable: true
              tags:
                additionalProperties:
                  maxLength: 256
                  type: string
                  nullable: true
                description: AWS tags, which add to and override the cluster's.
                type: object
                nullable: true
                x-kubernetes-validations:
                - rule: (self.all(key, !key.matches('^(?i)(aws|nodeyard):'))) || dyn(oldSelf) == optional.of(self)
                    || dyn(oldSelf) == self
                  message: 'tag keys that start with aws: or nodeyard: are reserved'
                  optionalOldSelf: true
              rollout:
                description: How nodes are replaced and drained.
                properties:
                  mode:
                    description: Manual only reports outdated nodes until `nodeyard roll` is run.
                    type: string
                    nullable: true
                    pattern: ^(Automatic|Manual)$
                  paused:
                    description: Stop replacing nodes, even in mid-rollout. Scaling and repair go on.
                    type: boolean
                    nullable: true
                  windows:
                    description: 'When the replacement of a node may start. Default: at any time.'
                    items:
                      description: A weekly span of time in which the replacement of a node may start.
                      properties:
                        days:
                          description: 'The days on which the window opens. Default: every day.'
                          items:
                            enum:
                            - Mon
                            - Tue
                            - Wed
                            - Thu
                            - Fri
                            - Sat
                            - Sun
                            - Monday
                            - Tuesday
                            - Wednesday
                            - Thursday
                            - Friday
                            - Saturday
                            - Sunday
                            type: string
                          minItems: 1
                          type: array
                        start:
                          description: The time of day at which the window opens, in `timeZone`, such as "22:00".
                          pattern: ^(([01]?\d|2[0-3]):[0-5]\d)$
                          type: string
                        duration:
                          description: How long the window stays open, from 1m to 7d. It may run past midnight.
                          pattern: ^(0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                          type: string
                        timeZone:
                          description: An IANA time zone, such as Europe/Berlin.
                          pattern: ^([^\x00-\x1f\x7f]{1,255})$
                          type: string
                      required:
                      - start
                      - duration
                      type: object
                    type: array
                    nullable: true
                  maxSurge:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Extra nodes during a rollout: a count, or a percentage rounded up.'
                    x-kubernetes-int-or-string: true
                    nullable: true
                  maxUnavailable:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Nodes that may be missing during a rollout: a count, or a percentage rounded down.'
                    x-kubernetes-int-or-string: true
                    nullable: true
                  drainTimeout:
                    description: How long a drain may take before `onBlocked` applies.
                    pattern: ^(0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                    type: string
                    nullable: true
                  onBlocked:
                    description: 'When a drain times out: stop, skip that node, or remove it by force.'
                    type: string
                    nullable: true
                    pattern: ^(Stop|Skip|Force)$
                  readyTimeout:
                    description: How long a new node, or a pod that was moved, may take to become Ready.
                    pattern: ^(0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                    type: string
                    nullable: true
                  returnHoldOff:
                    description: How old a machine must be before `returnToPreferred` moves it, and the wait after
                      a failed attempt.
                    pattern: ^(0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                    type: string
                    nullable: true
                  after:
                    description: Pools of this cluster that must take a shared change before this pool does.
                    items:
                      maxLength: 63
                      pattern: ^([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*)$
                      type: string
                    type: array
                    nullable: true
                  soak:
                    description: How long the pools in `after` must stay healthy on a change before this pool takes
                      it.
                    pattern: ^(0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                    type: string
                    nullable: true
                type: object
                nullable: true
                x-kubernetes-validations:
                - rule: (!has(self.maxSurge) || !(string(self.maxSurge) in ['0', '0%']) || !has(self.maxUnavailable)
                    || !(string(self.maxUnavailable) in ['0', '0%'])) || dyn(oldSelf) == optional.of(self) || dyn(oldSelf)
                    == self
                  message: maxSurge and maxUnavailable are both 0, so no node could be replaced
                  optionalOldSelf: true
              warmPool:
                description: Keep instances ready for a scale-up. Not for Machines pools.
                properties:
                  min:
                    description: The fewest warm instances.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    nullable: true
                  max:
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    description: 'Keep warm instances until they and the pool''s nodes add up to this number. Default:
                      `size.max`.'
                    nullable: true
                  state:
                    description: The state of warm instances. A stopped instance costs only its volumes.
                    type: string
                    nullable: true
                    pattern: ^(Stopped|Running|Hibernated)$
                type: object
                nullable: true
              drainOnTerminate:
                description: Have the operator drain the nodes that Auto Scaling itself removes. AutoScaling pools
                  only.
                type: boolean
                nullable: true
              repair:
                description: 'Replace nodes that do not work. `repair: {}` takes the defaults.'
                properties:
                  after:
                    description: How long a node may be unhealthy before it is replaced. At least 1m.
                    pattern: ^(0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                    type: string
                    nullable: true
                  maxUnhealthy:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Repair stops while more nodes than this are unhealthy: a count, or a percentage
                      rounded down. One is always allowed.'
                    x-kubernetes-int-or-string: true
                    nullable: true
                type: object
                nullable: true
              maxNodeAge:
                pattern: ^(0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                type: string
                description: Replace nodes that are older than this, as a rollout would. At least 1h.
                nullable: true
              adopt:
                description: Take over an existing group, without replacing its nodes.
                properties:
                  name:
                    description: A node group or Auto Scaling group; for Machines, a detached pool's launch template.
                    pattern: ^([^\x00-\x1f\x7f]{1,255})$
                    type: string
                  allowCloudFormation:
                    description: Adopt the group even if a CloudFormation stack owns it.
                    type: boolean
                required:
                - name
                type: object
              renamedFrom:
                maxLength: 63
                pattern: ^([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*)$
                type: string
                description: The pool's previous name. The old pool is drained and deleted once this pool's nodes
                  are Ready.
              deletionProtection:
                description: Refuse to destroy or prune the pool. The setting is stored in AWS, and lasts until
                  you apply `false`.
                type: boolean
                nullable: true
              templateRef:
                maxLength: 63
                pattern: ^([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*)$
                type: string
                description: The name of a NodeTemplate.
                nullable: true
              template:
                description: 'The fields of a NodeTemplate. They override those of `templateRef`: maps merge, lists
                  replace, null unsets.'
                properties:
                  role:
                    pattern: ^([\w+=,.@-]{1,64}|arn:aws[a-z-]*:iam::\d{12}:role/[\w+=,.@/-]{1,576})$
                    type: string
                    description: The node's IAM role, by name or ARN. Its instance profile is looked up.
                    nullable: true
                  instanceProfile:
                    pattern: ^([\w+=,.@-]{1,128}|arn:aws[a-z-]*:iam::\d{12}:instance-profile/[\w+=,.@/-]{1,640})$
                    type: string
                    description: The node's instance profile, by name or ARN. Not for Managed pools.
                    nullable: true
                  ami:
                    description: Which image nodes boot from.
                    properties:
                      family:
                        type: string
                        description: 'The operating system. With `id` or `ssmParameter`, this only sets the user
                          data format. Default: the family of `type`, else AL2023.'
                        nullable: true
                        pattern: ^(AL2023|AL2|Bottlerocket|Ubuntu|Windows2019|Windows2022|Windows2025|Custom|al2023|AmazonLinux2023|al2|AmazonLinux2|bottlerocket|windows2019|windows2022|windows2025)$
                      gpu:
                        type: boolean
                        description: 'Use the image with GPU drivers. Default: follows the instance types.'
                        nullable: true
                      type:
                        type: string
                        description: An EKS amiType.
                        nullable: true
                        pattern: ^(AL2023_x86_64_STANDARD|AL2023_ARM_64_STANDARD|AL2023_x86_64_NVIDIA|AL2023_ARM_64_NVIDIA|AL2023_x86_64_NEURON|AL2_x86_64|AL2_x86_64_GPU|AL2_ARM_64|BOTTLEROCKET_x86_64|BOTTLEROCKET_ARM_64|BOTTLEROCKET_x86_64_FIPS|BOTTLEROCKET_ARM_64_FIPS|BOTTLEROCKET_x86_64_NVIDIA|BOTTLEROCKET_ARM_64_NVIDIA|BOTTLEROCKET_x86_64_NVIDIA_FIPS|BOTTLEROCKET_ARM_64_NVIDIA_FIPS|WINDOWS_CORE_2019_x86_64|WINDOWS_FULL_2019_x86_64|WINDOWS_CORE_2022_x86_64|WINDOWS_FULL_2022_x86_64|WINDOWS_CORE_2025_x86_64|WINDOWS_FULL_2025_x86_64|CUSTOM)$
                      id:
                        pattern: ^(ami-[0-9a-f]{1,32})$
                        type: string
                        description: An image of your own.
                        nullable: true
                      ssmParameter:
                        maxLength: 2048
                        pattern: ^([\w./:-]+)$
                        type: string
                        description: An SSM parameter that holds an image's id.
                        nullable: true
                      release:
                        pattern: ^(\w[\w.-]{0,63})$
                        type: string
                        description: 'A release to pin, or `latest` to follow AWS. Default: a new pool takes the
                          newest release, and then keeps it.'
                        nullable: true
                      minAge:
                        pattern: ^(0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4})$
                        type: string
                        description: Take an image only once it is this old, such as 7d. Not with a pinned `release`
                          or an `id`.
                        nullable: true
                      skip:
                        description: Releases or image ids never to take. Not with a pinned `release` or an `id`.
                        items:
                          pattern: ^(\w[\w.-]{0,63})$
                          type: string
                        type: array
                        nullable: true
                      variant:
                        type: string
                        description: Core or Full for Windows, FIPS for Bottlerocket, Pro for Ubuntu.
                        nullable: true
                        pattern: ^(Core|Full|FIPS|Pro)$
                      osVersion:
                        pattern: ^(\d\d\.\d\d)$
                        type: string
                        description: Ubuntu's version, such as "24.04".
                        nullable: true
                    type: object
                    nullable: true
                  disk:
                    description: The EBS volume that holds pods and their images.
                    properties:
                      sizeGiB:
                        anyOf:
                        - type: integer
                        - type: string
                        maximum: 2147483647
                        minimum: 1
                        pattern: ^(\d{1,10}(\.0{1,9})?( ?GiB?)?|\d{1,10}(\.\d{1,9})? ?[MT]iB?)$
                        x-kubernetes-int-or-string: true
                        description: 'The size, such as 100 or 100Gi. Default: 20 for most images, and 50 for Windows.'
                        nullable: true
                      type:
                        description: The EBS volume type.
                        type: string
                        nullable: true
                        pattern: ^(gp3|gp3a|gp2|io1|io2|io2a|st1|sc1|standard)$
                      iops:
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                        description: Provisioned IOPS, for gp3, io1 and io2.
                        nullable: true
                      throughput:
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                        description: Throughput in MiB/s, for gp3.
                        nullable: true
                      encrypted:
                        description: Encrypt the volume.
                        type: boolean
                        nullable: true
                      kmsKeyId:
                        pattern: ^([^\x00-\x1f\x7f]{1,255})$
                        type: string
                        description: 'The KMS key''s id, alias or ARN. Default: the account''s key for EBS.'
                        nullable: true
                    type: object
                    nullable: true
                  volumes:
                    description: Further EBS volumes.
                    items:
                      description: A further EBS volume.
                      properties:
                        sizeGiB:
                          anyOf:
                          - type: integer
                          - type: string
                          description: The size, such as 100 or 100Gi.
                          maximum: 2147483647
                          minimum: 1
                          pattern: ^(\d{1,10}(\.0{1,9})?( ?GiB?)?|\d{1,10}(\.\d{1,9})? ?[MT]iB?)$
                          x-kubernetes-int-or-string: true
                        type:
                          description: The EBS volume type.
                          enum:
                          - gp3
                          - gp3a
                          - gp2
                          - io1
                          - io2
                          - io2a
                          - st1
                          - sc1
                          - standard
                          type: string
                        iops:
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                          description: Provisioned IOPS, for gp3, io1 and io2.
                        throughput:
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                          description: Throughput in MiB/s, for gp3.
                        encrypted:
                          description: Encrypt the volume.
                          type: boolean
                        kmsKeyId:
                          pattern: ^([^\x00-\x1f\x7f]{1,255})$
                          type: string
                          description: 'The KMS key''s id, alias or ARN. Default: the account''s key for EBS.'
                        deviceName:
                          description: Where the volume is attached, such as /dev/xvdc.
                          pattern: ^((/dev/)?[a-z][a-z0-9]{1,15})$
                          type: string
                      required:
                      - sizeGiB
                      - deviceName
                      type: object
                    type: array
                    nullable: true
                  instanceStore:
                    type: string
                    description: Stripe the local NVMe disks, and keep pods and images there.
                    nullable: true
                    pattern: ^(RAID0)$
                  securityGroups:
                    description: 'Attach the security groups that match any of these selectors. Default: those with
                      the discovery tag.'
                    items:
                      description: One way to find resources in the cluster's VPC. Give one of id, name and tags.
                      properties:
                        id:
                          pattern: ^([^\x00-\x1f\x7f]{1,255})$
                          type: string
                          description: The resource's id.
                        name:
                          pattern: ^([^\x00-\x1f\x7f]{1,255})$
                          type: string
                          description: A security group's name, or a subnet's Name tag.
                        tags:
                          description: Tags that the resource must all carry. "*" stands for any value.
                          type: object
                          additionalProperties:
                            pattern: ^([^\x00-\x1f\x7f]{0,255})$
                            type: string
                      type: object
                    type: array
                    nullable: true
                  clusterSecurityGroup:
                    description: Attach EKS's own security group too.
                    type: boolean
                    nullable: true
                  metadataService:
                    description: Access to the instance metadata service.
                    properties:
                      httpTokens:
                        description: '`required` allows IMDSv2 only.'
                        type: string
                        nullable: true
                        pattern: ^(required|optional)$
                      hopLimit:
                        description: With 1, only pods on the host's network can reach the service.
                        maximum: 64
                        minimum: 1
                        type: integer
                        nullable: true
                    type: object
                    nullable: true
                  keyName:
                    pattern: ^([^\x00-\x1f\x7f]{1,255})$
                    type: string
                    description: An EC2 key pair, for SSH.
                    nullable: true
                  publicIP:
                    type: boolean
                    description: 'Give nodes a public address. Default: the subnet decides.'
                    nullable: true
                  detailedMonitoring:
                    description: Send CloudWatch metrics every minute.
                    type: boolean
                    nullable: true
                  nitroEnclaves:
                    description: Enable Nitro Enclaves.
                    type: boolean
                    nullable: true
                  placement:
                    description: A placement group, and tenancy.
                    properties:
                      groupName:
                        pattern: ^([^\x00-\x1f\x7f]{1,255})$
                        type: string
                        description: An existing placement group.
                        nullable: true
                      tenancy:
                        type: string
                        description: Whether instances share hardware with other accounts.
                        nullable: true
                        pattern: ^(default|dedicated|host)$
                    type: object
                    nullable: true
                  capacityReservation:
                    description: Reserved capacity to launch into.
                    properties:
                      id:
                        description: The capacity reservation's id.
                        pattern: ^(cr-[0-9a-f]{1,32})$
                        type: string
                        nullable: true
                      type:
                        description: The kind of reservation. A CapacityBlock's nodes are drained before it ends.
                        type: string
                        nullable: true
                        pattern: ^(OnDemand|CapacityBlock|on\-demand|ON_DEMAND|onDemand|capacity\-block|CAPACITY_BLOCK)$
                    type: object
                    nullable: true
                  bootstrap:
                    description: What a node does at its first boot.
                    properties:
                      preCommands:
                        description: Commands run before the node joins.
                        items:
                          minLength: 1
                          type: string
                        type: array
                        nullable: true
                      postCommands:
                        description: Commands run after kubelet starts.
                        items:
                          minLength: 1
                          type: string
                        type: array
                        nullable: true
                      files:
                        description: Files written before the node joins.
                        items:
                          description: A file written before the node joins.
                          properties:
                            path:
                              description: The file's absolute path.
                              pattern: ^((/|[A-Za-z]:[\\/])[^\x00-\x1f\x7f]+)$
                              type: string
                            content:
                              description: The file's text.
                              type: string
                            mode:
                              description: The file's permissions, in octal.
                              pattern: ^(0?[0-7]{3,4})$
                              type: string
                          required:
                          - path
                          - content
                          type: object
                        type: array
                        nullable: true
                      kubeletExtraArgs:
                        description: More flags for kubelet.
                        items:
                          minLength: 1
                          type: string
                        type: array
                        nullable: true
                      kubeletConfig:
                        description: Fields of KubeletConfiguration.
                        type: object
                        nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                      bootstrapExtraArgs:
                        description: More arguments for the bootstrap script, in families that have one.
                        items:
                          minLength: 1
                          type: string
                        type: array
                        nullable: true
                      maxPods:
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                        description: 'The most pods on a node. Default: follows the instance types.'
                        nullable: true
                      userData:
                        minLength: 1
                        type: string
                        description: User data, merged with what nodeyard renders. With family Custom it is passed
                          through.
                        nullable: true
                      userDataFrom:
                        description: User data from a file or a Secret. Only its size and hash are ever shown.
                        properties:
                          file:
                            pattern: ^([^\x00-\x1f\x7f]+)$
                            type: string
                            description: A file, relative to the spec file that names it. Not for the operator.
                            nullable: true
                          secret:
                            description: A Secret in the cluster.
                            properties:
                              name:
                                description: The Secret's name.
                                maxLength: 253
                                pattern: ^([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*)$
                                type: string
                                nullable: true
                              namespace:
                                description: The Secret's namespace.
                                maxLength: 253
                                pattern: ^([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*)$
                                type: string
                                nullable: true
                              key:
                                description: The key that holds the user data. Cluster API uses `value`.
                                pattern: ^([\w.-]{1,253})$
                                type: string
                                nullable: true
                            type: object
                            nullable: true
                        type: object
                        nullable: true
                        x-kubernetes-validations:
                        - rule: '!has(self.file)'
                          message: the operator reads no files; use secret
                      onUserDataChange:
                        type: string
                        description: 'Whether to replace the nodes when the user data changes. Default: Keep if
                          it comes from a Secret and the pool is not Managed, else Roll.'
                        nullable: true
                        pattern: ^(Roll|Keep)$
                    type: object
                    nullable: true
                  keepVersions:
                    description: Launch template versions to keep, besides those in use.
                    maximum: 9999
                    minimum: 1
                    type: integer
                    nullable: true
                  launchTemplateData:
                    description: Any other field of EC2's launch template data, under EC2's own names.
                    type: object
                    nullable: true
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                nullable: true
            type: object
            x-kubernetes-validations:
            - rule: (!has(self.type) || !has(self.size) || !has(self.size.max) || (self.type != 'Managed' || self.size.max
                > 0)) || dyn(oldSelf) == optional.of(self) || dyn(oldSelf) == self
              message: EKS needs a size.max of at least 1; for no nodes, set min and desired to 0
              optionalOldSelf: true
            - rule: '((has(self.instanceTypes) && size(self.instanceTypes) > 0) ? 1 : 0) + ((has(self.fallback)
                && size(self.fallback) > 0) ? 1 : 0) + (has(self.instanceRequirements) ? 1 : 0) <= 1'
              message: give exactly one of instanceTypes and fallback, or instanceRequirements instead
            - rule: '!has(self.type) || (!(has(self.fallback) && size(self.fallback) > 0) || self.type == ''Machines'')'
              message: fallback is only for Machines pools
            - rule: '!has(self.mix) || !has(self.capacityType)'
              message: give mix or capacityType, not both
            - rule: '!has(self.type) || (!has(self.mix) || self.type != ''Managed'')'
              message: mix is not for Managed pools
            - rule: (!(has(self.fallback) && size(self.fallback) > 0) || !(has(self.capacityType) || has(self.mix)))
                || dyn(oldSelf) == optional.of(self) || dyn(oldSelf) == self
              message: capacityType and mix have no effect beside fallback, whose entries name the market
              optionalOldSelf: true
            - rule: (!has(self.returnToPreferred) || !self.returnToPreferred || !has(self.fallback) || size(self.fallback)
                > 1) || dyn(oldSelf) == optional.of(self) || dyn(oldSelf) == self
              message: returnToPreferred needs two or more fallback entries
              optionalOldSelf: true
            - rule: (!has(self.type) || (self.type == 'Machines' || !has(self.autoscale))) || dyn(oldSelf) == optional.of(self)
                || dyn(oldSelf) == self
              message: autoscale is only for Machines pools
              optionalOldSelf: true
            - rule: (!has(self.size) || (!has(self.autoscale) || !has(self.size.desired))) || dyn(oldSelf) == optional.of(self)
                || dyn(oldSelf) == self
              message: size.desired and autoscale both size the pool
              optionalOldSelf: true
            - rule: (!has(self.type) || (self.type != 'Machines' || !has(self.warmPool))) || dyn(oldSelf) == optional.of(self)
                || dyn(oldSelf) == self
              message: warmPool is not for Machines pools
              optionalOldSelf: true
            - rule: (!has(self.type) || (self.type == 'AutoScaling' || !self.?drainOnTerminate.orValue(false)))
                || dyn(oldSelf) == optional.of(self) || dyn(oldSelf) == self
              message: drainOnTerminate is only for AutoScaling pools
              optionalOldSelf: true
            - rule: (!has(self.type) || (self.type == 'AutoScaling' || !self.?spot.?capacityRebalance.orValue(false)))
                || dyn(oldSelf) == optional.of(self) || dyn(oldSelf) == self
              message: spot.capacityRebalance is only for AutoScaling pools
              optionalOldSelf: true
            - rule: (!has(self.type) || (self.type != 'Managed' || !has(self.spot) || !(has(self.spot.strategy)
                || has(self.spot.maxPrice) || has(self.spot.instancePools)))) || dyn(oldSelf) == optional.of(self)
                || dyn(oldSelf) == self
              message: spot has no effect on a Managed pool, where EKS decides how spot is bought
              optionalOldSelf: true
            - rule: (!has(self.type) || (self.type != 'Managed' || !has(self.labels) || self.labels.all(key, !(key.contains('kubernetes.io/')
                || key.contains('k8s.io/') || key.contains('eks.amazonaws.com/'))))) || dyn(oldSelf) == optional.of(self)
                || dyn(oldSelf) == self
              message: EKS refuses a label whose key holds any of kubernetes.io/, k8s.io/, eks.amazonaws.com/; use
                a prefix of your own
              optionalOldSelf: true
            - rule: (!has(self.type) || (self.type != 'Managed' || !has(self.labels) || self.labels.all(key, self.labels[key]
                != ''))) || dyn(oldSelf) == optional.of(self) || dyn(oldSelf) == self
              message: EKS refuses a label with an empty value; use "true"
              optionalOldSelf: true
            - rule: '!has(self.type) || (!(has(self.targetGroupARNs) && size(self.targetGroupARNs) > 0) || self.type
                == ''AutoScaling'')'
              message: targetGroupARNs is only for AutoScaling pools
          status:
            type: object
            description: What the operator last saw.
            properties:
              observedGeneration:
                type: integer
                description: The generation that the operator last acted on.
              conditions:
                type: array
                description: What holds now.
                items:
                  type: object
                  description: One fact about the object.
                  properties:
                    type:
                      type: string
                      description: What the condition is about.
                    status:
                      type: string
                      description: True, False or Unknown.
                    reason:
                      type: string
                      description: A stable name for the cause.
                    message:
                      type: string
                      description: The cause, in words.
                    observedGeneration:
                      type: integer
                      description: The generation that this was judged for.
                    lastTransitionTime:
                      type: string
                      description: When the status last changed.
                      format: date-time
                  required:
                  - type
                  - status
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
              cluster:
                type: string
                description: The TargetCluster that the pool belongs to.
              phase:
                type: string
                description: How far the replacement of its nodes has come.
              commands:
                type: object
                description: What became of the last value of each command's annotation.
                properties:
                  abort:
                    type: object
                    description: One value of the annotation.
                    properties:
                      value:
                        type: string
                        description: The value.
                      state:
                        type: string
                        description: Accepted, Running, Waiting, Stalled, Done, Failed or Stopped.
                      message:
                        type: string
                        description: What it waits for, or why it ended.
                      spec:
                        type: string
                        description: A digest of the spec that it was accepted for.
                      version:
                        type: integer
                        description: The launch template version that a rollback goes to.
                  rollback:
                    type: object
                    description: One value of the annotation.
                    properties:
                      value:
                        type: string
                        description: The value.
                      state:
                        type: string
                        description: Accepted, Running, Waiting, Stalled, Done, Failed or Stopped.
                      message:
                        type: string
                        description: What it waits for, or why it ended.
                      spec:
                        type: string
                        description: A digest of the spec that it was accepted for.
                      version:
                        type: integer
                        description: The launch template version that a rollback goes to.
                  roll:
                    type: object
                    description: One value of the annotation.
                    properties:
                      value:
                        type: string
                        description: The value.
                      state:
                        type: string
                        description: Accepted, Running, Waiting, Stalled, Done, Failed or Stopped.
                      message:
                        type: string
                        description: What it waits for, or why it ended.
                      spec:
                        type: string
                        description: A digest of the spec that it was accepted for.
                      version:
                        type: integer
                        description: The launch template version that a rollback goes to.
              launchTemplate:
                type: object
                description: What new nodes are launched from.
                properties:
                  id:
                    type: string
                    description: The template's id.
                  version:
                    type: string
                    description: Its version.
              nodes:
                type: object
                description: How many nodes the pool has.
                properties:
                  desired:
                    type: integer
                    description: How many it should have.
                  total:
                    type: integer
                    description: How many it has.
                  ready:
                    type: integer
                    description: How many are Ready.
                  outdated:
                    type: integer
                    description: How many differ from the spec.
                  draining:
                    type: integer
                    description: How many are being drained.
              fallback:
                type: array
                description: The fallback entries that have nodes.
                items:
                  type: object
                  description: One entry.
                  properties:
                    entry:
                      type: integer
                      description: Its place in the list, from 1.
                    instanceType:
                      type: string
                      description: Its instance type.
                    capacityType:
                      type: string
                      description: Its market.
                    nodes:
                      type: integer
                      description: How many nodes came from it.
            default:
              observedGeneration: -1
        required:
        - spec
        type: object
