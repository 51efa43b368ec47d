"""A pool has nodes of two groups, or of two versions, at once."""

import pytest

from tests.simulation.scenarios import kill_at_an_eviction, once_before, start
from tests.simulation.specs import NEVER_JOINS, command
from tests.simulation.test_shape import start_in, watched, with_volumes, zones
from tests.simulation.test_spread import judged
from tests.simulation.workloads import Budget


def test_the_instances_of_a_group_that_waits_for_roll_are_retagged():
    with judged() as world:
        start(world, "Managed")
        world.spec.edit(instanceTypes=["m5.xlarge"])
        assert world.run("apply", before_write=kill_at_an_eviction).killed
        world.spec.edit(tags={"team": "b"}, rollout={"mode": "Manual"})
        assert world.run("apply").status == 0
        assert [each.tags.get("team") for each in world.account.members("web")] == ["b"] * 4


def test_a_new_group_keeps_its_ready_surplus_until_the_node_beside_the_volumes_is_ready():
    with watched() as world:
        start_in(world, "AutoScaling", "b")
        with_volumes(world)
        world.spec.edit(type="Managed")
        world.inject("capacity", zone="us-east-1b")

        def only_the_first_joins():
            world.clock.sleep(20)
            world.stop_faults()
            for letter in "ac":
                world.inject("capacity", zone=f"us-east-1{letter}")
            world.cluster.joins_fail = True

        surge = once_before("UpdateNodegroupConfig", only_the_first_joins)
        run = world.run("apply", "--timeout", "60s", before_write=surge)
        assert zones(world)["us-east-1b"] == 2
        assert not run.removed["web"]
        assert not any(each.cordoned for each in world.cluster.view().values())
        world.cluster.joins_fail = False
        world.converge()


def test_a_hold_keeps_an_instance_type_that_was_added_and_works():
    with judged() as world:
        start(world, instanceTypes=["m5.large"], size={"max": 3})
        world.inject("capacity", instance_type="m5.large")
        world.spec.edit(instanceTypes=["m5.large", "m6a.large"], size={"desired": 3})
        assert world.run("apply").status == 0
        world.spec.edit(**command(NEVER_JOINS))
        assert world.run("apply").status == 1
        (group,) = world.account.scaling_groups("web")
        overrides = group.get("MixedInstancesPolicy", {}).get("LaunchTemplate", {}).get("Overrides", [])
        assert [each["InstanceType"] for each in overrides] == ["m5.large", "m6a.large"]


def aborted(world, pool_type):
    """Returns the pool's launch template, with the hold that an abort has put on it."""
    start(world, pool_type, nodes=1, template={"keepVersions": 1})
    world.cluster.protect(Budget("shop", "shop", min_available=0))
    world.spec.edit(**command("echo two"))
    assert world.run("apply", kill_after=1).killed
    assert world.run("abort").status == 0
    (template,) = world.account.templates("web")
    return template


@pytest.mark.parametrize("pool_type", ["Managed", "AutoScaling"])
def test_an_abort_comes_too_late_once_the_rollout_has_deleted_the_old_version(pool_type):
    with judged() as world:
        template = aborted(world, pool_type)
        assert "deleted 1 old version" in world.run("roll").err
        late = [each for each in template["Tags"] if each["Key"] == "nodeyard:hold"]
        world.account.ask("ec2", "CreateTags", Resources=[template["LaunchTemplateId"]], Tags=late)
        assert world.run("apply").status == 0
        assert not world.account.hold("web")


def test_an_abort_stands_if_somebody_deletes_the_version_that_its_nodes_run():
    with judged() as world:
        which = {"LaunchTemplateId": aborted(world, "AutoScaling")["LaunchTemplateId"]}
        world.account.ask("ec2", "ModifyLaunchTemplate", DefaultVersion="2", **which)
        world.account.ask("ec2", "DeleteLaunchTemplateVersions", Versions=["1"], **which)
        run = world.run("apply")
        assert (run.status, run.writes) == (1, [])


def test_a_mended_blue_green_waits_for_its_turn_although_its_new_node_never_joined():
    with judged() as world:
        world.spec.add("AutoScaling", "batch", nodes=1)
        start(world, "Machines", size={"desired": 1})
        world.spec.edit(type="AutoScaling", **command(NEVER_JOINS))
        assert world.run("apply").status == 4
        world.spec.edit("batch", **command("echo two"))
        assert world.run("apply", "--pool", "batch", "--timeout", "3s").status == 4  # So it goes first.
        world.spec.edit(**command("echo mended"))
        world.converge()


@pytest.mark.parametrize("also", [{"labels": {"tier": "b"}}, {"size": {"max": 5}}])
def test_a_mended_node_group_is_updated_although_another_update_has_to_come_first(also):
    with judged() as world:
        start(world, "Managed", nodes=1)
        world.spec.edit(instanceTypes=["m5.xlarge"], **command(NEVER_JOINS))
        assert world.run("apply").status == 4
        world.spec.edit(**command("echo mended"), **also)
        world.converge()


def test_a_mended_spec_is_not_blamed_for_the_node_that_eks_has_yet_to_replace():
    with judged() as world:
        world.spec.add("AutoScaling", "batch", nodes=1, rollout={"after": ["web"]})
        start(world, "Managed", nodes=1)
        world.spec.edit(instanceTypes=["m6g.large"], **command(NEVER_JOINS))
        assert world.run("apply").status == 4
        world.spec.edit(**command("echo mended"))
        world.converge()


@pytest.mark.parametrize("new_type", ["AutoScaling", "Managed"])
def test_machines_are_launched_as_before_while_a_change_of_type_waits(new_type):
    with judged() as world:
        start(world, "Machines", nodes=1, instanceTypes=["m5.large"])
        (first,) = world.account.members("web")
        world.spec.edit(type=new_type, instanceTypes=["m6g.large"], **command(NEVER_JOINS))
        world.spec.edit(size={"max": 2, "desired": 2}, rollout={"mode": "Manual"})
        assert world.run("apply").status == 0
        assert world.run("replace", "--node", first.id).status == 0
        left = {each.id for each in world.account.members("web")}
        assert len(left) == 2 and first.id not in left
        world.converge()


def test_a_blue_green_that_is_resumed_at_a_larger_size_cordons_no_more_until_the_pool_has_grown():
    with judged() as world:
        start(world, "Managed")
        world.spec.edit(type="Machines")
        assert world.run("apply", before_write=kill_at_an_eviction).killed
        world.spec.edit(size={"max": 4, "desired": 4})
        world.converge()
