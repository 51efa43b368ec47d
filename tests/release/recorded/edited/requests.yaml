# Recorded from the release. Never edit or regenerate it.
- call: ec2.describe_images
  with: {Owners: ['602401143452'], Filters: [{Name: name, Values: [amazon-eks-node-al2023-x86_64-standard-1.33-v20260101]}]}
  finds: {ami-00000000000000011: 'Images[0].ImageId'}
- call: ec2.create_launch_template
  with:
    LaunchTemplateName: prod-managed-c4d484d2
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d release=1.33.6-20260101 version=1 since=1 fp=1:8f91bae86c42 content=a4e28767]
    LaunchTemplateData:
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-managed}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: a0a17f21/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: managed}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-managed}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: a0a17f21/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: managed}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-managed}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod}, {
            Key: 'nodeyard:keys', Value: a0a17f21/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: managed}]}
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 1db19dea/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: managed}]}]
    ClientToken: fd0d3735-996e-41a6-a892-571c17786634
  finds: {lt-00000000000000012: LaunchTemplate.LaunchTemplateId}
- call: eks.create_nodegroup
  with:
    clusterName: prod
    nodegroupName: managed-3700faa1
    scalingConfig: {minSize: 0, maxSize: 6, desiredSize: 2}
    subnets: [subnet-00000000000000004, subnet-00000000000000005]
    instanceTypes: [m5.large]
    nodeRole: arn:aws:iam::123456789012:role/prod-node
    capacityType: ON_DEMAND
    launchTemplate: {id: lt-00000000000000012, version: '1'}
    updateConfig: {maxUnavailable: 1}
    tags: {'nodeyard:cluster': prod, 'nodeyard:pool': managed, 'nodeyard:keys': 1db19dea/tMrlt6hx, 'nodeyard:managed-by': cli}
    amiType: AL2023_x86_64_STANDARD
    version: '1.33'
    releaseVersion: 1.33.6-20260101
    clientRequestToken: 89ce65b3-94cb-4b8e-83a8-5022b5c9d970
- call: eks.describe_nodegroup
  after: 1.0
  with: {clusterName: prod, nodegroupName: managed-3700faa1}
  finds: {eks-managed-3700faa1-e00111e5-d29d-45df-8f1d-a1100cc36d8c: 'nodegroup.resources.autoScalingGroups[0].name'}
- call: autoscaling.create_or_update_tags
  with:
    Tags:
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: eks-managed-3700faa1-e00111e5-d29d-45df-8f1d-a1100cc36d8c, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: eks-managed-3700faa1-e00111e5-d29d-45df-8f1d-a1100cc36d8c, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: managed, ResourceId: eks-managed-3700faa1-e00111e5-d29d-45df-8f1d-a1100cc36d8c, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: 1db19dea/tMrlt6hx, ResourceId: eks-managed-3700faa1-e00111e5-d29d-45df-8f1d-a1100cc36d8c, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: eks-managed-3700faa1-e00111e5-d29d-45df-8f1d-a1100cc36d8c, ScalingProcesses: [AZRebalance]}
- call: ec2.create_launch_template
  with:
    LaunchTemplateName: prod-blue-green-d1a3c8bf
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d release=1.33.6-20260101 version=1 since=1 fp=1:8f91bae86c42 content=536e2865]
    LaunchTemplateData:
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-blue-green}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: df3047f6/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: blue-green}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-blue-green}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: df3047f6/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: blue-green}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-blue-green}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: df3047f6/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: blue-green}]}
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 52ec135b/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: blue-green}]}]
    ClientToken: 86de4b23-53d1-46f2-805d-5f0c82e9db0d
  finds: {lt-00000000000000014: LaunchTemplate.LaunchTemplateId}
- call: eks.create_nodegroup
  with:
    clusterName: prod
    nodegroupName: blue-green-9563cbd4
    scalingConfig: {minSize: 0, maxSize: 6, desiredSize: 2}
    subnets: [subnet-00000000000000004, subnet-00000000000000005]
    instanceTypes: [m5.large]
    nodeRole: arn:aws:iam::123456789012:role/prod-node
    capacityType: ON_DEMAND
    launchTemplate: {id: lt-00000000000000014, version: '1'}
    updateConfig: {maxUnavailable: 1}
    tags: {'nodeyard:cluster': prod, 'nodeyard:pool': blue-green, 'nodeyard:keys': 52ec135b/tMrlt6hx, 'nodeyard:managed-by': cli}
    amiType: AL2023_x86_64_STANDARD
    version: '1.33'
    releaseVersion: 1.33.6-20260101
    clientRequestToken: 10eea352-c341-4a9e-9ffe-c5ff68a7f8fd
- call: eks.describe_nodegroup
  after: 1.0
  with: {clusterName: prod, nodegroupName: blue-green-9563cbd4}
  finds: {eks-blue-green-9563cbd4-19a5711b-2ea6-4b99-ba7f-f8bfb044284a: 'nodegroup.resources.autoScalingGroups[0].name'}
- call: autoscaling.create_or_update_tags
  with:
    Tags:
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: eks-blue-green-9563cbd4-19a5711b-2ea6-4b99-ba7f-f8bfb044284a, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: eks-blue-green-9563cbd4-19a5711b-2ea6-4b99-ba7f-f8bfb044284a, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: blue-green, ResourceId: eks-blue-green-9563cbd4-19a5711b-2ea6-4b99-ba7f-f8bfb044284a, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: 52ec135b/tMrlt6hx, ResourceId: eks-blue-green-9563cbd4-19a5711b-2ea6-4b99-ba7f-f8bfb044284a, ResourceType: auto-scaling-group,
      PropagateAtLaunch: false}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: eks-blue-green-9563cbd4-19a5711b-2ea6-4b99-ba7f-f8bfb044284a, ScalingProcesses: [AZRebalance]}
- call: ec2.create_launch_template
  with:
    LaunchTemplateName: prod-group-fed1c13b
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:03d17df31861 content=d0090dc9]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      InstanceType: m5.large
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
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
      UserData: |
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
        echo one

        --==NODEYARD==--
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 1c6c4364/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: group}]}]
    ClientToken: c82f06c2-c0c3-4373-a9cb-fd6fec92eb31
  finds: {lt-00000000000000016: LaunchTemplate.LaunchTemplateId}
- call: autoscaling.create_auto_scaling_group
  with:
    AutoScalingGroupName: prod-group-fed1c13b
    MinSize: 0
    MaxSize: 6
    DesiredCapacity: 2
    Tags:
    - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true', ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: k8s.io/cluster-autoscaler/prod, Value: owned, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: kubernetes.io/cluster/prod, Value: owned, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: 05683fbe/XEei8jCaGCertMrlt6hx, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: group, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    VPCZoneIdentifier: subnet-00000000000000004,subnet-00000000000000005
    CapacityRebalance: false
    LaunchTemplate: {LaunchTemplateId: lt-00000000000000016, Version: '1'}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: prod-group-fed1c13b, ScalingProcesses: [AZRebalance]}
- call: ec2.create_launch_template
  after: 1.0
  with:
    LaunchTemplateName: prod-spot-share-430b55d8
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:a9d34eb9adff content=97a6d28a]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-spot-share}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 0315a8ea/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: spot-share}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-spot-share}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 0315a8ea/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: spot-share}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-spot-share}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 0315a8ea/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: spot-share}]}
      UserData: |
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

        --==NODEYARD==--
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 0bf418a0/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: spot-share}]}]
    ClientToken: bcc13e0b-e07c-4451-9ae0-c8b38488b4a4
  finds: {lt-00000000000000017: LaunchTemplate.LaunchTemplateId}
- call: autoscaling.create_auto_scaling_group
  with:
    AutoScalingGroupName: prod-spot-share-430b55d8
    MinSize: 0
    MaxSize: 6
    DesiredCapacity: 2
    Tags:
    - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true', ResourceId: prod-spot-share-430b55d8, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: k8s.io/cluster-autoscaler/prod, Value: owned, ResourceId: prod-spot-share-430b55d8, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: kubernetes.io/cluster/prod, Value: owned, ResourceId: prod-spot-share-430b55d8, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: prod-spot-share-430b55d8, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: 2f751c79/XEei8jCaGCertMrlt6hx, ResourceId: prod-spot-share-430b55d8, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: prod-spot-share-430b55d8, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: spot-share, ResourceId: prod-spot-share-430b55d8, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    VPCZoneIdentifier: subnet-00000000000000004,subnet-00000000000000005
    CapacityRebalance: false
    MixedInstancesPolicy: {LaunchTemplate: {LaunchTemplateSpecification: {LaunchTemplateId: lt-00000000000000017, Version: '1'}, Overrides: [{InstanceType: m5.large}]},
      InstancesDistribution: {OnDemandAllocationStrategy: prioritized, OnDemandBaseCapacity: 0, OnDemandPercentageAboveBaseCapacity: 100, SpotAllocationStrategy: price-capacity-optimized}}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: prod-spot-share-430b55d8, ScalingProcesses: [AZRebalance]}
- call: ec2.create_launch_template
  after: 1.0
  with:
    LaunchTemplateName: prod-machines-5e1d6109
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:a9d34eb9adff content=0fdfedfd]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-machines}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: a5fd770a/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: machines}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-machines}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: a5fd770a/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: machines}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-machines}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: a5fd770a/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: machines}]}
      UserData: |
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

        --==NODEYARD==--
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: e7d42898/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: machines}]}]
    ClientToken: 0bf49bf0-aca1-44a5-8259-00a49400b7ea
  finds: {lt-00000000000000018: LaunchTemplate.LaunchTemplateId}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000018], Tags: [{Key: 'nodeyard:size', Value: '2'}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000018], Tags: [{Key: 'nodeyard:launch', Value: seq=1 template=lt-00000000000000018 version=1 type=m5.large subnet=subnet-00000000000000004
          count=1 at=1768437004}, {Key: 'nodeyard:ledger', Value: ''}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000018, Version: '1'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-1-60de4252e12bd97e5721fc67b5cc809c,
    SubnetId: subnet-00000000000000004}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000018], Tags: [{Key: 'nodeyard:launch', Value: seq=2 template=lt-00000000000000018 version=1 type=m5.large subnet=subnet-00000000000000005
          count=1 at=1768437004}, {Key: 'nodeyard:ledger', Value: seq=1 expected=1 launched=1768437004 new=1}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000018, Version: '1'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-2-c302cbfab61c779db0818017f1338a64,
    SubnetId: subnet-00000000000000005}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000018], Tags: [{Key: 'nodeyard:ledger', Value: seq=2 expected=2 launched=1768437004 new=2}]}
- call: ec2.create_launch_template
  after: 1.0
  with:
    LaunchTemplateName: prod-pruned-721399b5
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:a9d34eb9adff content=2bda5b65]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      InstanceType: m5.large
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-pruned}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 170028c2/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: pruned}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-pruned}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 170028c2/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: pruned}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-pruned}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod}, {
            Key: 'nodeyard:keys', Value: 170028c2/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: pruned}]}
      UserData: |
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

        --==NODEYARD==--
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 00913cc7/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: pruned}]}]
    ClientToken: fdc4741f-57e7-4768-a4f6-42fd76b53dc3
  finds: {lt-00000000000000019: LaunchTemplate.LaunchTemplateId}
- call: autoscaling.create_auto_scaling_group
  with:
    AutoScalingGroupName: prod-pruned-721399b5
    MinSize: 0
    MaxSize: 6
    DesiredCapacity: 2
    Tags:
    - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true', ResourceId: prod-pruned-721399b5, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: k8s.io/cluster-autoscaler/prod, Value: owned, ResourceId: prod-pruned-721399b5, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: kubernetes.io/cluster/prod, Value: owned, ResourceId: prod-pruned-721399b5, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: prod-pruned-721399b5, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: d377156f/XEei8jCaGCertMrlt6hx, ResourceId: prod-pruned-721399b5, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: prod-pruned-721399b5, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: pruned, ResourceId: prod-pruned-721399b5, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    VPCZoneIdentifier: subnet-00000000000000004,subnet-00000000000000005
    CapacityRebalance: false
    LaunchTemplate: {LaunchTemplateId: lt-00000000000000019, Version: '1'}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: prod-pruned-721399b5, ScalingProcesses: [AZRebalance]}
- call: ec2.create_launch_template_version
  after: 61.0
  with:
    LaunchTemplateId: lt-00000000000000016
    LaunchTemplateData:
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
      UserData: |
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
    VersionDescription: changed disks, user data [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=2 since=2 fp=1:0c1aad30437c
      content=11b0a46e]
    ClientToken: b94b448156be932d0218f0d75ca2981ad5864e99
- call: ec2.modify_launch_template
  with: {LaunchTemplateId: lt-00000000000000016, DefaultVersion: '2', ClientToken: ea003abe-5c20-4fb4-b159-e92766a30608}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-group-fed1c13b, VPCZoneIdentifier: 'subnet-00000000000000004,subnet-00000000000000005', CapacityRebalance: false, LaunchTemplate: {
      LaunchTemplateId: lt-00000000000000016, Version: '2'}}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: 'nodeyard:surge', Value: target=1 extra=1, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}]}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-group-fed1c13b, MaxSize: 8}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [prod-group-fed1c13b]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-026a974652371ea2c: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId'}
- call: autoscaling.terminate_instance_in_auto_scaling_group
  with: {InstanceId: i-026a974652371ea2c, ShouldDecrementDesiredCapacity: false}
- call: ec2.describe_instances
  after: 1.0
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [prod-group-fed1c13b]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-0b65d12267e969cf3: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId'}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: 'nodeyard:surge', Value: target=1 extra=1 returning=i-0b65d12267e969cf3, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group,
        PropagateAtLaunch: false}]}
- call: autoscaling.terminate_instance_in_auto_scaling_group
  with: {InstanceId: i-0b65d12267e969cf3, ShouldDecrementDesiredCapacity: true}
- call: autoscaling.delete_tags
  with: {Tags: [{Key: 'nodeyard:surge', ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group}]}
- call: ec2.delete_launch_template_versions
  with: {LaunchTemplateId: lt-00000000000000016, Versions: ['1']}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000016], Tags: [{Key: 'nodeyard:oldest', Value: '2'}]}
- call: ec2.create_launch_template_version
  with:
    LaunchTemplateId: lt-00000000000000016
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      InstanceType: m5.large
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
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
      UserData: |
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
        echo one

        --==NODEYARD==--
    VersionDescription: changed disks, user data [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=3 since=3 fp=1:03d17df31861
      content=d0090dc9]
    ClientToken: d358d623b3b43d7c8988b0522b35f98926d09061
- call: ec2.modify_launch_template
  with: {LaunchTemplateId: lt-00000000000000016, DefaultVersion: '3', ClientToken: 42c31252-4b86-4e97-bcee-c346f367e1d7}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-group-fed1c13b, VPCZoneIdentifier: 'subnet-00000000000000004,subnet-00000000000000005', CapacityRebalance: false, LaunchTemplate: {
      LaunchTemplateId: lt-00000000000000016, Version: '3'}}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: 'nodeyard:surge', Value: target=2 extra=1, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}]}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-group-fed1c13b, MaxSize: 6, DesiredCapacity: 3}
- call: ec2.describe_instances
  after: 1.0
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [prod-group-fed1c13b]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-01058fe8c1d7173e5: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId'}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: 'nodeyard:surge', Value: target=2 extra=1 returning=i-01058fe8c1d7173e5, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group,
        PropagateAtLaunch: false}]}
- call: autoscaling.terminate_instance_in_auto_scaling_group
  with: {InstanceId: i-01058fe8c1d7173e5, ShouldDecrementDesiredCapacity: true}
- call: autoscaling.delete_tags
  with: {Tags: [{Key: 'nodeyard:surge', ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group}]}
- call: ec2.delete_launch_template_versions
  with: {LaunchTemplateId: lt-00000000000000016, Versions: ['2']}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000016], Tags: [{Key: 'nodeyard:oldest', Value: '3'}]}
- call: ec2.create_launch_template_version
  with:
    LaunchTemplateId: lt-00000000000000016
    LaunchTemplateData:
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
      UserData: |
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
    VersionDescription: changed disks, user data [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=4 since=4 fp=1:0c1aad30437c
      content=11b0a46e]
    ClientToken: dbd275225313cf5c1466ccc6f438d9ceb6ded654
- call: ec2.modify_launch_template
  with: {LaunchTemplateId: lt-00000000000000016, DefaultVersion: '4', ClientToken: 94d49ebf-3ba9-4f4d-81a1-eab478d61c87}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-group-fed1c13b, VPCZoneIdentifier: 'subnet-00000000000000004,subnet-00000000000000005', CapacityRebalance: false, LaunchTemplate: {
      LaunchTemplateId: lt-00000000000000016, Version: '4'}}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: 'nodeyard:surge', Value: target=1 extra=1, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}]}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-group-fed1c13b, MaxSize: 8}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [prod-group-fed1c13b]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-0f2ad985fff3e0ba1: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[1].InstanceId'}
- call: autoscaling.terminate_instance_in_auto_scaling_group
  with: {InstanceId: i-0f2ad985fff3e0ba1, ShouldDecrementDesiredCapacity: false}
- call: ec2.describe_instances
  after: 1.0
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [prod-group-fed1c13b]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-0fba52e5998a33736: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId'}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: 'nodeyard:surge', Value: target=1 extra=1 returning=i-0fba52e5998a33736, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group,
        PropagateAtLaunch: false}]}
- call: autoscaling.terminate_instance_in_auto_scaling_group
  with: {InstanceId: i-0fba52e5998a33736, ShouldDecrementDesiredCapacity: true}
- call: autoscaling.delete_tags
  with: {Tags: [{Key: 'nodeyard:surge', ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group}]}
- call: ec2.delete_launch_template_versions
  with: {LaunchTemplateId: lt-00000000000000016, Versions: ['3']}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000016], Tags: [{Key: 'nodeyard:oldest', Value: '4'}]}
- call: ec2.create_launch_template_version
  with:
    LaunchTemplateId: lt-00000000000000016
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      InstanceType: m5.large
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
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
      UserData: |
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
        echo one

        --==NODEYARD==--
    VersionDescription: changed disks, user data [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=5 since=5 fp=1:03d17df31861
      content=d0090dc9]
    ClientToken: a19b7cac12f08ecc51b616cad8d56106917282cd
- call: ec2.modify_launch_template
  with: {LaunchTemplateId: lt-00000000000000016, DefaultVersion: '5', ClientToken: 6cd8df15-e4ae-457c-8081-a99457f31f70}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-group-fed1c13b, VPCZoneIdentifier: 'subnet-00000000000000004,subnet-00000000000000005', CapacityRebalance: false, LaunchTemplate: {
      LaunchTemplateId: lt-00000000000000016, Version: '5'}}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: 'nodeyard:surge', Value: target=2 extra=1, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}]}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-group-fed1c13b, MaxSize: 6, DesiredCapacity: 3}
- call: ec2.describe_instances
  after: 1.0
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [prod-group-fed1c13b]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-09c19ed348af58903: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId'}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: 'nodeyard:surge', Value: target=2 extra=1 returning=i-09c19ed348af58903, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group,
        PropagateAtLaunch: false}]}
- call: autoscaling.terminate_instance_in_auto_scaling_group
  with: {InstanceId: i-09c19ed348af58903, ShouldDecrementDesiredCapacity: true}
- call: autoscaling.delete_tags
  with: {Tags: [{Key: 'nodeyard:surge', ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group}]}
- call: ec2.delete_launch_template_versions
  with: {LaunchTemplateId: lt-00000000000000016, Versions: ['4']}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000016], Tags: [{Key: 'nodeyard:oldest', Value: '5'}]}
- call: ec2.describe_images
  after: 60.0
  with: {Owners: ['602401143452'], Filters: [{Name: name, Values: [amazon-eks-node-al2023-x86_64-standard-1.33-v20251201]}]}
  finds: {ami-00000000000000028: 'Images[0].ImageId'}
- call: ec2.describe_images
  with: {Owners: ['602401143452'], Filters: [{Name: name, Values: [amazon-eks-node-al2023-x86_64-standard-1.32-v20260101]}]}
  finds: {ami-00000000000000032: 'Images[0].ImageId'}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:nodeyard:pool', Values: [machines]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-04d4985dc09aedbd0: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId', i-057f98d1ecff4c56b: 'sort_by(Reservations[].Instances[],
      &to_string(LaunchTime))[1].InstanceId'}
- call: eks.describe_nodegroup
  with: {clusterName: prod, nodegroupName: old-node-group}
  finds: {eks-old-node-group-559b5975-b2d6-40af-b13b-32b798363189: 'nodegroup.resources.autoScalingGroups[0].name'}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [eks-old-node-group-559b5975-b2d6-40af-b13b-32b798363189]}, {Name: instance-state-name, Values: [
          pending, running]}]}
  finds: {i-0b3ab1b2cdf26f517: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId'}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [old-group]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-07cbd7025e28bc9ff: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId'}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [eks-managed-3700faa1-e00111e5-d29d-45df-8f1d-a1100cc36d8c]}, {Name: instance-state-name, Values: [
          pending, running]}]}
  finds: {i-0d29e8693faf1501b: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId', i-0b9bdee2dd663049d: 'sort_by(Reservations[].Instances[],
      &to_string(LaunchTime))[1].InstanceId'}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [eks-blue-green-9563cbd4-19a5711b-2ea6-4b99-ba7f-f8bfb044284a]}, {Name: instance-state-name, Values: [
          pending, running]}]}
  finds: {i-004c14982d9ead926: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId', i-0cad6e514ccc14d51: 'sort_by(Reservations[].Instances[],
      &to_string(LaunchTime))[1].InstanceId'}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [prod-spot-share-430b55d8]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-08c69778ffd42f697: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId', i-0673617d94d7bd307: 'sort_by(Reservations[].Instances[],
      &to_string(LaunchTime))[1].InstanceId'}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [prod-pruned-721399b5]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-010da8a9516408169: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId', i-07d161f29eb8f2056: 'sort_by(Reservations[].Instances[],
      &to_string(LaunchTime))[1].InstanceId'}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [prod-group-fed1c13b]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-0399f8a8f10fc9eee: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId', i-0d7a3283c27e969e2: 'sort_by(Reservations[].Instances[],
      &to_string(LaunchTime))[1].InstanceId'}
