"""A scale-in, while AWS is replacing the same nodes for a change of market, or still owes a launch."""

import pytest

from tests.simulation.scenarios import start
from tests.simulation.test_shape import start_in
from tests.simulation.test_spread import judged
from tests.simulation.workloads import Workload
from tests.simulation.world import simulation


def test_a_drain_goes_on_when_aws_launches_a_node_in_another_market():
    with simulation() as world:
        start(world, nodes=1, capacityType="Spot", instanceTypes=["m6a.large", "m5.large"])
        world.spec.edit(capacityType="OnDemand", size={"min": 0, "desired": 0})
        assert world.run("apply", "--allow-undrained").status == 0
        assert not world.account.members("web")
    print("\n".join(world.history))
    assert not [each for each in world.history if "uncordoned" in each]
    assert [str(each) for each in world.findings if not each.known_fault] == []


def test_the_node_that_aws_launches_ahead_of_its_own_removal_is_no_surplus():
    """The group would launch it again, each time that it was terminated."""
    with simulation(1) as world:
        start_in(world, "group", "bc", instanceTypes=["m6a.large", "m5.large"])
        world.stop_faults()
        zone = ("topology.kubernetes.io/zone", "us-east-1c")
        world.cluster.deploy(Workload("db", "StatefulSet", selects=(zone,)))
        world.clock.sleep(10)
        world.spec.edit(capacityType="Spot")
        launched = len(world.account.launched_at)
        assert world.run("apply", "--allow-undrained").status == 0
        assert len(world.account.launched_at) - launched == 3  # Two successors and the surge.
    assert [str(each) for each in world.findings] == []


@pytest.mark.parametrize(
    ("edit", "command"),
    [
        ({"type": "Machines", "mix": None, "size": {"max": 1}, "rollout": {"mode": "Manual"}}, ["apply"]),
        ({"mix": {"onDemandPercent": 0}}, ["scale", "--pool", "web", "--to", "1"]),
    ],
    ids=["a change of type waits", "an edit is not applied"],
)
def test_a_group_shrinks_by_its_own_spot_share_while_the_spec_has_another(edit, command):
    with simulation() as world:
        mix = {"onDemandBase": 0, "onDemandPercent": 50}
        world.spec.add("AutoScaling", nodes=1, instanceTypes=["m6a.large", "m5.large"], mix=mix)
        assert world.run("apply").status == 0
        [on_demand] = world.account.members("web")
        world.spec.edit(size={"desired": 2})
        assert world.run("apply").status == 0
        world.spec.edit(size={"min": 0, "desired": None})
        world.spec.edit(**edit)
        assert world.run(*command).status == 0
        world.clock.sleep(60)
        assert [each.id for each in world.account.members("web")] == [on_demand.id]
    assert [str(each) for each in world.findings] == []


@pytest.mark.parametrize(("before", "after", "removed"), [(3, 2, 1), (5, 2, 2), (6, 4, 1), (4, 3, 0)])
def test_a_shrinking_mix_plans_the_nodes_that_make_way_for_a_launch_that_is_due(before, after, removed):
    with judged() as world:
        world.spec.add("AutoScaling", nodes=before, mix={"onDemandBase": 0, "onDemandPercent": 50})
        world.inject("capacity", market="spot")
        assert world.run("apply", "--timeout", "1m").status == 4
        world.spec.edit(size={"desired": after})
        run = world.run("apply", before_write=lambda *_: world.has_faults and world.stop_faults())
        assert run.status == 0
        assert sum(each["nodes"] for each in run.plan["web"]["changes"]) == removed
        assert len(run.nodes_at_start.intersection(run.removed["web"])) == removed
        assert not world.account.unasked_for
