"""Auto Scaling groups and launch configurations."""

from collections import Counter

import pytest

from tests.support.refusals import refused

WEB = {"AutoScalingGroupName": "web"}


def mixed(types=("m5.large", "m6a.large"), template="web", **shares):
    source = {
        "LaunchTemplateSpecification": {"LaunchTemplateName": template, "Version": "1"},
        "Overrides": [{"InstanceType": name} for name in types],
    }
    return {"MixedInstancesPolicy": {"LaunchTemplate": source, "InstancesDistribution": shares}}


def instead(source):
    return {"LaunchTemplate": None} | source


def tag(key, propagate=True):
    return {
        "ResourceId": "web",
        "ResourceType": "auto-scaling-group",
        "Key": key,
        "Value": "1",
        "PropagateAtLaunch": propagate,
    }


def zones(account):
    return Counter(member["AvailabilityZone"] for member in account.group()["Instances"])


@pytest.fixture(autouse=True)
def template(account):
    return account.template()


@pytest.mark.parametrize(
    ("params", "code"),
    [
        ({"AutoScalingGroupName": "legacy-workers"}, "AlreadyExists"),
        ({"AutoScalingGroupName": "a b"}, "ValidationError"),
        ({"DesiredCapacity": 10}, "ValidationError"),
        ({"MinSize": 10, "DesiredCapacity": None}, "ValidationError"),
        ({"LaunchTemplate": None}, "ValidationError"),
        ({"LaunchConfigurationName": "legacy-workers"}, "ValidationError"),
        ({"LaunchTemplate": {"LaunchTemplateName": "web", "Version": "2"}}, "ValidationError"),
        ({"LaunchTemplate": {"LaunchTemplateName": "imageless"}}, "ValidationError"),
        ({"VPCZoneIdentifier": "subnet-00000000"}, "ValidationError"),
        ({"Tags": [tag("aws:x")]}, "ValidationError"),
        ({"Tags": [tag(str(n)) for n in range(51)]}, "LimitExceeded"),
        (instead(mixed(template="spot")), "InvalidQueryParameter"),
        (instead(mixed(["m5.large", "m6g.large"])), "ValidationError"),
        (instead(mixed(["m5.large", "m5.large"])), "ValidationError"),
        (instead(mixed(SpotAllocationStrategy="cheap")), "ValidationError"),
        (instead(mixed(SpotAllocationStrategy="capacity-optimized", SpotInstancePools=2)), "ValidationError"),
    ],
)
def test_a_bad_group_is_refused(account, params, code):
    account.template("spot", InstanceMarketOptions={"MarketType": "spot"})
    account.template("imageless", ImageId=None)
    with refused(code):
        account.create_group(**params)
    assert account.group() is None


def test_a_group_spreads_over_zones_and_propagates_tags(account):
    account.create_group(Tags=[tag("yes"), tag("no", propagate=False)])
    assert sorted(zones(account).values()) == [1, 1, 1]
    keys = {each["Key"] for each in account.members()[0]["Tags"]}
    assert {"yes", "aws:autoscaling:groupName", "aws:ec2launchtemplate:version"} <= keys and "no" not in keys


def test_instances_keep_the_source_that_launched_them(aws, account):
    account.create_group(**instead({"LaunchConfigurationName": "legacy-workers"}), DesiredCapacity=1)
    latest = {"LaunchTemplateName": "web", "Version": "$Latest"}
    account.version()
    aws.autoscaling.update_auto_scaling_group(**WEB, LaunchTemplate=latest, DesiredCapacity=2)
    account.settle()
    group = account.group()
    old, new = group["Instances"]
    assert "LaunchConfigurationName" not in group and group["LaunchTemplate"]["Version"] == "$Latest"
    assert (old["LaunchConfigurationName"], new["LaunchTemplate"]["Version"]) == ("legacy-workers", "2")


def test_a_mixed_group_keeps_its_shares_and_replaces_instances_when_they_change(aws, account, sandbox):
    sandbox.inject("capacity", instance_type="m5.large")
    shares = mixed(OnDemandBaseCapacity=1, OnDemandPercentageAboveBaseCapacity=25)
    account.create_group(**instead(shares), DesiredCapacity=5)
    kinds = Counter((each["InstanceType"], each.get("InstanceLifecycle")) for each in account.members())
    assert kinds == {("m6a.large", None): 2, ("m6a.large", "spot"): 3}
    aws.autoscaling.update_auto_scaling_group(**WEB, **mixed(OnDemandPercentageAboveBaseCapacity=100))
    account.clock.sleep(60)
    assert [each.get("InstanceLifecycle") for each in account.members()] == [None] * 5


def test_failed_launches_show_only_in_activities_and_are_retried(aws, account, sandbox, clock):
    sandbox.inject("capacity", market="spot")
    account.create_group(**instead(mixed(OnDemandPercentageAboveBaseCapacity=0)))
    clock.sleep(86400)
    latest = aws.autoscaling.describe_scaling_activities(**WEB)["Activities"][0]
    assert latest["StatusCode"] == "Failed" and "InsufficientInstanceCapacity" in latest["StatusMessage"]
    assert account.members() == []
    sandbox.clear_faults()
    account.settle()
    assert len(account.members()) == 3


def test_lowering_the_maximum_terminates_unprotected_instances(aws, account):
    account.create_group()
    oldest = account.members()[0]["InstanceId"]
    aws.autoscaling.set_instance_protection(**WEB, InstanceIds=[oldest], ProtectedFromScaleIn=True)
    aws.autoscaling.update_auto_scaling_group(**WEB, MaxSize=1)
    account.settle()
    assert [each["InstanceId"] for each in account.members()] == [oldest]


def test_a_terminated_instance_is_replaced_unless_the_size_is_decremented(aws, account):
    account.create_group(MinSize=2)
    first, second, _ = (each["InstanceId"] for each in account.members())
    terminate = aws.autoscaling.terminate_instance_in_auto_scaling_group
    terminate(InstanceId=first, ShouldDecrementDesiredCapacity=True)
    with refused("ValidationError", "min size"):
        terminate(InstanceId=second, ShouldDecrementDesiredCapacity=True)
    terminate(InstanceId=second, ShouldDecrementDesiredCapacity=False)
    account.settle()
    left = {each["InstanceId"] for each in account.members()}
    assert len(left) == 2 and not left & {first, second}


def test_zones_are_rebalanced_unless_that_is_suspended(aws, account, clock):
    account.create_group(VPCZoneIdentifier=account.subnets[0])
    aws.autoscaling.suspend_processes(**WEB, ScalingProcesses=["AZRebalance"])
    aws.autoscaling.update_auto_scaling_group(**WEB, VPCZoneIdentifier=",".join(account.subnets))
    clock.sleep(60)
    assert zones(account) == {"us-east-1a": 3}
    aws.autoscaling.resume_processes(**WEB)
    clock.sleep(60)
    assert sorted(zones(account).values()) == [1, 1, 1]


def test_deletion_needs_force_and_takes_time(aws, account):
    account.create_group()
    with refused("ResourceInUse"):
        aws.autoscaling.delete_auto_scaling_group(**WEB)
    aws.autoscaling.delete_auto_scaling_group(**WEB, ForceDelete=True)
    assert account.group()["Status"] == "Delete in progress"
    with refused("AlreadyExists", "pending delete"):
        account.create_group()
    account.settle()
    assert account.group() is None


def test_tags_go_25_at_a_time_and_find_the_group(aws, account):
    account.create_group()
    with refused("ValidationError"):
        aws.autoscaling.create_or_update_tags(Tags=[tag(str(n)) for n in range(26)])
    aws.autoscaling.create_or_update_tags(Tags=[tag("a"), tag("b")])
    aws.autoscaling.delete_tags(Tags=[tag("b")])
    for name, value, count in (
        ("tag:a", "1", 1),
        ("tag:a", "*", 0),
        ("tag-key", "a", 1),
        ("tag-key", "b", 0),
    ):
        found = aws.autoscaling.describe_auto_scaling_groups(Filters=[{"Name": name, "Values": [value]}])
        assert len(found["AutoScalingGroups"]) == count


def test_targets_go_from_initial_to_healthy_to_draining(aws, account, sandbox):
    vpc = account.cluster["resourcesVpcConfig"]["vpcId"]
    created = aws.elbv2.create_target_group(Name="web", Protocol="HTTP", Port=80, VpcId=vpc)
    arn = created["TargetGroups"][0]["TargetGroupArn"]

    def states():
        found = aws.elbv2.describe_target_health(TargetGroupArn=arn)["TargetHealthDescriptions"]
        return [each["TargetHealth"]["State"] for each in found]

    with refused("ValidationError", "Target Groups"):
        account.create_group(TargetGroupARNs=[arn + "0"])
    account.create_group(DesiredCapacity=1)
    aws.autoscaling.attach_load_balancer_target_groups(**WEB, TargetGroupARNs=[arn])
    assert states() == ["initial"]
    account.settle()
    assert states() == ["healthy"]
    sandbox.inject("unhealthy-targets")
    assert states() == ["unhealthy"]
    aws.autoscaling.detach_load_balancer_target_groups(**WEB, TargetGroupARNs=[arn])
    assert states() == ["draining"]
    account.settle()
    assert states() == []


def test_a_refresh_changes_the_group_only_when_it_succeeds(aws, account, clock):
    account.create_group()
    account.version()
    wanted = {"LaunchTemplate": {"LaunchTemplateName": "web", "Version": "2"}}
    aws.autoscaling.start_instance_refresh(**WEB, DesiredConfiguration=wanted)
    with refused("InstanceRefreshInProgress"):
        aws.autoscaling.start_instance_refresh(**WEB)
    (refresh,) = aws.autoscaling.describe_instance_refreshes(**WEB)["InstanceRefreshes"]
    assert (refresh["Status"], refresh["DesiredConfiguration"]["LaunchTemplate"]["Version"]) == (
        "InProgress",
        "2",
    )
    assert account.group()["LaunchTemplate"]["Version"] == "$Default"
    clock.sleep(90)
    group = account.group()
    assert [each["LaunchTemplate"]["Version"] for each in (group, *group["Instances"])] == ["2"] * 4


def test_hooks_policies_and_warm_pools_are_stored(aws, account):
    account.create_group()
    hook = {
        **WEB,
        "LifecycleHookName": "drain",
        "LifecycleTransition": "autoscaling:EC2_INSTANCE_TERMINATING",
    }
    with refused("ValidationError"):
        aws.autoscaling.put_lifecycle_hook(**hook, HeartbeatTimeout=10)
    aws.autoscaling.put_lifecycle_hook(**hook)
    aws.autoscaling.put_scaling_policy(**WEB, PolicyName="up", AdjustmentType="ChangeInCapacity")
    aws.autoscaling.put_warm_pool(**WEB)
    assert aws.autoscaling.describe_lifecycle_hooks(**WEB)["LifecycleHooks"][0]["DefaultResult"] == "ABANDON"
    assert aws.autoscaling.describe_policies(**WEB)["ScalingPolicies"][0]["PolicyName"] == "up"
    assert account.group()["WarmPoolConfiguration"]["PoolState"] == "Stopped"
    with refused("ValidationError", "warm pool"):
        aws.autoscaling.update_auto_scaling_group(**WEB, **mixed())


def test_a_launch_configuration_reads_back_launches_and_is_kept_while_attached(aws, account):
    name = {"LaunchConfigurationName": "old"}
    aws.autoscaling.create_launch_configuration(
        **name, ImageId=account.image, InstanceType="m5.large", SpotPrice="0.1", SecurityGroups=["demo-nodes"]
    )
    found = aws.autoscaling.describe_launch_configurations(LaunchConfigurationNames=["old", "none"])
    (stored,) = found["LaunchConfigurations"]
    assert stored["KeyName"] == "" and "AssociatePublicIpAddress" not in stored
    account.create_group(**instead(name))
    instance = account.members()[0]
    assert (instance["InstanceLifecycle"], instance["Monitoring"]["State"]) == ("spot", "enabled")
    assert instance["SecurityGroups"][0]["GroupName"] == "demo-nodes"
    with refused("ResourceInUse"):
        aws.autoscaling.delete_launch_configuration(**name)
    aws.autoscaling.update_auto_scaling_group(**WEB, LaunchTemplate={"LaunchTemplateName": "web"})
    aws.autoscaling.delete_launch_configuration(**name)
