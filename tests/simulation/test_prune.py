"""A renamed pool stays until its successor works, and the plan says what that does not cover."""

import json

from tests.simulation.scenarios import start
from tests.simulation.specs import command
from tests.simulation.test_shape import start_in, with_volumes
from tests.simulation.test_spread import judged
from tests.simulation.workloads import Budget
from tests.support.edits import rolled_by_nodeyard


def rename(world):
    world.spec.pools["batch"] = world.spec.pools.pop("web")


def warnings(world):
    pools = json.loads(world.run("plan", "--prune").out)["clusters"][0]["pools"]
    return " ".join(each["message"] for pool in pools for each in pool["notices"] if pool["name"] == "web")


@rolled_by_nodeyard
def test_a_cordon_that_a_stopped_rollout_left_does_not_start_the_pruning(pool_type):
    with judged() as world:
        start(world, pool_type)
        world.cluster.protect(Budget("shop", "shop", min_available=2))
        world.spec.edit(**command("echo two"))
        assert world.run("apply").status == 4
        world.cluster.protect(Budget("shop", "shop", min_available=0))
        rename(world)
        world.inject("capacity")
        run = world.run("apply", "--prune")
        assert "not pruned while pool batch" in run.err
        assert (len(world.account.members("web")), world.cluster.unschedulable()) == (3, [])


def test_a_pruning_that_has_cordoned_every_node_goes_on():
    with judged() as world:
        start(world)
        world.cluster.protect(Budget("shop", "shop", min_available=2))
        rename(world)
        assert world.run("apply", "--prune").status == 4
        world.cluster.protect(Budget("shop", "shop", min_available=0))
        world.spec.edit("batch", size={"desired": 3})
        world.inject("capacity")
        world.run("apply", "--prune")
        assert not world.account.members("web")


def test_the_plan_warns_that_an_autoscaled_successor_starts_smaller():
    with judged() as world:
        start(world)
        rename(world)
        assert warnings(world) == ""
        world.spec.edit("batch", size={"desired": None, "min": 1})
        assert "waits only for size.min of pool batch" in warnings(world)
        world.spec.edit("batch", size={"min": 2})
        assert warnings(world) == ""


def test_the_plan_warns_of_a_volume_whose_zone_has_no_other_node():
    with judged() as world:
        start_in(world, "group", "b")
        with_volumes(world)
        rename(world)
        assert "volumes in us-east-1b" in warnings(world)
        world.spec.edit("batch", size={"desired": 3})
        world.run("apply")
        assert warnings(world) == ""
