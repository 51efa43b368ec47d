"""An apply ends only when AWS has nothing left to do to the pool, and finds its way on from what AWS did."""

import pytest

from tests.simulation.scenarios import start
from tests.simulation.test_control import EDIT, instances, simulated
from tests.simulation.test_shape import HALF, start_in, watched, with_volumes, zones
from tests.simulation.workloads import Budget


@simulated
def test_a_new_capacity_type_is_awaited_although_the_rollout_is_put_off(world):
    start(world, instanceTypes=["m5.large", "m6a.large"], rollout={"mode": "Manual"})
    world.spec.edit(capacityType="Spot")
    run = world.finish(world.start("apply", "--allow-undrained"))
    assert run.status == 0
    assert [each.spot for each in world.account.members("web")] == [True, True]


@simulated
def test_an_instance_beyond_the_desired_size_is_awaited_until_aws_has_removed_it(world):
    world.spec.add("AutoScaling", nodes=2)
    assert world.run("apply").status == 0
    world.spec.edit(size={"desired": 1})
    name = world.account.members("web")[0].tags["aws:autoscaling:groupName"]
    world.account.ask("autoscaling", "SetDesiredCapacity", AutoScalingGroupName=name, DesiredCapacity=1)
    run = world.finish(world.start("apply"))
    assert (run.status, len(instances(world))) == (0, 1)


@simulated
def test_a_successor_in_another_zone_and_market_that_no_run_saw_starting_takes_over(world):
    start(world, nodes=1, mix={"onDemandBase": 0, "onDemandPercent": 50})
    world.cluster.protect(Budget("shop", "shop", min_available=0))
    (old,) = world.account.members("web")
    world.spec.edit(**EDIT)
    world.inject("capacity", available=0)
    assert world.run("apply", "--timeout", "1m").status == 4
    world.stop_faults()
    world.clock.sleep(60)
    (new,) = (each for each in world.account.members("web") if each.id != old.id)
    assert new.spot and new.zone != old.zone
    world.converge()


@pytest.mark.parametrize("volumes", [False, True])
def test_a_surge_ends_although_the_spare_zone_has_only_the_market_that_must_stay(volumes):
    with watched() as world:
        start_in(world, "group", "abc", mix=HALF)
        members = world.account.members("web")
        (spot,) = (each for each in members if each.spot)
        recorded = sorted(each.zone for each in members if not each.spot)
        if volumes:  # They land on the two on-demand nodes.
            world.cluster.kill(spot.id)
            world.clock.sleep(60)
            with_volumes(world, 2)
            world.cluster.revive(spot.id)
            world.clock.sleep(60)
        # This is what a rollout of two nodes leaves, if its last successor came in a third zone.
        world.spec.edit(size={"desired": 2})
        group = {"ResourceId": spot.tags["aws:autoscaling:groupName"], "ResourceType": "auto-scaling-group"}
        records = {"zones": f"counts={recorded[0]}:1/{recorded[1]}:1", "surge": "target=2 extra=1 since=1"}
        tags = [
            {**group, "Key": f"nodeyard:{key}", "Value": value, "PropagateAtLaunch": False}
            for key, value in records.items()
        ]
        world.account.ask("autoscaling", "CreateOrUpdateTags", Tags=tags)
        assert world.run("apply").status == 0
        assert sorted(each.spot for each in world.account.members("web")) == [False, True]
        assert (sorted(zones(world)) == recorded) == volumes
        world.converge()
