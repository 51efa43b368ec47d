"""Letting a pool go, and taking it back."""

import itertools

import pytest

from nodeyard.state.tags import resource_name
from tests.support import legacy
from tests.support.tiers import slow
from tests.support.yard import POOL_TYPES, tags_of


def our_tags(yard):
    """On anything in the account but the templates that EKS derives, which are EKS's to change."""
    aws = yard.aws
    templates = aws.ec2.describe_launch_templates()["LaunchTemplates"]
    derived = {
        each["LaunchTemplateId"] for each in templates if each["LaunchTemplateName"].startswith("eks-")
    }
    found = (*aws.ec2.describe_tags()["Tags"], *aws.autoscaling.describe_tags()["Tags"])
    keys = [tag["Key"] for tag in found if tag["ResourceId"] not in derived]
    for name in aws.eks.list_nodegroups(clusterName="demo")["nodegroups"]:
        keys += legacy.nodegroup(aws, name).get("tags", {})
    return {key for key in keys if key.startswith("nodeyard:")}


def name_to_adopt(yard, type):
    return yard.nodegroups()[0]["nodegroupName"] if type == "Managed" else resource_name("demo", "web")


def test_detach_leaves_an_adopted_group_as_it_was_found(yard, aws):
    before = legacy.group(aws, "legacy-template")
    yard.pool(adopt={"name": "legacy-template"}, size={"min": 1, "max": 5})
    yard.apply()
    yard.run("detach")
    assert legacy.group(aws, "legacy-template") == before and not our_tags(yard)


@pytest.mark.parametrize("type", POOL_TYPES)
def test_a_detached_pool_keeps_running_and_can_be_taken_back(yard, sandbox, type):
    yard.pool(type, tags={"team": "a"})
    yard.apply()
    nodes, own, name = legacy.running(sandbox), yard.instance_ids(), name_to_adopt(yard, type)

    assert f"set adopt.name to {name}" in yard.run("detach").out
    assert not our_tags(yard)
    assert "set adopt.name" in yard.run("apply", status=2).err
    sandbox.publish_images()
    yard.edit(adopt={"name": name})
    yard.apply()

    assert legacy.running(sandbox) == nodes and yard.instance_ids() == own
    assert all(tags_of(each)["team"] == "a" for each in yard.instances())
    yard.run("roll")
    assert legacy.running(sandbox) == nodes
    yard.edit(size={"desired": 3})
    yard.apply()
    assert len(yard.instance_ids()) == 3
    yard.run("destroy")
    assert not yard.templates() and not yard.instances()


@pytest.mark.parametrize("type", [slow("Managed"), "AutoScaling", slow("Machines")])
def test_killed_at_each_write_a_rerun_finishes_the_detach_and_the_taking_back(yard, sandbox, type):
    yard.pool(type)
    yard.apply()
    nodes, own = legacy.running(sandbox), yard.instance_ids()
    yard.edit(adopt={"name": name_to_adopt(yard, type)})
    for writes in itertools.count(1):
        detaching = yard.killed_after(writes, "detach")
        yard.run("detach")
        assert not our_tags(yard)
        adopting = yard.killed_after(writes)
        yard.apply()
        assert legacy.running(sandbox) == nodes and yard.instance_ids() == own
        if not detaching and not adopting:
            break


def test_an_apply_after_half_a_detach_launches_no_machine(yard, sandbox, clock):
    yard.pool("Machines")
    yard.apply()
    nodes = legacy.running(sandbox)
    assert yard.killed_after(1, "detach")
    clock.sleep(3600)
    yard.run("apply", status=2)
    assert legacy.running(sandbox) == nodes


def test_machines_are_not_replaced_by_being_taken_back(yard, sandbox):
    yard.pool("Machines")
    yard.apply()
    nodes = legacy.running(sandbox)
    yard.run("detach")
    yard.edit(adopt={"name": resource_name("demo", "web")}, template={"disk": {"sizeGiB": 80}})

    assert "would replace the machines: version 1 differs in disks" in yard.run("apply", status=2).err
    yard.edit(rollout={"mode": "Manual"})
    yard.apply()
    assert legacy.running(sandbox) == nodes


def test_a_pool_in_the_middle_of_a_rollout_is_not_detached(yard):
    yard.pool()
    yard.apply()
    yard.edit(template={"disk": {"sizeGiB": 80}})
    while "nodeyard:surge" not in tags_of(yard.scaling_groups()[0]):
        assert yard.killed_after(1)
    assert "middle of a change" in yard.run("detach", status=1).err
    assert yard.templates()
