"""Adopting EKS node groups."""

import itertools

import pytest

from tests.support import legacy
from tests.support.yard import tags_of

BOTH = ["legacy-managed", "legacy-managed-template"]


def names(yard):
    return [each["nodegroupName"] for each in yard.nodegroups()]


def authorised(aws):
    role = "arn:aws:iam::123456789012:role/legacy-node"
    return role in aws.eks.list_access_entries(clusterName="demo")["accessEntries"]


@pytest.mark.parametrize("name", BOTH)
def test_edits_that_need_no_template_stay_in_place(yard, aws, imported, name):
    imported(name)
    yard.apply()
    nodes = yard.instance_ids()

    taints = [{"key": "dedicated", "value": "a", "effect": "NoSchedule"}]
    yard.edit(
        size={"max": 7, "desired": 3}, labels={"tier": "a"}, taints=taints, tags={"team": "a", "old": "x"}
    )
    yard.apply()
    yard.edit(tags={"team": "b", "old": None})
    yard.apply()

    group = legacy.nodegroup(aws, name)
    assert names(yard) == [name] and not yard.templates() and nodes < yard.instance_ids()
    assert (group["labels"]["tier"], len(group["taints"]), group["scalingConfig"]["maxSize"]) == ("a", 1, 7)
    backing = legacy.group(aws, legacy.backing(aws, name))
    for found in (group["tags"], tags_of(backing), *map(tags_of, yard.instances())):
        assert found["team"] == "b" and "old" not in found


@pytest.mark.parametrize("name", BOTH)
def test_upgrades_stay_in_place(yard, aws, imported, name):
    imported(name)
    yard.apply()
    before = legacy.nodegroup(aws, name)

    yard.apply("--upgrade-images")
    assert legacy.nodegroup(aws, name)["releaseVersion"] > before["releaseVersion"]
    yard.sandbox.set_cluster("demo", version="1.34")
    yard.run("plan", "--check")
    yard.edit(kubernetesVersion="1.34")
    yard.apply()

    after = legacy.nodegroup(aws, name)
    assert (after["version"], after.get("launchTemplate")) == ("1.34", before.get("launchTemplate"))
    assert names(yard) == [name] and not yard.templates()


def test_an_upgrade_is_not_ignored_when_the_spec_asks_for_another_kind_of_image(yard, imported):
    imported("legacy-managed")
    yard.edit(template={"ami": {"type": "BOTTLEROCKET_x86_64"}})
    yard.apply()
    yard.sandbox.set_cluster("demo", version="1.34")
    yard.edit(kubernetesVersion="1.34")
    yard.apply()
    assert [(each["version"], each["amiType"]) for each in yard.nodegroups()] == [
        ("1.34", "BOTTLEROCKET_x86_64")
    ]


@pytest.mark.parametrize("name", BOTH)
def test_an_edit_that_needs_a_template_goes_through_blue_green(yard, aws, imported, name):
    imported(name)
    yard.apply()
    yard.edit(template={"disk": {"sizeGiB": 80}})

    assert "blue/green" in yard.apply().out

    (group,) = yard.nodegroups()
    assert group["launchTemplate"]["id"] == yard.templates()[0]["LaunchTemplateId"]
    assert name not in aws.eks.list_nodegroups(clusterName="demo")["nodegroups"]
    (theirs,) = aws.ec2.describe_launch_templates(LaunchTemplateNames=[BOTH[1]])["LaunchTemplates"]
    assert theirs["LatestVersionNumber"] == 1 and not tags_of(theirs)


def test_disk_size_and_remote_access_count_as_what_the_group_launches(yard, imported):
    legacy.add_nodegroup(
        yard, "ssh", diskSize=70, remoteAccess={"ec2SshKey": "ops"}, instanceTypes=["m5.large"]
    )
    imported("ssh")

    def shown():
        fields = next(each["fields"] for each in yard.changes() if each["subject"] == "adoption")
        return {each["field"].rpartition(".")[2]: (each["old"], each["new"]) for each in fields}

    assert not shown().keys() & {"VolumeSize", "KeyName", "SecurityGroupIds", "ImageId", "IamInstanceProfile"}
    yard.edit(template={"keyName": None, "disk": {"sizeGiB": 90}})
    assert shown().items() >= {"KeyName": ("ops", None), "VolumeSize": ("70", "90")}.items()


def test_killed_at_each_write_a_rerun_finishes_the_adoption(yard, sandbox, imported):
    imported("legacy-managed")
    for writes in itertools.count(1):
        sandbox.reset()
        nodes = legacy.running(sandbox)
        if not yard.killed_after(writes):
            break
        yard.apply()
        assert legacy.running(sandbox) == nodes and names(yard) == ["legacy-managed"]
    assert writes > 2


@pytest.mark.slow
def test_destroying_a_roles_last_node_group_keeps_its_other_nodes_authorised(
    yard, aws, sandbox, clock, imported
):
    imported("legacy-managed")
    for writes in itertools.count(1):
        sandbox.reset()
        aws.eks.delete_nodegroup(clusterName="demo", nodegroupName="legacy-managed-template")
        clock.sleep(60)
        yard.run("apply")
        killed = yard.killed_after(writes, "destroy")
        clock.sleep(60)
        if killed:
            yard.run("destroy")
        assert authorised(aws) and not yard.nodegroups() and not yard.templates()
        if not killed:
            break
