"""Which pods a drain moves, which budgets stop it, and eviction."""

from datetime import UTC, datetime

import pytest

from nodeyard.kube.cluster import FEW_NODES
from tests.support.kubernetes import PODS

WEB = {"app": "web"}


def pods_on(kube, node="a"):
    return {pod.name: pod for pod in kube.pods([node])[node] if not pod.daemon_set}


@pytest.mark.parametrize("empty_nodes", [1, FEW_NODES])
def test_finished_pods_and_mirror_pods_are_not_listed(cluster, kube, empty_nodes, monkeypatch):
    monkeypatch.setattr("nodeyard.kube.api.PAGE_SIZE", 2)
    cluster.add_node("a", "i-0a")
    cluster.run_pod("web", "a")
    cluster.run_pod("bare", "a", owner=None)
    cluster.run_pod("daemon", "a", owner="DaemonSet")
    cluster.run_pod("mirror", "a", owner=None, annotations={"kubernetes.io/config.mirror": "x"})
    cluster.run_pod("done", "a", phase="Succeeded")
    cluster.run_pod("failed", "a", phase="Failed")
    cluster.run_pod("elsewhere", "b")
    empty = {f"empty-{number}": () for number in range(empty_nodes)}

    found = kube.pods(["a", *empty])

    assert [(str(pod), pod.controlled, pod.daemon_set, pod.workload) for pod in found.pop("a")] == [
        ("default/bare", False, None, None),
        ("default/daemon", True, "default/daemon", None),
        ("default/web", True, None, "ReplicaSet default/web"),
    ]
    assert found == empty


def expression(operator, key, *values):
    return {"selector": {"matchExpressions": [{"key": key, "operator": operator, "values": values}]}}


@pytest.mark.parametrize(
    ("pod", "spec", "blocked"),
    [
        ({}, {}, True),
        ({}, {"minAvailable": 1}, False),
        ({}, {"selector": {"matchLabels": {"app": "web", "tier": "db"}}}, False),
        ({}, {"selector": {}}, True),
        ({}, {"selector": None}, False),
        ({}, expression("In", "app", "db", "web"), True),
        ({}, expression("In", "tier", "web"), False),
        ({}, expression("NotIn", "app", "web"), False),
        ({}, expression("NotIn", "tier", "db"), True),
        ({}, expression("Exists", "app"), True),
        ({}, expression("Exists", "tier"), False),
        ({}, expression("DoesNotExist", "app"), False),
        ({}, expression("DoesNotExist", "tier"), True),
        ({"phase": "Pending", "ready": False}, {}, False),
        ({"ready": False}, {}, True),
        ({"ready": False}, {"minAvailable": 1}, False),
        ({"ready": False}, {"unhealthyPodEvictionPolicy": "AlwaysAllow"}, False),
        ({}, {"unhealthyPodEvictionPolicy": "AlwaysAllow"}, True),
    ],
)
def test_the_predicted_block_is_what_the_api_server_does(cluster, kube, pod, spec, blocked):
    cluster.run_pod("web", "a", WEB, **pod)
    cluster.run_pod("other", "b", WEB)
    cluster.budget("strict", WEB, min_available=2, **spec)

    web = pods_on(kube)["web"]

    assert web.blocked_by == (("default/strict",) if blocked else ())
    assert kube.evict(web) is not blocked


def test_two_budgets_block_a_pod_whatever_they_allow(cluster, kube):
    cluster.run_pod("web", "a", WEB)
    cluster.budget("one", WEB, min_available=0)
    cluster.budget("two", WEB, min_available=0)

    web = pods_on(kube)["web"]
    assert web.blocked_by == ("default/one", "default/two")
    assert not kube.evict(web)

    cluster.delete_budget("two")
    assert kube.evict(web)


def test_a_budget_covers_only_its_own_namespace(cluster, kube):
    cluster.run_pod("web", "a", WEB)
    budget = {"metadata": {"name": "strict"}, "spec": {"selector": {}, "minAvailable": 5}}
    cluster.request("POST", "/apis/policy/v1/namespaces/kube-system/poddisruptionbudgets", budget)
    assert pods_on(kube)["web"].blocked_by == ()


def test_an_eviction_uses_up_the_budget_and_leaves_the_pod_terminating(cluster, kube):
    cluster.run_pod("one", "a", WEB)
    cluster.run_pod("two", "a", WEB)
    cluster.budget("web", WEB, min_available=1)

    assert [kube.evict(pod) for pod in pods_on(kube).values()] == [True, False]

    one, two = pods_on(kube).values()
    assert datetime.fromtimestamp(one.deleted_at, UTC) == cluster.pods()["one"].metadata.deletionTimestamp
    assert (one.blocked_by, two.blocked_by, two.deleted_at) == ((), ("default/web",), None)
    assert kube.evict(one)


def test_deleting_overrides_the_budget_but_not_the_grace_period(cluster, kube):
    cluster.run_pod("web", "a", WEB)
    cluster.budget("strict", WEB, min_available=1)
    kube.delete(pods_on(kube)["web"])
    assert cluster.pods()["web"].metadata.deletionGracePeriodSeconds == 30


def test_a_vanished_pod_counts_as_moved_and_its_namesake_is_left_alone(cluster, kube):
    cluster.run_pod("db-0", "a")
    old = pods_on(kube)["db-0"]
    cluster.request("DELETE", f"{PODS}/db-0", gracePeriodSeconds=0)
    assert kube.evict(old)
    kube.delete(old)

    cluster.run_pod("db-0", "b")
    assert kube.evict(old)
    kube.delete(old)
    assert cluster.pods()["db-0"].metadata.deletionTimestamp is None
