"""What Cluster Autoscaler's AWS provider is told of an empty group, and what it assumes of any pool."""

import pytest

from tests.support.yard import POOL_TYPES, tags_of

HINT = "k8s.io/cluster-autoscaler/node-template/"
DISK = "resources/ephemeral-storage"
LABELS = {"label/nodeyard.dev/pool": "web", "label/nodeyard.dev/capacity-type": "on-demand"}
both_groups = pytest.mark.parametrize("pool_type", ["Managed", "AutoScaling"])


def hints(yard):
    found = tags_of(yard.scaling_groups()[0])
    return {key.removeprefix(HINT): value for key, value in found.items() if key.startswith(HINT)}


def group_tag(yard, key, **more):
    name = yard.scaling_groups()[0]["AutoScalingGroupName"]
    return {"ResourceId": name, "ResourceType": "auto-scaling-group", "Key": key, **more}


def set_tags(yard, wanted):
    yard.aws.autoscaling.create_or_update_tags(
        Tags=[group_tag(yard, key, Value=value, PropagateAtLaunch=False) for key, value in wanted.items()]
    )


@both_groups
def test_an_empty_windows_group_says_what_its_pods_ask_for(yard, pool_type):
    template = {"role": "demo-windows-node", "ami": {"family": "Windows2022"}}
    yard.pool(pool_type, nodes=0, instanceTypes=["m5.xlarge", "m5.large"], template=template)
    yard.apply()
    assert hints(yard) == {
        DISK: "44032Mi",
        "resources/vpc.amazonaws.com/PrivateIPv4Address": "9",
        "label/kubernetes.io/os": "windows",
        "label/node.kubernetes.io/windows-build": "10.0.20348",
        **LABELS,
    }
    yard.edit(template={"disk": {"sizeGiB": 100}})
    yard.apply()
    assert hints(yard)[DISK] == "89088Mi"


@both_groups
def test_a_missing_hint_is_upkeep_which_no_check_counts_and_no_approval_needs(yard, pool_type, tmp_path):
    yard.pool(pool_type, nodes=0)
    yard.apply()
    yard.run("plan", "--out", tmp_path / "plan.json")
    for approval in ([], ["--plan", tmp_path / "plan.json"]):
        yard.aws.autoscaling.delete_tags(Tags=[group_tag(yard, HINT + DISK)])
        shown = yard.run("plan", "--check").out
        assert "upkeep" in shown and "No changes" in shown and hints(yard) == LABELS
        yard.cli("apply", yard.write(), *yard.access, *approval)
        assert DISK in hints(yard)
    assert "upkeep" not in yard.run("plan").out


def test_the_cli_does_no_upkeep_on_a_pool_of_the_operator(yard):
    yard.pool(nodes=0)
    yard.apply()
    template = yard.templates()[0]["LaunchTemplateId"]
    yard.aws.ec2.create_tags(Resources=[template], Tags=[{"Key": "nodeyard:managed-by", "Value": "operator"}])
    set_tags(yard, {"nodeyard:managed-by": "operator"})
    yard.aws.autoscaling.delete_tags(Tags=[group_tag(yard, HINT + DISK)])
    assert "upkeep" not in yard.run("apply").text
    assert hints(yard) == LABELS


def test_hints_yield_to_the_tag_limit_to_other_peoples_and_to_the_spec(yard):
    yard.pool(size={"desired": None})
    yard.apply()
    theirs = [f"theirs{index}" for index in range(38)]
    for some in (theirs[:20], theirs[20:]):
        set_tags(yard, dict.fromkeys(some, ""))
    assert "no room for the tags" in yard.apply().out
    assert not hints(yard)

    yard.aws.autoscaling.delete_tags(Tags=[group_tag(yard, key) for key in theirs[:20]])
    set_tags(yard, {HINT + DISK: "5Gi"})
    yard.apply()
    assert hints(yard) == {DISK: "5Gi", **LABELS}

    yard.edit(tags={HINT + DISK: "7Gi"})
    yard.run("plan", "--check", status=3)
    yard.apply()
    assert hints(yard) == {DISK: "7Gi", **LABELS}


@pytest.mark.parametrize("pool_type", POOL_TYPES)
def test_unlike_types_get_a_warning(yard, pool_type):
    yard.pool(pool_type, instanceTypes=["m5.large", "m6a.large"], size={"desired": None})
    assert "machines match" not in yard.run("plan").out
    yard.edit(instanceTypes=["m5.large", "c5.large"])
    assert "m5.large has 2 vCPUs and 8 GiB, c5.large has 2 vCPUs and 4 GiB" in yard.run("plan").out
    yard.edit(size={"desired": 2})
    assert "machines match" not in yard.run("plan").out
