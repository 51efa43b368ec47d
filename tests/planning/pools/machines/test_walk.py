"""The walk down a fallback list: what moves it on, what stops it, and what it costs."""

import pytest

from tests.support.machines import ON_DEMAND_A, SPOT_A, SPOT_B, THREE, ZONES, entries

ARM, X86 = "m6g.medium spot", "m5.large on-demand"


def subnets(aws):
    found = aws.ec2.describe_subnets(Filters=[{"Name": "tag:tier", "Values": ["private"]}])["Subnets"]
    return sorted(found, key=lambda each: each["AvailabilityZone"])


def test_a_shortage_falls_back_in_order_within_one_pass_and_status_says_why(yard, sandbox, ec2):
    sandbox.inject("capacity", market="spot")
    yard.pool("Machines", nodes=1, fallback=THREE)
    told = yard.apply().err
    assert told.index(f"no {SPOT_A}") < told.index(f"no {SPOT_B}") < told.index(f"launched 1 x {ON_DEMAND_A}")
    assert ec2.attempts() == [SPOT_A] * 3 + [SPOT_B] * 3 + [ON_DEMAND_A]
    operations = [call.operation for call in sandbox.calls]
    last = max(index for index, name in enumerate(operations) if name == "RunInstances")
    assert "DescribeInstances" not in operations[operations.index("RunInstances") : last]
    assert ec2.kinds() == {ON_DEMAND_A: 1}
    assert [node["fallbackEntry"] for node in yard.status()["nodes"]] == [3]
    said = yard.run("status").out
    assert f"{SPOT_A}: InsufficientInstanceCapacity; {SPOT_B}: InsufficientInstanceCapacity" in said

    sandbox.clear_faults()
    yard.edit(size={"desired": 2})
    yard.apply()
    assert ec2.kinds() == {ON_DEMAND_A: 1, SPOT_A: 1}


@pytest.mark.parametrize("code", ["UnauthorizedOperation", "InvalidParameterValue"])
def test_a_denial_or_a_bad_parameter_stops_the_walk(yard, sandbox, ec2, code):
    sandbox.inject("error", operation="RunInstances", code=code)
    yard.pool("Machines", fallback=THREE)
    assert code in yard.apply(status=1).text
    assert ec2.attempts() == [SPOT_A]
    sandbox.clear_faults()
    yard.apply()
    assert len(ec2.ever()) == 2


@pytest.mark.parametrize("pool_type", ["AutoScaling", "Managed"])
def test_other_pool_types_refuse_a_fallback_list(yard, pool_type):
    yard.pool(pool_type, fallback=THREE, instanceTypes=None)
    assert "do not fall back" in yard.run("plan", status=2).text


def test_a_quota_skips_its_market_and_is_called_a_quota(yard, sandbox, ec2):
    sandbox.inject("capacity", market="spot", code="MaxSpotInstanceCountExceeded")
    yard.pool("Machines", nodes=1, fallback=entries(SPOT_A, "g5.xlarge spot"))
    said = yard.apply(status=4).text
    assert "2. g5.xlarge spot: over a quota (MaxSpotInstanceCountExceeded)" in said
    assert (ec2.attempts(), ec2.ever()) == ([SPOT_A], [])

    yard.edit(fallback=THREE)
    yard.apply()
    assert ec2.attempts() == [SPOT_A, SPOT_A, ON_DEMAND_A]


def test_a_partial_result_that_was_a_quota_is_not_called_a_shortage(yard, sandbox, ec2):
    sandbox.inject("capacity", available=5, code="VcpuLimitExceeded")
    yard.pool("Machines", nodes=6)
    said = yard.apply(status=4).text
    assert "over a quota (VcpuLimitExceeded)" in said
    assert "InsufficientInstanceCapacity" not in said
    assert len(ec2.live()) == 5


def test_one_familys_quota_does_not_stop_a_pool_of_another(yard, sandbox, ec2):
    sandbox.inject("capacity", instance_type="g5.*", code="VcpuLimitExceeded")
    yard.pool("Machines", "gpu", nodes=0, fallback=entries("g5.xlarge on-demand"))
    yard.apply()
    yard.edit("gpu", size={"desired": 1})  # so that it is refused before the other pool has a template
    yard.pool("Machines", nodes=1)
    yard.apply(status=4)
    assert ec2.kinds() == {X86: 1}


@pytest.mark.parametrize(
    "code",
    [
        "InsufficientInstanceCapacity",
        "Unsupported",
        "SpotMaxPriceTooLow",
        "InsufficientFreeAddressesInSubnet",
    ],
)
def test_other_zones_are_tried_before_the_next_entry(yard, sandbox, ec2, code):
    sandbox.inject("capacity", zone=ZONES[0], code=code)
    yard.pool("Machines", nodes=4, fallback=THREE)
    yard.apply()
    assert (ec2.kinds(), ec2.zones()) == ({SPOT_A: 4}, {ZONES[1]: 2, ZONES[2]: 2})
    assert [call.error for call in ec2.calls() if call.error] == [code]


def test_a_subnet_that_fills_up_gives_way_to_another_in_its_zone(yard, sandbox, aws, ec2):
    roomy = subnets(aws)[0]
    block = ".".join([*roomy["CidrBlock"].split(".")[:2], "250.0/28"])
    small = aws.ec2.create_subnet(VpcId=roomy["VpcId"], CidrBlock=block, AvailabilityZone=ZONES[0])["Subnet"]
    sandbox.inject(
        "capacity", subnet=roomy["SubnetId"], available=1, code="InsufficientFreeAddressesInSubnet"
    )
    yard.pool(
        "Machines", nodes=3, fallback=THREE, subnets=[{"id": each["SubnetId"]} for each in (roomy, small)]
    )
    yard.apply()
    assert ec2.kinds() == {SPOT_A: 3}


def test_a_shortage_costs_one_call_for_each_type_zone_and_market_across_pools(yard, sandbox, ec2):
    sandbox.inject("capacity", market="spot")
    for name in ("one", "two", "three"):
        yard.pool("Machines", name, nodes=3, fallback=THREE)
    yard.apply()
    assert ec2.kinds() == {ON_DEMAND_A: 9}
    assert sum(bool(call.error) for call in ec2.calls()) == 2 * len(ZONES)


def test_a_hundred_machines_take_a_call_for_each_zone(yard, ec2):
    yard.pool("Machines", size={"max": 100, "desired": 100})
    yard.apply()
    assert sorted(ec2.zones().values()) == [33, 33, 34]
    assert len(ec2.calls()) == 3


def test_a_list_that_runs_out_says_at_once_what_was_tried(yard, sandbox, clock, ec2):
    sandbox.inject("capacity", instance_type="m5.large", code="SpotMaxPriceTooLow")
    sandbox.inject("capacity", instance_type="m6a.large", available=1)
    yard.pool("Machines", nodes=3, fallback=THREE)
    start, zones = clock.now(), ", ".join(ZONES)
    said = yard.apply(status=4).text
    assert "no entry could launch 2 of 3 machines" in said
    assert f"2. {SPOT_B}: SpotMaxPriceTooLow in {zones}" in said
    assert f"3. {ON_DEMAND_A}: InsufficientInstanceCapacity in {zones}" in said
    assert ec2.kinds() == {SPOT_A: 1}
    assert clock.now() - start < 30


def test_a_machine_that_dies_pending_is_reported_and_retried_ever_more_slowly(yard, sandbox, clock, ec2):
    sandbox.inject("die-pending", reason="Client.InvalidKMSKey.InvalidState: The KMS key is disabled")
    yard.pool("Machines", nodes=1, fallback=THREE)
    start = clock.now()
    assert "The KMS key is disabled" in yard.apply(status=4).text
    assert ec2.attempts() == [SPOT_A] * 3
    assert clock.now() - start >= 30 + 60

    sandbox.clear_faults()
    assert "the next may be made in" in yard.apply(status=4).text
    clock.sleep(120)
    yard.apply()
    assert ec2.kinds() == {SPOT_A: 1}


def test_a_machine_that_dies_pending_for_lack_of_capacity_moves_the_walk_on(yard, sandbox, ec2):
    reason = "Server.InsufficientInstanceCapacity: Insufficient capacity"
    sandbox.inject("die-pending", instance_type="m6a.large", reason=reason)
    yard.pool("Machines", nodes=1, fallback=THREE)
    yard.apply()
    assert ec2.attempts() == [SPOT_A] * 3 + [SPOT_B]


def test_arm_and_x86_entries_each_get_their_image_and_max_pods(yard, sandbox, ec2):
    sandbox.inject("capacity", instance_type="m6g.*", available=1)
    yard.pool("Machines", fallback=entries(ARM, X86), size={"min": 2, "desired": None})
    assert "Cluster Autoscaler assumes" in yard.apply().out
    found = {each.architecture: each.user_data for each in ec2.live()}
    assert b"maxPods: 8\n" in found["arm64"]
    assert b"maxPods: 29\n" in found["x86_64"]


def test_reordering_architectures_replaces_nothing_and_dropping_one_leaves_no_template(yard, sandbox, ec2):
    sandbox.inject("capacity", instance_type="m6g.*", available=1)
    yard.pool("Machines", fallback=entries(ARM, X86))
    yard.apply()
    before = yard.instance_ids()
    sandbox.publish_images()
    yard.edit(fallback=entries(X86, ARM))
    yard.apply()
    assert yard.instance_ids() == before

    yard.edit(fallback=entries(X86))
    yard.apply()
    assert ec2.kinds() == {X86: 2}
    assert len(yard.instance_ids() & before) == 1
    yard.edit(template={"disk": {"sizeGiB": 80}})
    yard.apply()
    assert len(yard.templates()) == 1


@pytest.mark.parametrize(
    ("template", "interfaces", "public"),
    [
        ({"publicIP": True}, 1, True),
        ({"launchTemplateData": {"NetworkInterfaces": [{"DeviceIndex": 1}]}}, 2, False),
    ],
)
def test_a_template_with_interfaces_launches_in_the_pools_subnets(yard, aws, template, interfaces, public):
    yard.pool("Machines", nodes=3, template=template)
    yard.apply()
    found = yard.instances()
    assert {each["SubnetId"] for each in found} == {each["SubnetId"] for each in subnets(aws)}
    assert {(len(each["NetworkInterfaces"]), "PublicIpAddress" in each) for each in found} == {
        (interfaces, public)
    }
    assert all(len(each["SecurityGroups"]) == 2 for each in found)


def test_an_entrys_price_is_sent(yard, ec2):
    yard.pool("Machines", nodes=1, fallback=[{**THREE[0], "maxPrice": "0.05"}])
    yard.apply()
    assert ec2.calls()[0].params["InstanceMarketOptions"]["SpotOptions"]["MaxPrice"] == "0.05"
