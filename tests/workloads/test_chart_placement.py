"""Where the real scheduler puts the operator's pods."""

import pytest

from tests.support.chart import pod
from tests.support.control_plane import wait_for
from tests.support.kubernetes import NODES, PODS
from tests.support.specs import merged
from tests.workloads.controllers import has_condition

pytestmark = pytest.mark.slow

SPOT = {
    "nodeyard-spot": ("b", {"nodeyard.dev/capacity-type": "spot"}),
    "eks-spot": ("b", {"eks.amazonaws.com/capacityType": "SPOT"}),
    "karpenter-spot": ("c", {"karpenter.sh/capacity-type": "spot"}),
}
STEADY = {"unlabelled": ("a", {}), "on-demand": ("a", {"nodeyard.dev/capacity-type": "on-demand"})}


def add_nodes(cluster, nodes):
    """Returns once the scheduler has seen them all."""
    for name, (zone, labels) in nodes.items():
        place = {
            "kubernetes.io/os": "linux",
            "kubernetes.io/hostname": name,
            "topology.kubernetes.io/zone": zone,
        }
        status = {"capacity": {"cpu": "2", "memory": "8Gi", "pods": "20"}}
        cluster.request(
            "POST", NODES, {"metadata": {"name": name, "labels": place | labels}, "status": status}
        )
        cluster.request("PATCH", f"{NODES}/{name}", {"spec": {"taints": None}})  # It is created as not ready.
    probe = {"containers": [{"name": "c", "image": "app"}], "nodeSelector": place}
    cluster.request("POST", PODS, {"metadata": {"name": "probe"}, "spec": probe})
    wait_for(lambda: cluster.request("GET", f"{PODS}/probe")["spec"].get("nodeName"), "the scheduler")
    cluster.request("DELETE", f"{PODS}/probe", gracePeriodSeconds=0)


def place(cluster, revision="1", **values):
    """The nodes of two replicas."""
    metadata = {"generateName": "operator-", "labels": {"pod-template-hash": revision}}
    template = merged(pod(**values), {"metadata": metadata})

    def one():
        path = f"{PODS}/{cluster.request('POST', PODS, template)['metadata']['name']}"

        def verdict():
            item = cluster.request("GET", path)
            return item["spec"].get("nodeName") or (
                has_condition(item, "PodScheduled", "False") and "Pending"
            )

        return wait_for(verdict, "the scheduler")

    return {one(), one()}


def test_the_replicas_keep_off_spot_even_through_an_upgrade(bare_kubernetes):
    add_nodes(bare_kubernetes, SPOT | STEADY)
    for revision in "123":
        assert place(bare_kubernetes, revision) == STEADY.keys()


def test_the_replicas_spread_over_zones(bare_kubernetes):
    add_nodes(bare_kubernetes, {f"a-{index}": ("a", {}) for index in range(8)} | {"b": ("b", {})})
    for revision in "123":
        assert "b" in place(bare_kubernetes, revision)


def test_a_cluster_of_spot_nodes_runs_the_operator_unless_that_is_forbidden(bare_kubernetes):
    add_nodes(bare_kubernetes, SPOT)
    assert place(bare_kubernetes) < SPOT.keys()
    assert place(bare_kubernetes, spotNodes="Never") == {"Pending"}
