"""Adopting Auto Scaling groups."""

import itertools

import pytest

from tests.support import legacy
from tests.support.yard import tags_of


def shown(yard):
    change = next(each for each in yard.changes() if each["subject"] == "adoption")
    return {each["field"]: (each["old"], each["new"]) for each in change["fields"]}


def point(aws, name, **source):
    aws.autoscaling.update_auto_scaling_group(AutoScalingGroupName=name, **source)


@pytest.mark.parametrize("name", ["legacy-workers", "legacy-template"])
def test_what_nodeyard_does_not_model_outlasts_adoption_a_roll_and_detach(yard, aws, sandbox, name):
    legacy.add_extras(aws, name)
    extras, nodes = legacy.extras(aws, name), legacy.running(sandbox)
    yard.pool(adopt={"name": name}, template={"disk": {"sizeGiB": 80}})

    assert "must forget it" in yard.apply().out
    assert legacy.running(sandbox) == nodes and yard.instance_ids() == legacy.members(aws, name)

    yard.run("roll")
    yard.run("plan", "--check")
    assert len(yard.instance_ids() - nodes) == 2
    yard.run("detach")
    assert legacy.extras(aws, name) == extras


def test_a_shared_template_is_never_changed_or_deleted(yard, aws, sandbox):
    def shared():
        return aws.ec2.describe_launch_templates(LaunchTemplateNames=["legacy-shared"])["LaunchTemplates"]

    before, neighbour = shared(), legacy.group(aws, "legacy-shared-b")
    yard.pool(nodes=1, adopt={"name": "legacy-shared-a"}, tags={"team": "a"})
    yard.apply()
    old = yard.instance_ids()

    yard.edit(template={"disk": {"sizeGiB": 80}})
    yard.apply()
    assert not old & yard.instance_ids()
    assert "nodeyard:baseline" not in tags_of(legacy.group(aws, "legacy-shared-a"))
    yard.run("destroy")

    assert (shared(), legacy.group(aws, "legacy-shared-b")) == (before, neighbour)


def test_a_group_on_a_launch_configuration_is_migrated_on_the_way(yard, aws, sandbox, clock):
    (old,) = legacy.members(aws, "legacy-spot")
    yard.pool(adopt={"name": "legacy-spot"}, template={"disk": {"sizeGiB": 80}})
    yard.apply()
    clock.sleep(60)

    (new,) = yard.instance_ids() - {old}
    assert legacy.likeness(aws, new) == legacy.likeness(aws, old)
    source = legacy.group(aws, "legacy-spot")["LaunchTemplate"]
    assert (source["LaunchTemplateId"], source["Version"]) == (yard.templates()[0]["LaunchTemplateId"], "1")
    assert legacy.configuration(aws, "legacy-spot")


def test_exactly_the_nodes_of_a_configuration_or_an_old_version_are_outdated(yard, aws):
    yard.pool(nodes=3, adopt={"name": "legacy-workers"}, rollout={"mode": "Manual"})
    configured = legacy.members(aws, "legacy-workers")
    yard.apply()
    (converted,) = yard.instance_ids() - configured
    yard.edit(size={"desired": 4}, instanceTypes=["m5.large", "m6a.large"])
    yard.apply()
    (current,) = yard.instance_ids() - configured - {converted}

    def outdated():
        return {each["instanceId"]: each["outdated"] for each in yard.status()["nodes"] if each["outdated"]}

    reasons = outdated()
    assert reasons.keys() == {*configured, converted}
    assert all("launch configuration legacy-workers" in reasons[each] for each in configured)
    assert "version 1 differs" in reasons[converted]
    yard.run("roll")
    assert not outdated() and current in yard.instance_ids()


@pytest.mark.parametrize("name", ["legacy-workers", "legacy-template"])
def test_killed_at_each_write_a_rerun_finishes_the_adoption(yard, aws, sandbox, name):
    yard.pool(adopt={"name": name})
    for writes in itertools.count(1):
        sandbox.reset()
        nodes = legacy.running(sandbox)
        if not yard.killed_after(writes):
            break
        yard.apply()
        assert legacy.running(sandbox) == nodes and len(yard.instance_ids()) == 2
        assert len(yard.writes("CreateLaunchTemplate")) == (name == "legacy-workers")
        assert not yard.writes("CreateLaunchTemplateVersion")
    assert writes > 2


def test_adoption_outlasts_a_lagging_listing(yard, sandbox):
    sandbox.inject("lag", seconds=10)
    yard.pool(adopt={"name": "legacy-workers"})
    yard.apply()
    assert len(yard.versions()) == 1


@pytest.mark.parametrize("name", ["legacy-workers", "legacy-spot", "legacy-template"])
def test_another_spelling_of_the_same_node_is_no_difference(yard, imported, sandbox, name):
    imported(name)
    sandbox.inject("shuffle")
    # The seeded template leaves its metadata options to the image.
    assert {field.partition(".")[0] for field in shown(yard)} <= {"UserData", "MetadataOptions"}


def test_true_differences_are_shown_in_the_specs_terms(yard, imported):
    imported("legacy-spot")
    yard.edit(instanceTypes=["m6a.large"], capacityType=None, spot=None, template={"disk": {"sizeGiB": 80}})

    found = shown(yard)

    assert "bytes, sha256" in found.pop("UserData")[0]
    assert found == {
        "instanceTypes": ("m5.large", "m6a.large"),
        "mix.onDemandPercent": ("0", "100"),
        "spot.maxPrice": ("0.05", None),
        "BlockDeviceMappings[/dev/xvda].Ebs.VolumeSize": ("50", "80"),
    }


@pytest.mark.parametrize(
    ("alias", "held"), [("$Latest", "m5.4xlarge"), ("$Default", "m5.xlarge"), ("1", None)]
)
def test_an_alias_stands_for_the_version_that_it_names_now(yard, aws, alias, held):
    named = {"LaunchTemplateName": "legacy-template"}
    for size in ("m5.xlarge", "m5.4xlarge"):
        aws.ec2.create_launch_template_version(
            SourceVersion="1", LaunchTemplateData={"InstanceType": size}, **named
        )
    aws.ec2.modify_launch_template(DefaultVersion="2", **named)
    point(aws, "legacy-template", LaunchTemplate=named | {"Version": alias})
    yard.pool(adopt={"name": "legacy-template"})

    assert shown(yard).get("instanceTypes") == (held and (held, "m5.large"))


def test_a_new_image_and_edits_that_outdate_nothing_replace_no_adopted_node(yard, aws, sandbox):
    nodes = legacy.members(aws, "legacy-template")
    yard.pool(adopt={"name": "legacy-template"})
    yard.apply()
    sandbox.publish_images()
    yard.edit(size={"max": 20}, tags={"team": "a"}, rollout={"maxSurge": 2})
    yard.apply()

    assert {each["InstanceId"] for each in yard.instances() if tags_of(each)["team"] == "a"} == nodes
    assert not yard.templates()


def test_an_empty_group_keeps_the_image_of_its_template(yard, aws):
    legacy.add_group(aws, "empty", nodes=0, LaunchTemplate=legacy.add_template(aws, "empty"))
    yard.pool(nodes=0, adopt={"name": "empty"})
    assert "ImageId" not in shown(yard)


def test_a_stacks_group_is_adopted_when_the_spec_says_so(yard):
    yard.pool(nodes=1, adopt={"name": "legacy-stack", "allowCloudFormation": True})
    yard.apply()
    assert len(yard.instance_ids()) == 1


def test_roll_does_not_adopt(yard):
    yard.pool(adopt={"name": "legacy-template"})
    assert "`nodeyard apply` first" in yard.run("roll", status=1).err
    assert not yard.writes()
