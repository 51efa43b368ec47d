# Recorded from the release. Never edit or regenerate it.
- Version: '2012-10-17'
  Statement:
  - Sid: Region
    Effect: Allow
    Action: ['autoscaling:DescribeAutoScalingGroups', 'autoscaling:DescribeInstanceRefreshes', 'autoscaling:DescribeLaunchConfigurations', 'autoscaling:DescribeScalingActivities',
      'ec2:DescribeImages', 'ec2:DescribeInstanceTypes', 'ec2:DescribeInstances', 'ec2:DescribeLaunchTemplateVersions', 'ec2:DescribeLaunchTemplates', 'ec2:DescribeSecurityGroups',
      'ec2:DescribeSubnets']
    Resource: '*'
    Condition: {StringEquals: {'aws:RequestedRegion': us-east-1}}
  - {Sid: NodeRoles, Effect: Allow, Action: ['iam:GetRole', 'iam:ListAttachedRolePolicies', 'iam:ListInstanceProfilesForRole'], Resource: ['arn:aws:iam::123456789012:role/prod-node',
      'arn:aws:iam::123456789012:role/*/prod-node']}
  - {Sid: PassToEc2, Effect: Allow, Action: 'iam:PassRole', Resource: ['arn:aws:iam::123456789012:role/prod-node', 'arn:aws:iam::123456789012:role/*/prod-node'],
    Condition: {StringEquals: {'iam:PassedToService': ec2.amazonaws.com}}}
  - {Sid: PassToEks, Effect: Allow, Action: 'iam:PassRole', Resource: ['arn:aws:iam::123456789012:role/prod-node', 'arn:aws:iam::123456789012:role/*/prod-node'],
    Condition: {StringEquals: {'iam:PassedToService': eks.amazonaws.com}}}
  - {Sid: AuthoriseNodes, Effect: Allow, Action: 'eks:CreateAccessEntry', Resource: 'arn:aws:eks:us-east-1:123456789012:cluster/prod', Condition: {ArnLike: {'eks:principalArn': [
          'arn:aws:iam::123456789012:role/prod-node', 'arn:aws:iam::123456789012:role/*/prod-node']}, StringEquals: {'eks:accessEntryType': [EC2_LINUX, EC2_WINDOWS]}}}
  - Sid: ServiceRoles
    Effect: Allow
    Action: iam:CreateServiceLinkedRole
    Resource: ['arn:aws:iam::123456789012:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling', 'arn:aws:iam::123456789012:role/aws-service-role/eks-nodegroup.amazonaws.com/AWSServiceRoleForAmazonEKSNodegroup',
      'arn:aws:iam::123456789012:role/aws-service-role/spot.amazonaws.com/AWSServiceRoleForEC2Spot']
    Condition: {StringEquals: {'iam:AWSServiceName': [autoscaling.amazonaws.com, eks-nodegroup.amazonaws.com, spot.amazonaws.com]}}
  - {Sid: NodeGroupServiceRole, Effect: Allow, Action: 'iam:GetRole', Resource: ['arn:aws:iam::123456789012:role/aws-service-role/eks-nodegroup.amazonaws.com/AWSServiceRoleForAmazonEKSNodegroup',
      'arn:aws:iam::123456789012:role/AWSServiceRoleForAmazonEKSNodegroup']}
  - {Sid: ImageParameters, Effect: Allow, Action: 'ssm:GetParameters', Resource: 'arn:aws:ssm:us-east-1::parameter/aws/service/*'}
  - {Sid: Quotas, Effect: Allow, Action: 'servicequotas:GetServiceQuota', Resource: ['arn:aws:servicequotas:us-east-1:123456789012:ec2/*', 'arn:aws:servicequotas:us-east-1:123456789012:eks/*']}
  - {Sid: NewTemplates, Effect: Allow, Action: 'ec2:CreateLaunchTemplate', Resource: 'arn:aws:ec2:us-east-1:123456789012:launch-template/*', Condition: {StringEquals: {
        'aws:RequestTag/nodeyard:cluster': prod}}}
  - {Sid: NewMachines, Effect: Allow, Action: 'ec2:RunInstances', Resource: ['arn:aws:ec2:us-east-1:123456789012:instance/*', 'arn:aws:ec2:us-east-1:123456789012:volume/*',
      'arn:aws:ec2:us-east-1:123456789012:network-interface/*'], Condition: {StringEquals: {'aws:RequestTag/nodeyard:cluster': prod}}}
  - Sid: TagAtCreation
    Effect: Allow
    Action: ec2:CreateTags
    Resource: ['arn:aws:ec2:us-east-1:123456789012:launch-template/*', 'arn:aws:ec2:us-east-1:123456789012:instance/*', 'arn:aws:ec2:us-east-1:123456789012:volume/*',
      'arn:aws:ec2:us-east-1:123456789012:network-interface/*']
    Condition: {StringEquals: {'aws:RequestTag/nodeyard:cluster': prod, 'ec2:CreateAction': [CreateLaunchTemplate, RunInstances]}}
  - {Sid: SpotRequests, Effect: Allow, Action: 'ec2:RunInstances', Resource: 'arn:aws:ec2:us-east-1:123456789012:spot-instances-request/*'}
  - {Sid: LaunchInputs, Effect: Allow, Action: 'ec2:RunInstances', Resource: ['arn:aws:ec2:us-east-1:*:subnet/*', 'arn:aws:ec2:us-east-1::image/*', 'arn:aws:ec2:us-east-1::snapshot/*']}
  - {Sid: LaunchExtras, Effect: Allow, Action: 'ec2:RunInstances', Resource: 'arn:aws:ec2:us-east-1:123456789012:key-pair/prod'}
  - {Sid: SecurityGroups, Effect: Allow, Action: 'ec2:RunInstances', Resource: 'arn:aws:ec2:us-east-1:123456789012:security-group/*', Condition: {StringEquals: {
        'aws:ResourceTag/nodeyard.dev/discovery/prod': prod}}}
  - {Sid: SecurityGroups2, Effect: Allow, Action: 'ec2:RunInstances', Resource: 'arn:aws:ec2:us-east-1:123456789012:security-group/*', Condition: {StringEquals: {
        'aws:ResourceTag/kubernetes.io/cluster/prod': owned}}}
  - {Sid: OwnTemplates, Effect: Allow, Action: ['ec2:CreateLaunchTemplateVersion', 'ec2:DeleteLaunchTemplate', 'ec2:DeleteLaunchTemplateVersions', 'ec2:DeleteTags',
      'ec2:ModifyLaunchTemplate', 'ec2:RunInstances'], Resource: 'arn:aws:ec2:us-east-1:123456789012:launch-template/*', Condition: {StringEquals: {'aws:ResourceTag/nodeyard:cluster': prod}}}
  - {Sid: TagOwnTemplates, Effect: Allow, Action: 'ec2:CreateTags', Resource: 'arn:aws:ec2:us-east-1:123456789012:launch-template/*', Condition: {StringEquals: {
        'aws:ResourceTag/nodeyard:cluster': prod}, StringEqualsIfExists: {'aws:RequestTag/nodeyard:cluster': prod}}}
  - {Sid: OwnMachines, Effect: Allow, Action: 'ec2:DeleteTags', Resource: ['arn:aws:ec2:us-east-1:123456789012:instance/*', 'arn:aws:ec2:us-east-1:123456789012:volume/*',
      'arn:aws:ec2:us-east-1:123456789012:network-interface/*'], Condition: {StringEquals: {'aws:ResourceTag/nodeyard:cluster': prod}}}
  - {Sid: TagOwnMachines, Effect: Allow, Action: 'ec2:CreateTags', Resource: ['arn:aws:ec2:us-east-1:123456789012:instance/*', 'arn:aws:ec2:us-east-1:123456789012:volume/*',
      'arn:aws:ec2:us-east-1:123456789012:network-interface/*'], Condition: {StringEquals: {'aws:ResourceTag/nodeyard:cluster': prod}, StringEqualsIfExists: {'aws:RequestTag/nodeyard:cluster': prod}}}
  - {Sid: OwnInstances, Effect: Allow, Action: 'ec2:TerminateInstances', Resource: 'arn:aws:ec2:us-east-1:123456789012:instance/*', Condition: {StringEquals: {'aws:ResourceTag/nodeyard:cluster': prod}}}
- Version: '2012-10-17'
  Statement:
  - {Sid: NewGroups, Effect: Allow, Action: 'autoscaling:CreateAutoScalingGroup', Resource: 'arn:aws:autoscaling:us-east-1:123456789012:autoScalingGroup:*:autoScalingGroupName/prod-*-????????',
    Condition: {StringEquals: {'aws:RequestTag/nodeyard:cluster': prod}}}
  - {Sid: TagUnclaimedGroups, Effect: Allow, Action: 'autoscaling:CreateOrUpdateTags', Resource: 'arn:aws:autoscaling:us-east-1:123456789012:autoScalingGroup:*:autoScalingGroupName/prod-*-????????',
    Condition: {StringEquals: {'aws:RequestTag/nodeyard:cluster': prod}, 'Null': {'aws:ResourceTag/nodeyard:cluster': 'true', 'aws:ResourceTag/k8s.io/cluster-autoscaler/enabled': 'true'}}}
  - {Sid: OwnGroups, Effect: Allow, Action: ['autoscaling:DeleteAutoScalingGroup', 'autoscaling:DeleteTags', 'autoscaling:SuspendProcesses', 'autoscaling:TerminateInstanceInAutoScalingGroup',
      'autoscaling:UpdateAutoScalingGroup'], Resource: 'arn:aws:autoscaling:us-east-1:123456789012:autoScalingGroup:*:autoScalingGroupName/*', Condition: {StringEquals: {
        'aws:ResourceTag/nodeyard:cluster': prod}}}
  - {Sid: TagOwnGroups, Effect: Allow, Action: 'autoscaling:CreateOrUpdateTags', Resource: 'arn:aws:autoscaling:us-east-1:123456789012:autoScalingGroup:*:autoScalingGroupName/*',
    Condition: {StringEquals: {'aws:ResourceTag/nodeyard:cluster': prod}, StringEqualsIfExists: {'aws:RequestTag/nodeyard:cluster': prod}}}
  - {Sid: BackingGroups, Effect: Allow, Action: 'autoscaling:SuspendProcesses', Resource: 'arn:aws:autoscaling:us-east-1:123456789012:autoScalingGroup:*:autoScalingGroupName/eks-*',
    Condition: {StringEquals: {'aws:ResourceTag/eks:cluster-name': prod}, StringEqualsIfExists: {'aws:ResourceTag/nodeyard:cluster': prod}}}
  - {Sid: TagBackingGroups, Effect: Allow, Action: 'autoscaling:CreateOrUpdateTags', Resource: 'arn:aws:autoscaling:us-east-1:123456789012:autoScalingGroup:*:autoScalingGroupName/eks-*',
    Condition: {StringEquals: {'aws:ResourceTag/eks:cluster-name': prod}, StringEqualsIfExists: {'aws:ResourceTag/nodeyard:cluster': prod, 'aws:RequestTag/nodeyard:cluster': prod}}}
  - {Sid: Cluster, Effect: Allow, Action: ['eks:DescribeCluster', 'eks:DescribeUpdate', 'eks:ListNodegroups', 'eks:ListUpdates'], Resource: 'arn:aws:eks:us-east-1:123456789012:cluster/prod'}
  - {Sid: NodeGroups, Effect: Allow, Action: ['eks:DescribeNodegroup', 'eks:DescribeUpdate', 'eks:ListUpdates'], Resource: 'arn:aws:eks:us-east-1:123456789012:nodegroup/prod/*/*'}
  - {Sid: AccessEntries, Effect: Allow, Action: 'eks:DescribeAccessEntry', Resource: 'arn:aws:eks:us-east-1:123456789012:access-entry/prod/*'}
  - {Sid: NewNodeGroups, Effect: Allow, Action: 'eks:CreateNodegroup', Resource: 'arn:aws:eks:us-east-1:123456789012:cluster/prod', Condition: {StringEquals: {'aws:RequestTag/nodeyard:cluster': prod}}}
  - {Sid: TagNewNodeGroups, Effect: Allow, Action: 'eks:TagResource', Resource: 'arn:aws:eks:us-east-1:123456789012:cluster/prod', Condition: {StringEquals: {'aws:RequestTag/nodeyard:cluster': prod}}}
  - {Sid: OwnNodeGroups, Effect: Allow, Action: ['eks:DeleteNodegroup', 'eks:UntagResource', 'eks:UpdateNodegroupConfig', 'eks:UpdateNodegroupVersion'], Resource: 'arn:aws:eks:us-east-1:123456789012:nodegroup/prod/*/*',
    Condition: {StringEquals: {'aws:ResourceTag/nodeyard:cluster': prod}}}
  - {Sid: TagOwnNodeGroups, Effect: Allow, Action: 'eks:TagResource', Resource: 'arn:aws:eks:us-east-1:123456789012:nodegroup/prod/*/*', Condition: {StringEquals: {
        'aws:ResourceTag/nodeyard:cluster': prod}, StringEqualsIfExists: {'aws:RequestTag/nodeyard:cluster': prod}}}
