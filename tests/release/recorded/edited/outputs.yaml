# Recorded from the release. Never edit or regenerate it.
validate spec.yaml: {status: 0, json: {formatVersion: 1, valid: true, problems: [], warnings: []}}
validate invalid.yaml: {status: 2, json: {formatVersion: 1, valid: false, problems: [{message: must be an AWS Region, field: spec.region, hint: such as us-east-1,
        file: invalid.yaml, line: 5}], warnings: []}}
plan spec.yaml --no-kubernetes --check --pool machines:
  status: 3
  json:
    formatVersion: 1
    kind: Plan
    options: {prune: false, upgradeImages: false, allowUndrained: false, kubernetes: false}
    summary: {changes: 6, nodesReplaced: 2, nodesRemoved: 0, podsMoved: 0}
    clusters:
    - name: prod
      account: '123456789012'
      region: us-east-1
      notices: []
      pools:
      - name: machines
        type: Machines
        goal: b824290309be
        changes:
        - {action: update, subject: launch template prod-machines-5e1d6109, summary: add a version to launch template prod-machines-5e1d6109, fields: [{field: 'BlockDeviceMappings[/dev/xvda].Ebs.VolumeSize',
              old: '20', new: '80'}, {field: tags.team, old: null, new: a}], details: [], nodes: 0, pods: 0, undrained: false}
        - {action: update, subject: tags, summary: tag launch template prod-machines-5e1d6109, fields: [{field: tags.team, old: null, new: a}], details: [], nodes: 0,
          pods: 0, undrained: false}
        - {action: replace, subject: nodes, summary: replace 2 outdated nodes, fields: [], details: [version 1 differs in disks (2), 'one canary first, then maxSurge
              1 and maxUnavailable 0', 'not drained, because of --no-kubernetes'], nodes: 2, pods: 0, undrained: false}
        - {action: update, subject: size, summary: resize the pool, fields: [{field: size.desired, old: '2', new: '3'}], details: [], nodes: 0, pods: 0, undrained: false}
        - {action: create, subject: machines, summary: launch 1 machine, fields: [], details: [], nodes: 0, pods: 0, undrained: false}
        - {action: update, subject: tags, summary: 'tag 2 instances, with volumes and interfaces', fields: [{field: tags.team, old: null, new: a}], details: [tags
              alone replace no node], nodes: 0, pods: 0, undrained: false}
        notices: [{level: note, message: 'without the operator, a machine that is lost is replaced only at the next apply'}]
        waitingFor: []
        refusals: []
        error: null
plan spec.yaml --no-kubernetes --pool spot-share:
  status: 0
  json:
    formatVersion: 1
    kind: Plan
    options: {prune: false, upgradeImages: false, allowUndrained: false, kubernetes: false}
    summary: {changes: 1, nodesReplaced: 0, nodesRemoved: 0, podsMoved: 0}
    clusters:
    - name: prod
      account: '123456789012'
      region: us-east-1
      notices: []
      pools:
      - name: spot-share
        type: AutoScaling
        goal: cd4ff01640a5
        changes: [{action: update, subject: group, summary: update Auto Scaling group prod-spot-share-430b55d8, fields: [{field: mix.onDemandPercent, old: '100',
                new: '50'}, {field: spot.strategy, old: null, new: price-capacity-optimized}], details: ['AWS replaces nodes by itself, undrained, to reach the new
                spot share'], nodes: 0, pods: 0, undrained: true}]
        notices: []
        waitingFor: []
        refusals: [{reason: NeedsConsent, message: AWS would remove nodes undrained; pass --allow-undrained to accept that}]
        error: null
status spec.yaml --no-kubernetes --pool machines:
  status: 0
  json:
    formatVersion: 1
    pools:
    - cluster: prod
      name: machines
      type: Machines
      launchTemplate: {id: lt-00000000000000018, version: null}
      desired: 3
      ready: 2
      outdated: 2
      pendingChanges: 6
      nodes:
      - {instanceId: i-04d4985dc09aedbd0, node: null, group: machines, instanceType: m5.large, capacityType: OnDemand, zone: us-east-1b, version: 1, fallbackEntry: 1,
        state: Ready, outdated: version 1 differs in disks}
      - {instanceId: i-057f98d1ecff4c56b, node: null, group: machines, instanceType: m5.large, capacityType: OnDemand, zone: us-east-1a, version: 1, fallbackEntry: 1,
        state: Ready, outdated: version 1 differs in disks}
      notices: [{level: note, message: 'without the operator, a machine that is lost is replaced only at the next apply'}]
      waitingFor: []
      error: null
status before.yaml --no-kubernetes --pool managed:
  status: 0
  json:
    formatVersion: 1
    pools:
    - cluster: prod
      name: managed
      type: Managed
      launchTemplate: {id: lt-00000000000000012, version: 1}
      desired: 2
      ready: 2
      outdated: 0
      pendingChanges: 0
      nodes:
      - {instanceId: i-0b9bdee2dd663049d, node: null, group: managed-3700faa1, instanceType: m5.large, capacityType: OnDemand, zone: us-east-1a, version: 1, fallbackEntry: null,
        state: Ready, outdated: null}
      - {instanceId: i-0d29e8693faf1501b, node: null, group: managed-3700faa1, instanceType: m5.large, capacityType: OnDemand, zone: us-east-1b, version: 1, fallbackEntry: null,
        state: Ready, outdated: null}
      notices: []
      waitingFor: []
      error: null
history before.yaml --no-kubernetes --pool machines: {status: 0, json: {formatVersion: 1, cluster: prod, pool: machines, versions: [{launchTemplate: {id: lt-00000000000000018,
          name: prod-machines-5e1d6109}, version: 1, createdAt: '2026-01-15T00:30:04Z', description: first version, byNodeyard: true, inUse: true, nodes: 2, fields: []}]}}
render spec.yaml --no-kubernetes --pool group:
  status: 0
  json:
    formatVersion: 1
    launchTemplateData:
      ImageId: ami-00000000000000011
      InstanceType: m5.large
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 80, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-group}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod}, {
            Key: 'nodeyard:keys', Value: 1eb68361/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: group}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-group}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 1eb68361/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: group}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-group}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys',
            Value: 1eb68361/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: group}]}
      UserData: TUlNRS1WZXJzaW9uOiAxLjAKQ29udGVudC1UeXBlOiBtdWx0aXBhcnQvbWl4ZWQ7IGJvdW5kYXJ5PSI9PU5PREVZQVJEPT0iCgotLT09Tk9ERVlBUkQ9PQpDb250ZW50LVR5cGU6IGFwcGxpY2F0aW9uL25vZGUuZWtzLmF3cwoKYXBpVmVyc2lvbjogbm9kZS5la3MuYXdzL3YxYWxwaGExCmtpbmQ6IE5vZGVDb25maWcKc3BlYzoKICBjbHVzdGVyOgogICAgYXBpU2VydmVyRW5kcG9pbnQ6IGh0dHBzOi8vMTI3LjAuMC4xOjEKICAgIGNlcnRpZmljYXRlQXV0aG9yaXR5OiBMUzB0TFMxQ1JVZEpUaUJEUlZKVVNVWkpRMEZVUlMwdExTMHRDazFKU0hKTlNVZGxiMEZOUTBGUlNVTkJVVVYzUWxGWlJFc3lWbmROUWxWNFJYcEJVa0puVGxaQ1FVMU5RMjEwTVZsdFZubGliVll3V2xoTmQwaG9ZMDRLVFdwVmQwMVVRWGhOUkVGM1RVUkJkMWRvWTA1T1JGVjNUVlJCZUUxRVFYZE5SRUYzVjJwQlZrMVNUWGRGVVZsRVZsRlJSRVJCY0hKa1YwcHNZMjAxYkFwa1IxWjZUVU52ZDBKUldVUkxNbFozUVhsRlFWSk9UWFIyWVZWNVVVNDBVMWhEWVZKc1FXdElaR1pzUnpOeVpXZzBhM1p2Tkhnek5tTnhVR2RaVkVOcUNrVjZRVkpOUVRoSFFURlZaRVYzUlVJdmQxRkdUVUZOUWtGbU9IZENVVmxFU3pKV2QwRXdSVUZNUnpWeVIxcEpXbGxDVEdsUVRURlFSVE5GUjBaTlYyY0tOVWN4ZUdKSWJHMUlaVXhLTTBRMFZqZFpNMGxMYWtoMFpHdGpaMEpyU0hsU05FeEVMMFpFVjNkU05WazFiMnhtWjJFNE1HeEJZM2xUWkdGRlJIYzlQUW90TFMwdExVVk9SQ0JEUlZKVVNVWkpRMEZVUlMwdExTMHRDZz09CiAgICBjaWRyOiAiMTcyLjIwLjAuMC8xNiIKICAgIG5hbWU6IHByb2QKICBrdWJlbGV0OgogICAgY29uZmlnOgogICAgICBtYXhQb2RzOiAyOQoKLS09PU5PREVZQVJEPT0KQ29udGVudC1UeXBlOiB0ZXh0L3gtc2hlbGxzY3JpcHQKCiMhL2Jpbi9iYXNoCnNldCAtbyBlcnJleGl0CmVjaG8gdHdvCgotLT09Tk9ERVlBUkQ9PS0tCg==
render spec.yaml --no-kubernetes --pool group --user-data:
  status: 0
  json:
    formatVersion: 1
    userData: |
      MIME-Version: 1.0
      Content-Type: multipart/mixed; boundary="==NODEYARD=="

      --==NODEYARD==
      Content-Type: application/node.eks.aws

      apiVersion: node.eks.aws/v1alpha1
      kind: NodeConfig
      spec:
        cluster:
          apiServerEndpoint: https://127.0.0.1:1
          certificateAuthority: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSHJNSUdlb0FNQ0FRSUNBUUV3QlFZREsyVndNQlV4RXpBUkJnTlZCQU1NQ210MVltVnlibVYwWlhNd0hoY04KTWpVd01UQXhNREF3TURBd1doY05ORFV3TVRBeE1EQXdNREF3V2pBVk1STXdFUVlEVlFRRERBcHJkV0psY201bApkR1Z6TUNvd0JRWURLMlZ3QXlFQVJOTXR2YVV5UU40U1hDYVJsQWtIZGZsRzNyZWg0a3ZvNHgzNmNxUGdZVENqCkV6QVJNQThHQTFVZEV3RUIvd1FGTUFNQkFmOHdCUVlESzJWd0EwRUFMRzVyR1pJWllCTGlQTTFQRTNFR0ZNV2cKNUcxeGJIbG1IZUxKM0Q0VjdZM0lLakh0ZGtjZ0JrSHlSNExEL0ZEV3dSNVk1b2xmZ2E4MGxBY3lTZGFFRHc9PQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
          cidr: "172.20.0.0/16"
          name: prod
        kubelet:
          config:
            maxPods: 29

      --==NODEYARD==
      Content-Type: text/x-shellscript

      #!/bin/bash
      set -o errexit
      echo two

      --==NODEYARD==--
doctor before.yaml --no-kubernetes --pool group:
  status: 0
  json:
    formatVersion: 1
    findings:
    - {status: passed, message: everything that the pool names exists, fix: '', check: spec, cluster: prod, pool: group}
    - {status: passed, message: EC2 allows the dry runs; Auto Scaling and EKS offer none, fix: '', check: permissions, cluster: prod, pool: group}
    - {status: passed, message: resources carry the tags that the policy needs, fix: '', check: policy-tags, cluster: prod, pool: group}
    - {status: passed, message: 'EC2 can assume the node role, which has what nodes need', fix: '', check: role, cluster: prod, pool: group}
    - {status: passed, message: 'the role is authorised, or will be on apply', fix: '', check: access-entry, cluster: prod, pool: group}
    - {status: passed, message: the subnets have free addresses, fix: '', check: addresses, cluster: prod, pool: group}
    - {status: passed, message: 'each subnet has a route out, or endpoints', fix: '', check: routes, cluster: prod, pool: group}
    - {status: passed, message: nodes and the control plane reach each other, fix: '', check: security-groups, cluster: prod, pool: group}
    - {status: passed, message: each instance type is offered in each zone, fix: '', check: offerings, cluster: prod, pool: group}
    - {status: passed, message: the Kubernetes version suits the control plane, fix: '', check: versions, cluster: prod, pool: group}
    - {status: passed, message: no quota is close to its limit, fix: '', check: quotas, cluster: prod, pool: null}
    summary: {passed: 11, warning: 0, failed: 0, unchecked: 0}
migrate --region us-east-1 --group configured --yes:
  status: 0
  json:
    formatVersion: 1
    kind: Migration
    account: '123456789012'
    region: us-east-1
    revert: false
    notices: [{level: note, message: 'a tool that still manages these groups (Terraform, kOps) will point them back at its next run'}]
    groups:
    - name: configured
      skipped: null
      changes:
      - action: create
        subject: launch template configured-2380cf77
        summary: create launch template configured-2380cf77
        fields: [{field: ImageId, old: null, new: ami-00000000000000008}, {field: InstanceType, old: null, new: m5.large}, {field: MetadataOptions.HttpEndpoint, old: null,
            new: enabled}, {field: MetadataOptions.HttpPutResponseHopLimit, old: null, new: '1'}, {field: MetadataOptions.HttpTokens, old: null, new: optional}, {
            field: Monitoring.Enabled, old: null, new: 'true'}]
        details: []
        nodes: 0
        pods: 0
        undrained: false
      - {action: update, subject: group, summary: point configured at the launch template, fields: [{field: launchTemplate, old: null, new: 'configured-2380cf77,
              version 1'}, {field: launchConfiguration, old: configured, new: null}], details: [], nodes: 0, pods: 0, undrained: false}
      notices: [{level: note, message: 'the configuration sets no metadata options, so the template spells out their documented defaults'}]
      done: true
      error: null
    deletions: []
apply spec.yaml --no-kubernetes --yes --pool machines:
  status: 0
  json:
    formatVersion: 1
    kind: Plan
    options: {prune: false, upgradeImages: false, allowUndrained: false, kubernetes: false}
    summary: {changes: 6, nodesReplaced: 2, nodesRemoved: 0, podsMoved: 0}
    clusters:
    - name: prod
      account: '123456789012'
      region: us-east-1
      notices: []
      pools:
      - name: machines
        type: Machines
        goal: b824290309be
        changes:
        - {action: update, subject: launch template prod-machines-5e1d6109, summary: add a version to launch template prod-machines-5e1d6109, fields: [{field: 'BlockDeviceMappings[/dev/xvda].Ebs.VolumeSize',
              old: '20', new: '80'}, {field: tags.team, old: null, new: a}], details: [], nodes: 0, pods: 0, undrained: false}
        - {action: update, subject: tags, summary: tag launch template prod-machines-5e1d6109, fields: [{field: tags.team, old: null, new: a}], details: [], nodes: 0,
          pods: 0, undrained: false}
        - {action: replace, subject: nodes, summary: replace 2 outdated nodes, fields: [], details: [version 1 differs in disks (2), 'one canary first, then maxSurge
              1 and maxUnavailable 0', 'not drained, because of --no-kubernetes'], nodes: 2, pods: 0, undrained: false}
        - {action: update, subject: size, summary: resize the pool, fields: [{field: size.desired, old: '2', new: '3'}], details: [], nodes: 0, pods: 0, undrained: false}
        - {action: create, subject: machines, summary: launch 1 machine, fields: [], details: [], nodes: 0, pods: 0, undrained: false}
        - {action: update, subject: tags, summary: 'tag 2 instances, with volumes and interfaces', fields: [{field: tags.team, old: null, new: a}], details: [tags
              alone replace no node], nodes: 0, pods: 0, undrained: false}
        notices: [{level: note, message: 'without the operator, a machine that is lost is replaced only at the next apply'}]
        waitingFor: []
        refusals: []
        error: null
    results: [{pool: prod/machines, done: true, error: null}]
rollback spec.yaml --no-kubernetes --yes --pool machines --to 1:
  status: 0
  json:
    formatVersion: 1
    kind: Plan
    options: {prune: false, upgradeImages: false, allowUndrained: false, kubernetes: false}
    summary: {changes: 3, nodesReplaced: 3, nodesRemoved: 0, podsMoved: 0}
    clusters:
    - name: prod
      account: '123456789012'
      region: us-east-1
      notices: []
      pools:
      - name: machines
        type: Machines
        goal: b824290309be
        changes:
        - {action: update, subject: hold, summary: hold the pool at launch template version 1, fields: [], details: [], nodes: 0, pods: 0, undrained: false}
        - {action: update, subject: default version, summary: set the default version of launch template prod-machines-5e1d6109, fields: [{field: defaultVersion,
              old: '2', new: '1'}], details: [], nodes: 0, pods: 0, undrained: false}
        - {action: replace, subject: nodes, summary: replace 3 outdated nodes, fields: [], details: [version 2 differs in disks (3), 'one canary first, then maxSurge
              1 and maxUnavailable 0', 'not drained, because of --no-kubernetes'], nodes: 3, pods: 0, undrained: false}
        notices: [{level: warning, message: 'held at launch template version 1, because it was rolled back; the spec still asks for what was rejected: change it,
              or run `nodeyard roll` to try it again'}, {level: note, message: 'without the operator, a machine that is lost is replaced only at the next apply'}]
        waitingFor: []
        refusals: []
        error: null
    results: [{pool: prod/machines, done: true, error: null}]
roll spec.yaml --no-kubernetes --yes --pool machines:
  status: 0
  json:
    formatVersion: 1
    kind: Plan
    options: {prune: false, upgradeImages: false, allowUndrained: false, kubernetes: false}
    summary: {changes: 3, nodesReplaced: 3, nodesRemoved: 0, podsMoved: 0}
    clusters:
    - name: prod
      account: '123456789012'
      region: us-east-1
      notices: []
      pools:
      - name: machines
        type: Machines
        goal: b824290309be
        changes:
        - {action: update, subject: default version, summary: set the default version of launch template prod-machines-5e1d6109, fields: [{field: defaultVersion,
              old: '1', new: '2'}], details: [], nodes: 0, pods: 0, undrained: false}
        - {action: update, subject: hold, summary: lift the hold on an earlier version, fields: [], details: [], nodes: 0, pods: 0, undrained: false}
        - {action: replace, subject: nodes, summary: replace 3 outdated nodes, fields: [], details: [version 1 differs in disks (3), 'one canary first, then maxSurge
              1 and maxUnavailable 0', 'not drained, because of --no-kubernetes'], nodes: 3, pods: 0, undrained: false}
        notices: [{level: note, message: 'without the operator, a machine that is lost is replaced only at the next apply'}]
        waitingFor: []
        refusals: []
        error: null
    results: [{pool: prod/machines, done: true, error: null}]
detach before.yaml --no-kubernetes --yes --pool group:
  status: 0
  json:
    formatVersion: 1
    kind: Plan
    options: {prune: false, upgradeImages: false, allowUndrained: false, kubernetes: false}
    summary: {changes: 1, nodesReplaced: 0, nodesRemoved: 0, podsMoved: 0}
    clusters:
    - name: prod
      account: '123456789012'
      region: us-east-1
      notices: []
      pools:
      - name: group
        type: AutoScaling
        goal: detach
        changes: [{action: remove, subject: ownership, summary: remove nodeyard's tags from the pool, fields: [], details: ['nothing is stopped, and nodeyard no longer
                looks after its 2 nodes', 'to take it back, set adopt.name to prod-group-fed1c13b'], nodes: 0, pods: 0, undrained: false}]
        notices: []
        waitingFor: []
        refusals: []
        error: null
    results: [{pool: prod/group, done: true, error: null}]
destroy before.yaml --no-kubernetes --yes --pool pruned:
  status: 0
  json:
    formatVersion: 1
    kind: Plan
    options: {prune: false, upgradeImages: false, allowUndrained: false, kubernetes: false}
    summary: {changes: 2, nodesReplaced: 0, nodesRemoved: 2, podsMoved: 0}
    clusters:
    - name: prod
      account: '123456789012'
      region: us-east-1
      notices: []
      pools:
      - name: pruned
        type: AutoScaling
        goal: destroy
        changes:
        - {action: remove, subject: group, summary: delete Auto Scaling group prod-pruned-721399b5 and its 2 nodes, fields: [], details: ['not drained, because of
              --no-kubernetes'], nodes: 2, pods: 0, undrained: false}
        - {action: remove, subject: launch template prod-pruned-721399b5, summary: delete launch template prod-pruned-721399b5, fields: [], details: [], nodes: 0,
          pods: 0, undrained: false}
        notices: []
        waitingFor: []
        refusals: []
        error: null
    results: [{pool: prod/pruned, done: true, error: null}]
