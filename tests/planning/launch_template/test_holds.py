"""What ends a hold or an adoption's baseline, and what a plan shows when one ends."""

import re

import pytest

from tests.support.tiers import each_type_slow_except
from tests.support.yard import tags_of

DISCOVERY = [{"Key": "nodeyard.dev/discovery/demo", "Value": "demo"}]
DISK = "BlockDeviceMappings[/dev/xvda].Ebs.VolumeSize"


def tag_a_subnet(yard):
    public = yard.aws.ec2.describe_subnets(Filters=[{"Name": "tag:tier", "Values": ["public"]}])["Subnets"]
    yard.aws.ec2.create_tags(Resources=[public[0]["SubnetId"]], Tags=DISCOVERY)


def tag_a_security_group(yard):
    vpc = yard.aws.eks.describe_cluster(name="demo")["cluster"]["resourcesVpcConfig"]["vpcId"]
    group = yard.aws.ec2.create_security_group(GroupName="more", Description="more", VpcId=vpc)
    yard.aws.ec2.create_tags(Resources=[group["GroupId"]], Tags=DISCOVERY)


def publish_an_image(yard):
    yard.sandbox.publish_images()


each_format = pytest.mark.parametrize(
    "released", [pytest.param(False, id="new"), pytest.param(True, id="released", marks=pytest.mark.slow)]
)


def disk(size):
    return {"template": {"disk": {"sizeGiB": size}}}


def rolled_back(yard, pool_type, **fields):
    yard.pool(pool_type, nodes=1, **fields)
    yard.run("apply")
    yard.edit(**disk(70))
    yard.run("apply")
    yard.run("rollback", "--pool", "web")


def as_released(record):
    assert " spec=" in record
    return re.sub(r" spec=\w+", "", record)


def make_hold_a_released_one(yard):
    (template,) = yard.templates()
    tag = {"Key": "nodeyard:hold", "Value": as_released(tags_of(template)["nodeyard:hold"])}
    yard.aws.ec2.create_tags(Resources=[template["LaunchTemplateId"]], Tags=[tag])


def is_held(yard):
    return "held at launch template version 1" in yard.run("plan").out


@each_type_slow_except("AutoScaling")
@each_format
def test_a_changed_match_lifts_no_hold_and_an_edit_does(yard, pool_type, released):
    rolled_back(yard, pool_type)
    if released:
        make_hold_a_released_one(yard)
    nodes = yard.instance_ids()
    tag_a_subnet(yard)
    assert is_held(yard)
    tag_a_security_group(yard)
    yard.edit(size={"max": 9}, rollout={"drainTimeout": "3m"})
    yard.run("apply")
    assert yard.instance_ids() == nodes and is_held(yard)
    yard.edit(**disk(60))
    assert not is_held(yard)


@each_format
def test_an_edit_of_a_selector_lifts_a_hold(yard, released):
    rolled_back(yard, "AutoScaling")
    if released:
        make_hold_a_released_one(yard)
    yard.edit(subnets=[{"id": yard.instances()[0]["SubnetId"]}])
    assert not is_held(yard)


@each_format
def test_a_newer_image_that_the_spec_follows_lifts_a_hold(yard, released):
    rolled_back(yard, "AutoScaling", template={"ami": {"release": "latest"}})
    if released:
        make_hold_a_released_one(yard)
    publish_an_image(yard)
    assert not is_held(yard)


@each_format
@pytest.mark.parametrize("event", [tag_a_subnet, tag_a_security_group, publish_an_image])
def test_only_an_edit_ends_a_baseline(yard, event, released):
    name = "legacy-template"
    yard.pool(adopt={"name": name}, size={"desired": None}, template={"ami": {"release": "latest"}})
    yard.run("apply")
    if released:
        record = as_released(tags_of(yard.scaling_groups()[0])["nodeyard:baseline"])
        tag = {"Key": "nodeyard:baseline", "Value": record, "PropagateAtLaunch": False}
        group = {"ResourceId": name, "ResourceType": "auto-scaling-group"}
        yard.aws.autoscaling.create_or_update_tags(Tags=[tag | group])
    event(yard)
    yard.run("plan", "--check")
    yard.edit(**disk(60))
    assert "replace" in {each["action"] for each in yard.changes()}


def test_a_changed_match_leaves_an_adopted_node_group_alone(yard):
    yard.pool("Managed", adopt={"name": "legacy-managed"}, size={"desired": None})
    yard.run("apply")
    tag_a_subnet(yard)
    yard.run("plan", "--check")


def shown_disks(yard):
    fields = (each for change in yard.changes() for each in change["fields"])
    return [(each["old"], each["new"]) for each in fields if each["field"] == DISK]


@each_type_slow_except("AutoScaling")
def test_the_plan_that_ends_a_hold_compares_with_what_runs(yard, pool_type):
    rolled_back(yard, pool_type)
    yard.edit(**disk(60))
    assert shown_disks(yard) == [("20", "60")]
    yard.edit(template={"disk": None})
    assert shown_disks(yard) == [] and "it outdates no node" in yard.run("plan").out
    yard.edit(**disk(70), subnets=[{"id": yard.instances()[0]["SubnetId"]}])
    assert shown_disks(yard) == [("20", "70")]
