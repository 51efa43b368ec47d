# Recorded from the release. Never edit or regenerate it.
- call: ec2.describe_images
  with: {Owners: ['602401143452'], Filters: [{Name: name, Values: [amazon-eks-node-al2023-x86_64-standard-1.33-v20260101]}]}
  finds: {ami-00000000000000011: 'Images[0].ImageId'}
- call: ec2.create_launch_template
  with:
    LaunchTemplateName: prod-surge-e14d3ab8
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:03d17df31861 content=defc6ef3]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      InstanceType: m5.large
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-surge}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod}, {
            Key: 'nodeyard:keys', Value: 567ec40a/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: surge}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-surge}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 567ec40a/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: surge}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-surge}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys',
            Value: 567ec40a/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: surge}]}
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
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: de052329/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: surge}]}]
    ClientToken: 8c793c1e-8dfc-4c57-8256-864421e665a1
  finds: {lt-00000000000000012: LaunchTemplate.LaunchTemplateId}
- call: autoscaling.create_auto_scaling_group
  with:
    AutoScalingGroupName: prod-surge-e14d3ab8
    MinSize: 2
    MaxSize: 2
    DesiredCapacity: 2
    Tags:
    - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true', ResourceId: prod-surge-e14d3ab8, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: k8s.io/cluster-autoscaler/prod, Value: owned, ResourceId: prod-surge-e14d3ab8, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: kubernetes.io/cluster/prod, Value: owned, ResourceId: prod-surge-e14d3ab8, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: prod-surge-e14d3ab8, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: b88c3843/XEei8jCaGCertMrlt6hx, ResourceId: prod-surge-e14d3ab8, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: prod-surge-e14d3ab8, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: surge, ResourceId: prod-surge-e14d3ab8, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    VPCZoneIdentifier: subnet-00000000000000004,subnet-00000000000000005
    CapacityRebalance: false
    LaunchTemplate: {LaunchTemplateId: lt-00000000000000012, Version: '1'}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: prod-surge-e14d3ab8, ScalingProcesses: [AZRebalance]}
- call: ec2.create_launch_template
  after: 1.0
  with:
    LaunchTemplateName: prod-surge-ending-ed00f5a8
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:03d17df31861 content=8cf78a9e]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      InstanceType: m5.large
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-surge-ending}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: e3ebd66c/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: surge-ending}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-surge-ending}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: e3ebd66c/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: surge-ending}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-surge-ending}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: e3ebd66c/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: surge-ending}]}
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
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: b95dc1d8/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: surge-ending}]}]
    ClientToken: 3c0b5a01-fbd1-4159-a330-e7c763552a9b
  finds: {lt-00000000000000013: LaunchTemplate.LaunchTemplateId}
- call: autoscaling.create_auto_scaling_group
  with:
    AutoScalingGroupName: prod-surge-ending-ed00f5a8
    MinSize: 2
    MaxSize: 3
    DesiredCapacity: 2
    Tags:
    - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true', ResourceId: prod-surge-ending-ed00f5a8, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: k8s.io/cluster-autoscaler/prod, Value: owned, ResourceId: prod-surge-ending-ed00f5a8, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: kubernetes.io/cluster/prod, Value: owned, ResourceId: prod-surge-ending-ed00f5a8, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: prod-surge-ending-ed00f5a8, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: d9b4335d/XEei8jCaGCertMrlt6hx, ResourceId: prod-surge-ending-ed00f5a8, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: prod-surge-ending-ed00f5a8, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: surge-ending, ResourceId: prod-surge-ending-ed00f5a8, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    VPCZoneIdentifier: subnet-00000000000000004,subnet-00000000000000005
    CapacityRebalance: false
    LaunchTemplate: {LaunchTemplateId: lt-00000000000000013, Version: '1'}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: prod-surge-ending-ed00f5a8, ScalingProcesses: [AZRebalance]}
- call: ec2.create_launch_template
  after: 1.0
  with:
    LaunchTemplateName: prod-roll-c220a3bd
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:03d17df31861 content=9388efe0]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-roll}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod}, {
            Key: 'nodeyard:keys', Value: 3b240e36/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: roll}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-roll}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 3b240e36/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: roll}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-roll}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys',
            Value: 3b240e36/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: roll}]}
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
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: a43dc908/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: roll}]}]
    ClientToken: a3c1ea36-f691-4ceb-9abb-0f60f17e4920
  finds: {lt-00000000000000014: LaunchTemplate.LaunchTemplateId}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000014], Tags: [{Key: 'nodeyard:size', Value: '2'}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000014], Tags: [{Key: 'nodeyard:launch', Value: seq=1 template=lt-00000000000000014 version=1 type=m5.large subnet=subnet-00000000000000004
          count=1 at=1768437002}, {Key: 'nodeyard:ledger', Value: ''}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000014, Version: '1'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-1-c9594073e66ceed6e00eb054f52bad4a,
    SubnetId: subnet-00000000000000004}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000014], Tags: [{Key: 'nodeyard:launch', Value: seq=2 template=lt-00000000000000014 version=1 type=m5.large subnet=subnet-00000000000000005
          count=1 at=1768437002}, {Key: 'nodeyard:ledger', Value: seq=1 expected=1 launched=1768437002 new=1}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000014, Version: '1'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-2-9810f9232ed9f177e4417642e209c02c,
    SubnetId: subnet-00000000000000005}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000014], Tags: [{Key: 'nodeyard:ledger', Value: seq=2 expected=2 launched=1768437002 new=2}]}
- call: ec2.create_launch_template
  after: 1.0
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
    ClientToken: 855cbc2e-98c4-4280-bde7-a8041566cc94
  finds: {lt-00000000000000015: LaunchTemplate.LaunchTemplateId}
- call: eks.create_nodegroup
  with:
    clusterName: prod
    nodegroupName: blue-green-9563cbd4
    scalingConfig: {minSize: 2, maxSize: 3, desiredSize: 2}
    subnets: [subnet-00000000000000004, subnet-00000000000000005]
    instanceTypes: [m5.large]
    nodeRole: arn:aws:iam::123456789012:role/prod-node
    capacityType: ON_DEMAND
    launchTemplate: {id: lt-00000000000000015, version: '1'}
    updateConfig: {maxUnavailable: 1}
    tags: {'nodeyard:cluster': prod, 'nodeyard:pool': blue-green, 'nodeyard:keys': 52ec135b/tMrlt6hx, 'nodeyard:managed-by': cli}
    amiType: AL2023_x86_64_STANDARD
    version: '1.33'
    releaseVersion: 1.33.6-20260101
    clientRequestToken: 4fc6a180-b9b5-43a3-8234-58cfdc2e27a0
- call: eks.describe_nodegroup
  after: 1.0
  with: {clusterName: prod, nodegroupName: blue-green-9563cbd4}
  finds: {eks-blue-green-9563cbd4-b65d1226-7e96-4cf3-a7c5-cb879b8b71a1: 'nodegroup.resources.autoScalingGroups[0].name'}
- call: autoscaling.create_or_update_tags
  with:
    Tags:
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: eks-blue-green-9563cbd4-b65d1226-7e96-4cf3-a7c5-cb879b8b71a1, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: eks-blue-green-9563cbd4-b65d1226-7e96-4cf3-a7c5-cb879b8b71a1, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: blue-green, ResourceId: eks-blue-green-9563cbd4-b65d1226-7e96-4cf3-a7c5-cb879b8b71a1, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: 52ec135b/tMrlt6hx, ResourceId: eks-blue-green-9563cbd4-b65d1226-7e96-4cf3-a7c5-cb879b8b71a1, ResourceType: auto-scaling-group,
      PropagateAtLaunch: false}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: eks-blue-green-9563cbd4-b65d1226-7e96-4cf3-a7c5-cb879b8b71a1, ScalingProcesses: [AZRebalance]}
- call: ec2.create_launch_template
  with:
    LaunchTemplateName: prod-marked-49566a9f
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:a9d34eb9adff content=85699a0c]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-marked}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 5a95f1a7/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: marked}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-marked}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 5a95f1a7/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: marked}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-marked}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod}, {
            Key: 'nodeyard:keys', Value: 5a95f1a7/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: marked}]}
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
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: b6c823f9/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: marked}]}]
    ClientToken: d77e8064-da08-4602-b059-8fd6884e290b
  finds: {lt-00000000000000017: LaunchTemplate.LaunchTemplateId}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:size', Value: '2'}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:launch', Value: seq=1 template=lt-00000000000000017 version=1 type=m5.large subnet=subnet-00000000000000004
          count=1 at=1768437004}, {Key: 'nodeyard:ledger', Value: ''}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000017, Version: '1'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-1-4d87a3cdb3aa4df0d73d38d9ab8858b1,
    SubnetId: subnet-00000000000000004}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:launch', Value: seq=2 template=lt-00000000000000017 version=1 type=m5.large subnet=subnet-00000000000000005
          count=1 at=1768437004}, {Key: 'nodeyard:ledger', Value: seq=1 expected=1 launched=1768437004 new=1}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000017, Version: '1'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-2-f21022e3326ba4cfa74401383d92d3d9,
    SubnetId: subnet-00000000000000005}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:ledger', Value: seq=2 expected=2 launched=1768437004 new=2}]}
- call: ec2.create_launch_template
  after: 1.0
  with:
    LaunchTemplateName: prod-launch-recorded-489a6d74
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:a9d34eb9adff content=e649a67e]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-launch-recorded}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 1a8f6a0b/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: launch-recorded}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-launch-recorded}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 1a8f6a0b/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: launch-recorded}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-launch-recorded}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 1a8f6a0b/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: launch-recorded}]}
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
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 2f24fd3b/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: launch-recorded}]}]
    ClientToken: 4165e6a7-83fe-49aa-ba5e-b80dde42b8c2
  finds: {lt-00000000000000018: LaunchTemplate.LaunchTemplateId}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000018], Tags: [{Key: 'nodeyard:size', Value: '1'}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000018], Tags: [{Key: 'nodeyard:launch', Value: seq=1 template=lt-00000000000000018 version=1 type=m5.large subnet=subnet-00000000000000004
          count=1 at=1768437005}, {Key: 'nodeyard:ledger', Value: ''}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000018, Version: '1'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-1-60de4252e12bd97e5721fc67b5cc809c,
    SubnetId: subnet-00000000000000004}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000018], Tags: [{Key: 'nodeyard:ledger', Value: seq=1 expected=1 launched=1768437005 new=1}]}
- call: ec2.create_launch_template
  after: 1.0
  with:
    LaunchTemplateName: prod-launch-made-0a87d029
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:a9d34eb9adff content=60c3b49c]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-launch-made}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: f1c818e2/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: launch-made}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-launch-made}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: f1c818e2/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: launch-made}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-launch-made}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: f1c818e2/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: launch-made}]}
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
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 7c72b4d6/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: launch-made}]}]
    ClientToken: 757f3796-9ba4-4767-bab9-2a2f4513e687
  finds: {lt-00000000000000019: LaunchTemplate.LaunchTemplateId}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000019], Tags: [{Key: 'nodeyard:size', Value: '1'}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000019], Tags: [{Key: 'nodeyard:launch', Value: seq=1 template=lt-00000000000000019 version=1 type=m6a.large subnet=subnet-00000000000000004
          count=1 spot=1 at=1768437006}, {Key: 'nodeyard:ledger', Value: ''}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000019, Version: '1'}, InstanceType: m6a.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-1-6c986b8eaf99ff440fb8bebfd0ce9006,
    SubnetId: subnet-00000000000000004, InstanceMarketOptions: {MarketType: spot, SpotOptions: {SpotInstanceType: one-time}}}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000019], Tags: [{Key: 'nodeyard:ledger', Value: seq=1 expected=1 launched=1768437006 new=1}]}
- call: ec2.create_launch_template
  after: 1.0
  with:
    LaunchTemplateName: prod-fleet-made-dfbd0233
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:a9d34eb9adff content=68779cd7]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-fleet-made}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 275f0171/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: fleet-made}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-fleet-made}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 275f0171/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: fleet-made}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-fleet-made}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 275f0171/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: fleet-made}]}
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
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: b84b2f54/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: fleet-made}]}]
    ClientToken: f4316b76-270d-4d2e-99ed-03038b4303f8
  finds: {lt-00000000000000020: LaunchTemplate.LaunchTemplateId}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000020], Tags: [{Key: 'nodeyard:size', Value: '1'}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000020], Tags: [{Key: 'nodeyard:launch', Value: seq=1 template=lt-00000000000000020 version=1 count=1 at=1768437007}, {Key: 'nodeyard:ledger',
        Value: ''}]}
- call: ec2.create_fleet
  with:
    Type: instant
    ClientToken: nodeyard-1-dbb1df0b4cfaea4cb8d4a3b480dd0a80
    LaunchTemplateConfigs: [{LaunchTemplateSpecification: {LaunchTemplateId: lt-00000000000000020, Version: '1'}, Overrides: [{InstanceType: m5.large, SubnetId: subnet-00000000000000004,
            Priority: 0.0}, {InstanceType: m5.large, SubnetId: subnet-00000000000000005, Priority: 0.0}]}]
    TargetCapacitySpecification: {TotalTargetCapacity: 1, DefaultTargetCapacityType: on-demand}
    OnDemandOptions: {AllocationStrategy: prioritized}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000020], Tags: [{Key: 'nodeyard:ledger', Value: seq=1 expected=1 launched=1768437007 new=1}]}
- call: ec2.describe_images
  after: 61.0
  with: {Owners: ['602401143452'], Filters: [{Name: name, Values: [amazon-eks-node-al2023-x86_64-standard-1.33-v20251201]}]}
  finds: {ami-00000000000000022: 'Images[0].ImageId'}
- call: ec2.create_launch_template_version
  with:
    LaunchTemplateId: lt-00000000000000012
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      InstanceType: m5.large
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-surge}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod}, {
            Key: 'nodeyard:keys', Value: 567ec40a/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: surge}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-surge}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 567ec40a/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: surge}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-surge}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys',
            Value: 567ec40a/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: surge}]}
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
    VersionDescription: changed user data [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=2 since=2 fp=1:428227ed21cf
      content=f0f922d6]
    ClientToken: db82bbbb34f740b0ab61cb229f8df17699d1b971
- call: ec2.modify_launch_template
  with: {LaunchTemplateId: lt-00000000000000012, DefaultVersion: '2', ClientToken: 524f8352-d95f-4d52-9466-ccf61b00a82f}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-surge-e14d3ab8, VPCZoneIdentifier: 'subnet-00000000000000004,subnet-00000000000000005', CapacityRebalance: false, LaunchTemplate: {
      LaunchTemplateId: lt-00000000000000012, Version: '2'}}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: 'nodeyard:surge', Value: target=2 extra=1, ResourceId: prod-surge-e14d3ab8, ResourceType: auto-scaling-group, PropagateAtLaunch: false}]}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-surge-e14d3ab8, MaxSize: 3, DesiredCapacity: 3}
- call: ec2.create_launch_template_version
  after: 1.0
  with:
    LaunchTemplateId: lt-00000000000000014
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-roll}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod}, {
            Key: 'nodeyard:keys', Value: 3b240e36/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: roll}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-roll}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 3b240e36/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: roll}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-roll}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys',
            Value: 3b240e36/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: roll}]}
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
    VersionDescription: changed user data [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=2 since=2 fp=1:428227ed21cf
      content=aa0dfcd0]
    ClientToken: 877e633a4fd75fa8ca115f71b4256ac79db0d01e
- call: ec2.modify_launch_template
  with: {LaunchTemplateId: lt-00000000000000014, DefaultVersion: '2', ClientToken: a7971ff4-ab9f-42c1-a418-eefce323cce3}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000014], Tags: [{Key: 'nodeyard:launch', Value: seq=3 template=lt-00000000000000014 version=2 type=m5.large subnet=subnet-00000000000000004
          count=1 at=1768437069}, {Key: 'nodeyard:ledger', Value: seq=2 expected=2 launched=1768437002 newest=1768437002}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000014, Version: '2'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-3-eb24d9724c008abcb03cbdaf8ecce32c,
    SubnetId: subnet-00000000000000004}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000014], Tags: [{Key: 'nodeyard:ledger', Value: seq=3 expected=3 launched=1768437069 new=1 newest=1768437002}]}
- call: eks.create_nodegroup
  after: 1.0
  with:
    clusterName: prod
    nodegroupName: blue-green-425fb7c6
    scalingConfig: {minSize: 2, maxSize: 3, desiredSize: 2}
    subnets: [subnet-00000000000000004, subnet-00000000000000005]
    instanceTypes: [m5.xlarge]
    nodeRole: arn:aws:iam::123456789012:role/prod-node
    capacityType: ON_DEMAND
    launchTemplate: {id: lt-00000000000000015, version: '1'}
    updateConfig: {maxUnavailable: 1}
    tags: {'nodeyard:cluster': prod, 'nodeyard:pool': blue-green, 'nodeyard:keys': 52ec135b/tMrlt6hx, 'nodeyard:managed-by': cli}
    amiType: AL2023_x86_64_STANDARD
    version: '1.33'
    releaseVersion: 1.33.6-20260101
    clientRequestToken: fe1ab009-b485-44e5-899d-50a03de48cd7
- call: eks.describe_nodegroup
  after: 1.0
  with: {clusterName: prod, nodegroupName: blue-green-425fb7c6}
  finds: {eks-blue-green-425fb7c6-42cb6d1d-ffc5-43d5-bd0b-a70e385af463: 'nodegroup.resources.autoScalingGroups[0].name'}
- call: autoscaling.create_or_update_tags
  with:
    Tags:
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: eks-blue-green-425fb7c6-42cb6d1d-ffc5-43d5-bd0b-a70e385af463, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: eks-blue-green-425fb7c6-42cb6d1d-ffc5-43d5-bd0b-a70e385af463, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: blue-green, ResourceId: eks-blue-green-425fb7c6-42cb6d1d-ffc5-43d5-bd0b-a70e385af463, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: 52ec135b/tMrlt6hx, ResourceId: eks-blue-green-425fb7c6-42cb6d1d-ffc5-43d5-bd0b-a70e385af463, ResourceType: auto-scaling-group,
      PropagateAtLaunch: false}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: eks-blue-green-425fb7c6-42cb6d1d-ffc5-43d5-bd0b-a70e385af463, ScalingProcesses: [AZRebalance]}
- call: ec2.create_launch_template_version
  with:
    LaunchTemplateId: lt-00000000000000013
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      InstanceType: m5.large
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-surge-ending}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: e3ebd66c/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: surge-ending}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-surge-ending}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: e3ebd66c/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: surge-ending}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-surge-ending}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: e3ebd66c/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: surge-ending}]}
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
    VersionDescription: changed user data [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=2 since=2 fp=1:428227ed21cf
      content=6fc13b38]
    ClientToken: 50d1707ca418b05a3f647d4773e4348d47a78275
- call: ec2.modify_launch_template
  with: {LaunchTemplateId: lt-00000000000000013, DefaultVersion: '2', ClientToken: 4929a2bd-4cdc-4e2d-b0ac-522f226cfcfa}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-surge-ending-ed00f5a8, VPCZoneIdentifier: 'subnet-00000000000000004,subnet-00000000000000005', CapacityRebalance: false, LaunchTemplate: {
      LaunchTemplateId: lt-00000000000000013, Version: '2'}}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: 'nodeyard:surge', Value: target=2 extra=1, ResourceId: prod-surge-ending-ed00f5a8, ResourceType: auto-scaling-group, PropagateAtLaunch: false}]}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-surge-ending-ed00f5a8, DesiredCapacity: 3}
- call: ec2.describe_instances
  after: 1.0
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [prod-surge-ending-ed00f5a8]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-019a5711b2ea60b99: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[1].InstanceId'}
- call: autoscaling.terminate_instance_in_auto_scaling_group
  with: {InstanceId: i-019a5711b2ea60b99, ShouldDecrementDesiredCapacity: false}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:nodeyard:pool', Values: [marked]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-03d5d60bcbb0378eb: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId'}
- call: ec2.create_tags
  with: {Resources: [i-03d5d60bcbb0378eb], Tags: [{Key: 'nodeyard:doomed', Value: scaled down}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000018], Tags: [{Key: 'nodeyard:size', Value: '2'}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000018], Tags: [{Key: 'nodeyard:launch', Value: seq=2 template=lt-00000000000000018 version=1 type=m5.large subnet=subnet-00000000000000005
          count=1 at=1768437072}, {Key: 'nodeyard:ledger', Value: seq=1 expected=1 launched=1768437005 newest=1768437005}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000020], Tags: [{Key: 'nodeyard:size', Value: '2'}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000020], Tags: [{Key: 'nodeyard:launch', Value: seq=2 template=lt-00000000000000020 version=1 count=1 at=1768437072}, {Key: 'nodeyard:ledger',
        Value: seq=1 expected=1 launched=1768437007 newest=1768437007}]}
- call: ec2.create_fleet
  with:
    Type: instant
    ClientToken: nodeyard-2-f73fb7c815126ebba4ae331903d3ad32
    LaunchTemplateConfigs: [{LaunchTemplateSpecification: {LaunchTemplateId: lt-00000000000000020, Version: '1'}, Overrides: [{InstanceType: m5.large, SubnetId: subnet-00000000000000004,
            Priority: 0.0}, {InstanceType: m5.large, SubnetId: subnet-00000000000000005, Priority: 0.0}]}]
    TargetCapacitySpecification: {TotalTargetCapacity: 1, DefaultTargetCapacityType: on-demand}
    OnDemandOptions: {AllocationStrategy: prioritized}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000019], Tags: [{Key: 'nodeyard:size', Value: '2'}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000019], Tags: [{Key: 'nodeyard:launch', Value: seq=2 template=lt-00000000000000019 version=1 type=m6a.large subnet=subnet-00000000000000005
          count=1 spot=1 at=1768437072}, {Key: 'nodeyard:ledger', Value: seq=1 expected=1 launched=1768437006 newest=1768437006}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000019], Tags: [{Key: 'nodeyard:launch', Value: seq=3 template=lt-00000000000000019 version=1 type=m6a.large subnet=subnet-00000000000000004
          count=1 spot=1 at=1768437072}, {Key: 'nodeyard:ledger', Value: seq=2 expected=1 launched=1768437006 newest=1768437006}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000019], Tags: [{Key: 'nodeyard:launch', Value: seq=4 template=lt-00000000000000019 version=1 type=m5.large subnet=subnet-00000000000000005
          count=1 at=1768437072}, {Key: 'nodeyard:ledger', Value: seq=3 expected=1 launched=1768437006 newest=1768437006}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000019, Version: '1'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-4-1475095368857a77ee3d9daf6727dcc1,
    SubnetId: subnet-00000000000000005}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [prod-surge-e14d3ab8]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-0ffda03368c6e9037: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId', i-036a98d7400de59f5: 'sort_by(Reservations[].Instances[],
      &to_string(LaunchTime))[1].InstanceId', i-00fa7ee0538974df5: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[2].InstanceId'}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [prod-surge-ending-ed00f5a8]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-02227d96d41a93f90: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId', i-0fba52e5998a33736: 'sort_by(Reservations[].Instances[],
      &to_string(LaunchTime))[1].InstanceId'}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:nodeyard:pool', Values: [roll]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-0ae55cdff34ab18fd: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId', i-0e8ec01b3914591ae: 'sort_by(Reservations[].Instances[],
      &to_string(LaunchTime))[1].InstanceId', i-0ade6c5e9b6e355f6: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[2].InstanceId'}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [eks-blue-green-9563cbd4-b65d1226-7e96-4cf3-a7c5-cb879b8b71a1]}, {Name: instance-state-name, Values: [
          pending, running]}]}
  finds: {i-0964ddb776025f0ae: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId', i-00a8c46c709215f4f: 'sort_by(Reservations[].Instances[],
      &to_string(LaunchTime))[1].InstanceId'}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [eks-blue-green-425fb7c6-42cb6d1d-ffc5-43d5-bd0b-a70e385af463]}, {Name: instance-state-name, Values: [
          pending, running]}]}
  finds: {i-0f2ad985fff3e0ba1: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId', i-0b3b68b57da54f267: 'sort_by(Reservations[].Instances[],
      &to_string(LaunchTime))[1].InstanceId'}
