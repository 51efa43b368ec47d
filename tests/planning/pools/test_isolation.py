"""Clusters in one account share subnets, and nothing else."""

import json

import pytest

from tests.support.yard import POOL_TYPES, Yard, tags_of


def vpc_config(aws):
    return aws.eks.describe_cluster(name="demo")["cluster"]["resourcesVpcConfig"]


def security_group(aws, name, tags):
    specifications = [
        {"ResourceType": "security-group", "Tags": [{"Key": k, "Value": v} for k, v in tags.items()]}
    ]
    return aws.ec2.create_security_group(
        GroupName=name, Description=name, VpcId=vpc_config(aws)["vpcId"], TagSpecifications=specifications
    )["GroupId"]


def everything(yard, pool):
    return yard.templates(pool), yard.scaling_groups(pool), yard.nodegroups(pool), yard.instances(pool)


@pytest.fixture
def neighbour(yard, aws, tmp_path_factory):
    """Cluster demo-2, on demo's subnets."""
    role = aws.iam.get_role(RoleName="eks-cluster")["Role"]["Arn"]
    aws.eks.create_cluster(
        name="demo-2",
        version="1.33",
        roleArn=role,
        resourcesVpcConfig={"subnetIds": vpc_config(aws)["subnetIds"]},
        accessConfig={"authenticationMode": "API"},
    )
    yard.clock.sleep(60)
    other = Yard(tmp_path_factory.mktemp("neighbour"), yard.sandbox, aws, yard.clock)
    other.cluster_name = "demo-2"
    return other


@pytest.mark.parametrize("pool_type", POOL_TYPES)
def test_clusters_with_prefixed_names_never_touch_each_other(yard, neighbour, aws, pool_type):
    ids = vpc_config(aws)["subnetIds"]
    tags_before = [tags_of(each) for each in aws.ec2.describe_subnets(SubnetIds=ids)["Subnets"]]
    yard.pool(pool_type, nodes=1)
    yard.pool(pool_type, "2-web", nodes=1)  # demo + 2-web reads like demo-2 + web
    neighbour.pool(
        pool_type, nodes=1, subnets=[{"id": each} for each in ids], template={"role": "staging-node"}
    )
    neighbour.run("apply")
    theirs = everything(neighbour, "web")
    yard.sandbox.clear_calls()

    assert "not in the spec" not in yard.run("apply", "--prune").out
    assert len(yard.instances()) == len(yard.instances("2-web")) == 1
    yard.run("destroy")

    written = json.dumps([call.params for call in yard.writes()], default=str)
    assert theirs[0][0]["LaunchTemplateId"] not in written
    assert everything(neighbour, "web") == theirs
    assert not any(everything(yard, "web"))
    neighbour.run("plan", "--check")
    assert [tags_of(each) for each in aws.ec2.describe_subnets(SubnetIds=ids)["Subnets"]] == tags_before


def test_a_discovery_tag_matches_by_key_and_value(yard, aws):
    key, (first, second, _) = "karpenter.sh/discovery", vpc_config(aws)["subnetIds"]
    aws.ec2.create_tags(Resources=[first], Tags=[{"Key": key, "Value": "demo"}])
    aws.ec2.create_tags(Resources=[second], Tags=[{"Key": key, "Value": "demo-2"}])
    ours, _ = (security_group(aws, name, {key: name}) for name in ("demo", "demo-2"))
    yard.cluster["discoveryTag"] = {"key": key}
    yard.pool(nodes=3, template={"clusterSecurityGroup": False})
    yard.run("apply")
    assert {each["SubnetId"] for each in yard.instances()} == {first}
    assert {group["GroupId"] for each in yard.instances() for group in each["SecurityGroups"]} == {ours}


@pytest.mark.parametrize(
    ("cluster", "subnets"), [("demo", None), ("staging", None), ("staging", [{"tags": {"tier": "private"}}])]
)
def test_clusters_find_the_same_subnets_by_their_own_key_or_any_tag(yard, aws, cluster, subnets):
    yard.cluster_name = cluster
    yard.pool(nodes=0, subnets=subnets)
    assert "warning" not in yard.run("apply").text
    assert set(yard.scaling_groups()[0]["VPCZoneIdentifier"].split(",")) == set(vpc_config(aws)["subnetIds"])


@pytest.mark.parametrize(
    ("tag", "value"), [("nodeyard.dev/discovery/demo", "demo"), ("kubernetes.io/cluster/demo", "shared")]
)
def test_a_second_security_group_with_a_clusters_tag_is_named(yard, aws, tag, value):
    second = security_group(aws, "second", {tag: value})
    filters = [{"Name": "tag-key", "Values": [tag]}]
    both = [each["GroupId"] for each in aws.ec2.describe_security_groups(Filters=filters)["SecurityGroups"]]
    yard.pool(template={"securityGroups": [{"id": second}]} if value == "shared" else {})
    (warning,) = (line for line in yard.run("plan").text.splitlines() if "load balancer controllers" in line)
    assert len(both) == 2
    assert all(each in warning for each in (*both, tag))
