"""A scale-in, while AWS is replacing the same nodes for a change of market."""

from tests.simulation.scenarios import start
from tests.simulation.test_shape import start_in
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
