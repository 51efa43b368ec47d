"""The examples, IPv6, and user data that a bootstrap provider writes."""

import base64
import logging
from pathlib import Path

import pytest

from tests.support.yard import POOL_TYPES, tags_of

EXAMPLES = Path(__file__).parents[3] / "examples"
TOKENS = ("abcdef.0123456789abcdef", "ghijkl.fedcba9876543210")


def script(token):
    return f"#!/bin/sh\nkubeadm join --token {token}\n"


def user_data(version):
    return base64.b64decode(version["LaunchTemplateData"]["UserData"]).decode()


@pytest.mark.parametrize("name", ["quickstart", "gpu", "custom-ami", "bottlerocket"])
def test_an_example_applies_without_warnings(yard, name):
    arguments = (EXAMPLES / f"{name}.yaml", "--no-kubernetes")
    assert "warning" not in yard.cli("apply", *arguments, "--yes").text
    yard.cli("plan", *arguments, "--check")
    assert all(
        pool["ready"] == pool["desired"] > 0
        for pool in yard.cli("status", *arguments, "-o", "json").json["pools"]
    )


def test_an_ipv6_cluster_decides_addressing_on_every_pool_type(yard, aws):
    yard.cluster_name = "ipv6"
    for pool_type in POOL_TYPES:
        yard.pool(pool_type, pool_type.lower(), nodes=1)
    yard.apply()
    for name in yard.pools:
        data = yard.versions(name)[0]["LaunchTemplateData"]
        assert data["NetworkInterfaces"][0]["Ipv6AddressCount"] == 1
        assert data["MetadataOptions"]["HttpProtocolIpv6"] == "enabled"
        assert len(yard.instances(name)) == 1
    text = user_data(yard.versions("machines")[0])
    assert (
        aws.eks.describe_cluster(name="ipv6")["cluster"]["kubernetesNetworkConfig"]["serviceIpv6Cidr"] in text
    )
    assert "maxPods: 110" in text


@pytest.fixture
def self_managed(yard, aws, caplog):
    """The kOps cluster of the sandbox, with logs captured as --debug would print them."""
    (instance,) = aws.autoscaling.describe_auto_scaling_groups(
        AutoScalingGroupNames=["control-plane.masters.kops.example.com"]
    )["AutoScalingGroups"][0]["Instances"]
    yard.control_plane = instance["InstanceId"]
    vpc = aws.eks.describe_cluster(name="demo")["cluster"]["resourcesVpcConfig"]["vpcId"]
    yard.cluster_name = "kops.example.com"
    yard.cluster["selfManaged"] = {"vpcId": vpc}
    yard.sandbox.clear_calls()
    caplog.set_level(logging.DEBUG, "nodeyard")
    return yard


def custom_pool(yard, pool_type, nodes, **bootstrap):
    template = {
        "role": "legacy-node",
        "ami": {"family": "Custom", "id": "ami-0123456789abcdef0"},
        "securityGroups": [{"name": "demo-nodes"}],
        "bootstrap": bootstrap,
    }
    yard.pool(pool_type, nodes=nodes, subnets=[{"tags": {"tier": "private"}}], template=template)


def everything_shown(yard):
    """Plan, apply and look, in every format."""
    saved = yard.file.with_name("plan.json")
    commands = [("plan", "--out", saved), ("plan", "-o", "markdown"), ("apply",), ("status", "-o", "json")]
    commands += [("history",), ("history", "-o", "json")]
    commands.insert(0, ("plan", "--verbose"))
    return "".join(yard.run(*each, "--debug").text for each in commands) + saved.read_text()


def assert_no_token(text):
    for token in TOKENS:
        assert token not in text
        assert base64.b64encode(script(token).encode()).decode()[24:60] not in text


@pytest.mark.parametrize("pool_type", ["AutoScaling", "Machines"])
def test_a_file_is_passed_through_and_shown_only_by_size_and_hash(self_managed, caplog, pool_type):
    yard, shown, nodes = self_managed, "", []
    custom_pool(yard, pool_type, 1, userDataFrom={"file": "join.sh"})
    for token in TOKENS:
        yard.file.with_name("join.sh").write_text(script(token))
        shown += everything_shown(yard)
        assert user_data(yard.versions()[-1]) == script(token)
        nodes += yard.instance_ids()
    assert len(set(nodes)) == 2
    assert tags_of(yard.instances()[0])["kubernetes.io/cluster/kops.example.com"] == "owned"
    assert f"{len(script(token))} bytes, sha256 " in shown
    assert "CreateLaunchTemplateVersion" in caplog.text
    assert_no_token(shown + caplog.text)
    assert not [call for call in yard.sandbox.calls if call.service == "eks"]

    custom_pool(yard, pool_type, 1, userData="#!/bin/sh\n")
    assert_no_token(everything_shown(yard))


def test_a_token_that_was_once_inline_leaves_the_history_with_the_spec(self_managed):
    yard = self_managed
    for token in TOKENS:
        custom_pool(yard, "AutoScaling", 0, userData=script(token))
        yard.apply()
    yard.file.with_name("join.sh").write_text(script(token))
    custom_pool(yard, "AutoScaling", 0, userDataFrom={"file": "join.sh"})
    assert_no_token(everything_shown(yard))


def test_a_secret_rotates_without_outdating_nodes_or_being_shown(self_managed, bare_kubernetes, caplog):
    yard, shown, secrets = self_managed, "", "/api/v1/namespaces/default/secrets"
    name = yard.file.parent.name.replace("_", "-")
    custom_pool(yard, "AutoScaling", 0, userDataFrom={"secret": {"name": name, "namespace": "default"}})
    assert "pass --kubeconfig" in yard.run("plan", status=2).err
    yard.access = ["--kubeconfig", str(bare_kubernetes.kubeconfig)]
    bare_kubernetes.add_node("control-plane", yard.control_plane)
    assert name in yard.run("plan", status=1).err

    bare_kubernetes.request(
        "POST", secrets, {"metadata": {"name": name}, "stringData": {"value": script(TOKENS[0])}}
    )
    yard.edit(size={"desired": None})
    shown += everything_shown(yard)
    group = yard.scaling_groups()[0]["AutoScalingGroupName"]
    yard.aws.autoscaling.set_desired_capacity(AutoScalingGroupName=group, DesiredCapacity=1)
    yard.clock.sleep(30)
    (node,) = yard.instance_ids()
    bare_kubernetes.add_node("worker", node)

    bare_kubernetes.request("PATCH", f"{secrets}/{name}", {"stringData": {"value": script(TOKENS[1])}})
    shown += everything_shown(yard)
    assert list(map(user_data, yard.versions())) == list(map(script, TOKENS))
    assert yard.scaling_groups()[0]["LaunchTemplate"]["Version"] == "2"
    assert (yard.instance_ids(), yard.status()["outdated"]) == ({node}, 0)
    assert_no_token(shown + caplog.text)
