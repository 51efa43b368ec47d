"""Any launch configuration, migrated, launches the same instance."""

import base64

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nodeyard.errors import Refused
from nodeyard.planning.migration.conversion import convert, remarks
from tests.support import legacy

_EBS = st.sampled_from(
    [{}, {"VolumeType": "gp2"}, {"VolumeType": "io1", "Iops": 500}, {"VolumeType": "gp3", "Throughput": 200}]
).flatmap(
    lambda kind: st.fixed_dictionaries(
        {"VolumeSize": st.integers(20, 99), **{key: st.just(value) for key, value in kind.items()}},
        optional={"Encrypted": st.booleans(), "DeleteOnTermination": st.booleans()},
    )
)
_DEVICES = st.fixed_dictionaries(
    {},
    optional={
        "/dev/xvda": st.fixed_dictionaries({"Ebs": _EBS}),
        "/dev/xvdb": st.fixed_dictionaries({"Ebs": _EBS}, optional={"NoDevice": st.just(False)}),
        "/dev/xvdc": st.sampled_from([{"NoDevice": True}, {"VirtualName": "ephemeral0"}]),
    },
).map(lambda found: [{"DeviceName": name, **rest} for name, rest in found.items()])
_CONFIGURATIONS = st.fixed_dictionaries(
    {"SecurityGroups": st.lists(st.sampled_from(["demo-nodes", "staging-nodes"]), min_size=1, unique=True)},
    optional={
        "KeyName": st.just("ops"),
        "UserData": st.binary(min_size=1, max_size=40),
        "EbsOptimized": st.booleans(),
        "InstanceMonitoring": st.fixed_dictionaries({"Enabled": st.booleans()}),
        "IamInstanceProfile": st.sampled_from(
            ["demo-node", "arn:aws:iam::123456789012:instance-profile/demo-node"]
        ),
        "AssociatePublicIpAddress": st.booleans(),
        "PlacementTenancy": st.sampled_from(["default", "dedicated"]),
        "SpotPrice": st.sampled_from(["0.05", "1"]),
        "BlockDeviceMappings": _DEVICES,
        "MetadataOptions": st.fixed_dictionaries(
            {},
            optional={
                "HttpTokens": st.sampled_from(["optional", "required"]),
                "HttpPutResponseHopLimit": st.integers(1, 64),
                "HttpEndpoint": st.sampled_from(["enabled", "disabled"]),
            },
        ),
    },
)


@settings(
    max_examples=25, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(configuration=_CONFIGURATIONS, tier=st.sampled_from(["public", "private"]), by_id=st.booleans())
def test_a_migrated_group_launches_the_same_instance(yard, aws, sandbox, clock, configuration, tier, by_id):
    sandbox.reset()
    if by_id:
        ids = {
            each["GroupName"]: each["GroupId"]
            for each in aws.ec2.describe_security_groups()["SecurityGroups"]
        }
        configuration = configuration | {
            "SecurityGroups": [ids[name] for name in configuration["SecurityGroups"]]
        }
    subnet = aws.ec2.describe_subnets(Filters=[{"Name": "tag:tier", "Values": [tier]}])["Subnets"][0][
        "SubnetId"
    ]
    legacy.add_group(
        aws, "any", VPCZoneIdentifier=subnet, **legacy.add_configuration(aws, "any", **configuration)
    )
    clock.sleep(60)

    yard.cli("migrate", "--region", "us-east-1", "--group", "any", "--yes")
    aws.autoscaling.set_desired_capacity(AutoScalingGroupName="any", DesiredCapacity=2)
    clock.sleep(60)

    instances = legacy.group(aws, "any")["Instances"]
    assert sorted("LaunchTemplate" in each for each in instances) == [False, True]
    old, new = (each["InstanceId"] for each in instances)
    assert legacy.likeness(aws, old) == legacy.likeness(aws, new)
    user_data = {each.user_data for each in sandbox.machines() if each.id in (old, new)}
    assert user_data == {configuration.get("UserData", b"")}


def test_the_fields_that_an_instance_does_not_show_carry_over():
    configuration = {
        "ImageId": "ami-1",
        "KeyName": "",
        "KernelId": "aki-1",
        "RamdiskId": "ari-1",
        "SpotPrice": "0.05",
        "UserData": base64.b64encode(b"\x1f\x8b\0").decode(),
        "ClassicLinkVPCId": "vpc-1",
        "BlockDeviceMappings": [
            {"DeviceName": "a", "Ebs": {"VolumeType": "gp2", "Iops": 100, "SnapshotId": "snap-1"}},
            {"DeviceName": "b", "NoDevice": True},
            {"DeviceName": "c", "NoDevice": False, "VirtualName": "ephemeral0"},
        ],
    }

    assert convert(configuration, ()) == {
        "ImageId": "ami-1",
        "KernelId": "aki-1",
        "RamDiskId": "ari-1",
        "UserData": "H4sA",
        "Monitoring": {"Enabled": True},
        "InstanceMarketOptions": {"MarketType": "spot", "SpotOptions": {"MaxPrice": "0.05"}},
        "BlockDeviceMappings": [
            {
                "DeviceName": "a",
                "Ebs": {"VolumeType": "gp2", "SnapshotId": "snap-1", "DeleteOnTermination": True},
            },
            {"DeviceName": "b", "NoDevice": ""},
            {"DeviceName": "c", "VirtualName": "ephemeral0"},
        ],
    }
    assert [each.split()[0] for each in remarks(configuration)[1:]] == ["ClassicLinkVPCId", "Iops"]


def test_a_security_group_name_that_the_vpc_lacks_is_refused():
    with pytest.raises(Refused, match="security group gone"):
        convert({"LaunchConfigurationName": "old", "SecurityGroups": ["gone"]}, ())
