"""Replacing a managed group that EKS cannot change in place."""

import pytest

from tests.support.edits import NEVER_JOINS, command
from tests.support.tiers import slow


def test_the_successor_is_ready_at_the_live_size_before_the_old_group_is_drained(site, aws):
    yard = site.yard
    site.start("Managed", size={"min": 2, "desired": None})
    aws.autoscaling.set_desired_capacity(
        AutoScalingGroupName=yard.scaling_groups()[0]["AutoScalingGroupName"], DesiredCapacity=3
    )
    yard.clock.sleep(5)
    site.watch()
    old = yard.nodegroups()[0]["nodegroupName"]
    yard.edit(instanceTypes=["m5.xlarge"])
    outcome = yard.apply()
    assert f"replace node group {old} and its 3 nodes" in outcome.out
    assert "instanceTypes: m5.large -> m5.xlarge" in outcome.out
    eks = [call for call in yard.writes() if "Nodegroup" in call.operation]
    assert [(call.operation, call.params.get("scalingConfig")) for call in eks] == [
        ("CreateNodegroup", {"minSize": 2, "maxSize": 10, "desiredSize": 3}),
        ("UpdateNodegroupConfig", {"maxSize": 3, "desiredSize": 3}),
        ("DeleteNodegroup", None),
    ]
    assert site.fewest_serving == 3
    assert {each["InstanceType"] for each in yard.instances()} == {"m5.xlarge"}
    site.assert_at_rest(3)


@pytest.mark.parametrize(
    ("edit", "field"),
    [
        ({"capacityType": "Spot"}, "capacityType"),
        ({"template": {"role": "legacy-node"}}, "role"),
        ({"template": {"ami": {"family": "Bottlerocket"}}}, "amiType"),
        ({"template": {"ami": {"id": "ami-0123456789abcdef0"}}}, "amiType"),
        ({"subnets": [{"tags": {"tier": "public"}}]}, "subnets"),
    ],
)
def test_what_eks_cannot_change_is_named_and_replaced(yard, edit, field):
    yard.pool("Managed")
    yard.apply()
    before = yard.instance_ids()
    yard.edit(**edit)
    (replacement,) = [change for change in yard.changes() if change["action"] == "replace"]
    assert ([each["field"] for each in replacement["fields"]], replacement["nodes"]) == ([field], 2)
    yard.apply()
    assert len(yard.nodegroups()) == 1
    assert len(yard.instance_ids() - before) == len(yard.instances()) == 2


def test_the_old_group_stays_if_the_new_nodes_never_join(site):
    yard = site.yard
    site.start("Managed", rollout={"readyTimeout": "1m"})
    original = yard.pools["web"]
    yard.edit(instanceTypes=["m5.xlarge"], **NEVER_JOINS)
    for _ in range(2):
        assert "not Ready after 1m" in yard.run("apply", status=4).err
        assert (site.serving(), len(yard.nodegroups())) == (site.first, 2)

    yard.pools["web"] = original
    yard.apply()
    assert (yard.instance_ids(), len(yard.nodegroups())) == (site.first, 1)
    assert not yard.writes("UpdateNodegroupVersion")
    site.assert_at_rest(2)


def test_a_successor_that_fails_is_made_again_and_never_beside_itself(site, sandbox):
    yard = site.yard
    site.start("Managed")
    sandbox.inject("fail-create", times=1)
    yard.edit(instanceTypes=["m5.xlarge"])
    assert "NodeCreationFailure" in yard.run("apply", status=1).err
    assert site.first <= site.serving()
    yard.apply()
    order = [
        call.operation for call in yard.writes() if call.operation in ("CreateNodegroup", "DeleteNodegroup")
    ]
    assert order == ["CreateNodegroup", "DeleteNodegroup"] * 2
    assert site.fewest_serving == 2
    site.assert_at_rest(2)


def test_the_quota_is_checked_before_anything_is_written(yard, aws):
    yard.pool("Managed")
    yard.apply()
    ours = yard.nodegroups()[0]
    for index in range(30 - len(aws.eks.list_nodegroups(clusterName="demo")["nodegroups"])):
        aws.eks.create_nodegroup(
            clusterName="demo",
            nodegroupName=f"other-{index}",
            subnets=ours["subnets"],
            nodeRole=ours["nodeRole"],
            scalingConfig={"minSize": 0, "maxSize": 1, "desiredSize": 0},
        )
    yard.sandbox.calls.clear()
    yard.edit(instanceTypes=["m5.xlarge"], **command("echo two"))
    assert "has 30 node groups, its quota is 30" in yard.run("apply", status=1).err
    assert not yard.writes()


def test_a_lagging_pool_is_not_replaced_until_its_version_matches(yard, sandbox):
    yard.pool("Managed")
    yard.apply()
    sandbox.set_cluster("demo", version="1.34")
    yard.run("plan", "--check")
    yard.edit(instanceTypes=["m5.xlarge"])
    assert "creates a node group only at the control plane's version, 1.34" in yard.run("apply", status=2).err
    yard.edit(kubernetesVersion="1.34")
    yard.apply()
    assert [group["version"] for group in yard.nodegroups()] == ["1.34"]


def test_in_manual_mode_the_replacement_waits_and_the_size_does_not(yard):
    yard.pool("Managed", rollout={"mode": "Manual"})
    yard.apply()
    yard.edit(instanceTypes=["m5.xlarge"], size={"desired": 3})
    assert "will be replaced by `nodeyard roll`, to change instanceTypes" in yard.apply().out
    assert [each["InstanceType"] for each in yard.instances()] == ["m5.large"] * 3
    yard.run("roll")
    assert [each["InstanceType"] for each in yard.instances()] == ["m5.xlarge"] * 3


def test_leaving_managed_keeps_the_shared_role_authorised(site, aws):
    site.start("Managed")
    site.yard.pool("AutoScaling")
    site.yard.apply()
    site.assert_at_rest(2)
    assert not site.first & site.serving()


@pytest.mark.parametrize(("on_blocked", "force"), [("Stop", False), slow("Force", True)])
def test_an_update_in_place_is_left_to_eks_with_its_limits_and_blockers_shown(site, on_blocked, force):
    yard = site.yard
    site.start("Managed", rollout={"maxUnavailable": 2, "onBlocked": on_blocked})
    node = site.pin()
    yard.edit(**command("echo two"))
    outcome = yard.apply(status=0 if force else 1)
    assert ("PodEvictionFailure" in outcome.err) is not force
    assert "EKS drains and replaces them in place (maxUnavailable 2)" in outcome.out
    assert f"budget default/db blocks pod default/db-0 on {node}" in outcome.out
    assert "are new" in outcome.err
    assert [call.params["force"] for call in yard.writes("UpdateNodegroupVersion")] == [force]
    assert not yard.writes("CreateNodegroup")
