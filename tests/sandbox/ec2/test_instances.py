"""Launching single machines, by RunInstances and by instant fleets."""

import base64

import pytest

from tests.support.refusals import refused

TAG = [{"Key": "a/b", "Value": "c"}]


def disk(**ebs):
    return {"BlockDeviceMappings": [{"DeviceName": "/dev/xvda", "Ebs": ebs}]}


def tagging(*kinds):
    return {"TagSpecifications": [{"ResourceType": kind, "Tags": TAG} for kind in kinds]}


@pytest.mark.parametrize(
    ("params", "code"),
    [
        ({"ImageId": "ami-00000000000000000"}, "InvalidAMIID.NotFound"),
        ({"ImageId": "ubuntu"}, "InvalidAMIID.Malformed"),
        ({"InstanceType": "m5.enormous"}, "InvalidParameterValue"),
        ({"InstanceType": "m6g.large"}, "InvalidParameterValue"),
        ({"SubnetId": "subnet-00000000"}, "InvalidSubnetID.NotFound"),
        ({"SubnetId": None, "Placement": {"AvailabilityZone": "us-east-1e"}}, "Unsupported"),
        ({"SecurityGroupIds": ["sg-00000000"]}, "InvalidGroup.NotFound"),
        ({"SecurityGroups": ["demo-nodes"]}, "InvalidParameterCombination"),
        ({"NetworkInterfaces": [{"DeviceIndex": 0}]}, "InvalidParameterCombination"),
        ({"KeyName": "lost"}, "InvalidKeyPair.NotFound"),
        ({"IamInstanceProfile": {"Name": "nobody"}}, "InvalidParameterValue"),
        ({"Placement": {"GroupName": "none"}}, "InvalidPlacementGroup.Unknown"),
        (disk(VolumeSize=19), "InvalidBlockDeviceMapping"),
        (disk(VolumeType="gp2", Iops=3000), "InvalidParameterCombination"),
        (disk(VolumeType="io2", Iops=3000, Throughput=200), "InvalidParameterCombination"),
        (tagging("spot-instances-request"), "InvalidParameterValue"),
        (
            tagging("instance") | {"MetadataOptions": {"InstanceMetadataTags": "enabled"}},
            "InvalidParameterValue",
        ),
        ({"ClientToken": "x" * 65}, "InvalidParameterValue"),
        ({"MinCount": 9000, "MaxCount": 9000}, "InsufficientFreeAddressesInSubnet"),
        ({"DryRun": True}, "DryRunOperation"),
    ],
)
def test_a_bad_launch_starts_nothing(account, sandbox, params, code):
    before = sandbox.machines()
    with refused(code):
        account.run(**params)
    assert sandbox.machines() == before


def test_a_security_group_must_be_in_the_subnets_vpc(account):
    with refused("InvalidParameter", "different networks"):
        account.run(
            SubnetId=None, SecurityGroupIds=[account.cluster["resourcesVpcConfig"]["clusterSecurityGroupId"]]
        )


def test_an_instance_passes_through_its_states_and_is_listed_for_an_hour(aws, account, clock, sandbox):
    ended = []
    sandbox.on_terminate.append(ended.append)
    name = account.run()[0]["InstanceId"]
    assert account.instance(name)["State"]["Name"] == "pending"
    clock.sleep(1)
    with refused("InvalidInstanceID.NotFound"):
        aws.ec2.terminate_instances(InstanceIds=[name, "i-00000000000000000"])
    assert account.instance(name)["State"]["Name"] == "running"
    for _ in range(2):
        aws.ec2.terminate_instances(InstanceIds=[name])
    assert (account.instance(name)["State"]["Name"], ended) == ("shutting-down", [name])
    clock.sleep(3500)
    assert account.instance(name)["State"]["Name"] == "terminated"
    clock.sleep(200)
    with refused("InvalidInstanceID.NotFound"):
        account.instance(name)


def test_a_launch_takes_everything_from_its_template(aws, account):
    template = account.template(
        UserData=base64.b64encode(b"\xff").decode(),
        InstanceMarketOptions={"MarketType": "spot"},
        IamInstanceProfile={"Name": "demo-node"},
        **disk(VolumeSize=100),
        **tagging("instance", "volume", "network-interface"),
    )
    name = account.run(ImageId=None, LaunchTemplate={"LaunchTemplateId": template})[0]["InstanceId"]
    account.settle()
    instance, ours = account.instance(name), [{"Name": "tag:a/b", "Values": ["c"]}]
    assert instance["InstanceLifecycle"] == "spot"
    assert instance["IamInstanceProfile"]["Arn"].endswith("instance-profile/demo-node")
    assert {tag["Key"]: tag["Value"] for tag in instance["Tags"]} == {
        "a/b": "c",
        "aws:ec2launchtemplate:id": template,
        "aws:ec2launchtemplate:version": "1",
    }
    (volume,) = aws.ec2.describe_volumes(Filters=ours)["Volumes"]
    assert (volume["Size"], volume["VolumeId"]) == (
        100,
        instance["BlockDeviceMappings"][0]["Ebs"]["VolumeId"],
    )
    (interface,) = aws.ec2.describe_network_interfaces(Filters=ours)["NetworkInterfaces"]
    assert interface["Attachment"]["InstanceId"] == name
    assert (
        aws.ec2.describe_instance_attribute(InstanceId=name, Attribute="userData")["UserData"]["Value"]
        == "/w=="
    )


def test_a_client_token_holds_within_one_zone(aws, account):
    (first,) = account.run(ClientToken="t")
    account.settle()
    (again,) = account.run(ClientToken="t")
    assert (again["InstanceId"], again["State"]["Name"]) == (first["InstanceId"], "running")
    with refused("IdempotentParameterMismatch"):
        account.run(ClientToken="t", InstanceType="m5.xlarge")
    account.run(ClientToken="t", SubnetId=account.subnets[1])
    assert (
        len(aws.ec2.describe_instances(Filters=[{"Name": "client-token", "Values": ["t"]}])["Reservations"])
        == 2
    )


def test_a_shortage_is_a_server_error_and_a_launch_may_be_partial(account, sandbox):
    sandbox.inject("capacity", instance_type="m5.*", zone="us-east-1a", market="OnDemand", available=2)
    assert len(account.run(MaxCount=5)) == 2
    with refused("InsufficientInstanceCapacity", status=500):
        account.run(ClientToken="t")
    with refused("IdempotentParameterMismatch"):
        account.run(ClientToken="t", InstanceType="c5.large")
    assert account.run(SubnetId=account.subnets[1])
    assert account.run(InstanceMarketOptions={"MarketType": "spot"})


def test_ids_and_a_page_size_do_not_go_together(aws, account):
    with refused("InvalidParameterCombination"):
        aws.ec2.describe_instances(InstanceIds=[account.run()[0]["InstanceId"]], MaxResults=5)


def test_an_instant_fleet_follows_priorities_and_reports_errors_in_its_reply(aws, account, sandbox):
    sandbox.inject("capacity", instance_type="m5.2xlarge", code="VcpuLimitExceeded")
    source = {"LaunchTemplateId": account.template()}
    overrides = [
        {"InstanceType": name, "Priority": priority, "SubnetId": account.subnets[0]}
        for name, priority in (("m5.large", 3), ("m5.2xlarge", 1), ("m5.xlarge", 2))
    ]
    request = {
        "Type": "instant",
        "ClientToken": "t",
        "OnDemandOptions": {"AllocationStrategy": "prioritized"},
        "TargetCapacitySpecification": {"TotalTargetCapacity": 2, "DefaultTargetCapacityType": "on-demand"},
        "LaunchTemplateConfigs": [{"LaunchTemplateSpecification": source, "Overrides": overrides}],
    }
    with refused("MissingParameter"):
        aws.ec2.create_fleet(**request | {"ClientToken": "other"})
    source["Version"] = "1"
    fleet = aws.ec2.create_fleet(**request)
    assert [error["ErrorCode"] for error in fleet["Errors"]] == ["VcpuLimitExceeded"]
    (launched,) = fleet["Instances"]
    assert (launched["InstanceType"], len(launched["InstanceIds"])) == ("m5.xlarge", 2)
    assert aws.ec2.create_fleet(**request) == fleet
    aws.ec2.delete_fleets(FleetIds=[fleet["FleetId"]], TerminateInstances=True)
    assert account.instance(launched["InstanceIds"][0])["State"]["Name"] == "shutting-down"
