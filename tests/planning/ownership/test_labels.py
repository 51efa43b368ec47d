"""Every node has nodeyard's labels, and none is replaced to get them."""

from contextlib import contextmanager
from unittest import mock

import pytest

from nodeyard.template import labels
from tests.support.yard import POOL_TYPES, tags_of

POOL, MARKET = "nodeyard.dev/pool", "nodeyard.dev/capacity-type"
HINT = "k8s.io/cluster-autoscaler/node-template/label/"


@contextmanager
def before_the_labels():
    """As the first release, whose stamps these equal: tests/release has the real thing."""
    with mock.patch.object(labels, "_set_by_the_user", lambda _: {POOL, MARKET}):
        yield


def labelled(yard, kubernetes, pool="web"):
    """The two labels of each of the pool's nodes, by instance id."""
    nodes = {
        each.spec.providerID.rpartition("/")[2]: each.metadata
        for each in kubernetes.nodes().values()
        if each.spec.providerID
    }
    return {id: tuple(nodes[id].labels.get(key) for key in (POOL, MARKET)) for id in yard.instance_ids(pool)}


def by_market(yard, pool="web"):
    return {
        each["InstanceId"]: (pool, each.get("InstanceLifecycle", "on-demand"))
        for each in yard.instances(pool)
    }


def test_nodes_of_either_market_are_labelled_as_they_register_or_else_by_the_apply(kube_yard, kubernetes):
    yard, mix = kube_yard, {"onDemandBase": 1, "onDemandPercent": 0}
    yard.pool("Managed", "managed", nodes=1, capacityType="Spot")
    yard.pool(name="mixed", mix=mix)
    yard.pool(
        "Machines", "fleet", instanceTypes=["m5.large"], mix=mix, template={"ami": {"family": "Bottlerocket"}}
    )
    progress = [line for line in yard.apply().text.splitlines() if "labelled" in line]
    assert len(progress) == 2 and all("fleet" in line for line in progress)
    for pool in yard.pools:
        assert labelled(yard, kubernetes, pool) == by_market(yard, pool)
    assert {market for _, market in by_market(yard, "mixed").values()} == {"spot", "on-demand"}
    hints = {pool: tags_of(yard.scaling_groups(pool)[0]) for pool in ("managed", "mixed")}
    assert [(each[HINT + POOL], each.get(HINT + MARKET)) for each in hints.values()] == [
        ("managed", "spot"),
        ("mixed", None),
    ]


@pytest.mark.parametrize("pool_type", POOL_TYPES)
def test_an_older_pool_is_labelled_as_upkeep_and_its_next_node_registers_so(kube_yard, kubernetes, pool_type):
    yard = kube_yard
    yard.pool(pool_type, nodes=1)
    with before_the_labels():
        yard.apply()
    (old,) = yard.instance_ids()
    assert labelled(yard, kubernetes) == {old: (None, None)}

    assert (
        "upkeep, which needs no approval: give the nodes nodeyard's own labels"
        in yard.run("plan", "--check").out
    )
    yard.apply()
    assert labelled(yard, kubernetes) == {old: ("web", "on-demand")}
    assert "upkeep" not in yard.run("plan").out

    yard.edit(size={"desired": 2})
    assert "labelled" not in yard.apply().text
    assert labelled(yard, kubernetes) == by_market(yard) and old in yard.instance_ids()


def test_a_spot_group_keeps_its_label_while_its_replacement_waits(yard):
    yard.pool("Managed", nodes=1, capacityType="Spot", rollout={"mode": "Manual"})
    yard.apply()
    yard.edit(capacityType="OnDemand")
    yard.run("apply")
    assert [each["labels"][MARKET] for each in yard.nodegroups()] == ["spot"]
    assert [tags_of(each)[HINT + MARKET] for each in yard.scaling_groups()] == ["spot"]


@pytest.mark.parametrize("family", ["AL2023", "Bottlerocket"])
def test_going_back_to_a_version_from_another_market_warns(yard, family):
    yard.pool("Machines", nodes=0, instanceTypes=["m5.large"], template={"ami": {"family": family}})
    yard.run("apply")
    yard.edit(template={"disk": {"sizeGiB": 50}})
    yard.run("apply")
    assert MARKET not in yard.run("rollback", "--pool", "web").text
    yard.edit(capacityType="Spot")
    yard.run("roll", "--pool", "web")
    warning = f"register with {MARKET}=on-demand whatever their market"
    assert warning in yard.run("rollback", "--pool", "web", "--to", "1").text


def test_the_upkeep_is_never_a_change_wherever_it_is_killed(yard):
    yard.pool(nodes=0, template={"keepVersions": 1})  # Pruning the first version would be a change.
    with before_the_labels():
        yard.apply()
    while yard.killed_after(1):
        yard.run("plan", "--check")
    assert (len(yard.versions()), yard.scaling_groups()[0]["LaunchTemplate"]["Version"]) == (2, "2")


@pytest.mark.parametrize("pool_type", ["Managed", "AutoScaling"])
def test_a_plan_saved_before_the_labels_still_applies(yard, pool_type, tmp_path):
    yard.pool(pool_type, nodes=1)
    with before_the_labels():
        yard.apply()
        yard.edit(tags={"team": "data"}, **({"labels": {"a": "b"}} if pool_type == "Managed" else {}))
        yard.run("plan", "--out", tmp_path / "plan.json")
    nodes = yard.instance_ids()
    yard.apply("--plan", tmp_path / "plan.json")
    assert yard.instance_ids() == nodes and "upkeep" not in yard.run("plan").out


def test_a_users_own_label_of_that_name_stays(kube_yard, kubernetes):
    yard = kube_yard
    for pool_type in POOL_TYPES:
        yard.pool(pool_type, pool_type.lower(), nodes=1, labels={POOL: "mine"})
    with before_the_labels():
        yard.apply()
    nodes = {pool: yard.instance_ids(pool) for pool in yard.pools}
    yard.apply()
    for pool, ids in nodes.items():
        assert labelled(yard, kubernetes, pool) == dict.fromkeys(ids, ("mine", "on-demand"))
