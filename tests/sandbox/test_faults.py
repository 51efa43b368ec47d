"""Injected faults, the call log and watchers."""

import contextlib
import time

import pytest
from botocore.exceptions import ClientError, ConnectionClosedError

from tests.support.refusals import refused


@pytest.mark.parametrize(
    ("service", "call", "code", "status"),
    [
        ("ec2", "describe_subnets", "RequestLimitExceeded", 503),
        ("autoscaling", "describe_launch_configurations", "Throttling", 400),
        ("eks", "list_clusters", "ThrottlingException", 429),
        ("iam", "list_roles", "Throttling", 400),
    ],
)
def test_each_service_throttles_in_its_own_way(aws, sandbox, service, call, code, status):
    sandbox.inject("throttle", operation=f"{service}:*", times=1)
    aws.sts.get_caller_identity()
    with refused(code, status=status):
        getattr(aws.client(service), call)()
    getattr(aws.client(service), call)()
    assert [each.error for each in sandbox.calls] == [None, code, None]


def test_chance_is_seeded(aws, sandbox):
    def pattern(seed):
        sandbox.reset()
        sandbox.inject("error", rate=0.5, seed=seed, code="ExpiredToken")
        for _ in range(20):
            with contextlib.suppress(ClientError):
                aws.sts.get_caller_identity()
        return [call.error for call in sandbox.calls]

    assert pattern(1) == pattern(1) != pattern(2)


def test_launches_have_a_bucket_of_five_refilled_at_two_a_second(account, sandbox, clock):
    sandbox.inject("rate-limits")
    for allowed in (5, 2):
        for _ in range(allowed):
            account.run()
        with refused("RequestLimitExceeded"):
            account.run()
        clock.sleep(1)


@pytest.mark.parametrize(("how", "error"), [("error", ClientError), ("drop", ConnectionClosedError)])
def test_a_lost_reply_hides_a_write_that_happened(aws, account, sandbox, how, error):
    sandbox.inject("lost-reply", times=1, how=how)
    aws.ec2.describe_subnets()
    with pytest.raises(error):
        account.template()
    assert (sandbox.calls[-1].error, sandbox.calls[-1].writes) == ("LostReply", True)
    assert aws.ec2.describe_launch_templates(LaunchTemplateNames=["web"])["LaunchTemplates"]


def test_new_resources_are_listed_late(aws, account, sandbox, clock):
    sandbox.inject("lag", seconds=10)
    account.template()
    name = account.run()[0]["InstanceId"]

    def listed():
        instances = aws.ec2.describe_instances(Filters=[{"Name": "instance-id", "Values": [name]}])
        templates = aws.ec2.describe_launch_templates(
            Filters=[{"Name": "launch-template-name", "Values": ["web"]}]
        )
        return len(instances["Reservations"]), len(templates["LaunchTemplates"])

    clock.sleep(9)
    assert listed() == (0, 0)
    clock.sleep(2)
    assert listed() == (1, 1)


def test_an_instance_is_hidden_so_many_times(account, sandbox):
    hidden, other = (each["InstanceId"] for each in account.run(MaxCount=2))
    sandbox.inject("hide", instance_id=hidden, times=2)
    for _ in range(2):
        account.instance(other)
        with refused("InvalidInstanceID.NotFound"):
            account.instance(hidden)
    account.instance(hidden)


def test_an_instance_can_die_while_pending(account, sandbox):
    sandbox.inject("die-pending", times=1)
    names = [each["InstanceId"] for each in account.run(MaxCount=2)]
    account.settle()
    dead, alive = map(account.instance, names)
    assert (dead["StateReason"]["Code"], alive["State"]["Name"]) == ("Client.InternalError", "running")


def test_shuffling_reorders_nested_lists_and_fills_in_defaults(aws, account, sandbox):
    groups = [f"sg-{n}" for n in range(8)]
    account.template(SecurityGroupIds=groups)
    sandbox.inject("shuffle")
    (version,) = aws.ec2.describe_launch_template_versions(LaunchTemplateName="web")["LaunchTemplateVersions"]
    data = version["LaunchTemplateData"]
    assert data["SecurityGroupIds"] != sorted(data["SecurityGroupIds"]) == groups
    assert data["EbsOptimized"] is False


@pytest.mark.parametrize(
    ("service", "call", "key"),
    [
        ("ec2", "describe_instances", "Reservations"),
        ("ec2", "describe_subnets", "Subnets"),
        ("autoscaling", "describe_auto_scaling_groups", "AutoScalingGroups"),
        ("eks", "list_clusters", "clusters"),
    ],
)
def test_short_pages_add_up_to_the_whole(aws, sandbox, service, call, key):
    whole = getattr(aws.client(service), call)()[key]
    sandbox.inject("short-pages")
    pages = list(aws.client(service).get_paginator(call).paginate())
    assert len(pages) > 1 and [item for page in pages for item in page[key]] == whole


def test_latency_is_waited_out(aws, sandbox, monkeypatch):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    sandbox.inject("latency", seconds=7)
    aws.sts.get_caller_identity()
    assert 7 in slept


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("flood", {}, "unknown fault"),
        ("lag", {"zone": "a"}, "no option"),
        ("throttle", {"rate": 2}, "between"),
        ("capacity", {"market": "cheap"}, "spot or on-demand"),
    ],
)
def test_a_bad_fault_is_refused(sandbox, kind, options, message):
    with pytest.raises(ValueError, match=message):
        sandbox.inject(kind, **options)


def test_watchers_see_a_request_before_its_client_does_and_their_failures_surface(account, sandbox):
    seen = []
    sandbox.watchers.append(lambda: seen.append(sandbox.machines()[-1].id))
    assert [each["InstanceId"] for each in account.run()] == seen
    sandbox.watchers.append(lambda: 1 / 0)
    with refused("SandboxError", "ZeroDivisionError"):
        account.run()
