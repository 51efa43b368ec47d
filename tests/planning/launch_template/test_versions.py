"""When a launch template gets a version, and when it loses one."""

import contextlib
from dataclasses import replace

import pytest

import nodeyard
from nodeyard.engine.approval import approval_of
from nodeyard.engine.environment import Environment
from nodeyard.engine.run import Run
from nodeyard.model.plan import Options
from tests.support.clock import UntimedThreads
from tests.support.yard import POOL_TYPES


def numbers(yard):
    return [each["VersionNumber"] for each in yard.versions()]


def engine(yard):
    environment = Environment(clock=yard.clock, threads=UntimedThreads())
    return Run(nodeyard.load(yard.write()), Options(kubernetes=False), environment)


def converge(run):
    plan = run.plan()
    return run.apply(plan, approval_of(plan))


def one_pass(reconciler):
    admitted = None
    while not admitted:
        (plan,) = reconciler.plan(lambda _: Options(kubernetes=False)).pools
        admitted = reconciler.claims.admit(plan, reconciler.cluster, lambda _: None)
    reconciler.executor.run(admitted, lambda _: None)


def resize_disk(yard, size, **options):
    yard.edit(template={"disk": {"sizeGiB": size}})
    return yard.run("apply", **options)


def test_an_unedited_spec_writes_nothing_however_aws_orders_and_fills_its_replies(yard):
    for pool_type in POOL_TYPES:
        yard.pool(
            pool_type,
            pool_type.lower(),
            nodes=1,
            instanceTypes=["m6a.large", "m5.large"],
            tags={"a": "1", "b": "2"},
        )
    yard.apply()
    yard.sandbox.inject("shuffle")
    yard.sandbox.clear_calls()
    run = engine(yard)
    for _ in range(20):
        assert not converge(run).outcomes
    assert not yard.writes()
    assert [len(yard.versions(name)) for name in yard.pools] == [1, 1, 1]


def test_groups_are_given_a_version_number_and_never_an_alias(yard):
    yard.pool("Managed", "managed", nodes=0)
    yard.pool(name="plain", nodes=0)
    yard.pool(name="mixed", nodes=0, capacityType="Spot")
    for number in ("1", "2"):
        for name in yard.pools:
            yard.edit(name, template={"metadataService": {"hopLimit": int(number)}})
        yard.apply()
        policy = yard.scaling_groups("mixed")[0]["MixedInstancesPolicy"]
        assert yard.nodegroups("managed")[0]["launchTemplate"]["version"] == number
        assert yard.scaling_groups("plain")[0]["LaunchTemplate"]["Version"] == number
        assert policy["LaunchTemplate"]["LaunchTemplateSpecification"]["Version"] == number


def test_a_field_that_leaves_the_spec_leaves_the_next_version(yard):
    yard.pool(nodes=0, template={"keyName": "ops"})
    yard.apply()
    yard.edit(template={"keyName": None})
    assert "KeyName: ops -> (none)" in yard.apply().out
    assert "KeyName" not in yard.versions()[-1]["LaunchTemplateData"]
    assert yard.versions()[-1]["VersionDescription"].startswith("changed key pair [")


@pytest.mark.slow
def test_250_token_rotations_leave_five_versions_and_the_one_in_use(yard):
    yard.file.with_name("join.sh").write_text("#!/bin/sh\njoin first\n")
    bootstrap = {"userDataFrom": {"file": "join.sh"}, "onUserDataChange": "Keep"}
    yard.pool("Machines", nodes=1, template={"bootstrap": bootstrap})
    yard.apply()
    nodes, run = yard.instance_ids(), engine(yard)
    (reconciler,) = run.reconcilers
    for token in range(250):
        pool = replace(reconciler.cluster.pools[0], sourced_user_data=b"#!/bin/sh\njoin %d\n" % token)
        reconciler.cluster = replace(reconciler.cluster, pools=(pool,))
        one_pass(reconciler)
        if token % 50 == 49:
            assert not converge(run).errors
            assert len(numbers(yard)) == 6
    assert numbers(yard) == [1, 247, 248, 249, 250, 251]
    assert yard.instance_ids() == nodes


def test_pruning_reads_every_page_and_copes_with_gaps(yard, aws):
    yard.pool(nodes=0, template={"keepVersions": 2})
    yard.apply()
    template = {"LaunchTemplateId": yard.templates()[0]["LaunchTemplateId"]}
    for _ in range(230):
        aws.ec2.create_launch_template_version(**template, LaunchTemplateData={"KeyName": "ops"})
    aws.ec2.delete_launch_template_versions(**template, Versions=["2", "3", "100", "230"])
    yard.sandbox.inject("short-pages")
    resize_disk(yard, 30)
    assert numbers(yard) == [231, 232]
    yard.run("plan", "--check")


def test_a_version_that_could_not_be_deleted_is_reported_and_tried_again(yard):
    yard.pool(nodes=0, template={"keepVersions": 1})
    yard.apply()
    yard.sandbox.inject("fail-version-delete", times=1)
    assert "could not delete launch template version 1" in resize_disk(yard, 30, status=1).err
    yard.apply()
    assert numbers(yard) == [2]


def test_pruning_spares_every_version_that_anything_uses(yard, aws):
    yard.pool(nodes=1, rollout={"mode": "Manual"}, template={"keepVersions": 9})
    for size in range(21, 28):
        resize_disk(yard, size)
    template, subnets = yard.templates()[0]["LaunchTemplateId"], yard.scaling_groups()[0]["VPCZoneIdentifier"]

    def version(number):
        return {"LaunchTemplateId": template, "Version": str(number)}

    empty = {"MinSize": 0, "MaxSize": 1, "VPCZoneIdentifier": subnets}
    aws.autoscaling.create_auto_scaling_group(AutoScalingGroupName="a", LaunchTemplate=version(2), **empty)
    overrides = [{"InstanceType": "m5.large", "LaunchTemplateSpecification": version(3)}]
    policy = {"LaunchTemplate": {"LaunchTemplateSpecification": version(2), "Overrides": overrides}}
    aws.autoscaling.create_auto_scaling_group(AutoScalingGroupName="b", MixedInstancesPolicy=policy, **empty)
    aws.ec2.run_instances(LaunchTemplate=version(4), MinCount=1, MaxCount=1, SubnetId=subnets.split(",")[0])
    aws.autoscaling.start_instance_refresh(
        AutoScalingGroupName="a", DesiredConfiguration={"LaunchTemplate": version(5)}
    )
    yard.edit(template={"keepVersions": 1})
    yard.apply()
    assert numbers(yard) == [1, 2, 3, 4, 5, 7]
    assert not yard.writes("DeleteLaunchTemplate")


def test_pruning_spares_the_version_of_a_node_group_until_its_update_has_succeeded(yard):
    yard.pool("Managed", nodes=1, template={"keepVersions": 1})
    yard.apply()
    yard.sandbox.inject("fail-update", times=1)
    resize_disk(yard, 30, status=1)
    assert numbers(yard) == [1, 2]
    yard.apply()
    assert numbers(yard) == [2]


def test_an_outage_never_makes_a_second_template(yard):
    yard.pool("Machines", nodes=1)
    yard.sandbox.inject("lost-reply", operation="CreateLaunchTemplate")
    yard.sandbox.inject("capacity")
    yard.sandbox.inject("error", operation="Describe*Template*", code="Unavailable", status=503, rate=0.7)
    (reconciler,) = engine(yard).reconcilers
    with contextlib.closing(reconciler.claims):
        for _ in range(100):
            with contextlib.suppress(nodeyard.NodeyardError):
                one_pass(reconciler)
    yard.sandbox.clear_faults()
    assert len(yard.templates()) == len(yard.versions()) == 1


def test_a_full_quota_is_named_and_not_tried_again(yard):
    yard.pool()
    yard.sandbox.inject("error", operation="CreateLaunchTemplate", code="LaunchTemplateLimitExceeded")
    (result,) = yard.run("apply", "-o", "json", status=1).json["results"]
    assert result["error"]["reason"] == "QuotaExceeded"
    assert len(yard.pool_writes()) == 1


def test_history_shows_what_each_version_changed_and_who_runs_it(yard):
    yard.pool(rollout={"mode": "Manual"})
    assert "no launch template yet" in yard.run("history").out
    yard.apply()
    resize_disk(yard, 30)
    first, second = yard.run("history", "-o", "json").json["versions"]
    assert [(each["inUse"], each["nodes"]) for each in (first, second)] == [(False, 2), (True, 0)]
    assert [(each["old"], each["new"]) for each in second["fields"]] == [("20", "30")]
    assert "changed disks [release 1.33.6-20260101, in use]" in yard.run("history").out
    assert {node["outdated"] for node in yard.status()["nodes"]} == {"version 1 differs in disks"}
