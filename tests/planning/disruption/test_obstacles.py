"""Settings of an Auto Scaling group that are in the way are named before any node is drained."""

import pytest

from tests.support.edits import command

with_a_group = pytest.mark.parametrize("pool_type", ["AutoScaling", "Managed"])


def start(yard, pool_type="AutoScaling", **spec):
    """Returns the parameter that names the pool's Auto Scaling group."""
    yard.pool(pool_type, **spec)
    yard.apply()
    return {"AutoScalingGroupName": yard.scaling_groups()[0]["AutoScalingGroupName"]}


@with_a_group
def test_no_node_goes_while_launch_is_suspended(yard, aws, pool_type):
    group = start(yard, pool_type, rollout={"maxSurge": 0, "maxUnavailable": 1})
    before = yard.instance_ids()
    aws.autoscaling.suspend_processes(**group, ScalingProcesses=["Launch"])
    yard.edit(**command("echo two"))
    for _ in range(2):
        said = yard.run("apply", status=4).err
        assert yard.instance_ids() == before
        assert not yard.writes("UpdateNodegroupVersion")
        assert "Launch process is suspended" in said
    assert "Launch process is suspended" in yard.run("plan").out
    assert yard.status()["phase"] == "Stalled"

    aws.autoscaling.resume_processes(**group, ScalingProcesses=["Launch"])
    yard.apply()
    assert not before & yard.instance_ids()


@with_a_group
def test_a_suspended_launch_explains_a_short_pool_and_lets_it_shrink(yard, aws, pool_type):
    group = start(yard, pool_type)
    aws.autoscaling.suspend_processes(**group, ScalingProcesses=["Launch"])
    yard.edit(size={"desired": 3})
    assert "Launch process is suspended" in yard.run("plan").out
    assert "short of 1 instance: its Launch process is suspended" in yard.run("apply", status=4).err
    yard.edit(size={"desired": 1})
    yard.apply()
    assert len(yard.instances()) == 1


@with_a_group
def test_standby_members_are_named_and_keep_their_group(yard, aws, pool_type):
    group = start(yard, pool_type)
    resting = min(yard.instance_ids())
    aws.autoscaling.enter_standby(**group, InstanceIds=[resting], ShouldDecrementDesiredCapacity=False)
    yard.clock.sleep(5)
    yard.edit(**command("echo two"))
    assert f"has {resting} in Standby" in yard.run("plan").out
    yard.apply()
    before = yard.instance_ids()
    assert resting in before
    assert f"has {resting} in Standby" in yard.run("destroy", status=1).err
    assert yard.instance_ids() == before


@with_a_group
@pytest.mark.parametrize("level", ["prevent-force-deletion", "prevent-all-deletion"])
def test_a_protected_group_is_neither_destroyed_nor_retired(yard, aws, pool_type, level):
    group = start(yard, pool_type)
    aws.autoscaling.update_auto_scaling_group(**group, DeletionProtection=level)
    yard.sandbox.clear_calls()
    assert f"deletion protection ({level})" in yard.run("destroy", status=1).err
    yard.pool("Machines")
    assert f"deletion protection ({level})" in yard.run("apply", status=1).err
    assert not yard.writes()

    aws.autoscaling.update_auto_scaling_group(**group, DeletionProtection="none")
    yard.apply()
    assert not yard.scaling_groups()
