"""Standby, suspended processes, and what a launch's activity says meanwhile."""

import pytest

from tests.support.refusals import refused

WEB = {"AutoScalingGroupName": "web"}


@pytest.fixture(autouse=True)
def template(account):
    account.template()


def states(account):
    account.settle()
    group = account.group()
    return group["DesiredCapacity"], sorted(each["LifecycleState"] for each in group["Instances"])


def first_member(account):
    return {**WEB, "InstanceIds": [account.members()[0]["InstanceId"]]}


def test_standby_with_a_decrement_and_back(aws, account):
    account.create_group(MinSize=2)
    one = first_member(account)
    with refused("ValidationError", "not in Standby"):
        aws.autoscaling.exit_standby(**one)
    aws.autoscaling.enter_standby(**one, ShouldDecrementDesiredCapacity=True)
    assert states(account) == (2, ["InService", "InService", "Standby"])
    another = [each["InstanceId"] for each in account.group()["Instances"]][-1:]
    with refused("ValidationError", "min size"):
        aws.autoscaling.enter_standby(**WEB, InstanceIds=another, ShouldDecrementDesiredCapacity=True)
    aws.autoscaling.suspend_processes(**WEB, ScalingProcesses=["Launch"])
    with refused("ValidationError", "Launch is suspended"):
        aws.autoscaling.exit_standby(**one)
    aws.autoscaling.resume_processes(**WEB)
    aws.autoscaling.exit_standby(**one)
    assert states(account) == (3, ["InService"] * 3)


def test_standby_is_replaced_outlasts_a_scale_in_and_goes_with_its_group(aws, account):
    account.create_group(MinSize=0)
    one = first_member(account)
    aws.autoscaling.enter_standby(**one, ShouldDecrementDesiredCapacity=False)
    assert states(account) == (3, ["InService"] * 3 + ["Standby"])
    aws.autoscaling.set_desired_capacity(**WEB, DesiredCapacity=0)
    assert states(account) == (0, ["Standby"])
    with refused("ResourceInUse"):
        aws.autoscaling.delete_auto_scaling_group(**WEB)
    aws.autoscaling.delete_auto_scaling_group(**WEB, ForceDelete=True)
    account.settle()
    (found,) = aws.ec2.describe_instances(InstanceIds=one["InstanceIds"])["Reservations"][0]["Instances"]
    assert found["State"]["Name"] == "terminated"


def test_only_members_in_service_are_targets(aws, account):
    vpc = aws.ec2.describe_subnets(SubnetIds=account.subnets[:1])["Subnets"][0]["VpcId"]
    created = aws.elbv2.create_target_group(Name="web", Protocol="HTTP", Port=80, VpcId=vpc)
    arn = created["TargetGroups"][0]["TargetGroupArn"]
    account.create_group(TargetGroupARNs=[arn])
    aws.autoscaling.suspend_processes(**WEB, ScalingProcesses=["AddToLoadBalancer"])
    aws.autoscaling.enter_standby(**first_member(account), ShouldDecrementDesiredCapacity=False)
    assert states(account) == (3, ["InService"] * 3 + ["Standby"])
    assert len(aws.elbv2.describe_target_health(TargetGroupArn=arn)["TargetHealthDescriptions"]) == 2


def test_a_launch_is_successful_only_once_its_instance_is_in_service(aws, account, clock):
    def latest():
        return aws.autoscaling.describe_scaling_activities(**WEB)["Activities"][0]["StatusCode"]

    account.create_group()
    aws.autoscaling.set_desired_capacity(**WEB, DesiredCapacity=4)
    clock.sleep(0.3)
    assert latest() == "PreInService"
    account.settle()
    assert latest() == "Successful"
