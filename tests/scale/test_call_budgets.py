"""Calls follow pages of results, not pools."""

from collections import Counter

import pytest

from tests.support.room import remove_every_group


def add_pools(yard, count, type="AutoScaling"):
    """One in four has a node."""
    for index in range(len(yard.pools), len(yard.pools) + count):
        name = f"pool-{index:03}"
        nodes = int(index % 4 == 0)
        yard.pool(type, name, nodes=nodes, labels={"workload": name}, template={"keepVersions": 1})


def calls_of(yard, command, *args, **options):
    yard.sandbox.clear_calls()
    yard.run(command, *args, **options)
    return Counter(call.operation for call in yard.sandbox.calls)


def unchanged_plan(yard):
    return calls_of(yard, "plan", "--check")


def version_numbers(yard, pool):
    return [each["VersionNumber"] for each in yard.versions(pool)]


@pytest.mark.slow
def test_hundreds_of_pools_stay_within_their_budgets(yard):
    """One account through its life, as it is slow to make."""
    remove_every_group(yard.aws.eks, yard.aws.autoscaling, yard.clock.sleep)
    creating_200_pools_is_never_throttled(yard)
    unchanged = unchanged_plan(yard)
    assert unchanged.total() <= 15, unchanged
    for shared in ("DescribeSubnets", "DescribeSecurityGroups", "GetParameters", "DescribeImages"):
        assert unchanged[shared] == 1

    yard.edit("pool-004", tags={"team": "data"})
    throttling_does_not_change_the_plan(yard)
    edit = calls_of(yard, "apply")
    assert edit["CreateLaunchTemplateVersion"] == 1
    assert edit.total() <= 2 * unchanged.total() + 15, edit

    yard.cluster["tags"] = {"owner": "platform"}
    assert calls_of(yard, "apply", paced=False)["CreateLaunchTemplateVersion"] == 200
    assert [version_numbers(yard, pool) for pool in ("pool-000", "pool-001")] == [[1, 2], [2]]
    assert unchanged_plan(yard) == unchanged

    add_pools(yard, 300)
    yard.run("apply", paced=False)
    unchanged = unchanged_plan(yard)
    assert unchanged.total() <= 21, unchanged

    for index in range(2000):
        yard.aws.ec2.create_launch_template(
            LaunchTemplateName=f"foreign-{index}", LaunchTemplateData={"InstanceType": "m5.large"}
        )
    assert unchanged_plan(yard) == unchanged + Counter(DescribeLaunchTemplateVersions=2000 // 200)


def creating_200_pools_is_never_throttled(yard):
    add_pools(yard, 200)
    yard.sandbox.inject("rate-limits")
    creation = calls_of(yard, "apply")
    assert {call.error for call in yard.sandbox.calls} <= {None, "ResourceNotFoundException"}
    assert (creation["CreateAutoScalingGroup"], creation["CreateAccessEntry"]) == (200, 1)
    assert creation.total() <= 4 * 200, creation
    yard.sandbox.clear_faults()


def throttling_does_not_change_the_plan(yard):
    calm = yard.run("plan", "-o", "json").json
    yard.sandbox.clear_calls()
    yard.sandbox.inject("throttle", rate=0.3)
    assert yard.run("plan", "-o", "json").json == calm
    assert any(call.error for call in yard.sandbox.calls)
    yard.sandbox.clear_faults()


def test_a_version_spared_for_its_nodes_costs_no_listing_and_is_pruned_after_them(yard):
    add_pools(yard, 1)
    creation = calls_of(yard, "apply")
    assert "DescribeScalingActivities" not in creation
    fresh = unchanged_plan(yard)
    for edit in range(3):
        yard.cluster["tags"] = {"edit": str(edit)}  # which replaces no node
        yard.run("apply")
        assert unchanged_plan(yard) == fresh
    assert version_numbers(yard, "pool-000") == [1, 4]

    yard.edit("pool-000", size={"desired": 0})
    yard.run("apply")
    assert version_numbers(yard, "pool-000") == [4]
    assert unchanged_plan(yard) == fresh


def test_30_managed_pools_cost_one_read_each(yard):
    remove_every_group(yard.aws.eks, yard.aws.autoscaling, yard.clock.sleep)
    add_pools(yard, 30, "Managed")
    yard.run("apply", paced=False)
    unchanged = unchanged_plan(yard)
    assert unchanged["DescribeNodegroup"] == 30
    assert unchanged.total() <= 30 + 12, unchanged
