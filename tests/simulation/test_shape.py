"""A pool keeps its nodes in each zone, and its spot share. The rules in shape_rules.py watch every step."""

import json
import sys
from contextlib import contextmanager

import pytest

from tests.simulation.scenarios import start
from tests.simulation.shape_rules import zones_of
from tests.simulation.specs import command
from tests.simulation.workloads import Workload
from tests.simulation.world import simulation

BASE, HALF = {"onDemandBase": 1, "onDemandPercent": 0}, {"onDemandBase": 0, "onDemandPercent": 50}
KINDS = {
    "group": {"pool_type": "AutoScaling"},
    "fleets": {"pool_type": "Machines"},
    "fallback": {"pool_type": "Machines", "instanceTypes": None, "fallback": [{"instanceType": "m5.large"}]},
}
PACES = {
    "one by one": {},
    "three at once": {"maxSurge": 3},
    "no surge": {"maxSurge": 0, "maxUnavailable": 1},
    "both": {"maxSurge": 2, "maxUnavailable": 2},
}
QUICK_PACES = [pytest.param(name, marks=pytest.mark.slow if PACES[name] else ()) for name in PACES]


@contextmanager
def watched(seed=0, excused=()):
    """AWS breaks ties between zones by chance here."""
    with simulation(seed) as world:
        world.inject("shuffle", seed=seed)
        try:
            yield world
        finally:
            print("\n".join(world.history), file=sys.__stdout__)  # The simulation has taken stdout.
    assert [str(each) for each in world.findings if each.rule not in excused] == []


def zones(world):
    return zones_of(world.account.members("web"))


def start_in(world, kind, letters, **fields):
    """A pool with a node in the zone of each letter."""
    options = KINDS.get(kind) or {"pool_type": kind}
    world.spec.add(nodes=0, **options, **fields)
    for size, letter in enumerate(letters, 1):
        for other in set("abc") - {letter}:
            world.inject("capacity", zone=f"us-east-1{other}")
        world.spec.edit(size={"desired": size})
        assert world.run("apply").status == 0
        world.stop_faults()
    world.inject("shuffle", seed=world.seed)
    world.clock.sleep(1)
    assert world.run("apply").status == 0
    assert sorted(each.zone[-1] for each in world.account.members("web")) == sorted(letters)


def with_volumes(world, replicas=1):
    world.cluster.deploy(Workload("db", "StatefulSet", replicas))
    world.clock.sleep(10)


def roll(world, **options):
    world.spec.edit(**command(f"echo {len(world.runs)}"))
    return world.run("apply", **options)


def warnings(world):
    [pool] = json.loads(world.run("status").out)["pools"]
    return " ".join(each["message"] for each in pool["notices"])


@pytest.mark.parametrize("pace", QUICK_PACES)
@pytest.mark.parametrize(
    ("kind", "letters"),
    [
        ("group", "abc"),
        ("group", "cb"),
        ("group", "cacb"),
        ("group", "cccb"),
        ("fleets", "cb"),
        ("fallback", "ccb"),
    ],
)
def test_each_zone_keeps_its_count(kind, letters, pace):
    with watched() as world:
        start_in(world, kind, letters, rollout=PACES[pace])
        before = zones(world)
        for _ in range(2):
            launched = len(world.account.launched_at)
            assert roll(world).status == 0
            assert zones(world) == before
            assert len(world.account.launched_at) - launched == len(letters)
        world.converge()


@pytest.mark.parametrize("pace", QUICK_PACES)
@pytest.mark.parametrize(("mix", "nodes"), [(BASE, 1), (BASE, 3), (HALF, 1), (HALF, 4), (HALF, 5)], ids=str)
def test_a_spot_mix_leaves_aws_nothing_to_correct(mix, nodes, pace):
    with watched(nodes) as world:
        start(world, nodes=nodes, mix=mix, rollout=PACES[pace])
        for _ in range(2):
            assert roll(world).status == 0
        world.converge()
        assert not world.account.unasked_for


@pytest.mark.parametrize("mix", [BASE, HALF], ids=str)
def test_no_launch_is_wasted_on_a_mix_that_has_both_markets(mix):
    with watched() as world:
        start(world, nodes=4, mix=mix)
        for _ in range(3):
            roll(world)
        assert len(world.account.launched_at) == 4 * 4


@pytest.mark.parametrize("mix", [BASE, HALF], ids=str)
@pytest.mark.parametrize("edit", [{}, command("echo two")], ids=["alone", "with a rollout"])
def test_a_mix_shrinks_within_its_share(mix, edit):
    with watched() as world:
        start(world, nodes=6, mix=mix)
        world.cluster.add_spare_nodes()
        world.spec.edit(size={"desired": 2}, **edit)
        assert world.run("apply").status == 0
        world.converge()
        assert not world.account.unasked_for


@pytest.mark.parametrize("spot", [False, True])
def test_an_interrupted_node_of_a_mix_is_replaced_in_its_market(spot):
    """It cannot wait for its successor. If that comes in the other market, a further node has to go."""
    with watched(excused=("max_unavailable_holds", "only_approved_work_is_done")) as world:
        start(world, nodes=4, mix=HALF)
        node = next(each for each in world.account.members("web") if each.spot == spot)
        mark = [{"Key": "nodeyard:doomed", "Value": "scheduled maintenance"}]
        world.outsider_calls("operator", "web", "ec2", "CreateTags", Resources=[node.id], Tags=mark)
        world.run("apply")
        world.converge()
        assert node.id not in world.account.machines
        assert not world.account.unasked_for


@pytest.mark.parametrize("kind", KINDS)
def test_a_zone_without_capacity_is_given_up_if_no_volume_is_there(kind):
    with watched() as world:
        start_in(world, kind, "abc")
        world.inject("capacity", zone="us-east-1b")
        assert roll(world).status == 0
        assert "us-east-1b" not in zones(world)
        assert "uneven" in warnings(world)
        world.converge()


@pytest.mark.parametrize(("kind", "pace"), [*((kind, "one by one") for kind in KINDS), ("group", "both")])
def test_a_zone_without_capacity_stops_the_rollout_if_a_volume_is_there(kind, pace):
    with watched() as world:
        start_in(world, kind, "abc", rollout=PACES[pace])
        with_volumes(world, 3)
        world.inject("capacity", zone="us-east-1b")
        for _ in range(2):
            run = roll(world)
            assert run.status == 4
            assert "us-east-1b, where pods have volumes" in run.err
            assert world.cluster.unschedulable() == []
            for group in world.account.scaling_groups("web"):
                assert len(group["AvailabilityZones"]) == 3
                assert group["DesiredCapacity"] == len(world.account.members("web"))
        world.stop_faults()
        world.converge()
        assert list(zones(world).values()) == [1, 1, 1]


@pytest.mark.parametrize("kind", KINDS)
def test_without_a_surge_the_successor_is_launched_where_the_volume_waits(kind):
    with watched() as world:
        start_in(world, kind, "cb", rollout=PACES["no surge"])
        with_volumes(world, 2)
        world.inject("capacity", zone="us-east-1c")
        run = roll(world)
        assert (run.status, "us-east-1c, where pods have volumes" in run.err) == (4, True)
        world.stop_faults()
        assert world.run("apply").status == 0
        assert zones(world) == {"us-east-1b": 1, "us-east-1c": 1}


def test_a_successor_that_arrived_elsewhere_makes_way_for_one_beside_the_volume():
    """The zone is given up while it has no volume, and gets one before the drain."""
    with watched() as world:
        start_in(world, "group", "c")
        world.inject("capacity", zone="us-east-1c")
        world.spec.edit(**command("echo two"))
        run = world.start("apply")
        world.clock.wait(lambda: len(world.account.members("web")) == 2)
        world.cluster.deploy(Workload("db", "StatefulSet"))
        world.stop_faults()
        assert world.finish(run).status == 0
        assert zones(world) == {"us-east-1c": 1}


@pytest.mark.parametrize(
    ("old", "edit"),
    [
        ("Managed", {"instanceTypes": ["m5.xlarge"]}),
        ("Managed", {"type": "AutoScaling"}),
        ("AutoScaling", {"type": "Machines"}),
        ("AutoScaling", {"type": "Managed"}),
    ],
    ids=str,
)
@pytest.mark.parametrize("short", [False, True])
def test_blue_green_gets_a_node_beside_each_volume_or_stops(old, edit, short):
    with watched() as world:
        start_in(world, old, "b")
        with_volumes(world)
        world.stop_faults()  # The new group's first node now goes to another zone.
        world.spec.edit(**edit)
        if short:
            world.inject("capacity", zone="us-east-1b")
            run = world.run("apply")
            assert (run.status, "us-east-1b, where" in run.err) == (4, True)
            assert world.cluster.unschedulable() == []
            world.stop_faults()
        world.converge()
        assert zones(world) == {"us-east-1b": 1}


@pytest.mark.parametrize(("letters", "mix"), [("b", HALF), ("c", BASE), ("cb", HALF), ("cb", BASE)], ids=str)
def test_blue_green_into_a_mix_keeps_a_node_of_the_right_market_beside_each_volume(letters, mix):
    with watched() as world:
        start_in(world, "fleets", letters)
        with_volumes(world, len(letters))
        world.stop_faults()
        world.spec.edit(type="AutoScaling", mix=mix)
        assert world.run("apply").status == 0
        assert sorted(each.zone[-1] for each in world.account.members("web")) == sorted(letters)
        assert not world.account.unasked_for


@pytest.mark.parametrize("maximum", [1, 10])
def test_a_resumed_blue_green_grows_a_node_group_to_reach_a_volume_and_shrinks_it_again(maximum):
    with watched() as world:
        start_in(world, "Managed", "b", size={"min": 0, "max": maximum, "desired": 0})
        with_volumes(world)
        world.stop_faults()
        world.spec.edit(instanceTypes=["m5.xlarge"])
        assert world.run("apply", kill_after=1).writes[-1].call.operation == "CreateNodegroup"
        assert world.run("apply").status == 0
        assert zones(world) == {"us-east-1b": 1}
        world.converge()


@pytest.mark.parametrize("kind", ["Managed", *KINDS])
def test_a_scale_in_keeps_the_last_node_beside_a_volume(kind):
    with watched() as world:
        start_in(world, kind, "cab")
        with_volumes(world)
        world.spec.edit(size={"desired": 1})
        world.converge()
        assert world.cluster.unschedulable() == []


def test_a_return_to_a_preferred_entry_stays_beside_the_volume():
    with watched() as world:
        world.inject("capacity", market="spot")
        for zone in ("us-east-1a", "us-east-1b"):
            world.inject("capacity", zone=zone)
        entries = [{"instanceType": "m5.large", "capacityType": "Spot"}, {"instanceType": "m5.large"}]
        start(world, "Machines", 1, instanceTypes=None, fallback=entries, returnToPreferred=True)
        with_volumes(world)
        world.stop_faults()
        world.clock.sleep(3600)
        world.converge()
        assert [(each.spot, each.zone) for each in world.account.members("web")] == [(True, "us-east-1c")]


def _kill_points(quick):
    return [pytest.param(each, marks=() if each in quick else pytest.mark.slow) for each in range(1, 36)]


@pytest.mark.parametrize("writes", _kill_points(quick=(5, 14)))
@pytest.mark.parametrize("revert", [False, True])
def test_a_kill_leaves_nothing_behind_after_a_rerun(writes, revert):
    with watched(writes) as world:
        start_in(world, "group", "cb", mix=BASE)
        with_volumes(world, 2)
        before = world.spec.pools["web"]
        roll(world, kill_after=writes)
        if revert:
            world.spec.pools["web"] = before
        world.converge()
        assert zones(world) == {"us-east-1b": 1, "us-east-1c": 1}


def test_the_plan_warns_of_a_volume_that_a_smaller_pool_leaves_behind():
    with watched() as world:
        start_in(world, "group", "ab")
        with_volumes(world, 2)
        assert warnings(world) == ""
        world.spec.edit(size={"desired": 1})
        assert "where its pods have volumes" in warnings(world)
        world.spec.edit(**command("echo two"))
        assert "where its pods have volumes" in warnings(world)


def test_status_warns_of_an_uneven_pool_only():
    with watched() as world:
        start_in(world, "group", "cc")
        assert "2 in us-east-1c" in warnings(world)
        world.spec.edit(size={"desired": 4})
        world.run("apply")
        assert warnings(world) == ""


def test_an_autoscaled_mix_gets_a_warning():
    with watched() as world:
        start(world, mix=BASE)
        assert warnings(world) == ""
        world.spec.edit(size={"desired": None})
        assert "Cluster Autoscaler" in warnings(world)


def test_status_warns_of_a_group_that_a_stopped_command_left_with_one_zone():
    with watched() as world:
        start_in(world, "group", "c")
        world.inject("capacity", zone="us-east-1c")
        world.spec.edit(**command("echo two"))
        assert world.run("apply", "--timeout", "8s").status == 4
        assert "launches only in us-east-1c" in warnings(world)
        world.converge()
        assert warnings(world) == ""


def test_the_plan_of_a_blue_green_warns_of_a_volume_that_it_leaves_behind():
    with watched() as world:
        start_in(world, "Managed", "ab")
        with_volumes(world, 2)
        world.spec.edit(instanceTypes=["m5.xlarge"])
        assert warnings(world) == ""
        world.spec.edit(size={"desired": 1})
        assert "too few nodes for us-east-1a" in warnings(world)
        subnets = world.account.ask("ec2", "DescribeSubnets")["Subnets"]
        private = [each for each in subnets if {"Key": "tier", "Value": "private"} in each.get("Tags", ())]
        others = [{"id": each["SubnetId"]} for each in private if each["AvailabilityZone"] != "us-east-1b"]
        world.spec.edit(size={"desired": 2}, subnets=others)
        assert "no node in us-east-1b" in warnings(world)
