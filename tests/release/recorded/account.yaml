# Recorded from the release. Never edit or regenerate it.
- call: ec2.create_vpc
  with: {CidrBlock: 10.9.0.0/16}
  finds: {vpc-00000000000000001: Vpc.VpcId}
- call: ec2.modify_vpc_attribute
  with: {VpcId: vpc-00000000000000001, EnableDnsHostnames: {Value: true}}
- call: ec2.create_internet_gateway
  with: {}
  finds: {igw-00000000000000002: InternetGateway.InternetGatewayId}
- call: ec2.attach_internet_gateway
  with: {InternetGatewayId: igw-00000000000000002, VpcId: vpc-00000000000000001}
- call: ec2.create_route_table
  with: {VpcId: vpc-00000000000000001}
  finds: {rtb-00000000000000003: RouteTable.RouteTableId}
- call: ec2.create_route
  with: {RouteTableId: rtb-00000000000000003, DestinationCidrBlock: 0.0.0.0/0, GatewayId: igw-00000000000000002}
- call: ec2.create_subnet
  with: {VpcId: vpc-00000000000000001, AvailabilityZone: us-east-1a, CidrBlock: 10.9.0.0/19, TagSpecifications: [{ResourceType: subnet, Tags: [{Key: Name, Value: prod-a},
          {Key: zone, Value: a}, {Key: nodeyard.dev/discovery/prod, Value: prod}]}]}
  finds: {subnet-00000000000000004: Subnet.SubnetId}
- call: ec2.modify_subnet_attribute
  with: {SubnetId: subnet-00000000000000004, MapPublicIpOnLaunch: {Value: true}}
- call: ec2.associate_route_table
  with: {RouteTableId: rtb-00000000000000003, SubnetId: subnet-00000000000000004}
- call: ec2.create_subnet
  with: {VpcId: vpc-00000000000000001, AvailabilityZone: us-east-1b, CidrBlock: 10.9.32.0/19, TagSpecifications: [{ResourceType: subnet, Tags: [{Key: Name, Value: prod-b},
          {Key: zone, Value: b}, {Key: nodeyard.dev/discovery/prod, Value: prod}]}]}
  finds: {subnet-00000000000000005: Subnet.SubnetId}
- call: ec2.modify_subnet_attribute
  with: {SubnetId: subnet-00000000000000005, MapPublicIpOnLaunch: {Value: true}}
- call: ec2.associate_route_table
  with: {RouteTableId: rtb-00000000000000003, SubnetId: subnet-00000000000000005}
- call: ec2.create_key_pair
  with: {KeyName: prod, KeyType: ed25519}
- call: ec2.create_placement_group
  with: {GroupName: prod, Strategy: spread}
- call: iam.create_role
  with: {RoleName: prod-cluster, AssumeRolePolicyDocument: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"Service": "eks.amazonaws.com"},
      "Action": "sts:AssumeRole"}]}'}
- call: iam.attach_role_policy
  with: {RoleName: prod-cluster, PolicyArn: 'arn:aws:iam::aws:policy/AmazonEKSClusterPolicy'}
- call: iam.create_role
  with: {RoleName: prod-node, AssumeRolePolicyDocument: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"},
      "Action": "sts:AssumeRole"}]}'}
- call: iam.attach_role_policy
  with: {RoleName: prod-node, PolicyArn: 'arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy'}
- call: iam.attach_role_policy
  with: {RoleName: prod-node, PolicyArn: 'arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy'}
- call: iam.attach_role_policy
  with: {RoleName: prod-node, PolicyArn: 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly'}
- call: iam.create_instance_profile
  with: {InstanceProfileName: prod-node}
- call: iam.add_role_to_instance_profile
  with: {InstanceProfileName: prod-node, RoleName: prod-node}
- call: iam.create_role
  with: {RoleName: prod-windows, AssumeRolePolicyDocument: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"},
      "Action": "sts:AssumeRole"}]}'}
- call: iam.attach_role_policy
  with: {RoleName: prod-windows, PolicyArn: 'arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy'}
- call: iam.attach_role_policy
  with: {RoleName: prod-windows, PolicyArn: 'arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy'}
- call: iam.attach_role_policy
  with: {RoleName: prod-windows, PolicyArn: 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly'}
- call: iam.create_instance_profile
  with: {InstanceProfileName: prod-windows}
- call: iam.add_role_to_instance_profile
  with: {InstanceProfileName: prod-windows, RoleName: prod-windows}
- call: eks.create_cluster
  with: {name: prod, version: '1.33', roleArn: 'arn:aws:iam::123456789012:role/prod-cluster', resourcesVpcConfig: {subnetIds: [subnet-00000000000000004, subnet-00000000000000005]},
    kubernetesNetworkConfig: {serviceIpv4Cidr: 172.20.0.0/16}, accessConfig: {authenticationMode: API_AND_CONFIG_MAP}}
- call: eks.describe_cluster
  after: 1200
  with: {name: prod}
  finds: {sg-00000000000000006: cluster.resourcesVpcConfig.clusterSecurityGroupId}
- call: ec2.create_security_group
  with: {GroupName: nodes, Description: nodes, VpcId: vpc-00000000000000001, TagSpecifications: [{ResourceType: security-group, Tags: [{Key: Name, Value: prod-nodes},
          {Key: nodeyard.dev/discovery/prod, Value: prod}]}]}
  finds: {sg-00000000000000007: GroupId}
- call: ec2.authorize_security_group_ingress
  with: {GroupId: sg-00000000000000006, IpPermissions: [{IpProtocol: '-1', UserIdGroupPairs: [{GroupId: sg-00000000000000007}]}]}
- call: ec2.authorize_security_group_ingress
  with: {GroupId: sg-00000000000000007, IpPermissions: [{IpProtocol: '-1', UserIdGroupPairs: [{GroupId: sg-00000000000000006}]}]}
- call: ec2.authorize_security_group_ingress
  with: {GroupId: sg-00000000000000007, IpPermissions: [{IpProtocol: '-1', UserIdGroupPairs: [{GroupId: sg-00000000000000007}]}]}
- call: ec2.describe_images
  with: {Owners: ['602401143452'], Filters: [{Name: name, Values: [amazon-eks-node-1.32-v20251201]}]}
  finds: {ami-00000000000000008: 'Images[0].ImageId'}
- call: ssm.put_parameter
  with: {Name: /prod/image, Value: ami-00000000000000008, Type: String}
- call: ec2.create_launch_template
  with:
    LaunchTemplateName: old-group
    LaunchTemplateData:
      ImageId: ami-00000000000000008
      InstanceType: m5.large
      SecurityGroupIds: [sg-00000000000000006]
      IamInstanceProfile: {Name: prod-node}
      UserData: |
        #!/bin/bash
        /etc/eks/bootstrap.sh prod
  finds: {lt-00000000000000009: LaunchTemplate.LaunchTemplateId}
- call: autoscaling.create_auto_scaling_group
  with: {AutoScalingGroupName: old-group, LaunchTemplate: {LaunchTemplateName: old-group, Version: '1'}, MinSize: 1, MaxSize: 5, VPCZoneIdentifier: 'subnet-00000000000000004,subnet-00000000000000005',
    Tags: [{Key: kubernetes.io/cluster/prod, Value: owned, PropagateAtLaunch: true}]}
- call: eks.create_nodegroup
  with: {clusterName: prod, nodegroupName: old-node-group, nodeRole: 'arn:aws:iam::123456789012:role/prod-node', subnets: [subnet-00000000000000004, subnet-00000000000000005],
    instanceTypes: [m5.large], amiType: AL2023_x86_64_STANDARD, releaseVersion: 1.33.5-20251201, scalingConfig: {minSize: 1, maxSize: 5, desiredSize: 1}}
- call: eks.describe_nodegroup
  after: 600
  with: {clusterName: prod, nodegroupName: old-node-group}
