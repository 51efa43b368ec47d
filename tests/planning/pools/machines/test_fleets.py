"""Machines pools with instanceTypes, which launch through instant fleets."""

import pytest

from tests.support.edits import command
from tests.support.machines import ON_DEMAND_A, SPOT_A
from tests.support.yard import Killed

TYPES = ["m6a.large", "m5.large"]


def markets(ec2):
    """On-demand, and spot."""
    return sum(not each.spot for each in ec2.live()), sum(each.spot for each in ec2.live())


def test_a_fleet_gets_the_strategy_the_price_and_the_ratio(yard, ec2):
    mix, spot = {"onDemandBase": 1, "onDemandPercent": 25}, {"strategy": "diversified", "maxPrice": "0.05"}
    yard.pool("Machines", nodes=6, instanceTypes=TYPES, mix=mix, spot=spot)
    yard.apply()
    assert markets(ec2) == (3, 3)
    first, second = (call.params for call in ec2.calls("CreateFleet"))
    assert (first["Type"], first["OnDemandOptions"]) == ("instant", {"AllocationStrategy": "prioritized"})
    assert second["SpotOptions"] == {"AllocationStrategy": "diversified"}
    assert {each["MaxPrice"] for each in second["LaunchTemplateConfigs"][0]["Overrides"]} == {"0.05"}
    assert not ec2.calls("RunInstances")


def test_the_ratio_outlasts_a_roll_and_a_scale_in(yard, ec2):
    yard.pool("Machines", nodes=4, instanceTypes=TYPES, mix={"onDemandPercent": 50})
    yard.apply()
    yard.edit(**command("echo two"))
    yard.apply()
    assert markets(ec2) == (2, 2)
    yard.edit(size={"desired": 2})
    yard.apply()
    assert markets(ec2) == (1, 1)
    yard.edit(mix={"onDemandBase": 2})
    assert "mix asks for 2 on-demand of 2 machines, and the pool has 1" in yard.apply().out


@pytest.mark.parametrize(
    ("market", "got", "named"), [("on-demand", (0, 2), ON_DEMAND_A), ("spot", (2, 0), SPOT_A)]
)
def test_one_market_running_out_neither_stops_nor_swells_the_other(yard, sandbox, ec2, market, got, named):
    sandbox.inject("capacity", market=market)
    yard.pool("Machines", nodes=4, instanceTypes=TYPES, mix={"onDemandPercent": 50})
    assert f"{named}: InsufficientInstanceCapacity in us-east-1a" in yard.apply(status=4).text
    assert markets(ec2) == got
    sandbox.clear_faults()
    yard.apply()
    assert markets(ec2) == (2, 2)


def test_a_shortage_that_one_fleet_found_is_not_asked_about_again(yard, sandbox, ec2):
    sandbox.inject("capacity", market="spot")
    for name in ("one", "two"):
        yard.pool("Machines", name, instanceTypes=TYPES, capacityType="Spot")
    assert "could not launch 2 of 2 machines" in yard.apply(status=4).text
    assert len(ec2.calls("CreateFleet")) == 1


@pytest.mark.parametrize(
    ("code", "status", "said"),
    [("UnauthorizedOperation", 1, "denied"), ("VcpuLimitExceeded", 4, "over a quota (VcpuLimitExceeded)")],
)
def test_errors_inside_a_successful_reply_are_read(yard, sandbox, ec2, code, status, said):
    sandbox.inject("capacity", code=code, available=1)
    yard.pool("Machines", instanceTypes=TYPES)
    assert said in yard.apply(status=status).text
    sandbox.clear_faults()
    yard.apply()
    assert len(ec2.ever()) == 2


@pytest.fixture
def two_in_a_zone(yard, aws):
    """A pool with both subnets of zone a, and one of zone b. Returns their ids, the roomier of a first."""
    names = ("private-a", "public-a", "private-b")
    yard.pool("Machines", instanceTypes=TYPES, subnets=[{"name": name} for name in names])
    found = (aws.ec2.describe_subnets(Filters=[{"Name": "tag:Name", "Values": [name]}]) for name in names)
    return [each["Subnets"][0]["SubnetId"] for each in found]


def subnets_asked(ec2):
    configs = (call.params["LaunchTemplateConfigs"][0] for call in ec2.calls("CreateFleet"))
    return [{each["SubnetId"] for each in config["Overrides"]} for config in configs]


def test_a_fleet_gets_the_roomiest_subnet_of_each_zone(yard, ec2, two_in_a_zone):
    roomy, _, other = two_in_a_zone
    yard.apply()
    assert (subnets_asked(ec2), len(ec2.live())) == ([{roomy, other}], 2)


def test_a_full_subnet_gives_way_to_the_next_of_its_zone(yard, sandbox, ec2, two_in_a_zone):
    roomy, small, other = two_in_a_zone
    sandbox.inject("capacity", subnet=roomy, code="InsufficientFreeAddressesInSubnet")
    sandbox.inject("capacity", zone="us-east-1b")
    yard.apply()
    assert (subnets_asked(ec2), len(ec2.live())) == ([{roomy, other}, {small, other}], 2)


def test_a_replay_keeps_to_the_recorded_subnets(yard, sandbox, ec2, two_in_a_zone):
    """The killed run had learnt that the roomier subnet is full, and the next one has not."""
    sandbox.inject("capacity", subnet=two_in_a_zone[0], code="InsufficientFreeAddressesInSubnet")
    sandbox.inject("capacity", zone="us-east-1b")

    def kill_at_the_second_fleet(operation, error):
        if len(ec2.calls("CreateFleet")) == 2:
            raise Killed

    with pytest.raises(Killed):
        yard.run("apply", on_call=kill_at_the_second_fleet)
    yard.apply()
    _, lost, replayed = (call.params for call in ec2.calls("CreateFleet"))
    assert (replayed, len(ec2.ever())) == (lost, 2)
