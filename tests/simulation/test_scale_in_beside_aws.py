"""A scale-in, while AWS is replacing the same nodes for a change of market."""

from tests.simulation.scenarios import start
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
