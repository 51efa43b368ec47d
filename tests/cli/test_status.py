"""What status shows, with a spec and without one."""

import re

from tests.support.edits import NEVER_JOINS
from tests.support.yard import POOL_TYPES

NO_SPEC = ("status", "--cluster", "demo", "--region", "us-east-1")
FROM_AWS = ("name", "type", "desired", "ready", "outdated", "phase")


def without_spec(yard, *flags, **options):
    return yard.cli(*NO_SPEC, *yard.access, *flags, **options)


def test_with_no_spec_it_shows_every_pool_as_its_spec_would(yard, clock):
    for each in POOL_TYPES:
        yard.pool(each, each.lower(), nodes=1, rollout={"mode": "Manual"})
    yard.apply()
    for disk in (None, 99):
        for name in yard.pools if disk else ():
            yard.edit(name, template={"disk": {"sizeGiB": disk}})
        yard.apply()
        clock.sleep(3 * 86400)
        written = len(yard.writes())
        found = without_spec(yard, "--check", "-o", "json").json["pools"]
        expected = sorted(yard.run("status", "-o", "json").json["pools"], key=lambda each: each["name"])
        assert [[each[key] for key in FROM_AWS] for each in found] == [
            [each[key] for key in FROM_AWS] for each in expected
        ]
        assert len(yard.writes()) == written
    assert [(each["min"], each["max"], each["phase"]) for each in found] == [
        (0, 10, "Waiting"),
        (None, None, "Waiting"),
        (0, 10, "Waiting"),
    ]
    assert {node["imageRelease"] for each in found for node in each["nodes"]} == {"20260101"}
    shown = without_spec(yard, "--pool", "managed").out
    assert shown.startswith(
        "demo/managed (Managed): 1 of 1 Ready, 1 outdated, rollout Waiting, min 0, max 10"
    )
    assert re.search(
        r"AGE +RELEASE +KUBERNETES +TEMPLATE VERSION +STATE.*\n.* 6d +20260101 +1.33 +1 +Ready", shown
    )


def test_it_says_why_a_node_is_not_ready_and_that_a_canary_failed(kube_yard):
    yard = kube_yard
    yard.pool(nodes=1, rollout={"readyTimeout": "30s"})
    yard.apply()
    yard.edit(**NEVER_JOINS)
    yard.run("apply", "--timeout", "15s", status=4)
    (pool,) = without_spec(yard, "-o", "json").json["pools"]
    old, new = sorted(pool["nodes"], key=lambda node: node["version"])
    assert (pool["phase"], old["kubeletVersion"][:3], old["notReadyReason"]) == ("Canary", "v1.", None)
    assert f"{new['instanceId']} is not Ready: it has not joined the cluster" in yard.run("status").out
    yard.run("apply", status=1)
    assert "the first new node failed" in without_spec(yard, "--check", status=4).err


def test_a_surge_is_not_shown_as_more_than_all(yard, aws):
    yard.pool(nodes=2)
    yard.apply()
    yard.edit(size={"desired": 1})
    assert "2 Ready (1 desired)" in yard.run("status").out


def test_a_short_pool_fails_the_check_with_no_spec(yard, aws):
    yard.pool("Machines", nodes=1)
    yard.apply()
    aws.ec2.terminate_instances(InstanceIds=list(yard.instance_ids()))
    checked = without_spec(yard, "--check", status=4)
    assert "0 of 1 node Ready" in checked.err and "Done" not in checked.out
    assert "did you mean web?" in without_spec(yard, "--pool", "wbe", status=2).err


def test_a_wrong_name_is_not_a_cluster_that_is_well(yard):
    for flags, words in {
        ("--cluster", "nowhere", "--region", "us-east-1"): "no pool carries the tag of cluster 'nowhere'",
        ("--cluster", "demo", "--region", "moon"): "--region: must be an AWS Region",
        ("--region", "us-east-1"): "--cluster: is needed",
        (yard.write(), "--region", "us-east-1"): "cannot be used with a SPEC",
    }.items():
        assert words in yard.cli("status", "--check", *flags, status=2).err


def test_a_self_managed_cluster_needs_nothing_of_eks(yard, aws, sandbox):
    vpc = aws.eks.describe_cluster(name="demo")["cluster"]["resourcesVpcConfig"]["vpcId"]
    yard.cluster_name, yard.cluster["selfManaged"] = "kops.example.com", {"vpcId": vpc}
    node = {
        "role": "legacy-node",
        "ami": {"family": "Custom", "id": "ami-0123456789abcdef0"},
        "securityGroups": [{"name": "demo-nodes"}],
        "bootstrap": {"userData": "join"},
    }
    yard.pool(nodes=1, subnets=[{"tags": {"tier": "private"}}], template=node)
    yard.apply()
    command = ("status", "--cluster", "kops.example.com", "--region", "us-east-1", "--check", *yard.access)
    assert "ami-0123456789abcdef0" in yard.cli(*command).out
    sandbox.inject("error", operation="DescribeCluster", code="AccessDeniedException")
    assert "is taken for self-managed" in yard.cli(*command).err
