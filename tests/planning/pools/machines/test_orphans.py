"""Instances that carry a pool's tags, and have neither a group nor a launch template."""

import pytest


def test_machines_whose_template_was_deleted_are_reported_and_pruned(kube_yard, kubernetes, aws):
    yard = kube_yard
    yard.pool("Machines", "old")
    yard.run("apply")
    kubernetes.keep_running("web", 2, {"app": "web"})
    aws.ec2.delete_launch_template(LaunchTemplateId=yard.templates("old")[0]["LaunchTemplateId"])
    yard.pools.clear()
    yard.pool(nodes=1)

    assert "in AWS but not in the spec: pool old" in yard.run("apply").out
    assert len(yard.instances("old")) == 2
    assert "2 nodes removed, 2 pods moved" in yard.run("apply", "--prune").out
    assert not yard.instances("old") and not kubernetes.violations
    assert "old" not in yard.run("plan", "--check", "--prune").out


@pytest.mark.parametrize("removal", ["prune", "destroy"])
def test_somebody_elses_launch_from_a_pools_template_outlives_the_pool(yard, aws, removal):
    yard.pool(name="old", nodes=1)
    yard.run("apply")
    (stray,) = aws.ec2.run_instances(
        LaunchTemplate={"LaunchTemplateId": yard.templates("old")[0]["LaunchTemplateId"]},
        InstanceType="m5.large",
        SubnetId=yard.instances("old")[0]["SubnetId"],
        MinCount=1,
        MaxCount=1,
    )["Instances"]
    if removal == "destroy":
        yard.run("destroy")
    yard.pools.clear()
    yard.pool(nodes=0)
    for _ in range(2):
        yard.run("apply", "--prune")
    assert not yard.templates("old")
    assert [each.state for each in yard.sandbox.machines() if each.id == stray["InstanceId"]] == ["running"]
