"""What cannot be adopted."""

import pytest

from tests.support import legacy

SEEDED = {"LaunchTemplateName": "legacy-template", "Version": "1"}


def refusal(yard, name, type="AutoScaling", **spec):
    yard.pool(type, adopt={"name": name}, **spec)
    yard.sandbox.clear_calls()
    error = yard.run("apply", status=2).err
    assert not yard.writes()
    return error


@pytest.mark.parametrize(
    ("name", "type", "why"),
    [
        ("nothing", "AutoScaling", "no Auto Scaling group in us-east-1 called nothing"),
        ("nothing", "Managed", "no node group in the cluster called nothing"),
        ("legacy-stack", "AutoScaling", "CloudFormation stack demo-nodes owns it"),
        ("nodes.kops.example.com", "AutoScaling", "belongs to cluster kops.example.com"),
        ("legacy-managed", "AutoScaling", "needs type: Managed"),
        ("legacy-template", "Managed", "needs type: AutoScaling"),
        ("legacy-template", "Machines", "only its own detached launch template"),
    ],
)
def test_seeded_groups(yard, name, type, why):
    assert why in refusal(yard, name, type)


@pytest.mark.parametrize(
    ("tags", "why"),
    [
        ({"nodeyard:cluster": "demo", "nodeyard:pool": "other"}, "it is pool other of cluster demo"),
        ({"nodeyard:cluster": "staging", "nodeyard:pool": "web"}, "it is pool web of cluster staging"),
        ({"alpha.eksctl.io/cluster-name": "staging"}, "belongs to cluster staging"),
        ({"k8s.io/role/control-plane": "1"}, "runs a control plane"),
        ({"k8s.io/role/etcd": "1"}, "runs a control plane"),
        ({"sigs.k8s.io/cluster-api-provider-aws/role": "control-plane"}, "runs a control plane"),
    ],
)
def test_groups_that_tags_rule_out(yard, aws, tags, why):
    legacy.add_group(aws, "theirs", tags=tags, LaunchTemplate=SEEDED)
    assert why in refusal(yard, "theirs")


def test_what_eks_made_for_a_node_group(yard, aws):
    backing = legacy.backing(aws, "legacy-managed")
    assert "EKS runs it for node group legacy-managed" in refusal(yard, backing)
    group = legacy.group(aws, backing)
    derived = group["MixedInstancesPolicy"]["LaunchTemplate"]["LaunchTemplateSpecification"]
    assert "only its own" in refusal(yard, derived["LaunchTemplateName"], "Machines")


def test_a_group_in_another_vpc(yard, aws):
    filters = [{"Name": "default-for-az", "Values": ["true"]}]
    subnet = aws.ec2.describe_subnets(Filters=filters)["Subnets"][0]["SubnetId"]
    legacy.add_group(aws, "far", tags={}, VPCZoneIdentifier=subnet, **legacy.add_configuration(aws, "far"))
    assert "another VPC" in refusal(yard, "far")


def test_a_group_counted_in_weights(yard, aws):
    overrides = [{"InstanceType": "m5.xlarge", "WeightedCapacity": "2"}]
    policy = {"LaunchTemplate": {"LaunchTemplateSpecification": SEEDED, "Overrides": overrides}}
    legacy.add_group(aws, "heavy", nodes=0, MixedInstancesPolicy=policy)
    assert "weights" in refusal(yard, "heavy")


def test_a_group_that_would_leave_its_load_balancer(yard, aws):
    vpc = aws.eks.describe_cluster(name="demo")["cluster"]["resourcesVpcConfig"]["vpcId"]
    made = aws.elbv2.create_target_group(Name="web", Protocol="TCP", Port=80, VpcId=vpc)
    arn = made["TargetGroups"][0]["TargetGroupArn"]
    legacy.add_group(aws, "served", LaunchTemplate=SEEDED, TargetGroupARNs=[arn])
    assert f"would leave target group {arn}" in refusal(yard, "served")


def test_a_group_that_is_being_deleted(yard, aws):
    aws.eks.delete_nodegroup(clusterName="demo", nodegroupName="legacy-managed")
    assert "it is deleting" in refusal(yard, "legacy-managed", "Managed")


@pytest.mark.parametrize("type", ["AutoScaling", "Machines"])
def test_a_second_group_for_a_pool_that_has_nodes(yard, type):
    yard.pool(type, nodes=1)
    yard.apply()
    assert "the pool already has" in refusal(yard, "legacy-template")


def test_an_upgrade_in_the_adopting_apply(yard):
    error = refusal(yard, "legacy-managed", "Managed", template={"ami": {"release": "latest"}})
    assert "adopt it as it is, then upgrade" in error
