"""What the plan says of a rollout's surge, once the window has closed on it."""

import pytest

from tests.simulation.scenarios import start
from tests.simulation.test_control import EDIT, assert_at_rest, instances, open_a_window, rolling, simulated
from tests.simulation.workloads import Workload


@rolling
@pytest.mark.parametrize("has_node", [False, True])
@simulated
def test_the_plan_counts_a_successor_that_is_given_back_once_it_has_started(world, pool_type, has_node):
    start(world, pool_type)
    world.cluster.deploy(Workload("agent", "DaemonSet", cpus=0.1))
    first = instances(world)
    world.spec.edit(**EDIT)
    close = open_a_window(world)
    world.clock.sleep(590)
    world.cluster.joins_fail = True
    assert world.run("apply", "--timeout", "8s").status == 4
    close()
    world.clock.sleep(15 * has_node)
    world.cluster.joins_fail = False
    if has_node:
        world.cluster.sync(world.account.machines)
    (successor,) = instances(world) - first
    assert (successor in world.cluster.view()) == has_node
    run = world.run("apply")
    plan = run.plan["web"]
    assert plan["deferral"] and "to become Ready" in plan["waitingFor"][0]
    assert [(each["action"], each["nodes"]) for each in plan["changes"] if each["nodes"]] == [("remove", 1)]
    assert "extra node" not in run.out
    assert (run.status, instances(world)) == (0, first)
    assert_at_rest(world, "Waiting")


@simulated
def test_the_plan_warns_that_a_successor_which_ec2_does_not_list_yet_may_be_given_back(world):
    start(world, "Machines")
    first = instances(world)
    world.spec.edit(**EDIT)
    close = open_a_window(world, 60)
    world.inject("lag", seconds=200)
    assert world.run("apply", "--timeout", "8s").status == 4
    close()
    assert instances(world) > first
    run = world.run("apply")
    assert "gives back any that starts with no pods" in run.out
    assert (run.status, instances(world)) == (0, first)
