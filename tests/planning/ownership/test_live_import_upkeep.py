"""`import --from-aws` carries what AWS does for a group by itself, and the adoption replaces no node."""

import base64
from dataclasses import replace

import pytest
import yaml

from nodeyard.importers.live.pool import LivePool
from nodeyard.importers.live.user_data import recognise
from tests.planning.ownership.test_live_import import said, surveyed
from tests.support import legacy
from tests.support.blocks import buy

DAY = 86400


def adopt(yard):
    everyone = legacy.running(yard.sandbox)
    plan = yard.apply("--verbose").out
    yard.run("plan", "--check")
    assert legacy.running(yard.sandbox) == everyone
    return plan


def left(result, group):
    return [str(each) for each in result.notes if each.kind == "left behind" and each.where.startswith(group)]


@pytest.mark.parametrize(("age", "carried"), [(DAY, "2d"), (3 * DAY, None)])
def test_a_lifetime_is_an_age_unless_a_node_has_outlived_it(yard, aws, imported, age, carried):
    legacy.add_group(aws, "aging", LaunchTemplate=legacy.add_template(aws, "aging"))
    yard.clock.sleep(age)
    aws.autoscaling.update_auto_scaling_group(
        AutoScalingGroupName="aging", MaxInstanceLifetime=2 * DAY, DeletionProtection="prevent-all-deletion"
    )
    result = imported("aging")
    assert (yard.pools["web"].get("maxNodeAge"), yard.pools["web"]["deletionProtection"]) == (carried, True)
    assert ["MaxInstanceLifetime" in each for each in left(result, "aging")] == ([] if carried else [True])
    adopt(yard)


def test_eks_node_repair(yard, imported):
    config = {"enabled": True, "maxUnhealthyNodeThresholdCount": 2}
    legacy.add_nodegroup(yard, "mended", nodeRepairConfig=config)
    assert left(imported("mended"), "mended") == []
    assert yard.pools["web"]["repair"] == {"after": "30m", "maxUnhealthy": 2}
    adopt(yard)


def test_a_group_in_a_capacity_block(yard, aws, imported):
    reservation = buy(yard)[0]["template"]["capacityReservation"]
    source = legacy.add_template(
        aws,
        "block",
        InstanceType="m5.large",
        InstanceMarketOptions={"MarketType": "capacity-block"},
        CapacityReservationSpecification={
            "CapacityReservationTarget": {"CapacityReservationId": reservation["id"]}
        },
    )
    subnets = aws.ec2.describe_subnets(SubnetIds=legacy.subnets(aws).split(","))["Subnets"]
    subnet = next(each["SubnetId"] for each in subnets if each["AvailabilityZone"] == "us-east-1a")
    legacy.add_group(aws, "block", LaunchTemplate=source, VPCZoneIdentifier=subnet)
    yard.clock.sleep(60)
    assert legacy.members(aws, "block")
    imported("block")
    assert yard.pools["web"]["template"]["capacityReservation"] == reservation
    assert "capacityType" not in yard.pools["web"]
    assert "onDemandPercent" not in adopt(yard)


def test_a_group_that_chooses_types_by_attributes(yard):
    seen = surveyed(yard)
    group = next(each for each in seen.groups if each.name == "legacy-template")
    asked = {"VCpuCount": {"Min": 2, "Max": 8}, "MemoryMiB": {"Min": 8192}, "CpuManufacturers": ["amd"]}
    policy = {"LaunchTemplate": {"Overrides": [{"InstanceRequirements": asked}]}}
    live = LivePool(
        replace(seen, scaling_groups={group.name: {"MixedInstancesPolicy": policy}}), "demo", group
    )
    spec = live.spec()
    assert "instanceTypes" not in spec and "InstanceRequirements.CpuManufacturers" in said(live, group.name)
    assert spec["instanceRequirements"] == {
        "vcpus": {"min": 2, "max": 8},
        "memoryGiB": {"min": 8},
        "architectures": ["x86_64"],
    }


def test_striped_local_disks(yard, aws, imported):
    script = b"#!/bin/bash\n/etc/eks/bootstrap.sh demo --local-disks raid0\n"
    assert recognise(script, "demo").striped and not recognise(script, "demo").bootstrap
    config = {"kind": "NodeConfig", "apiVersion": "node.eks.aws/v1alpha1"}
    raid, mount = (
        yaml.safe_dump(config | {"spec": {"instance": {"localStorage": {"strategy": each}}}}).encode()
        for each in ("RAID0", "Mount")
    )
    assert recognise(mount, "demo") is None
    data = {"UserData": base64.b64encode(raid).decode(), "InstanceType": "m6id.large"}
    legacy.add_group(aws, "fast", nodes=0, LaunchTemplate=legacy.add_template(aws, "fast", **data))
    imported("fast")
    assert yard.pools["web"]["template"]["instanceStore"] == "RAID0"
    adopt(yard)


def test_a_selector_adopts_a_node_group_with_types_that_it_does_not_match(yard, tmp_path):
    legacy.add_nodegroup(yard, "picked", instanceTypes=["m5.large", "m4.large", "t3.large"])
    role = legacy.nodegroup(yard.aws, "picked")["nodeRole"]
    group = {"name": "picked", "instanceSelector": {"vCPUs": 2, "memory": 8}, "privateNetworking": True}
    manifest = {
        "apiVersion": "eksctl.io/v1alpha5",
        "kind": "ClusterConfig",
        "metadata": {"name": "demo", "region": "us-east-1"},
        "managedNodeGroups": [group | {"minSize": 0, "maxSize": 3, "iam": {"instanceRoleARN": role}}],
    }
    (tmp_path / "in.yaml").write_text(yaml.safe_dump(manifest))
    _, pool = yaml.safe_load_all(yard.cli("import", tmp_path / "in.yaml", "--adopt").out)
    yard.pools = {"web": pool["spec"]}
    assert "instanceRequirements" in pool["spec"] and "adopt picked" in adopt(yard)
