"""What AWS's facts about a type, a zone or a placement rule out is named by `plan`."""

import pytest

from tests.support.machines import entries
from tests.support.tiers import each_type_slow_except
from tests.support.yard import POOL_TYPES

HPC = {"placement": {"groupName": "hpc"}}
ZONE_A = [{"name": "private-a"}]
EFA = {"DeviceIndex": 0, "InterfaceType": "efa"}


def raw(**data):
    return {"launchTemplateData": data}


def refusal(yard):
    said = yard.run("apply", status=2).err
    assert not yard.writes("CreateLaunchTemplate") and "no node could launch" in said
    return said


@pytest.fixture
def zone_e(aws):
    """A subnet in the zone that has no Nitro types."""
    vpc = aws.eks.describe_cluster(name="demo")["cluster"]["resourcesVpcConfig"]["vpcId"]
    made = aws.ec2.create_subnet(VpcId=vpc, CidrBlock="10.0.200.0/24", AvailabilityZone="us-east-1e")
    return [{"id": made["Subnet"]["SubnetId"]}]


@pytest.mark.parametrize("pool_type", POOL_TYPES)
def test_a_zone_that_lacks_the_type(yard, zone_e, pool_type):
    yard.pool(pool_type, subnets=zone_e)
    assert "m5.large is not offered in us-east-1e" in refusal(yard)
    yard.edit(subnets=zone_e + ZONE_A)
    assert "warning: m5.large is not offered in us-east-1e" in yard.run("plan").out


@pytest.mark.parametrize(
    ("name", "template", "said"),
    [
        ("t3.large", HPC, "cannot be in a cluster placement group"),
        ("m5.large", {"placement": {"groupName": "lost"}}, "has no placement group lost"),
        ("m7i-flex.large", {"placement": {"tenancy": "host"}}, "cannot run on a Dedicated Host"),
        ("m5.large", raw(NetworkInterfaces=[EFA]), "takes 0 EFA interfaces, not 1"),
        (
            "m5.large",
            raw(NetworkInterfaces=[{"DeviceIndex": n} for n in range(4)]),
            "3 interfaces on network card 0",
        ),
        ("m5.large", raw(NetworkInterfaces=[{"NetworkCardIndex": 1, "DeviceIndex": 1}]), "no network card 1"),
        (
            "m5.large",
            raw(NetworkInterfaces=[{"EnaSrdSpecification": {"EnaSrdEnabled": True}}]),
            "ENA Express",
        ),
        ("m5.24xlarge", raw(HibernationOptions={"Configured": True}), "cannot hibernate"),
        ("m5.large", raw(CpuOptions={"CoreCount": 4}), "takes a CoreCount of 1, not 4"),
        ("m6g.large", raw(CpuOptions={"ThreadsPerCore": 2}), "takes a ThreadsPerCore of 1, not 2"),
        ("m5.large", raw(CpuOptions={"AmdSevSnp": "enabled"}), "has no AMD SEV-SNP"),
        ("t2.large", raw(EbsOptimized=True), "cannot be EBS-optimized"),
    ],
)
def test_a_setting_that_the_type_lacks(yard, name, template, said):
    yard.pool(instanceTypes=[name], template=template, subnets=ZONE_A)
    assert said in refusal(yard)


def test_settings_that_the_type_has_raise_no_word(yard):
    data = raw(NetworkInterfaces=[EFA], CpuOptions={"CoreCount": 2, "ThreadsPerCore": 1}, EbsOptimized=True)
    yard.pool(instanceTypes=["c5n.9xlarge"], capacityType="Spot", template=HPC | data, subnets=ZONE_A)
    assert "warning" not in yard.apply().text


@pytest.mark.parametrize(
    ("name", "image", "said"),
    [("m4.large", {"BootMode": "uefi"}, "boot mode uefi"), ("m5.large", {"EnaSupport": False}, "needs ENA")],
)
def test_an_image_that_the_type_cannot_boot(yard, aws, name, image, said):
    made = aws.ec2.register_image(Name="own", RootDeviceName="/dev/xvda", **image)
    yard.pool(instanceTypes=[name], template={"ami": {"id": made["ImageId"]}})
    assert said in refusal(yard)


def test_a_type_that_is_not_sold_as_spot(yard):
    yard.pool("Machines", fallback=entries("hpc7g.4xlarge spot"))
    assert "hpc7g.4xlarge is not sold as spot" in refusal(yard)
    yard.edit(fallback=entries("hpc7g.4xlarge spot", "m5.large on-demand"))
    assert "warning: hpc7g.4xlarge is not sold as spot" in yard.run("plan").out


def test_a_placement_group_that_the_pool_outgrows(yard, aws):
    yard.pool(template=HPC)
    assert "keeps to one zone, and the pool's subnets are in 3" in yard.run("plan").out
    aws.ec2.create_placement_group(GroupName="apart", Strategy="spread")
    yard.pool(template={"placement": {"groupName": "apart"}}, subnets=ZONE_A)
    assert "holds 7 instances in each zone, and size.max is 10" in yard.run("plan").out


def test_a_reservation_for_another_type_zone_or_platform(yard, aws):
    def reserve(name="m5.large", zone="us-east-1a", platform="Linux/UNIX"):
        made = aws.ec2.create_capacity_reservation(
            InstanceType=name, AvailabilityZone=zone, InstancePlatform=platform, InstanceCount=2
        )
        reservation = {"id": made["CapacityReservation"]["CapacityReservationId"]}
        yard.pool(template={"capacityReservation": reservation}, subnets=ZONE_A)

    reserve(name="m6a.large")
    assert "is for m6a.large, not m5.large" in refusal(yard)
    reserve(zone="us-east-1b")
    assert "is in us-east-1b, not us-east-1a" in refusal(yard)
    reserve(platform="Windows")
    assert "is for Windows" in refusal(yard)
    reserve()
    assert "warning" not in yard.run("plan").out


def test_a_running_pool_is_never_rolled_to_it_and_can_still_shrink(yard, aws):
    aws.ec2.create_placement_group(GroupName="gone", Strategy="partition")
    yard.pool(template={"placement": {"groupName": "gone"}})
    yard.apply()
    aws.ec2.delete_placement_group(GroupName="gone")
    yard.edit(size={"desired": 1})
    assert "warning: us-east-1 has no placement group gone" in yard.run("plan").out
    yard.edit(template={"disk": {"sizeGiB": 80}})
    assert "no node could launch" in yard.run("apply", status=2).err
    assert len(yard.versions()) == 1


@each_type_slow_except("AutoScaling")
def test_a_pool_that_has_lost_its_nodes_can_be_told_to_stop_trying(yard, aws, pool_type):
    aws.ec2.create_placement_group(GroupName="gone", Strategy="partition")
    yard.pool(pool_type, nodes=1, template={"placement": {"groupName": "gone"}})
    yard.apply()
    aws.ec2.delete_placement_group(GroupName="gone")
    aws.ec2.terminate_instances(InstanceIds=list(yard.instance_ids()))
    yard.clock.sleep(600)
    yard.edit(size={"min": 0, "desired": 0})
    assert "warning: us-east-1 has no placement group gone" in yard.apply().out
    yard.edit(size={"desired": 1})
    assert "no node could launch" in yard.run("apply", status=2).err


def test_a_denied_read_costs_one_call_and_a_note_and_a_settled_pool_makes_none(yard, sandbox):
    def reads():
        return sum(call.operation == "DescribeInstanceTypeOfferings" for call in sandbox.calls)

    sandbox.inject("error", operation="DescribeInstanceTypeOfferings", code="UnauthorizedOperation")
    yard.pool()
    assert yard.apply().out.count("grant ec2:DescribeInstanceTypeOfferings") == 1
    assert reads() == 1
