"""Where tags reach, and whose they are."""

import pytest

from tests.support.yard import POOL_TYPES, tags_of

each_type = pytest.mark.parametrize("pool_type", POOL_TYPES)


def attachments(instance):
    volumes = [each["Ebs"]["VolumeId"] for each in instance["BlockDeviceMappings"]]
    return [*volumes, *(each["NetworkInterfaceId"] for each in instance["NetworkInterfaces"])]


def all_tags(yard):
    """Those of every resource of the pool."""
    found = [tags_of(each) for each in (*yard.templates(), *yard.scaling_groups(), *yard.instances())]
    for resource in (each for instance in yard.instances() for each in attachments(instance)):
        found.append(
            tags_of(yard.aws.ec2.describe_tags(Filters=[{"Name": "resource-id", "Values": [resource]}]))
        )
    return found + [each["tags"] for each in yard.nodegroups()]


@each_type
def test_tags_reach_everything_from_the_first_instance_on_and_other_peoples_stay(yard, aws, pool_type):
    yard.cluster["tags"] = {"org": "x", "team": "cluster"}
    yard.pool(pool_type, nodes=1, tags={"team": "a", "old": "1"})
    yard.apply()
    assert not yard.writes("CreateTags") or pool_type == "Machines"
    assert {(each["org"], each["team"]) for each in all_tags(yard)} == {("x", "a")}
    assert len(all_tags(yard)) == {"Managed": 6, "AutoScaling": 5, "Machines": 4}[pool_type]

    (node,) = yard.instances()
    theirs = [node["InstanceId"], *attachments(node), yard.templates()[0]["LaunchTemplateId"]]
    aws.ec2.create_tags(Resources=theirs, Tags=[{"Key": "theirs", "Value": "1"}])
    yard.run("plan", "--check")
    yard.edit(tags={"team": "b", "old": None})
    assert "no node is replaced or removed" in yard.apply().out
    assert yard.instance_ids() == {node["InstanceId"]}
    assert {(each["team"], "old" in each) for each in all_tags(yard)} == {("b", False)}
    assert sum("theirs" in each for each in all_tags(yard)) == len(theirs)

    yard.edit(size={"desired": 2})
    yard.apply()
    assert {(each["team"], "old" in each) for each in all_tags(yard)} == {("b", False)}


@pytest.mark.parametrize("pool_type", ["Managed", "AutoScaling"])
def test_a_node_that_the_autoscaler_adds_later_has_the_edited_tag(yard, aws, pool_type):
    yard.pool(pool_type, size={"min": 1, "desired": None}, tags={"team": "a"})
    yard.apply()
    yard.edit(tags={"team": "b"})
    yard.apply()
    name = yard.scaling_groups()[0]["AutoScalingGroupName"]
    aws.autoscaling.set_desired_capacity(AutoScalingGroupName=name, DesiredCapacity=2)
    yard.clock.sleep(30)
    assert [tags_of(each)["team"] for each in yard.instances()] == ["b", "b"]
    assert not yard.writes("UpdateNodegroupVersion")


@each_type
def test_a_name_tag_that_leaves_the_spec_goes_back_to_the_default(yard, pool_type):
    yard.pool(pool_type, nodes=1, tags={"Name": "mine"})
    yard.apply()
    assert tags_of(yard.instances()[0])["Name"] == "mine"
    yard.edit(tags=None)
    yard.apply()
    assert tags_of(yard.instances()[0])["Name"] == "demo-web"


@pytest.mark.parametrize("lag", [0, 60])
def test_a_tag_that_a_node_got_only_from_its_group_is_removed_too(yard, aws, sandbox, lag):
    """The node group stays on its first version, whose record of keys names neither tag."""
    yard.pool("Managed", size={"min": 1, "desired": None})
    yard.apply()
    yard.edit(tags={"team": "a", "Name": "mine"})
    yard.apply()
    sandbox.inject("lag", seconds=lag)
    name = yard.scaling_groups()[0]["AutoScalingGroupName"]
    aws.autoscaling.set_desired_capacity(AutoScalingGroupName=name, DesiredCapacity=2)
    yard.clock.sleep(30)
    yard.edit(tags=None)
    yard.apply()
    sandbox.clear_faults()
    assert [tags_of(each)["Name"] for each in yard.instances()] == ["demo-web"] * 2
    assert not any("team" in each for each in all_tags(yard))
    yard.run("plan", "--check")
