"""Finding subnets and security groups, and doing so in bulk."""

from tests.support.yard import POOL_TYPES, tags_of


def vpc_of(aws):
    return aws.eks.describe_cluster(name="demo")["cluster"]["resourcesVpcConfig"]["vpcId"]


def subnets(aws, tier):
    return aws.ec2.describe_subnets(Filters=[{"Name": "tag:tier", "Values": [tier]}])["Subnets"]


def ids(found):
    return {each["SubnetId"] for each in found}


def planned(yard, field):
    (value,) = (
        each["new"] for change in yard.changes() for each in change["fields"] if each["field"] == field
    )
    return set(value.split(", "))


def test_terms_are_alternatives_and_the_tags_of_one_must_all_match(yard, aws):
    private, public = subnets(aws, "private"), subnets(aws, "public")
    aws.ec2.create_tags(
        Resources=[private[0]["SubnetId"]],
        Tags=[{"Key": "Name", "Value": "first"}, {"Key": "x", "Value": "1"}],
    )
    for selectors, expected in (
        ([], private),
        ([{"tags": {"tier": "*"}}], private + public),
        ([{"tags": {"tier": "private", "x": "1"}}], private[:1]),
        ([{"name": "first"}, {"id": public[0]["SubnetId"]}], private[:1] + public),
    ):
        yard.pool(subnets=selectors)
        assert planned(yard, "subnets") == ids(expected)


def test_no_match_shows_the_selector_and_the_vpc(yard, aws):
    elsewhere = aws.ec2.create_vpc(CidrBlock="10.9.0.0/16")["Vpc"]["VpcId"]
    subnet = aws.ec2.create_subnet(VpcId=elsewhere, CidrBlock="10.9.0.0/24")["Subnet"]["SubnetId"]
    yard.pool(subnets=[{"id": subnet}], template={"securityGroups": [{"tags": {"role": "none"}}]})
    message = yard.run("apply", status=2).err
    assert f'no subnet in {vpc_of(aws)} matches {{"id": "{subnet}"}}' in message
    assert f'no security group in {vpc_of(aws)} matches {{"tags": {{"role": "none"}}}}' in message
    assert not yard.writes("CreateLaunchTemplate")


def test_without_the_discovery_tag_the_clusters_own_are_used_with_a_warning(yard, aws):
    own = aws.eks.describe_cluster(name="demo")["cluster"]["resourcesVpcConfig"]
    yard.cluster["discoveryTag"] = {"key": "karpenter.sh/discovery"}
    yard.pool()
    assert "no subnet carries the tag karpenter.sh/discovery=demo" in yard.run("plan").out
    assert planned(yard, "subnets") == set(own["subnetIds"])
    assert planned(yard, "SecurityGroupIds") == {own["clusterSecurityGroupId"]}


def test_two_security_groups_with_the_cluster_tag_are_named(yard, aws):
    group = aws.ec2.create_security_group(GroupName="second", Description="-", VpcId=vpc_of(aws))["GroupId"]
    aws.ec2.create_tags(Resources=[group], Tags=[{"Key": "kubernetes.io/cluster/demo", "Value": "owned"}])
    yard.pool(template={"securityGroups": [{"name": "second"}]})
    assert f"{group} (second)" in yard.run("plan").out
    yard.edit(template={"clusterSecurityGroup": False})
    assert "warning" not in yard.run("plan").out


def test_clusters_share_subnets_without_tagging_them_or_touching_each_other(yard, aws):
    before = list(map(tags_of, subnets(aws, "private")))
    for name in ("demo", "staging"):
        yard.cluster_name = name
        yard.pool(nodes=1)
        yard.apply("--prune")
    yard.run("destroy")
    yard.cluster_name = "demo"
    yard.pool(nodes=1)
    yard.run("plan", "--check")
    assert list(map(tags_of, subnets(aws, "private"))) == before


def test_many_pools_share_their_lookups_and_throttling_changes_no_plan(yard):
    for index in range(200):
        yard.pool(POOL_TYPES[index % 3], f"pool-{index}")
    first = yard.run("plan", "-o", "json").json
    calls = [call.operation for call in yard.sandbox.calls]
    assert len(calls) <= 30
    assert [calls.count(each) for each in ("DescribeSubnets", "DescribeImages", "GetParameters")] == [1, 1, 1]
    assert first["summary"]["changes"] >= 400

    yard.pools = dict(list(yard.pools.items())[:3])
    yard.apply()
    settled = yard.run("plan", "-o", "json").json
    yard.sandbox.inject("throttle", rate=0.3)
    assert yard.run("plan", "-o", "json").json == settled
    yard.sandbox.inject("throttle", operation="DescribeLaunchTemplates")
    assert "create" not in yard.run("plan", status=4).out
