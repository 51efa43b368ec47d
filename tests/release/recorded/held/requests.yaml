# Recorded from the release. Never edit or regenerate it.
- call: ec2.describe_images
  with: {Owners: ['602401143452'], Filters: [{Name: name, Values: [amazon-eks-node-al2023-x86_64-standard-1.33-v20260101]}]}
  finds: {ami-00000000000000011: 'Images[0].ImageId'}
- call: ec2.create_launch_template
  with:
    LaunchTemplateName: prod-canary-group-e25ae52d
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:03d17df31861 content=a6d20a54]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      InstanceType: m5.large
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-canary-group}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 038c9848/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: canary-group}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-canary-group}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 038c9848/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: canary-group}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-canary-group}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 038c9848/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: canary-group}]}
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
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: ae07eaed/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: canary-group}]}]
    ClientToken: 53877d7e-0c3e-421e-af2f-f8f180be31fb
  finds: {lt-00000000000000012: LaunchTemplate.LaunchTemplateId}
- call: autoscaling.create_auto_scaling_group
  with:
    AutoScalingGroupName: prod-canary-group-e25ae52d
    MinSize: 0
    MaxSize: 6
    DesiredCapacity: 2
    Tags:
    - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true', ResourceId: prod-canary-group-e25ae52d, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: k8s.io/cluster-autoscaler/prod, Value: owned, ResourceId: prod-canary-group-e25ae52d, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: kubernetes.io/cluster/prod, Value: owned, ResourceId: prod-canary-group-e25ae52d, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: prod-canary-group-e25ae52d, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: 90a1354f/XEei8jCaGCertMrlt6hx, ResourceId: prod-canary-group-e25ae52d, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: prod-canary-group-e25ae52d, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: canary-group, ResourceId: prod-canary-group-e25ae52d, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    VPCZoneIdentifier: subnet-00000000000000004,subnet-00000000000000005
    CapacityRebalance: false
    LaunchTemplate: {LaunchTemplateId: lt-00000000000000012, Version: '1'}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: prod-canary-group-e25ae52d, ScalingProcesses: [AZRebalance]}
- call: ec2.create_launch_template
  after: 1.0
  with:
    LaunchTemplateName: prod-canary-machines-7d4ffc2f
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:03d17df31861 content=0d04cd31]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-canary-machines}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 4bb7f574/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: canary-machines}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-canary-machines}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 4bb7f574/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: canary-machines}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-canary-machines}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 4bb7f574/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: canary-machines}]}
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
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 80ea92c9/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: canary-machines}]}]
    ClientToken: 71feb5f7-eb99-42c0-849a-4c9bf3415685
  finds: {lt-00000000000000013: LaunchTemplate.LaunchTemplateId}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000013], Tags: [{Key: 'nodeyard:size', Value: '2'}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000013], Tags: [{Key: 'nodeyard:launch', Value: seq=1 template=lt-00000000000000013 version=1 type=m5.large subnet=subnet-00000000000000004
          count=2 at=1768437001}, {Key: 'nodeyard:ledger', Value: ''}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000013, Version: '1'}, InstanceType: m5.large, MinCount: 1, MaxCount: 2, ClientToken: nodeyard-1-6c7c49b4dbfa57627efcee622088c413,
    SubnetId: subnet-00000000000000004}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000013], Tags: [{Key: 'nodeyard:ledger', Value: seq=1 expected=2 launched=1768437001 new=2}]}
- call: ec2.create_launch_template
  after: 1.0
  with:
    LaunchTemplateName: prod-back-managed-84e5bbd2
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d release=1.33.6-20260101 version=1 since=1 fp=1:2163aa4c71dd content=fc22f7c9]
    LaunchTemplateData:
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-back-managed}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: f0bdf15f/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-managed}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-back-managed}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: f0bdf15f/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-managed}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-back-managed}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: f0bdf15f/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-managed}]}
      UserData: |
        MIME-Version: 1.0
        Content-Type: multipart/mixed; boundary="==NODEYARD=="

        --==NODEYARD==
        Content-Type: text/x-shellscript

        #!/bin/bash
        set -o errexit
        echo one

        --==NODEYARD==--
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 4dc9a3b7/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: back-managed}]}]
    ClientToken: 2417b9aa-01fd-4d71-98f4-0341214acfa4
  finds: {lt-00000000000000014: LaunchTemplate.LaunchTemplateId}
- call: eks.create_nodegroup
  with:
    clusterName: prod
    nodegroupName: back-managed-5771b888
    scalingConfig: {minSize: 0, maxSize: 6, desiredSize: 2}
    subnets: [subnet-00000000000000004, subnet-00000000000000005]
    instanceTypes: [m5.large]
    nodeRole: arn:aws:iam::123456789012:role/prod-node
    capacityType: ON_DEMAND
    launchTemplate: {id: lt-00000000000000014, version: '1'}
    updateConfig: {maxUnavailable: 1}
    tags: {'nodeyard:cluster': prod, 'nodeyard:pool': back-managed, 'nodeyard:keys': 4dc9a3b7/tMrlt6hx, 'nodeyard:managed-by': cli}
    amiType: AL2023_x86_64_STANDARD
    version: '1.33'
    releaseVersion: 1.33.6-20260101
    clientRequestToken: 69096f14-5475-495b-9cc4-aec4c5bb5f9b
- call: eks.describe_nodegroup
  after: 1.0
  with: {clusterName: prod, nodegroupName: back-managed-5771b888}
  finds: {eks-back-managed-5771b888-73f660d8-e9f4-4cc0-8653-a5600597aab6: 'nodegroup.resources.autoScalingGroups[0].name'}
- call: autoscaling.create_or_update_tags
  with:
    Tags:
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: eks-back-managed-5771b888-73f660d8-e9f4-4cc0-8653-a5600597aab6, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: eks-back-managed-5771b888-73f660d8-e9f4-4cc0-8653-a5600597aab6, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: back-managed, ResourceId: eks-back-managed-5771b888-73f660d8-e9f4-4cc0-8653-a5600597aab6, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: 4dc9a3b7/tMrlt6hx, ResourceId: eks-back-managed-5771b888-73f660d8-e9f4-4cc0-8653-a5600597aab6, ResourceType: auto-scaling-group,
      PropagateAtLaunch: false}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: eks-back-managed-5771b888-73f660d8-e9f4-4cc0-8653-a5600597aab6, ScalingProcesses: [AZRebalance]}
- call: ec2.create_launch_template
  with:
    LaunchTemplateName: prod-back-group-edb830a0
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:03d17df31861 content=f8108f8c]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      InstanceType: m5.large
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-back-group}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: e26379cf/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-group}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-back-group}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: e26379cf/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-group}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-back-group}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: e26379cf/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-group}]}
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
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: a5fb71ea/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: back-group}]}]
    ClientToken: fed3b895-2a04-49cf-83e3-d923fa46a64f
  finds: {lt-00000000000000016: LaunchTemplate.LaunchTemplateId}
- call: autoscaling.create_auto_scaling_group
  with:
    AutoScalingGroupName: prod-back-group-edb830a0
    MinSize: 0
    MaxSize: 6
    DesiredCapacity: 2
    Tags:
    - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true', ResourceId: prod-back-group-edb830a0, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: k8s.io/cluster-autoscaler/prod, Value: owned, ResourceId: prod-back-group-edb830a0, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: kubernetes.io/cluster/prod, Value: owned, ResourceId: prod-back-group-edb830a0, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: prod-back-group-edb830a0, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: 4e178129/XEei8jCaGCertMrlt6hx, ResourceId: prod-back-group-edb830a0, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: prod-back-group-edb830a0, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: back-group, ResourceId: prod-back-group-edb830a0, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    VPCZoneIdentifier: subnet-00000000000000004,subnet-00000000000000005
    CapacityRebalance: false
    LaunchTemplate: {LaunchTemplateId: lt-00000000000000016, Version: '1'}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: prod-back-group-edb830a0, ScalingProcesses: [AZRebalance]}
- call: ec2.create_launch_template
  after: 1.0
  with:
    LaunchTemplateName: prod-back-machines-38697af6
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:03d17df31861 content=4ed16ee4]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-back-machines}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: ba9edebf/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-machines}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-back-machines}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: ba9edebf/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-machines}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-back-machines}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: ba9edebf/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-machines}]}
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
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 85dc144c/tMrlt6hx}, {Key: 'nodeyard:managed-by',
            Value: cli}, {Key: 'nodeyard:pool', Value: back-machines}]}]
    ClientToken: c550f8d9-2c27-43fa-b23a-8e2738f631b8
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
- call: ec2.describe_images
  after: 61.0
  with: {Owners: ['602401143452'], Filters: [{Name: name, Values: [amazon-eks-node-al2023-x86_64-standard-1.33-v20251201]}]}
  finds: {ami-00000000000000019: 'Images[0].ImageId'}
- call: ec2.create_launch_template_version
  with:
    LaunchTemplateId: lt-00000000000000014
    LaunchTemplateData:
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-back-managed}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: f0bdf15f/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-managed}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-back-managed}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: f0bdf15f/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-managed}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-back-managed}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: f0bdf15f/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-managed}]}
      UserData: |
        MIME-Version: 1.0
        Content-Type: multipart/mixed; boundary="==NODEYARD=="

        --==NODEYARD==
        Content-Type: text/x-shellscript

        #!/bin/bash
        set -o errexit
        echo two

        --==NODEYARD==--
    VersionDescription: changed user data [nodeyard k8s=1.33 source=c30b5e8d release=1.33.6-20260101 version=2 since=2 fp=1:e709741c9258 content=75357978]
    ClientToken: 8814ed432eb96a2fbd0a88e3283a93d09759e75f
- call: ec2.modify_launch_template
  with: {LaunchTemplateId: lt-00000000000000014, DefaultVersion: '2', ClientToken: cfb3cc69-2253-4c34-a473-a0c1a6a4a1cc}
- call: eks.update_nodegroup_version
  with: {clusterName: prod, nodegroupName: back-managed-5771b888, force: false, launchTemplate: {id: lt-00000000000000014, version: '2'}, version: '1.33', releaseVersion: 1.33.6-20260101,
    clientRequestToken: da68f62659bc3fe68fdbc8fa72a33edec1d07632}
- call: ec2.create_tags
  after: 1.0
  with: {Resources: [lt-00000000000000014], Tags: [{Key: 'nodeyard:hold', Value: rejected=234ad1c253fa reason=rollback template=lt-00000000000000014 version=1}]}
- call: ec2.modify_launch_template
  with: {LaunchTemplateId: lt-00000000000000014, DefaultVersion: '1', ClientToken: e6896f74-72d6-4c1e-97fb-710311b66f19}
- call: eks.update_nodegroup_version
  with: {clusterName: prod, nodegroupName: back-managed-5771b888, force: false, launchTemplate: {id: lt-00000000000000014, version: '1'}, version: '1.33', releaseVersion: 1.33.6-20260101,
    clientRequestToken: f51e5365dffc36022f5dd7f4ace6e45dd709cde8}
- call: ec2.create_launch_template_version
  after: 1.0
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
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-back-group}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: e26379cf/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-group}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-back-group}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: e26379cf/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-group}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-back-group}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: e26379cf/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-group}]}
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
      content=606f8db9]
    ClientToken: 049b32b4abe60d306309476dca9200d061568cdf
- call: ec2.modify_launch_template
  with: {LaunchTemplateId: lt-00000000000000016, DefaultVersion: '2', ClientToken: 75f855cc-2948-43d5-9444-eddd25a68832}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-back-group-edb830a0, VPCZoneIdentifier: 'subnet-00000000000000004,subnet-00000000000000005', CapacityRebalance: false, LaunchTemplate: {
      LaunchTemplateId: lt-00000000000000016, Version: '2'}}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: 'nodeyard:surge', Value: target=2 extra=1, ResourceId: prod-back-group-edb830a0, ResourceType: auto-scaling-group, PropagateAtLaunch: false}]}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-back-group-edb830a0, DesiredCapacity: 3}
- call: ec2.describe_instances
  after: 1.0
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [prod-back-group-edb830a0]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-0353545792da44da1: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[1].InstanceId'}
- call: autoscaling.terminate_instance_in_auto_scaling_group
  with: {InstanceId: i-0353545792da44da1, ShouldDecrementDesiredCapacity: false}
- call: ec2.describe_instances
  after: 1.0
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [prod-back-group-edb830a0]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-09edb95f2c787ddfb: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId'}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: 'nodeyard:surge', Value: target=2 extra=1 returning=i-09edb95f2c787ddfb, ResourceId: prod-back-group-edb830a0, ResourceType: auto-scaling-group,
        PropagateAtLaunch: false}]}
- call: autoscaling.terminate_instance_in_auto_scaling_group
  with: {InstanceId: i-09edb95f2c787ddfb, ShouldDecrementDesiredCapacity: true}
- call: autoscaling.delete_tags
  with: {Tags: [{Key: 'nodeyard:surge', ResourceId: prod-back-group-edb830a0, ResourceType: auto-scaling-group}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000016], Tags: [{Key: 'nodeyard:hold', Value: rejected=75f819e3430e reason=rollback template=lt-00000000000000016 version=1}]}
- call: ec2.modify_launch_template
  with: {LaunchTemplateId: lt-00000000000000016, DefaultVersion: '1', ClientToken: 4653bf63-2fe7-4288-aa9f-2dc40079336c}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-back-group-edb830a0, VPCZoneIdentifier: 'subnet-00000000000000004,subnet-00000000000000005', CapacityRebalance: false, LaunchTemplate: {
      LaunchTemplateId: lt-00000000000000016, Version: '1'}}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: 'nodeyard:surge', Value: target=2 extra=1, ResourceId: prod-back-group-edb830a0, ResourceType: auto-scaling-group, PropagateAtLaunch: false}]}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-back-group-edb830a0, DesiredCapacity: 3}
- call: ec2.describe_instances
  after: 1.0
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [prod-back-group-edb830a0]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-00ac728b4a41865bf: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId'}
- call: autoscaling.terminate_instance_in_auto_scaling_group
  with: {InstanceId: i-00ac728b4a41865bf, ShouldDecrementDesiredCapacity: false}
- call: ec2.describe_instances
  after: 1.0
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [prod-back-group-edb830a0]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-025fdacbe7ce71b48: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId'}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: 'nodeyard:surge', Value: target=2 extra=1 returning=i-025fdacbe7ce71b48, ResourceId: prod-back-group-edb830a0, ResourceType: auto-scaling-group,
        PropagateAtLaunch: false}]}
- call: autoscaling.terminate_instance_in_auto_scaling_group
  with: {InstanceId: i-025fdacbe7ce71b48, ShouldDecrementDesiredCapacity: true}
- call: autoscaling.delete_tags
  with: {Tags: [{Key: 'nodeyard:surge', ResourceId: prod-back-group-edb830a0, ResourceType: auto-scaling-group}]}
- call: ec2.create_launch_template_version
  with:
    LaunchTemplateId: lt-00000000000000017
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-back-machines}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: ba9edebf/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-machines}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-back-machines}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: ba9edebf/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-machines}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-back-machines}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: ba9edebf/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: back-machines}]}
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
      content=40e53626]
    ClientToken: c85dea88674d02bce8778241091515dc0b01bea0
- call: ec2.modify_launch_template
  with: {LaunchTemplateId: lt-00000000000000017, DefaultVersion: '2', ClientToken: 42072d41-1fe2-4782-9433-d37fe8232b83}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:launch', Value: seq=3 template=lt-00000000000000017 version=2 type=m5.large subnet=subnet-00000000000000004
          count=1 at=1768437071}, {Key: 'nodeyard:ledger', Value: seq=2 expected=2 launched=1768437004 newest=1768437004}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000017, Version: '2'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-3-9028a6274e0ceae32f34676fc129934f,
    SubnetId: subnet-00000000000000004}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:ledger', Value: seq=3 expected=3 launched=1768437071 new=1 newest=1768437004}]}
- call: ec2.describe_instances
  after: 1.0
  with: {Filters: [{Name: 'tag:nodeyard:pool', Values: [back-machines]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-07a62722e1d69d9fc: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[1].InstanceId'}
- call: ec2.terminate_instances
  with: {InstanceIds: [i-07a62722e1d69d9fc]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:ledger', Value: seq=3 expected=2 dead=1 launched=1768437071 newest=1768437071 ids=d9fc}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:launch', Value: seq=4 template=lt-00000000000000017 version=2 type=m5.large subnet=subnet-00000000000000005
          count=1 at=1768437072}, {Key: 'nodeyard:ledger', Value: seq=3 expected=2 dead=1 launched=1768437071 newest=1768437071 ids=d9fc}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000017, Version: '2'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-4-fb0c94f129baedc3e413a54aede44df6,
    SubnetId: subnet-00000000000000005}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:ledger', Value: seq=4 expected=3 dead=1 launched=1768437072 new=1 newest=1768437071 ids=d9fc}]}
- call: ec2.describe_instances
  after: 1.0
  with: {Filters: [{Name: 'tag:nodeyard:pool', Values: [back-machines]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-085e69ea9db66bfda: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId'}
- call: ec2.terminate_instances
  with: {InstanceIds: [i-085e69ea9db66bfda]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:ledger', Value: seq=4 expected=2 dead=2 launched=1768437072 newest=1768437072 ids=bfdad9fc}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:hold', Value: rejected=a8d3249261fb reason=rollback template=lt-00000000000000017 version=1}]}
- call: ec2.modify_launch_template
  with: {LaunchTemplateId: lt-00000000000000017, DefaultVersion: '1', ClientToken: 09218fa8-a6af-47e8-9698-123794aede94}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:launch', Value: seq=5 template=lt-00000000000000017 version=1 type=m5.large subnet=subnet-00000000000000004
          count=1 at=1768437073}, {Key: 'nodeyard:ledger', Value: seq=4 expected=2 dead=2 launched=1768437072 newest=1768437072 ids=bfdad9fc}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000017, Version: '1'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-5-c3fadba3b7c7fac916cc2c1ea2524ac6,
    SubnetId: subnet-00000000000000004}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:ledger', Value: seq=5 expected=3 dead=2 launched=1768437073 new=1 newest=1768437072 ids=bfdad9fc}]}
- call: ec2.describe_instances
  after: 1.0
  with: {Filters: [{Name: 'tag:nodeyard:pool', Values: [back-machines]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-0399f8a8f10fc9eee: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId'}
- call: ec2.terminate_instances
  with: {InstanceIds: [i-0399f8a8f10fc9eee]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:ledger', Value: seq=5 expected=2 dead=3 launched=1768437073 newest=1768437073 ids=9eeebfdad9fc}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:launch', Value: seq=6 template=lt-00000000000000017 version=1 type=m5.large subnet=subnet-00000000000000005
          count=1 at=1768437074}, {Key: 'nodeyard:ledger', Value: seq=5 expected=2 dead=3 launched=1768437073 newest=1768437073 ids=9eeebfdad9fc}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000017, Version: '1'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-6-a163a00a0dcd6166fbcfc05ac5e59a25,
    SubnetId: subnet-00000000000000005}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:ledger', Value: seq=6 expected=3 dead=3 launched=1768437074 new=1 newest=1768437073 ids=9eeebfdad9fc}]}
- call: ec2.describe_instances
  after: 1.0
  with: {Filters: [{Name: 'tag:nodeyard:pool', Values: [back-machines]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-054a1d50572d6bc20: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId'}
- call: ec2.terminate_instances
  with: {InstanceIds: [i-054a1d50572d6bc20]}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:nodeyard:pool', Values: [back-machines]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-0f7f60e7f75f2bc20: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId'}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000017], Tags: [{Key: 'nodeyard:ledger', Value: seq=6 expected=2 dead=4 launched=1768437074 newest=1768437074 ids=9eeebc20bfdad9fc}]}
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
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-canary-group}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 038c9848/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: canary-group}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-canary-group}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 038c9848/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: canary-group}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-canary-group}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 038c9848/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: canary-group}]}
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
        echo sandbox:never-join

        --==NODEYARD==--
    VersionDescription: changed user data [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=2 since=2 fp=1:3ebf0b0e1e58
      content=557c7c24]
    ClientToken: 1b2bd35e4b94ecb457db001213da0086dc8dc5d1
- call: ec2.modify_launch_template
  with: {LaunchTemplateId: lt-00000000000000012, DefaultVersion: '2', ClientToken: 07584c48-5783-4ce6-8b7e-2709e930d42d}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-canary-group-e25ae52d, VPCZoneIdentifier: 'subnet-00000000000000004,subnet-00000000000000005', CapacityRebalance: false, LaunchTemplate: {
      LaunchTemplateId: lt-00000000000000012, Version: '2'}}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: 'nodeyard:surge', Value: target=2 extra=1, ResourceId: prod-canary-group-e25ae52d, ResourceType: auto-scaling-group, PropagateAtLaunch: false}]}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-canary-group-e25ae52d, DesiredCapacity: 3}
- call: ec2.create_tags
  after: 132.2
  with: {Resources: [lt-00000000000000012], Tags: [{Key: 'nodeyard:hold', Value: rejected=881d7e35691f reason=canary template=lt-00000000000000012 version=1}]}
- call: ec2.modify_launch_template
  with: {LaunchTemplateId: lt-00000000000000012, DefaultVersion: '1', ClientToken: 5ed12dfe-8c70-4cae-8d87-fe4b2e1821cf}
- call: autoscaling.update_auto_scaling_group
  with: {AutoScalingGroupName: prod-canary-group-e25ae52d, VPCZoneIdentifier: 'subnet-00000000000000004,subnet-00000000000000005', CapacityRebalance: false, LaunchTemplate: {
      LaunchTemplateId: lt-00000000000000012, Version: '1'}}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [prod-canary-group-e25ae52d]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-0bf391fbb138c3460: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[2].InstanceId'}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: 'nodeyard:surge', Value: target=2 extra=1 returning=i-0bf391fbb138c3460, ResourceId: prod-canary-group-e25ae52d, ResourceType: auto-scaling-group,
        PropagateAtLaunch: false}]}
- call: autoscaling.terminate_instance_in_auto_scaling_group
  with: {InstanceId: i-0bf391fbb138c3460, ShouldDecrementDesiredCapacity: true}
- call: autoscaling.delete_tags
  with: {Tags: [{Key: 'nodeyard:surge', ResourceId: prod-canary-group-e25ae52d, ResourceType: auto-scaling-group}]}
- call: ec2.create_launch_template_version
  with:
    LaunchTemplateId: lt-00000000000000013
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-canary-machines}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 4bb7f574/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: canary-machines}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-canary-machines}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 4bb7f574/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: canary-machines}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-canary-machines}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster', Value: prod},
          {Key: 'nodeyard:keys', Value: 4bb7f574/GCertMrlt6hx}, {Key: 'nodeyard:pool', Value: canary-machines}]}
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
        echo sandbox:never-join

        --==NODEYARD==--
    VersionDescription: changed user data [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=2 since=2 fp=1:3ebf0b0e1e58
      content=3ee7994d]
    ClientToken: 4a7389b668beed49f065f35ddd650a8f069823dd
- call: ec2.modify_launch_template
  with: {LaunchTemplateId: lt-00000000000000013, DefaultVersion: '2', ClientToken: d16e5760-1f7c-456a-a921-97755babcab0}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000013], Tags: [{Key: 'nodeyard:launch', Value: seq=2 template=lt-00000000000000013 version=2 type=m6a.large subnet=subnet-00000000000000005
          count=1 at=1768437207}, {Key: 'nodeyard:ledger', Value: seq=1 expected=2 launched=1768437001 newest=1768437001}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000013, Version: '2'}, InstanceType: m6a.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-2-60e702cc9d13e0f50cdd2e9124a12d84,
    SubnetId: subnet-00000000000000005}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000013], Tags: [{Key: 'nodeyard:ledger', Value: seq=2 expected=3 launched=1768437207 new=1 newest=1768437001}]}
- call: ec2.create_tags
  after: 123.7
  with: {Resources: [lt-00000000000000013], Tags: [{Key: 'nodeyard:hold', Value: 'rejected=26bbf2535172 reason=canary template=lt-00000000000000013 version=1 types=m5.large:OnDemand
          subnets=00000004'}]}
- call: ec2.modify_launch_template
  with: {LaunchTemplateId: lt-00000000000000013, DefaultVersion: '1', ClientToken: 416b23cf-bd07-4d8c-9630-0e05bd3131bc}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:nodeyard:pool', Values: [canary-machines]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-0961d8dcf9b8086da: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[2].InstanceId'}
- call: ec2.terminate_instances
  with: {InstanceIds: [i-0961d8dcf9b8086da]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000013], Tags: [{Key: 'nodeyard:ledger', Value: seq=2 expected=2 dead=1 launched=1768437207 newest=1768437207 ids=86da}]}
