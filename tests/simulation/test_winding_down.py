"""What the plan says of a rollout's surge, once the window has closed on it."""

import pytest

from tests.simulation.scenarios import once_before, start
from tests.simulation.specs import command
from tests.simulation.test_control import EDIT, assert_at_rest, instances, open_a_window, rolling, simulated
from tests.simulation.test_late_growth import grow_to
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


@simulated
def test_a_node_that_aws_launches_to_reach_a_new_spot_share_is_no_successor_to_keep(world):
    start(world, capacityType="Spot", size={"max": 2})
    world.spec.edit(**EDIT)
    first = instances(world)
    while instances(world) == first:
        assert world.run("apply", kill_after=3).killed
    world.clock.sleep(30)
    world.cluster.deploy(Workload("late", replicas=3, cpus=0.1))
    world.clock.sleep(10)
    mix = {"onDemandBase": 0, "onDemandPercent": 50}
    world.spec.edit(capacityType=None, mix=mix, rollout={"mode": "Manual"})
    run = world.run("apply", "--allow-undrained")
    assert run.status == 0
    assert max(each.call.params.get("DesiredCapacity", 0) for each in run.writes) <= 3


@simulated
def test_growth_within_a_recorded_surge_is_given_back_like_the_surge(world):
    start(world, size={"max": 2})
    world.spec.edit(**EDIT)
    world.inject("capacity")
    assert world.run("apply", "--timeout", "8s").status == 4
    grow_to(world, 2, 0)()
    world.stop_faults()
    world.spec.edit(**command("echo three"), rollout={"mode": "Manual"})
    grow = once_before("UpdateAutoScalingGroup", grow_to(world, 3, 0))
    run = world.run("apply", before_write=grow)
    assert (run.status, len(run.removed["web"]), len(instances(world))) == (0, 1, 2)


@simulated
def test_a_failed_group_that_can_be_spared_keeps_its_working_nodes_until_the_window_opens(world):
    world.spec.add("Managed", nodes=2)
    for _ in range(2):
        world.inject("capacity", available=1)
        assert world.run("apply").status == 1
        world.stop_faults()
        world.clock.sleep(60)
    world.cluster.deploy(Workload("shop", replicas=4))
    first = instances(world)
    assert (len(world.account.scaling_groups("web")), len(first)) == (2, 4)
    world.spec.edit(**EDIT)
    open_a_window(world, 60)()
    run = world.run("apply")
    assert (run.status, instances(world)) == (0, first)
    assert "in the next window" in run.out
    assert world.run("plan", "--check").status == 0
    assert world.run("roll", "--now").status == 0
    assert not first & instances(world)


@simulated
def test_a_spot_stand_in_that_waits_for_the_next_window_is_no_part_of_its_zones_count(world):
    start(world, nodes=1, mix={"onDemandBase": 1, "onDemandPercent": 0})
    first = instances(world)
    world.spec.edit(**EDIT)
    open_a_window(world, 600)
    world.clock.sleep(580)
    assert world.run("apply").status == 0
    assert len(instances(world) - first) == 2
    assert world.run("roll", "--now").status == 0
    assert [each.spot for each in world.account.members("web")] == [False]
