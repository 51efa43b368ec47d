# Recorded from the release. Never edit or regenerate it.
- call: ec2.describe_images
  after: 9
  with: {Owners: ['602401143452'], Filters: [{Name: name, Values: [amazon-eks-node-al2023-x86_64-standard-1.33-v20251201]}]}
  finds: {ami-00000000000000011: 'Images[0].ImageId'}
- call: ec2.describe_images
  with: {Owners: ['602401143452'], Filters: [{Name: name, Values: [amazon-eks-node-al2023-x86_64-standard-1.33-v20260101]}]}
  finds: {ami-00000000000000013: 'Images[0].ImageId'}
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
            Value: operator}, {Key: 'nodeyard:pool', Value: managed}]}]
    ClientToken: 3ff28820-3b0d-4e68-bdf2-ae8eb1aaba9e
  finds: {lt-00000000000000014: LaunchTemplate.LaunchTemplateId}
- call: eks.create_nodegroup
  after: 1
  with:
    clusterName: prod
    nodegroupName: managed-3700faa1
    scalingConfig: {minSize: 0, maxSize: 6, desiredSize: 1}
    subnets: [subnet-00000000000000004, subnet-00000000000000005]
    instanceTypes: [m5.large]
    nodeRole: arn:aws:iam::123456789012:role/prod-node
    capacityType: ON_DEMAND
    launchTemplate: {id: lt-00000000000000014, version: '1'}
    updateConfig: {maxUnavailable: 1}
    tags: {'nodeyard:cluster': prod, 'nodeyard:pool': managed, 'nodeyard:keys': 1db19dea/tMrlt6hx, 'nodeyard:managed-by': operator}
    amiType: AL2023_x86_64_STANDARD
    version: '1.33'
    releaseVersion: 1.33.6-20260101
    clientRequestToken: 9a646a7c-628e-4adf-a274-3ec66f418cbb
- call: eks.describe_nodegroup
  after: 1
  with: {clusterName: prod, nodegroupName: managed-3700faa1}
  finds: {eks-managed-3700faa1-e00111e5-d29d-45df-8f1d-a1100cc36d8c: 'nodegroup.resources.autoScalingGroups[0].name'}
- call: autoscaling.create_or_update_tags
  with:
    Tags:
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: eks-managed-3700faa1-e00111e5-d29d-45df-8f1d-a1100cc36d8c, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:managed-by', Value: operator, ResourceId: eks-managed-3700faa1-e00111e5-d29d-45df-8f1d-a1100cc36d8c, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: managed, ResourceId: eks-managed-3700faa1-e00111e5-d29d-45df-8f1d-a1100cc36d8c, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: 1db19dea/tMrlt6hx, ResourceId: eks-managed-3700faa1-e00111e5-d29d-45df-8f1d-a1100cc36d8c, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: eks-managed-3700faa1-e00111e5-d29d-45df-8f1d-a1100cc36d8c, ScalingProcesses: [AZRebalance]}
- call: ec2.create_launch_template
  after: 2
  with:
    LaunchTemplateName: prod-group-fed1c13b
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000013 release=1.33.6-20260101 version=1 since=1 fp=1:e8f8ab3cf1ca content=5681dad3
      secret=1]
    LaunchTemplateData:
      ImageId: ami-00000000000000013
      InstanceType: m5.large
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      KeyName: prod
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

        #!/bin/sh
        echo first-token

        --==NODEYARD==--
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 1c6c4364/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: operator}, {Key: 'nodeyard:pool', Value: group}]}]
    ClientToken: 62997b8b-c546-4f68-9fda-0ccc28d07da5
  finds: {lt-00000000000000016: LaunchTemplate.LaunchTemplateId}
- call: autoscaling.create_auto_scaling_group
  after: 1
  with:
    AutoScalingGroupName: prod-group-fed1c13b
    MinSize: 0
    MaxSize: 6
    DesiredCapacity: 1
    Tags:
    - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true', ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: k8s.io/cluster-autoscaler/prod, Value: owned, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: kubernetes.io/cluster/prod, Value: owned, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: 05683fbe/XEei8jCaGCertMrlt6hx, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:managed-by', Value: operator, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: group, ResourceId: prod-group-fed1c13b, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    VPCZoneIdentifier: subnet-00000000000000004,subnet-00000000000000005
    CapacityRebalance: false
    LaunchTemplate: {LaunchTemplateId: lt-00000000000000016, Version: '1'}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: prod-group-fed1c13b, ScalingProcesses: [AZRebalance]}
- call: ec2.create_launch_template
  after: 2
  with:
    LaunchTemplateName: prod-machines-5e1d6109
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000013 release=1.33.6-20260101 version=1 since=1 fp=1:e8f8ab3cf1ca content=f2f2a066]
    LaunchTemplateData:
      ImageId: ami-00000000000000013
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      KeyName: prod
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
            Value: operator}, {Key: 'nodeyard:pool', Value: machines}]}]
    ClientToken: 3601e604-1dbf-4210-a534-bbe3cf8b73ea
  finds: {lt-00000000000000017: LaunchTemplate.LaunchTemplateId}
- call: ec2.create_tags
  after: 1
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:size', Value: '1'}]}
- call: ec2.create_tags
  after: 1
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:launch', Value: seq=1 template=lt-00000000000000017 version=1 type=m6a.large subnet=subnet-00000000000000004
          count=1 spot=1 at=1798193397}, {Key: 'nodeyard:ledger', Value: ''}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:launch', Value: seq=2 template=lt-00000000000000017 version=1 type=m6a.large subnet=subnet-00000000000000005
          count=1 spot=1 at=1798193398}, {Key: 'nodeyard:ledger', Value: seq=1}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:launch', Value: seq=3 template=lt-00000000000000017 version=1 type=m5.large subnet=subnet-00000000000000004
          count=1 at=1798193398}, {Key: 'nodeyard:ledger', Value: seq=2}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000017, Version: '1'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-3-2668da7ef3193fead4708fec3f399818,
    SubnetId: subnet-00000000000000004}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:ledger', Value: seq=3 expected=1 launched=1798193398 new=1}, {Key: 'nodeyard:passed-over', Value: m6a.large/spot=InsufficientInstanceCapacity}]}
- call: ec2.create_launch_template
  after: 2
  with:
    LaunchTemplateName: prod-kept-6fb71b77
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000013 release=1.33.6-20260101 version=1 since=1 fp=1:e8f8ab3cf1ca content=e35dc7a1]
    LaunchTemplateData:
      ImageId: ami-00000000000000013
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      KeyName: prod
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-kept}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod}, {
            Key: 'nodeyard:keys', Value: d6a0aeef/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: kept}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-kept}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: d6a0aeef/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: kept}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-kept}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys',
            Value: d6a0aeef/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: kept}]}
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
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 0c9dd818/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: operator}, {Key: 'nodeyard:pool', Value: kept}]}]
    ClientToken: cf0ca56e-57f3-4eb6-ae63-81adeb35f2ac
  finds: {lt-00000000000000018: LaunchTemplate.LaunchTemplateId}
- call: ec2.create_tags
  after: 1
  with: {Resources: [lt-00000000000000018], Tags: [{Key: 'nodeyard:size', Value: '1'}]}
- call: ec2.create_tags
  after: 1
  with: {Resources: [lt-00000000000000018], Tags: [{Key: 'nodeyard:launch', Value: seq=1 template=lt-00000000000000018 version=1 type=m5.large subnet=subnet-00000000000000004
          count=1 at=1798193400}, {Key: 'nodeyard:ledger', Value: ''}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000018, Version: '1'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-1-60de4252e12bd97e5721fc67b5cc809c,
    SubnetId: subnet-00000000000000004}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000018], Tags: [{Key: 'nodeyard:ledger', Value: seq=1 expected=1 launched=1798193400 new=1}]}
- call: ec2.create_launch_template
  after: 2
  with:
    LaunchTemplateName: prod-paused-3a3b4899
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000013 release=1.33.6-20260101 version=1 since=1 fp=1:e8f8ab3cf1ca content=35a8747c]
    LaunchTemplateData:
      ImageId: ami-00000000000000013
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      KeyName: prod
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-paused}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 29fea8c8/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: paused}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-paused}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 29fea8c8/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: paused}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-paused}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod}, {
            Key: 'nodeyard:keys', Value: 29fea8c8/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: paused}]}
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
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 70a70608/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: operator}, {Key: 'nodeyard:pool', Value: paused}]}]
    ClientToken: b1d75861-2f6d-4d11-9f1f-109193e816dc
  finds: {lt-00000000000000019: LaunchTemplate.LaunchTemplateId}
- call: ec2.create_tags
  after: 1
  with: {Resources: [lt-00000000000000019], Tags: [{Key: 'nodeyard:size', Value: '1'}]}
- call: ec2.create_tags
  after: 1
  with: {Resources: [lt-00000000000000019], Tags: [{Key: 'nodeyard:launch', Value: seq=1 template=lt-00000000000000019 version=1 type=m5.large subnet=subnet-00000000000000004
          count=1 at=1798193403}, {Key: 'nodeyard:ledger', Value: ''}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000019, Version: '1'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-1-3036a66712c143f677eb0458ea8d3b11,
    SubnetId: subnet-00000000000000004}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000019], Tags: [{Key: 'nodeyard:ledger', Value: seq=1 expected=1 launched=1798193403 new=1}]}
