# Recorded from the release. Never edit or regenerate it.
- call: ec2.describe_images
  with: {Owners: ['602401143452'], Filters: [{Name: name, Values: [amazon-eks-node-al2023-x86_64-standard-1.33-v20260101]}]}
  finds: {ami-00000000000000011: 'Images[0].ImageId'}
- call: ec2.describe_images
  with: {Owners: ['602401143452'], Filters: [{Name: name, Values: [amazon-eks-node-al2023-arm64-standard-1.33-v20260101]}]}
  finds: {ami-00000000000000012: 'Images[0].ImageId'}
- call: ec2.create_launch_template
  with:
    LaunchTemplateName: prod-fallback-3f85b276
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:78d1e2fd0e8c content=3d3f3af5]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 50, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      KeyName: prod
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-fallback}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 919b87c2/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: fallback}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-fallback}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 919b87c2/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: fallback}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-fallback}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 919b87c2/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: fallback}]}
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
              maxPods: 110

        --==NODEYARD==--
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: env, Value: prod}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 1d7f644b/t3NJtMrlt6hx},
          {Key: 'nodeyard:managed-by', Value: cli}, {Key: 'nodeyard:pool', Value: fallback}]}]
    ClientToken: af12c7cb-7e08-42cd-997b-e33bd1a1d3b4
  finds: {lt-00000000000000013: LaunchTemplate.LaunchTemplateId}
- call: ec2.create_launch_template
  with:
    LaunchTemplateName: prod-fallback-3f85b276-arm64
    VersionDescription: first version [nodeyard k8s=1.33 source=d1a35c2f image=ami-00000000000000012 release=1.33.6-20260101 version=1 since=1 fp=1:cd24b9a1d0bb content=e7ae5ad4]
    LaunchTemplateData:
      ImageId: ami-00000000000000012
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 50, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      KeyName: prod
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-fallback}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 919b87c2/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: fallback}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-fallback}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 919b87c2/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: fallback}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-fallback}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 919b87c2/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: fallback}]}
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
              maxPods: 110

        --==NODEYARD==--
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: env, Value: prod}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 1d7f644b/t3NJtMrlt6hx},
          {Key: 'nodeyard:managed-by', Value: cli}, {Key: 'nodeyard:pool', Value: fallback}]}]
    ClientToken: 0194817a-9b16-49e1-9d2c-484b95d0af92
  finds: {lt-00000000000000014: LaunchTemplate.LaunchTemplateId}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000013], Tags: [{Key: 'nodeyard:size', Value: '2'}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000013], Tags: [{Key: 'nodeyard:launch', Value: seq=1 template=lt-00000000000000013 version=1 type=m6a.large subnet=subnet-00000000000000004
          count=1 spot=1 price=0.05 at=1768437000}, {Key: 'nodeyard:ledger', Value: ''}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000013], Tags: [{Key: 'nodeyard:launch', Value: seq=2 template=lt-00000000000000013 version=1 type=m6a.large subnet=subnet-00000000000000005
          count=2 spot=1 price=0.05 at=1768437000}, {Key: 'nodeyard:ledger', Value: seq=1}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000013], Tags: [{Key: 'nodeyard:launch', Value: seq=3 template=lt-00000000000000013 version=1 type=m5.large subnet=subnet-00000000000000004
          count=1 at=1768437000}, {Key: 'nodeyard:ledger', Value: seq=2}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000013, Version: '1'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-3-3c2c2c173eeaab5be634ce61bd0e5c47,
    SubnetId: subnet-00000000000000004}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000013], Tags: [{Key: 'nodeyard:launch', Value: seq=4 template=lt-00000000000000013 version=1 type=m5.large subnet=subnet-00000000000000005
          count=1 at=1768437000}, {Key: 'nodeyard:ledger', Value: seq=3 expected=1 launched=1768437000 new=1}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000013, Version: '1'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-4-760420173aa48a3b819241f1da4d5459,
    SubnetId: subnet-00000000000000005}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000013], Tags: [{Key: 'nodeyard:ledger', Value: seq=4 expected=2 launched=1768437000 new=2}, {Key: 'nodeyard:passed-over', Value: m6a.large/spot=InsufficientInstanceCapacity}]}
- call: ec2.create_launch_template
  after: 1.0
  with:
    LaunchTemplateName: prod-managed-c4d484d2
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d release=1.33.6-20260101 version=1 since=1 fp=1:6ba9bad236b3 content=f6e2e155]
    LaunchTemplateData:
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-managed}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: f8fcec74/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: managed}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-managed}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: f8fcec74/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: managed}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-managed}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: f8fcec74/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: managed}]}
      UserData: |
        MIME-Version: 1.0
        Content-Type: multipart/mixed; boundary="==NODEYARD=="

        --==NODEYARD==
        Content-Type: application/node.eks.aws

        apiVersion: node.eks.aws/v1alpha1
        kind: NodeConfig
        spec:
          kubelet:
            config:
              maxPods: 110

        --==NODEYARD==--
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: env, Value: prod}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 8a8f005b/t3NJtMrlt6hx},
          {Key: 'nodeyard:managed-by', Value: cli}, {Key: 'nodeyard:pool', Value: managed}]}]
    ClientToken: 7fbcfd9a-8a32-4dc9-921f-3ac040b6126d
  finds: {lt-00000000000000015: LaunchTemplate.LaunchTemplateId}
- call: eks.create_nodegroup
  with:
    clusterName: prod
    nodegroupName: managed-7fe588a0
    scalingConfig: {minSize: 1, maxSize: 3, desiredSize: 1}
    subnets: [subnet-00000000000000004, subnet-00000000000000005]
    instanceTypes: [m6a.large]
    nodeRole: arn:aws:iam::123456789012:role/prod-node
    capacityType: ON_DEMAND
    launchTemplate: {id: lt-00000000000000015, version: '1'}
    updateConfig: {maxUnavailable: 1}
    tags: {env: prod, 'nodeyard:cluster': prod, 'nodeyard:pool': managed, 'nodeyard:keys': 8a8f005b/t3NJtMrlt6hx, 'nodeyard:managed-by': cli}
    amiType: AL2023_x86_64_STANDARD
    version: '1.33'
    releaseVersion: 1.33.6-20260101
    clientRequestToken: 039e60bc-4eca-4820-9956-407928289153
- call: eks.describe_nodegroup
  after: 1.0
  with: {clusterName: prod, nodegroupName: managed-7fe588a0}
  finds: {eks-managed-7fe588a0-50f0fc2b-6ae0-4d52-adb3-28cbf3158c0c: 'nodegroup.resources.autoScalingGroups[0].name'}
- call: autoscaling.create_or_update_tags
  with:
    Tags:
    - {Key: env, Value: prod, ResourceId: eks-managed-7fe588a0-50f0fc2b-6ae0-4d52-adb3-28cbf3158c0c, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: eks-managed-7fe588a0-50f0fc2b-6ae0-4d52-adb3-28cbf3158c0c, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: eks-managed-7fe588a0-50f0fc2b-6ae0-4d52-adb3-28cbf3158c0c, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: managed, ResourceId: eks-managed-7fe588a0-50f0fc2b-6ae0-4d52-adb3-28cbf3158c0c, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: 8a8f005b/t3NJtMrlt6hx, ResourceId: eks-managed-7fe588a0-50f0fc2b-6ae0-4d52-adb3-28cbf3158c0c, ResourceType: auto-scaling-group,
      PropagateAtLaunch: false}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: eks-managed-7fe588a0-50f0fc2b-6ae0-4d52-adb3-28cbf3158c0c, ScalingProcesses: [AZRebalance]}
- call: ec2.describe_images
  with: {Owners: ['602401143452'], Filters: [{Name: name, Values: [amazon-eks-node-al2023-x86_64-nvidia-1.33-v20251201]}]}
  finds: {ami-00000000000000017: 'Images[0].ImageId'}
- call: ec2.create_launch_template
  with:
    LaunchTemplateName: prod-managed-gpu-c6934494
    VersionDescription: first version [nodeyard k8s=1.33 source=5e356ce9 release=1.33.5-20251201 version=1 since=1 fp=1:53825bb725b3 content=4c54a078]
    LaunchTemplateData:
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 200, VolumeType: gp3, Iops: 4000, Throughput: 500, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      KeyName: prod
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-managed-gpu}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: fb7711bd/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: managed-gpu}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-managed-gpu}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {
            Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: fb7711bd/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: managed-gpu}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-managed-gpu}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: fb7711bd/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: managed-gpu}]}
      UserData: |
        MIME-Version: 1.0
        Content-Type: multipart/mixed; boundary="==NODEYARD=="

        --==NODEYARD==
        Content-Type: application/node.eks.aws

        apiVersion: node.eks.aws/v1alpha1
        kind: NodeConfig
        spec:
          kubelet:
            config:
              maxPods: 40
              serializeImagePulls: false

        --==NODEYARD==--
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: env, Value: prod}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 77fcbe18/t3NJtMrlt6hx},
          {Key: 'nodeyard:managed-by', Value: cli}, {Key: 'nodeyard:pool', Value: managed-gpu}]}]
    ClientToken: 3c2e7334-011f-4963-b25e-c54d922c0c47
  finds: {lt-00000000000000018: LaunchTemplate.LaunchTemplateId}
- call: eks.create_nodegroup
  with:
    clusterName: prod
    nodegroupName: managed-gpu-12cae5ca
    scalingConfig: {minSize: 0, maxSize: 3, desiredSize: 1}
    subnets: [subnet-00000000000000004, subnet-00000000000000005]
    instanceTypes: [g5.xlarge]
    nodeRole: arn:aws:iam::123456789012:role/prod-node
    capacityType: SPOT
    launchTemplate: {id: lt-00000000000000018, version: '1'}
    updateConfig: {maxUnavailable: 1}
    tags: {env: prod, 'nodeyard:cluster': prod, 'nodeyard:pool': managed-gpu, 'nodeyard:keys': 77fcbe18/t3NJtMrlt6hx, 'nodeyard:managed-by': cli}
    labels: {accelerator: nvidia}
    taints: [{key: nvidia.com/gpu, value: 'true', effect: NO_SCHEDULE}]
    amiType: AL2023_x86_64_NVIDIA
    version: '1.33'
    releaseVersion: 1.33.5-20251201
    clientRequestToken: 94fb3b83-d6ef-4c84-b92a-617739663dbc
- call: eks.describe_nodegroup
  after: 1.0
  with: {clusterName: prod, nodegroupName: managed-gpu-12cae5ca}
  finds: {eks-managed-gpu-12cae5ca-658de17e-ec3a-4314-9a9b-b01779c147c7: 'nodegroup.resources.autoScalingGroups[0].name'}
- call: autoscaling.create_or_update_tags
  with:
    Tags:
    - {Key: env, Value: prod, ResourceId: eks-managed-gpu-12cae5ca-658de17e-ec3a-4314-9a9b-b01779c147c7, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: k8s.io/cluster-autoscaler/node-template/label/accelerator, Value: nvidia, ResourceId: eks-managed-gpu-12cae5ca-658de17e-ec3a-4314-9a9b-b01779c147c7, ResourceType: auto-scaling-group,
      PropagateAtLaunch: false}
    - {Key: k8s.io/cluster-autoscaler/node-template/taint/nvidia.com/gpu, Value: 'true:NoSchedule', ResourceId: eks-managed-gpu-12cae5ca-658de17e-ec3a-4314-9a9b-b01779c147c7,
      ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: eks-managed-gpu-12cae5ca-658de17e-ec3a-4314-9a9b-b01779c147c7, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: eks-managed-gpu-12cae5ca-658de17e-ec3a-4314-9a9b-b01779c147c7, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: managed-gpu, ResourceId: eks-managed-gpu-12cae5ca-658de17e-ec3a-4314-9a9b-b01779c147c7, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: 1b2d2a78/t3NJC5ocfNiWtMrlt6hx, ResourceId: eks-managed-gpu-12cae5ca-658de17e-ec3a-4314-9a9b-b01779c147c7, ResourceType: auto-scaling-group,
      PropagateAtLaunch: false}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: eks-managed-gpu-12cae5ca-658de17e-ec3a-4314-9a9b-b01779c147c7, ScalingProcesses: [AZRebalance]}
- call: ec2.describe_images
  with: {Owners: [092701018921], Filters: [{Name: name, Values: [bottlerocket-aws-k8s-1.33-aarch64-v1.52.0-d6781558]}]}
  finds: {ami-00000000000000020: 'Images[0].ImageId'}
- call: ec2.create_launch_template
  with:
    LaunchTemplateName: prod-managed-bottlerocket-7680b2ce
    VersionDescription: first version [nodeyard k8s=1.33 source=691f2928 release=1.52.0-d6781558 version=1 since=1 fp=1:a53cf3735385 content=6864643b]
    LaunchTemplateData:
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}, {DeviceName: /dev/xvdb,
          Ebs: {VolumeSize: 50, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-managed-bottlerocket}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {
            Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: fc0ef5fe/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: managed-bottlerocket}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-managed-bottlerocket}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned},
          {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: fc0ef5fe/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: managed-bottlerocket}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-managed-bottlerocket}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: fc0ef5fe/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: managed-bottlerocket}]}
      UserData: |
        [settings.kubernetes]
        max-pods = 110
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: env, Value: prod}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 184776e4/t3NJtMrlt6hx},
          {Key: 'nodeyard:managed-by', Value: cli}, {Key: 'nodeyard:pool', Value: managed-bottlerocket}]}]
    ClientToken: fba6185c-8740-40f2-989c-7fa69de92326
  finds: {lt-00000000000000021: LaunchTemplate.LaunchTemplateId}
- call: eks.create_nodegroup
  with:
    clusterName: prod
    nodegroupName: managed-bottlerocket-9ca2fe56
    scalingConfig: {minSize: 1, maxSize: 3, desiredSize: 1}
    subnets: [subnet-00000000000000004, subnet-00000000000000005]
    instanceTypes: [m6g.large]
    nodeRole: arn:aws:iam::123456789012:role/prod-node
    capacityType: ON_DEMAND
    launchTemplate: {id: lt-00000000000000021, version: '1'}
    updateConfig: {maxUnavailable: 1}
    tags: {env: prod, 'nodeyard:cluster': prod, 'nodeyard:pool': managed-bottlerocket, 'nodeyard:keys': 184776e4/t3NJtMrlt6hx, 'nodeyard:managed-by': cli}
    amiType: BOTTLEROCKET_ARM_64
    version: '1.33'
    releaseVersion: 1.52.0-d6781558
    clientRequestToken: 931370b6-d322-4d3b-acca-f93181aab38d
- call: eks.describe_nodegroup
  after: 1.0
  with: {clusterName: prod, nodegroupName: managed-bottlerocket-9ca2fe56}
  finds: {eks-managed-bottlerocket-9ca2fe56-ae55cdff-34ab-48fd-8a68-e88e0ad40415: 'nodegroup.resources.autoScalingGroups[0].name'}
- call: autoscaling.create_or_update_tags
  with:
    Tags:
    - {Key: env, Value: prod, ResourceId: eks-managed-bottlerocket-9ca2fe56-ae55cdff-34ab-48fd-8a68-e88e0ad40415, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: eks-managed-bottlerocket-9ca2fe56-ae55cdff-34ab-48fd-8a68-e88e0ad40415, ResourceType: auto-scaling-group,
      PropagateAtLaunch: true}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: eks-managed-bottlerocket-9ca2fe56-ae55cdff-34ab-48fd-8a68-e88e0ad40415, ResourceType: auto-scaling-group,
      PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: managed-bottlerocket, ResourceId: eks-managed-bottlerocket-9ca2fe56-ae55cdff-34ab-48fd-8a68-e88e0ad40415, ResourceType: auto-scaling-group,
      PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: 184776e4/t3NJtMrlt6hx, ResourceId: eks-managed-bottlerocket-9ca2fe56-ae55cdff-34ab-48fd-8a68-e88e0ad40415, ResourceType: auto-scaling-group,
      PropagateAtLaunch: false}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: eks-managed-bottlerocket-9ca2fe56-ae55cdff-34ab-48fd-8a68-e88e0ad40415, ScalingProcesses: [AZRebalance]}
- call: ec2.describe_images
  with: {Owners: [099720109477], Filters: [{Name: name, Values: [ubuntu-eks/k8s_1.33/images/hvm-ssd-gp3/ubuntu-noble-24.04-amd64-server-20260101]}]}
  finds: {ami-00000000000000023: 'Images[0].ImageId'}
- call: ec2.create_launch_template
  with:
    LaunchTemplateName: prod-managed-ubuntu-6e163330
    VersionDescription: first version [nodeyard k8s=1.33 source=c038acee image=ami-00000000000000023 version=1 since=1 fp=1:0f40c558d734 content=ddf74a51]
    LaunchTemplateData:
      ImageId: ami-00000000000000023
      BlockDeviceMappings: [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 50, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      KeyName: prod
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-managed-ubuntu}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: d1c185c3/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: managed-ubuntu}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-managed-ubuntu}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned},
          {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: d1c185c3/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: managed-ubuntu}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-managed-ubuntu}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: d1c185c3/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: managed-ubuntu}]}
      UserData: |
        MIME-Version: 1.0
        Content-Type: multipart/mixed; boundary="==NODEYARD=="

        --==NODEYARD==
        Content-Type: text/x-shellscript
        Content-Disposition: attachment; filename="zz-nodeyard-bootstrap.sh"

        #!/bin/bash
        set -o errexit
        /etc/eks/bootstrap.sh prod \
          --apiserver-endpoint https://127.0.0.1:1 \
          --b64-cluster-ca LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSHJNSUdlb0FNQ0FRSUNBUUV3QlFZREsyVndNQlV4RXpBUkJnTlZCQU1NQ210MVltVnlibVYwWlhNd0hoY04KTWpVd01UQXhNREF3TURBd1doY05ORFV3TVRBeE1EQXdNREF3V2pBVk1STXdFUVlEVlFRRERBcHJkV0psY201bApkR1Z6TUNvd0JRWURLMlZ3QXlFQVJOTXR2YVV5UU40U1hDYVJsQWtIZGZsRzNyZWg0a3ZvNHgzNmNxUGdZVENqCkV6QVJNQThHQTFVZEV3RUIvd1FGTUFNQkFmOHdCUVlESzJWd0EwRUFMRzVyR1pJWllCTGlQTTFQRTNFR0ZNV2cKNUcxeGJIbG1IZUxKM0Q0VjdZM0lLakh0ZGtjZ0JrSHlSNExEL0ZEV3dSNVk1b2xmZ2E4MGxBY3lTZGFFRHc9PQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg== \
          --dns-cluster-ip 172.20.0.10 \
          --use-max-pods false \
          --kubelet-extra-args '--node-labels=os=ubuntu --max-pods=110'

        --==NODEYARD==--
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: env, Value: prod}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 74088c80/t3NJtMrlt6hx},
          {Key: 'nodeyard:managed-by', Value: cli}, {Key: 'nodeyard:pool', Value: managed-ubuntu}]}]
    ClientToken: 7b6145ce-f8a0-4282-840c-2103a624cccc
  finds: {lt-00000000000000024: LaunchTemplate.LaunchTemplateId}
- call: eks.create_nodegroup
  with:
    clusterName: prod
    nodegroupName: managed-ubuntu-b30b9b53
    scalingConfig: {minSize: 1, maxSize: 3, desiredSize: 1}
    subnets: [subnet-00000000000000004, subnet-00000000000000005]
    instanceTypes: [m5.large]
    nodeRole: arn:aws:iam::123456789012:role/prod-node
    capacityType: ON_DEMAND
    launchTemplate: {id: lt-00000000000000024, version: '1'}
    updateConfig: {maxUnavailable: 1}
    tags: {env: prod, 'nodeyard:cluster': prod, 'nodeyard:pool': managed-ubuntu, 'nodeyard:keys': 74088c80/t3NJtMrlt6hx, 'nodeyard:managed-by': cli}
    labels: {os: ubuntu}
    clientRequestToken: 9150ed4d-3dc8-4453-ad8b-c91630e17655
- call: eks.describe_nodegroup
  after: 1.0
  with: {clusterName: prod, nodegroupName: managed-ubuntu-b30b9b53}
  finds: {eks-managed-ubuntu-b30b9b53-964ddb77-6025-40ae-b535-45792da44da1: 'nodegroup.resources.autoScalingGroups[0].name'}
- call: autoscaling.create_or_update_tags
  with:
    Tags:
    - {Key: env, Value: prod, ResourceId: eks-managed-ubuntu-b30b9b53-964ddb77-6025-40ae-b535-45792da44da1, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: k8s.io/cluster-autoscaler/node-template/label/os, Value: ubuntu, ResourceId: eks-managed-ubuntu-b30b9b53-964ddb77-6025-40ae-b535-45792da44da1, ResourceType: auto-scaling-group,
      PropagateAtLaunch: false}
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: eks-managed-ubuntu-b30b9b53-964ddb77-6025-40ae-b535-45792da44da1, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: eks-managed-ubuntu-b30b9b53-964ddb77-6025-40ae-b535-45792da44da1, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: managed-ubuntu, ResourceId: eks-managed-ubuntu-b30b9b53-964ddb77-6025-40ae-b535-45792da44da1, ResourceType: auto-scaling-group,
      PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: 1b761ecd/t3NJoe9TtMrlt6hx, ResourceId: eks-managed-ubuntu-b30b9b53-964ddb77-6025-40ae-b535-45792da44da1, ResourceType: auto-scaling-group,
      PropagateAtLaunch: false}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: eks-managed-ubuntu-b30b9b53-964ddb77-6025-40ae-b535-45792da44da1, ScalingProcesses: [AZRebalance]}
- call: ec2.create_launch_template
  with:
    LaunchTemplateName: prod-mixed-88678c2b
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:b96af1261f79 content=25b06f08]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 50, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}},
        {DeviceName: /dev/xvdc, Ebs: {VolumeSize: 100, VolumeType: io2, Iops: 1000, Encrypted: false, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 2, InstanceMetadataTags: disabled}
      KeyName: prod
      Monitoring: {Enabled: true}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-mixed}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: cc5de57a/t3NJGCertMrlt6hxyosi}, {Key: 'nodeyard:pool', Value: mixed}, {Key: team, Value: équipe}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-mixed}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: cc5de57a/t3NJGCertMrlt6hxyosi}, {Key: 'nodeyard:pool', Value: mixed}, {Key: team, Value: équipe}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-mixed}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: cc5de57a/t3NJGCertMrlt6hxyosi}, {Key: 'nodeyard:pool', Value: mixed}, {Key: team, Value: équipe}]}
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
              kubeReserved:
                cpu: "1"
              maxPods: 110
              memoryThrottlingFactor: 0.8
            flags:
            - --node-labels=workload=general
            - --register-with-taints=spare:PreferNoSchedule
            - --image-gc-high-threshold=90

        --==NODEYARD==
        Content-Type: text/x-shellscript

        #!/bin/bash
        set -o errexit
        install -D -m 0600 /dev/null /etc/sysctl.d/90.conf
        printf %s 'fs.inotify.max_user_watches = 524288
        ' > /etc/sysctl.d/90.conf
        chmod 0600 /etc/sysctl.d/90.conf
        sysctl --system

        --==NODEYARD==
        Content-Type: text/x-shellscript; charset="utf-8"
        Content-Transfer-Encoding: base64

        IyEvYmluL2Jhc2gKc2V0IC1vIGVycmV4aXQKaW5zdGFsbCAtRCAtbSAwNjAwIC9kZXYvbnVsbCAv
        dmFyL2xpYi9ub2RleWFyZC9wb3N0LWNvbW1hbmRzLnNoCnByaW50ZiAlcyAnIyEvYmluL2Jhc2gK
        c2V0IC1vIGVycmV4aXQKbG9nZ2VyICJrdWJlbGV0IGhhcyBzdGFydGVkIOKckyIKJyA+IC92YXIv
        bGliL25vZGV5YXJkL3Bvc3QtY29tbWFuZHMuc2gKY2htb2QgMDcwMCAvdmFyL2xpYi9ub2RleWFy
        ZC9wb3N0LWNvbW1hbmRzLnNoCnN5c3RlbWQtcnVuIC0tbm8tYmxvY2sgLS11bml0PW5vZGV5YXJk
        LXBvc3QtY29tbWFuZHMgLS1wcm9wZXJ0eT1UeXBlPW9uZXNob3QgLS1wcm9wZXJ0eT1BZnRlcj1u
        b2RlYWRtLXJ1bi5zZXJ2aWNlIC9iaW4vYmFzaCAvdmFyL2xpYi9ub2RleWFyZC9wb3N0LWNvbW1h
        bmRzLnNoCg==

        --==NODEYARD==--
      MaintenanceOptions: {AutoRecovery: disabled}
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: env, Value: prod}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 5efd0642/t3NJtMrlt6hxyosi},
          {Key: 'nodeyard:managed-by', Value: cli}, {Key: 'nodeyard:pool', Value: mixed}, {Key: team, Value: équipe}]}]
    ClientToken: 0139f926-5c1c-4b37-944c-ce636b1593bd
  finds: {lt-00000000000000026: LaunchTemplate.LaunchTemplateId}
- call: autoscaling.create_auto_scaling_group
  with:
    AutoScalingGroupName: prod-mixed-88678c2b
    MinSize: 2
    MaxSize: 6
    DesiredCapacity: 2
    Tags:
    - {Key: env, Value: prod, ResourceId: prod-mixed-88678c2b, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true', ResourceId: prod-mixed-88678c2b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: k8s.io/cluster-autoscaler/node-template/label/workload, Value: general, ResourceId: prod-mixed-88678c2b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: k8s.io/cluster-autoscaler/node-template/taint/spare, Value: ':PreferNoSchedule', ResourceId: prod-mixed-88678c2b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: k8s.io/cluster-autoscaler/prod, Value: owned, ResourceId: prod-mixed-88678c2b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: kubernetes.io/cluster/prod, Value: owned, ResourceId: prod-mixed-88678c2b, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: prod-mixed-88678c2b, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: add0c370/t3NJXEeiPlCzKCiz8jCaGCertMrlt6hxyosi, ResourceId: prod-mixed-88678c2b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: prod-mixed-88678c2b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: mixed, ResourceId: prod-mixed-88678c2b, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:type-order', Value: f3609ec6, ResourceId: prod-mixed-88678c2b, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: team, Value: équipe, ResourceId: prod-mixed-88678c2b, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    VPCZoneIdentifier: subnet-00000000000000004,subnet-00000000000000005
    CapacityRebalance: false
    MixedInstancesPolicy: {LaunchTemplate: {LaunchTemplateSpecification: {LaunchTemplateId: lt-00000000000000026, Version: '1'}, Overrides: [{InstanceType: m6a.large},
          {InstanceType: m5.large}]}, InstancesDistribution: {OnDemandAllocationStrategy: prioritized, OnDemandBaseCapacity: 1, OnDemandPercentageAboveBaseCapacity: 0,
        SpotAllocationStrategy: lowest-price, SpotMaxPrice: '0.2', SpotInstancePools: 2}}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: prod-mixed-88678c2b, ScalingProcesses: [AZRebalance]}
- call: ec2.describe_images
  after: 1.0
  with: {Owners: [092701018921], Filters: [{Name: name, Values: [bottlerocket-aws-k8s-1.33-fips-x86_64-v1.52.0-d6781558]}]}
  finds: {ami-00000000000000027: 'Images[0].ImageId'}
- call: ec2.create_launch_template
  with:
    LaunchTemplateName: prod-bottlerocket-e463bad7
    VersionDescription: first version [nodeyard k8s=1.33 source=b5a34187 image=ami-00000000000000027 release=1.52.0-d6781558 version=1 since=1 fp=1:4fa7728dc095 content=b4aff37d]
    LaunchTemplateData:
      ImageId: ami-00000000000000027
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}, {DeviceName: /dev/xvdb,
          Ebs: {VolumeSize: 50, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      KeyName: prod
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-bottlerocket}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 2404904b/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: bottlerocket}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-bottlerocket}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned},
          {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 2404904b/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: bottlerocket}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-bottlerocket}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 2404904b/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: bottlerocket}]}
      UserData: |
        [settings.kernel.sysctl]
        "vm.max_map_count" = "262144"

        [settings.kubernetes]
        api-server = "https://127.0.0.1:1"
        cluster-certificate = "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSHJNSUdlb0FNQ0FRSUNBUUV3QlFZREsyVndNQlV4RXpBUkJnTlZCQU1NQ210MVltVnlibVYwWlhNd0hoY04KTWpVd01UQXhNREF3TURBd1doY05ORFV3TVRBeE1EQXdNREF3V2pBVk1STXdFUVlEVlFRRERBcHJkV0psY201bApkR1Z6TUNvd0JRWURLMlZ3QXlFQVJOTXR2YVV5UU40U1hDYVJsQWtIZGZsRzNyZWg0a3ZvNHgzNmNxUGdZVENqCkV6QVJNQThHQTFVZEV3RUIvd1FGTUFNQkFmOHdCUVlESzJWd0EwRUFMRzVyR1pJWllCTGlQTTFQRTNFR0ZNV2cKNUcxeGJIbG1IZUxKM0Q0VjdZM0lLakh0ZGtjZ0JrSHlSNExEL0ZEV3dSNVk1b2xmZ2E4MGxBY3lTZGFFRHc9PQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg=="
        cluster-dns-ip = "172.20.0.10"
        cluster-name = "prod"
        max-pods = 110
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: env, Value: prod}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: dd53c967/t3NJtMrlt6hx},
          {Key: 'nodeyard:managed-by', Value: cli}, {Key: 'nodeyard:pool', Value: bottlerocket}]}]
    ClientToken: e65986d2-090c-428e-b224-84ebb94de1a3
  finds: {lt-00000000000000028: LaunchTemplate.LaunchTemplateId}
- call: autoscaling.create_auto_scaling_group
  with:
    AutoScalingGroupName: prod-bottlerocket-e463bad7
    MinSize: 1
    MaxSize: 3
    DesiredCapacity: 1
    Tags:
    - {Key: env, Value: prod, ResourceId: prod-bottlerocket-e463bad7, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true', ResourceId: prod-bottlerocket-e463bad7, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: k8s.io/cluster-autoscaler/prod, Value: owned, ResourceId: prod-bottlerocket-e463bad7, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: kubernetes.io/cluster/prod, Value: owned, ResourceId: prod-bottlerocket-e463bad7, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: prod-bottlerocket-e463bad7, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: bd045743/t3NJXEei8jCaGCertMrlt6hx, ResourceId: prod-bottlerocket-e463bad7, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: prod-bottlerocket-e463bad7, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: bottlerocket, ResourceId: prod-bottlerocket-e463bad7, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    VPCZoneIdentifier: subnet-00000000000000004,subnet-00000000000000005
    CapacityRebalance: true
    MixedInstancesPolicy: {LaunchTemplate: {LaunchTemplateSpecification: {LaunchTemplateId: lt-00000000000000028, Version: '1'}, Overrides: [{InstanceType: m5.large}]},
      InstancesDistribution: {OnDemandAllocationStrategy: prioritized, OnDemandBaseCapacity: 0, OnDemandPercentageAboveBaseCapacity: 0, SpotAllocationStrategy: price-capacity-optimized}}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: prod-bottlerocket-e463bad7, ScalingProcesses: [AZRebalance]}
- call: ec2.describe_images
  after: 1.0
  with: {Owners: ['602401143452'], Filters: [{Name: name, Values: [amazon-eks-node-1.32-v20260101]}]}
  finds: {ami-00000000000000029: 'Images[0].ImageId'}
- call: ec2.create_launch_template
  with:
    LaunchTemplateName: prod-al2-d22daf6d
    VersionDescription: first version [nodeyard k8s=1.32 source=f1530062 image=ami-00000000000000029 release=1.32.6-20260101 version=1 since=1 fp=1:873642f7d6f7 content=5e29eb25]
    LaunchTemplateData:
      ImageId: ami-00000000000000029
      InstanceType: m5.xlarge
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      NetworkInterfaces: [{DeviceIndex: 0, Groups: [sg-00000000000000007], DeleteOnTermination: true, AssociatePublicIpAddress: true}]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: optional, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      EnclaveOptions: {Enabled: true}
      Placement: {GroupName: prod, Tenancy: dedicated}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-al2}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 84344f9a/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: al2}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-al2}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 84344f9a/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: al2}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-al2}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 84344f9a/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: al2}]}
      UserData: |
        MIME-Version: 1.0
        Content-Type: multipart/mixed; boundary="==NODEYARD=="

        --==NODEYARD==
        Content-Type: text/x-shellscript
        Content-Disposition: attachment; filename="zz-nodeyard-bootstrap.sh"

        #!/bin/bash
        set -o errexit
        /etc/eks/bootstrap.sh prod \
          --apiserver-endpoint https://127.0.0.1:1 \
          --b64-cluster-ca LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSHJNSUdlb0FNQ0FRSUNBUUV3QlFZREsyVndNQlV4RXpBUkJnTlZCQU1NQ210MVltVnlibVYwWlhNd0hoY04KTWpVd01UQXhNREF3TURBd1doY05ORFV3TVRBeE1EQXdNREF3V2pBVk1STXdFUVlEVlFRRERBcHJkV0psY201bApkR1Z6TUNvd0JRWURLMlZ3QXlFQVJOTXR2YVV5UU40U1hDYVJsQWtIZGZsRzNyZWg0a3ZvNHgzNmNxUGdZVENqCkV6QVJNQThHQTFVZEV3RUIvd1FGTUFNQkFmOHdCUVlESzJWd0EwRUFMRzVyR1pJWllCTGlQTTFQRTNFR0ZNV2cKNUcxeGJIbG1IZUxKM0Q0VjdZM0lLakh0ZGtjZ0JrSHlSNExEL0ZEV3dSNVk1b2xmZ2E4MGxBY3lTZGFFRHc9PQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg== \
          --use-max-pods false \
          --kubelet-extra-args --max-pods=110 \
          --dns-cluster-ip 172.20.0.10

        --==NODEYARD==--
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: env, Value: prod}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: b6a036d8/t3NJtMrlt6hx},
          {Key: 'nodeyard:managed-by', Value: cli}, {Key: 'nodeyard:pool', Value: al2}]}]
    ClientToken: 12b34fa1-e846-4a96-a56d-2ea9daa4ffdc
  finds: {lt-00000000000000030: LaunchTemplate.LaunchTemplateId}
- call: autoscaling.create_auto_scaling_group
  with:
    AutoScalingGroupName: prod-al2-d22daf6d
    MinSize: 1
    MaxSize: 3
    DesiredCapacity: 1
    Tags:
    - {Key: env, Value: prod, ResourceId: prod-al2-d22daf6d, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true', ResourceId: prod-al2-d22daf6d, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: k8s.io/cluster-autoscaler/prod, Value: owned, ResourceId: prod-al2-d22daf6d, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: kubernetes.io/cluster/prod, Value: owned, ResourceId: prod-al2-d22daf6d, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: prod-al2-d22daf6d, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: 503e4443/t3NJXEei8jCaGCertMrlt6hx, ResourceId: prod-al2-d22daf6d, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: prod-al2-d22daf6d, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: al2, ResourceId: prod-al2-d22daf6d, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    VPCZoneIdentifier: subnet-00000000000000004,subnet-00000000000000005
    CapacityRebalance: false
    LaunchTemplate: {LaunchTemplateId: lt-00000000000000030, Version: '1'}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: prod-al2-d22daf6d, ScalingProcesses: [AZRebalance]}
- call: ec2.describe_images
  after: 1.0
  with: {Owners: ['957547624766'], Filters: [{Name: name, Values: [Windows_Server-2022-English-Full-EKS_Optimized-1.33-2026.01.01]}]}
  finds: {ami-00000000000000031: 'Images[0].ImageId'}
- call: ec2.create_launch_template
  with:
    LaunchTemplateName: prod-windows-8354b29c
    VersionDescription: first version [nodeyard k8s=1.33 source=d26b04fd image=ami-00000000000000031 version=1 since=1 fp=1:6eb449d497e7 content=5cd9e7b4]
    LaunchTemplateData:
      ImageId: ami-00000000000000031
      InstanceType: m5.large
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-windows'}
      BlockDeviceMappings: [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 50, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-windows}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 7e51e94d/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: windows}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-windows}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 7e51e94d/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: windows}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-windows}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 7e51e94d/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: windows}]}
      UserData: |
        <powershell>
        & "$env:ProgramFiles\Amazon\EKS\Start-EKSBootstrap.ps1" -EKSClusterName 'prod' -APIServerEndpoint 'https://127.0.0.1:1' -Base64ClusterCA 'LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSHJNSUdlb0FNQ0FRSUNBUUV3QlFZREsyVndNQlV4RXpBUkJnTlZCQU1NQ210MVltVnlibVYwWlhNd0hoY04KTWpVd01UQXhNREF3TURBd1doY05ORFV3TVRBeE1EQXdNREF3V2pBVk1STXdFUVlEVlFRRERBcHJkV0psY201bApkR1Z6TUNvd0JRWURLMlZ3QXlFQVJOTXR2YVV5UU40U1hDYVJsQWtIZGZsRzNyZWg0a3ZvNHgzNmNxUGdZVENqCkV6QVJNQThHQTFVZEV3RUIvd1FGTUFNQkFmOHdCUVlESzJWd0EwRUFMRzVyR1pJWllCTGlQTTFQRTNFR0ZNV2cKNUcxeGJIbG1IZUxKM0Q0VjdZM0lLakh0ZGtjZ0JrSHlSNExEL0ZEV3dSNVk1b2xmZ2E4MGxBY3lTZGFFRHc9PQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==' -DNSClusterIP '172.20.0.10' -ServiceCIDR '172.20.0.0/16' -KubeletExtraArgs '--max-pods=110'
        </powershell>
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: env, Value: prod}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: a35a9676/t3NJtMrlt6hx},
          {Key: 'nodeyard:managed-by', Value: cli}, {Key: 'nodeyard:pool', Value: windows}]}]
    ClientToken: 8c5ec088-fe42-4d42-a431-85bdceb8afba
  finds: {lt-00000000000000032: LaunchTemplate.LaunchTemplateId}
- call: eks.create_access_entry
  with: {clusterName: prod, principalArn: 'arn:aws:iam::123456789012:role/prod-windows', type: EC2_WINDOWS, clientRequestToken: f1e32c7b-4a71-4a6e-8642-f3350486c546}
- call: autoscaling.create_auto_scaling_group
  with:
    AutoScalingGroupName: prod-windows-8354b29c
    MinSize: 1
    MaxSize: 3
    DesiredCapacity: 1
    Tags:
    - {Key: env, Value: prod, ResourceId: prod-windows-8354b29c, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true', ResourceId: prod-windows-8354b29c, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: k8s.io/cluster-autoscaler/prod, Value: owned, ResourceId: prod-windows-8354b29c, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: kubernetes.io/cluster/prod, Value: owned, ResourceId: prod-windows-8354b29c, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: prod-windows-8354b29c, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:keys', Value: 63808854/t3NJXEei8jCaGCertMrlt6hx, ResourceId: prod-windows-8354b29c, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: prod-windows-8354b29c, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: windows, ResourceId: prod-windows-8354b29c, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    VPCZoneIdentifier: subnet-00000000000000004,subnet-00000000000000005
    CapacityRebalance: false
    LaunchTemplate: {LaunchTemplateId: lt-00000000000000032, Version: '1'}
- call: autoscaling.suspend_processes
  with: {AutoScalingGroupName: prod-windows-8354b29c, ScalingProcesses: [AZRebalance]}
- call: ec2.create_launch_template
  after: 1.0
  with:
    LaunchTemplateName: prod-fleet-708f65d8
    VersionDescription: first version [nodeyard k8s=1.33 source=c30b5e8d image=ami-00000000000000011 release=1.33.6-20260101 version=1 since=1 fp=1:78d1e2fd0e8c content=85320857]
    LaunchTemplateData:
      ImageId: ami-00000000000000011
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 50, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      KeyName: prod
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-fleet}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 6298f04e/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: fleet}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-fleet}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 6298f04e/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: fleet}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-fleet}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: 6298f04e/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: fleet}]}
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
              maxPods: 110

        --==NODEYARD==
        Content-Type: text/x-shellscript

        #!/bin/sh
        echo kept

        --==NODEYARD==--
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: env, Value: prod}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: 76966815/t3NJtMrlt6hx},
          {Key: 'nodeyard:managed-by', Value: cli}, {Key: 'nodeyard:pool', Value: fleet}]}]
    ClientToken: e777f1dd-5933-46a5-8c67-4ee78edc5466
  finds: {lt-00000000000000033: LaunchTemplate.LaunchTemplateId}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000033], Tags: [{Key: 'nodeyard:size', Value: '2'}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000033], Tags: [{Key: 'nodeyard:launch', Value: seq=1 template=lt-00000000000000033 version=1 count=1 at=1768437009}, {Key: 'nodeyard:ledger',
        Value: ''}]}
- call: ec2.create_fleet
  with:
    Type: instant
    ClientToken: nodeyard-1-0ef91e6e525d4b9e70a6383c382cfb29
    LaunchTemplateConfigs:
    - LaunchTemplateSpecification: {LaunchTemplateId: lt-00000000000000033, Version: '1'}
      Overrides: [{InstanceType: m6a.large, SubnetId: subnet-00000000000000004, Priority: 0.0}, {InstanceType: m6a.large, SubnetId: subnet-00000000000000005, Priority: 0.0},
        {InstanceType: m5.large, SubnetId: subnet-00000000000000004, Priority: 1.0}, {InstanceType: m5.large, SubnetId: subnet-00000000000000005, Priority: 1.0}]
    TargetCapacitySpecification: {TotalTargetCapacity: 1, DefaultTargetCapacityType: on-demand}
    OnDemandOptions: {AllocationStrategy: lowest-price}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000033], Tags: [{Key: 'nodeyard:launch', Value: seq=2 template=lt-00000000000000033 version=1 count=1 spot=1 at=1768437009}, {
        Key: 'nodeyard:ledger', Value: seq=1 expected=1 launched=1768437009 new=1}]}
- call: ec2.create_fleet
  with:
    Type: instant
    ClientToken: nodeyard-2-72172237cb9e48ea2d634a6afb520efe
    LaunchTemplateConfigs:
    - LaunchTemplateSpecification: {LaunchTemplateId: lt-00000000000000033, Version: '1'}
      Overrides: [{InstanceType: m6a.large, SubnetId: subnet-00000000000000004, Priority: 0.0}, {InstanceType: m6a.large, SubnetId: subnet-00000000000000005, Priority: 0.0},
        {InstanceType: m5.large, SubnetId: subnet-00000000000000004, Priority: 1.0}, {InstanceType: m5.large, SubnetId: subnet-00000000000000005, Priority: 1.0}]
    TargetCapacitySpecification: {TotalTargetCapacity: 1, DefaultTargetCapacityType: spot}
    SpotOptions: {AllocationStrategy: price-capacity-optimized}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000033], Tags: [{Key: 'nodeyard:ledger', Value: seq=2 expected=2 launched=1768437009 new=2}]}
- call: ec2.create_launch_template
  after: 1.0
  with:
    LaunchTemplateName: prod-custom-76919b6d
    VersionDescription: first version [nodeyard k8s=1.32 source=0375e900 image=ami-00000000000000008 version=1 since=1 fp=1:d48d2158f1aa content=2eef645e secret=1]
    LaunchTemplateData:
      ImageId: ami-00000000000000008
      IamInstanceProfile: {Arn: 'arn:aws:iam::123456789012:instance-profile/prod-node'}
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 50, VolumeType: gp3, Iops: 3000, Throughput: 125, Encrypted: true, DeleteOnTermination: true}}]
      SecurityGroupIds: [sg-00000000000000006, sg-00000000000000007]
      MetadataOptions: {HttpEndpoint: enabled, HttpTokens: required, HttpPutResponseHopLimit: 1, InstanceMetadataTags: disabled}
      KeyName: prod
      Monitoring: {Enabled: false}
      TagSpecifications:
      - {ResourceType: instance, Tags: [{Key: Name, Value: prod-custom}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: aa439cd4/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: custom}]}
      - {ResourceType: network-interface, Tags: [{Key: Name, Value: prod-custom}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: aa439cd4/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: custom}]}
      - {ResourceType: volume, Tags: [{Key: Name, Value: prod-custom}, {Key: env, Value: prod}, {Key: kubernetes.io/cluster/prod, Value: owned}, {Key: 'nodeyard:cluster',
            Value: prod}, {Key: 'nodeyard:keys', Value: aa439cd4/t3NJGCertMrlt6hx}, {Key: 'nodeyard:pool', Value: custom}]}
      UserData: |
        #!/bin/bash
        /etc/eks/bootstrap.sh prod
    TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: env, Value: prod}, {Key: 'nodeyard:cluster', Value: prod}, {Key: 'nodeyard:keys', Value: e3ca7797/t3NJtMrlt6hx},
          {Key: 'nodeyard:managed-by', Value: cli}, {Key: 'nodeyard:pool', Value: custom}]}]
    ClientToken: 56686342-1fd6-4a3b-a380-39ffa54ab1ea
  finds: {lt-00000000000000034: LaunchTemplate.LaunchTemplateId}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000034], Tags: [{Key: 'nodeyard:size', Value: '1'}]}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000034], Tags: [{Key: 'nodeyard:launch', Value: seq=1 template=lt-00000000000000034 version=1 type=m5.large subnet=subnet-00000000000000004
          count=1 at=1768437010}, {Key: 'nodeyard:ledger', Value: ''}]}
- call: ec2.run_instances
  with: {LaunchTemplate: {LaunchTemplateId: lt-00000000000000034, Version: '1'}, InstanceType: m5.large, MinCount: 1, MaxCount: 1, ClientToken: nodeyard-1-f4e824a336fcf07c0806827fb082bd1a,
    SubnetId: subnet-00000000000000004}
- call: ec2.create_tags
  with: {Resources: [lt-00000000000000034], Tags: [{Key: 'nodeyard:ledger', Value: seq=1 expected=1 launched=1768437010 new=1}]}
- call: ec2.describe_images
  after: 1.0
  with: {Owners: ['602401143452'], Filters: [{Name: name, Values: [amazon-eks-node-al2023-x86_64-standard-1.32-v20260101]}]}
  finds: {ami-00000000000000035: 'Images[0].ImageId'}
- call: autoscaling.create_or_update_tags
  with:
    Tags:
    - {Key: 'nodeyard:baseline', Value: k8s=1.32 source=bc2d9dee image=ami-00000000000000035 release=1.32.6-20260101 intent=708944a1129b, ResourceId: old-group, ResourceType: auto-scaling-group,
      PropagateAtLaunch: false}
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: old-group, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: old-group, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: adopted-group, ResourceId: old-group, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: env, Value: prod, ResourceId: old-group, ResourceType: auto-scaling-group, PropagateAtLaunch: true}, {Key: 'nodeyard:keys', Value: f8fc3d4c/t3NJtMrlt6hx,
        ResourceId: old-group, ResourceType: auto-scaling-group, PropagateAtLaunch: false}]}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [old-group]}, {Name: instance-state-name, Values: [pending, running]}]}
  finds: {i-07cbd7025e28bc9ff: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId', vol-0c167733f9a9e4310: 'sort_by(Reservations[].Instances[],
      &to_string(LaunchTime))[0].BlockDeviceMappings[0].Ebs.VolumeId', eni-0e245a4600004884c: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].NetworkInterfaces[0].NetworkInterfaceId'}
- call: ec2.create_tags
  with: {Resources: [eni-0e245a4600004884c, vol-0c167733f9a9e4310, i-07cbd7025e28bc9ff], Tags: [{Key: env, Value: prod}, {Key: 'nodeyard:cluster', Value: prod}, {
        Key: 'nodeyard:keys', Value: f8fc3d4c/t3NJtMrlt6hx}, {Key: 'nodeyard:pool', Value: adopted-group}]}
- call: ec2.describe_images
  with: {Owners: ['602401143452'], Filters: [{Name: name, Values: [amazon-eks-node-al2023-x86_64-standard-1.33-v20251201]}]}
  finds: {ami-00000000000000037: 'Images[0].ImageId'}
- call: eks.describe_nodegroup
  with: {clusterName: prod, nodegroupName: old-node-group}
  finds: {eks-old-node-group-559b5975-b2d6-40af-b13b-32b798363189: 'nodegroup.resources.autoScalingGroups[0].name'}
- call: autoscaling.create_or_update_tags
  with:
    Tags:
    - {Key: 'nodeyard:cluster', Value: prod, ResourceId: eks-old-node-group-559b5975-b2d6-40af-b13b-32b798363189, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
    - {Key: 'nodeyard:managed-by', Value: cli, ResourceId: eks-old-node-group-559b5975-b2d6-40af-b13b-32b798363189, ResourceType: auto-scaling-group, PropagateAtLaunch: false}
    - {Key: 'nodeyard:pool', Value: adopted-node-group, ResourceId: eks-old-node-group-559b5975-b2d6-40af-b13b-32b798363189, ResourceType: auto-scaling-group, PropagateAtLaunch: true}
- call: eks.describe_nodegroup
  with: {clusterName: prod, nodegroupName: old-node-group}
  finds: {'arn:aws:eks:us-east-1:123456789012:nodegroup/prod/old-node-group/559b5975-b2d6-40af-b13b-32b798363189': nodegroup.nodegroupArn}
- call: eks.tag_resource
  with: {resourceArn: 'arn:aws:eks:us-east-1:123456789012:nodegroup/prod/old-node-group/559b5975-b2d6-40af-b13b-32b798363189', tags: {'nodeyard:cluster': prod, 'nodeyard:pool': adopted-node-group,
      'nodeyard:managed-by': cli, 'nodeyard:baseline': k8s=1.33 source=c30b5e8d release=1.33.5-20251201 intent=4d73327cb1e7}}
- call: eks.tag_resource
  with: {resourceArn: 'arn:aws:eks:us-east-1:123456789012:nodegroup/prod/old-node-group/559b5975-b2d6-40af-b13b-32b798363189', tags: {env: prod, 'nodeyard:keys': cbb305b1/t3NJtMrlt6hx}}
- call: autoscaling.create_or_update_tags
  with: {Tags: [{Key: env, Value: prod, ResourceId: eks-old-node-group-559b5975-b2d6-40af-b13b-32b798363189, ResourceType: auto-scaling-group, PropagateAtLaunch: true},
      {Key: 'nodeyard:keys', Value: cbb305b1/t3NJtMrlt6hx, ResourceId: eks-old-node-group-559b5975-b2d6-40af-b13b-32b798363189, ResourceType: auto-scaling-group,
        PropagateAtLaunch: false}]}
- call: ec2.describe_instances
  with: {Filters: [{Name: 'tag:aws:autoscaling:groupName', Values: [eks-old-node-group-559b5975-b2d6-40af-b13b-32b798363189]}, {Name: instance-state-name, Values: [
          pending, running]}]}
  finds: {i-0b3ab1b2cdf26f517: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].InstanceId', vol-0a985ab61c5adf681: 'sort_by(Reservations[].Instances[],
      &to_string(LaunchTime))[0].BlockDeviceMappings[0].Ebs.VolumeId', eni-00bf9c0efb5816b74: 'sort_by(Reservations[].Instances[], &to_string(LaunchTime))[0].NetworkInterfaces[0].NetworkInterfaceId'}
- call: ec2.create_tags
  with: {Resources: [eni-00bf9c0efb5816b74, vol-0a985ab61c5adf681, i-0b3ab1b2cdf26f517], Tags: [{Key: env, Value: prod}, {Key: 'nodeyard:cluster', Value: prod}, {
        Key: 'nodeyard:keys', Value: cbb305b1/t3NJtMrlt6hx}, {Key: 'nodeyard:pool', Value: adopted-node-group}]}
