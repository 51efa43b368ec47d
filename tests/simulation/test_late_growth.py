"""A group grows between a run's read and its write."""

import pytest

from tests.simulation import autoscaler
from tests.simulation.scenarios import once_before, start
from tests.simulation.specs import TAINT, command
from tests.simulation.test_spread import judged
from tests.simulation.workloads import Workload


def grow_to(world, size, seconds=20):
    def grow():
        (group,) = world.account.scaling_groups("web")
        autoscaler.resize(world, "somebody", "web", group, size)
        world.clock.sleep(seconds)

    return grow


@pytest.mark.parametrize("pool_type", ["AutoScaling", "Managed"])
def test_a_group_that_grows_during_its_first_evictions_is_frozen_at_its_new_size(pool_type):
    with judged() as world:
        start(world, pool_type, size={"max": 4})
        world.cluster.add_spare_nodes()
        del world.spec.pools["web"]
        run = world.run("apply", "--prune", before_write=once_before("evict", grow_to(world, 3)))
        assert (run.status, len(run.removed["web"])) == (0, 3)


def test_an_empty_group_that_grows_while_its_deletion_is_on_its_way_is_drained():
    with judged() as world:
        world.spec.add("AutoScaling", size={"min": 0, "max": 2, "desired": None})
        world.run("apply")
        world.cluster.deploy(Workload("shop", replicas=2))
        del world.spec.pools["web"]
        grow = once_before("DeleteAutoScalingGroup", grow_to(world, 2))
        run = world.run("apply", "--prune", before_write=grow)
        assert run.status == 0
        assert "evict" in {each.call.operation for each in run.writes}


def test_growth_while_the_freeze_itself_is_on_its_way_is_excused():
    with judged() as world:
        start(world, size={"max": 4})
        del world.spec.pools["web"]
        grow = once_before("UpdateAutoScalingGroup", grow_to(world, 3))
        world.run("apply", "--prune", "--timeout", "40s", before_write=grow)
        assert [each.call.params["MaxSize"] for each in world.overtaken_calls] == [2]


@pytest.mark.parametrize("edit", [{"capacityType": "Spot"}, command("echo two")])
def test_a_node_that_was_on_its_way_when_the_plan_was_made_is_replaced_too(edit):
    with judged() as world:
        world.spec.add("AutoScaling", size={"min": 0, "max": 1, "desired": None})
        world.run("apply")
        world.spec.edit(**edit)
        run = world.start("apply", "--allow-undrained")
        grow_to(world, 1, 0)()
        assert world.finish(run).status == 0
        assert run.removed["web"]
        assert not any(each["nodes"] for each in run.plan["web"]["changes"])


def test_replacing_a_node_that_was_on_its_way_may_cost_a_mix_one_new_node():
    with judged() as world:
        world.spec.add("AutoScaling", size={"min": 0, "max": 3, "desired": None}, capacityType="Spot")
        world.run("apply")
        mix = {"onDemandBase": 0, "onDemandPercent": 50}
        world.spec.edit(capacityType=None, mix=mix, **command("echo two"))
        grow = once_before("mark", grow_to(world, 3))
        run = world.start("apply", "--allow-undrained", before_write=grow)
        grow_to(world, 1, 0)()
        assert world.finish(run).status == 0
        assert not any(each["nodes"] for each in run.plan["web"]["changes"])
        assert (len(run.outdated), len(run.removed_nodes), len(world.account.members("web"))) == (1, 2, 2)


@pytest.mark.parametrize("edit", [{"taints": [TAINT]}, {"labels": {"tier": "a"}}])
def test_an_instance_that_never_joined_is_outdated_by_the_labels_and_taints_it_would_have_had(edit):
    with judged() as world:
        mix = {"onDemandBase": 0, "onDemandPercent": 50}
        world.spec.add("AutoScaling", size={"min": 0, "max": 2, "desired": None}, mix=mix)
        world.run("apply")
        world.spec.edit(**edit)

        def keep_the_first_from_joining(run, call):
            for each in world.account.members("web")[:1] if not run.removed["web"] else ():
                world.cluster.kill(each.id)

        run = world.start("apply", before_write=keep_the_first_from_joining)
        grow_to(world, 1, 0)()
        assert world.finish(run).status == 0
        first, stand_in = run.removed["web"]
        assert (run.outdated, run.removed_nodes) == ({first}, {stand_in})


@pytest.mark.parametrize("pool_type", ["AutoScaling", "Managed", "Machines"])
def test_an_instance_that_joins_while_earlier_steps_are_taken_is_drained(pool_type):
    with judged() as world:
        start(world, pool_type, 1)
        world.spec.edit(size={"min": 0, "max": 2, "desired": 2})
        world.run("apply", "--timeout", "2s")
        world.spec.edit(size={"min": 0, "max": 2, "desired": 0})
        assert (len(world.account.members("web")), len(world.cluster.view())) == (2, 1)
        world.cluster.deploy(Workload("queue", replicas=12))
        run = world.run("apply", before_write=once_before("evict", lambda: world.clock.sleep(40)))
        assert (run.status, len(run.removed["web"])) == (0, 2)


@pytest.mark.parametrize("pool_type", ["AutoScaling", "Managed"])
def test_a_starting_instance_that_aws_replaces_during_earlier_steps_costs_no_other_node(pool_type):
    def await_launch():
        known = {each.id for each in world.account.members("web")}
        while {each.id for each in world.account.members("web")} <= known:
            world.clock.sleep(0.05)
        world.stop_faults()

    with judged() as world:
        start(world, pool_type)
        world.spec.edit(size={"min": 0, "max": 10, "desired": 1})
        world.cluster.add_spare_nodes()
        world.inject("die-pending")
        grow_to(world, 3, 0)()
        await_launch()
        world.run("apply", before_write=once_before("mark", await_launch))
        world.converge()


def test_old_nodes_that_came_just_before_the_group_took_a_new_version_are_no_lost_canaries():
    with judged() as world:
        start(world, nodes=1, size={"min": 0, "max": 3, "desired": 1})
        world.spec.edit(**command("echo two"))
        grow = once_before("UpdateAutoScalingGroup", grow_to(world, 3))
        assert world.run("apply", before_write=grow).status == 4
        world.clock.sleep(600)
        assert world.run("apply").status == 0
