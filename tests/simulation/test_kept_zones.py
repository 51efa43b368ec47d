"""A zone outlasts a failed canary, an edit in the middle of a blue/green, and a listing that lags."""

import pytest

from tests.simulation.scenarios import kill_at_an_eviction
from tests.simulation.specs import NEVER_JOINS, command
from tests.simulation.test_shape import BASE, PACES, roll, start_in, warnings, watched, with_volumes, zones
from tests.simulation.workloads import Workload


@pytest.mark.parametrize("kind", ["group", "fleets"])
def test_a_hold_keeps_the_zone_whose_only_node_made_way_for_the_canary(kind):
    with watched() as world:
        start_in(world, kind, "ab", rollout=PACES["no surge"])
        world.spec.edit(**command(NEVER_JOINS))
        assert world.run("apply").status == 1
        assert zones(world) == {"us-east-1a": 1, "us-east-1b": 1}


def test_a_new_group_that_is_edited_halfway_keeps_the_zone_of_a_volume_that_it_has_taken_over():
    with watched() as world:
        start_in(world, "Managed", "bc")
        with_volumes(world, 2)
        world.spec.edit(type="AutoScaling")
        assert world.run("apply", before_write=kill_at_an_eviction).killed
        world.clock.sleep(60)
        assert roll(world).status == 0
        assert zones(world) == {"us-east-1b": 1, "us-east-1c": 1}
        assert world.cluster.unschedulable() == []


def test_a_blue_green_warns_when_its_one_node_cannot_serve_the_volumes_of_both_groups():
    with watched() as world:
        start_in(world, "Managed", "b")
        with_volumes(world)
        world.stop_faults()
        world.spec.edit(instanceTypes=["m5.xlarge"])
        assert world.run("apply", kill_after=1).killed
        world.clock.sleep(60)
        world.cluster.deploy(Workload("queue", "StatefulSet"))
        world.clock.sleep(10)
        assert "no node in us-east-1c, where its pods have volumes" in warnings(world)
        world.run("apply")


def test_a_mix_keeps_its_zone_while_ec2_does_not_show_the_market_of_the_surge():
    with watched() as world:
        start_in(world, "group", "b", mix=BASE)
        world.stop_faults()
        world.inject("lag", seed=511, seconds=40)
        assert roll(world).status == 0
        assert zones(world) == {"us-east-1b": 1}


def planned_nodes(run):
    return {each["action"]: each["instanceIds"] for each in run.plan["web"]["changes"] if each["nodes"]}


@pytest.mark.parametrize("kind", ["group", "fleets"])
def test_a_shrink_plans_to_replace_the_outdated_node_beside_a_volume_and_to_remove_the_other(kind):
    with watched() as world:
        start_in(world, kind, "c", instanceTypes=["m5.large", "m6a.large"])
        with_volumes(world)
        [outdated] = world.account.members("web")
        world.inject("capacity", zone="us-east-1c")
        world.spec.edit(instanceTypes=["m6a.large", "m5.large"], size={"desired": 2})
        assert world.run("apply").status == 0
        world.stop_faults()
        [other] = [each for each in world.account.members("web") if each.id != outdated.id]
        world.spec.edit(instanceTypes=["m6a.large", "m6i.large"], size={"desired": 1})
        run = world.run("apply")
        assert run.status == 0
        assert planned_nodes(run) == {"replace": [outdated.id], "remove": [other.id]}
        assert zones(world) == {"us-east-1c": 1}


def test_one_apply_shrinks_a_mix_to_on_demand_although_aws_takes_the_spot_node_beside_a_volume():
    with watched() as world:
        start_in(world, "group", "ac", mix=BASE, instanceTypes=["m5.large", "m6a.large"])
        zone = ("topology.kubernetes.io/zone", "us-east-1c")
        world.cluster.deploy(Workload("shop", replicas=2, grace_seconds=20))
        world.cluster.deploy(Workload("db", "StatefulSet", selects=(zone,)))
        world.clock.sleep(10)
        world.spec.edit(mix=None, capacityType="OnDemand", size={"desired": 1})

        def before_write(run, call):
            """AWS's own successor lands in another zone, and nodeyard's is aimed at the volume."""
            if call.operation != "UpdateAutoScalingGroup" or "VPCZoneIdentifier" not in call.params:
                return
            world.stop_faults()
            if "MixedInstancesPolicy" in call.params:
                world.inject("capacity", zone="us-east-1c")

        run = world.run("apply", "--allow-undrained", before_write=before_write)
        assert run.status == 0
        assert planned_nodes(run).keys() == {"replace", "remove"}
        assert zones(world) == {"us-east-1c": 1}
        assert world.cluster.unschedulable() == []


def test_a_failed_group_stays_until_another_has_a_node_beside_its_volumes():
    with watched() as world:
        start_in(world, "Managed", "a")
        world.spec.edit(instanceTypes=["m6a.large"])
        world.inject("capacity", zone="us-east-1a")
        world.inject("capacity", zone="us-east-1c")
        world.inject("fail-create")
        assert world.run("apply").status == 1
        world.stop_faults()
        world.clock.sleep(30)
        world.cluster.deploy(
            Workload("db", "StatefulSet", selects=(("topology.kubernetes.io/zone", "us-east-1b"),))
        )
        world.clock.sleep(10)
        assert zones(world) == {"us-east-1a": 1, "us-east-1b": 1}

        world.inject("capacity", zone="us-east-1b")
        for _ in range(3):
            assert world.run("apply").status == 4
            assert world.cluster.unschedulable() == []
            assert len(world.account.scaling_groups("web")) == 3
        world.stop_faults()
        world.converge()
        assert zones(world) == {"us-east-1b": 1}


def test_a_node_group_that_is_larger_than_its_predecessor_still_grows_to_the_zone_of_a_volume():
    with watched() as world:
        start_in(world, "Managed", "a")
        with_volumes(world)
        world.inject("capacity", zone="us-east-1a")
        world.spec.edit(instanceTypes=["m6a.large"], size={"desired": 3})

        def before_write(run, call):
            """The shortage ends once the new group has all of its nodes, in other zones."""
            if len(world.account.members("web")) > 3:
                world.stop_faults()

        assert world.run("apply", before_write=before_write).status == 0
        assert zones(world)["us-east-1a"] == 1
        assert world.cluster.unschedulable() == []


@pytest.mark.parametrize("kind", ["Managed", "AutoScaling"])
def test_a_blue_green_ends_when_the_pool_shrinks_below_the_zones_of_its_volumes(kind):
    with watched() as world:
        start_in(world, kind, "abc")
        with_volumes(world, 3)
        world.spec.edit(type="AutoScaling" if kind == "Managed" else "Managed")

        def kill_at_the_creation(run, call):
            if call.operation in ("CreateNodegroup", "CreateAutoScalingGroup"):
                run.kill_after = len(run.writes) + 1

        assert world.run("apply", before_write=kill_at_the_creation).killed
        world.clock.sleep(90)
        assert zones(world) == {"us-east-1a": 2, "us-east-1b": 2, "us-east-1c": 2}
        world.spec.edit(size={"desired": 2})
        assert "too few nodes" in warnings(world)
        assert world.run("apply").status == 0
        assert sorted(zones(world).values()) == [1, 1]


@pytest.mark.parametrize(("volumes", "kept"), [("abc", "ac"), ("ab", "ab")])
def test_a_rollout_ends_although_a_volume_settles_on_a_node_that_came_in_another_zone(volumes, kept):
    with watched() as world:
        start_in(world, "group", "ca")
        for letter in volumes:
            zone = ("topology.kubernetes.io/zone", f"us-east-1{letter}")
            world.cluster.deploy(Workload(f"db-{letter}", "StatefulSet", selects=(zone,)))
        world.clock.sleep(10)
        [lost] = [each for each in world.account.members("web") if each.zone == "us-east-1c"]

        def kill_once_it_has_grown(run, call):
            if len(world.account.members("web")) == 3 and run.kill_after is None:
                run.kill_after = len(run.writes) + 1

        assert roll(world, before_write=kill_once_it_has_grown).killed
        world.clock.sleep(60)
        assert zones(world) == {"us-east-1a": 1, "us-east-1c": 2}
        world.inject("capacity", zone="us-east-1a")
        world.inject("capacity", zone="us-east-1c")
        world.outsider_calls("user", "web", "ec2", "TerminateInstances", InstanceIds=[lost.id])
        world.clock.sleep(600)
        world.stop_faults()
        assert zones(world) == {"us-east-1a": 1, "us-east-1b": 1, "us-east-1c": 1}

        assert ("no node in us-east-1b" in warnings(world)) == ("b" not in kept)
        assert world.run("apply").status == 0
        assert zones(world) == {f"us-east-1{letter}": 1 for letter in kept}
