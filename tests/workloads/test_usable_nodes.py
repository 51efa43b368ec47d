"""A node that is Ready but cannot run the pool's pods fails as the canary, and costs no workload a pod."""

import pytest

from tests.support.tiers import each_type_slow_except
from tests.support.yard import POOL_TYPES

CILIUM = {"key": "node.cilium.io/agent-not-ready", "value": "true", "effect": "NoExecute"}
LIFTS_IT = {"sandbox.nodeyard.dev/lifts-taint": CILIUM["key"]}
SOON = {"readyTimeout": "15s"}

each_type = pytest.mark.parametrize("pool_type", POOL_TYPES)


def assert_fails_harmlessly(site, name, replicas, why, *boot, **changes):
    """A canary is backed out. A blue/green stops with both groups in place, until the spec is reverted."""
    before = site.yard.pools["web"]
    outcome = site.replace(*boot, **changes)
    record = site.cluster.history[name]
    assert (record.lowest_ready, record.evictions) == (replicas, 0)
    assert why in outcome.err
    if before["type"] == "Managed":
        assert outcome.status == 4
        site.yard.pools["web"] = before
        site.yard.run("apply")
    else:
        assert outcome.status == 1
    site.assert_backed_out()


@each_type_slow_except("AutoScaling")
def test_a_taint_that_the_old_nodes_have_shed_fails_the_canary(site, cluster, pool_type):
    site.start(pool_type, 3, taints=[CILIUM], rollout=SOON)
    cluster.lift_taint(CILIUM["key"])
    cluster.deployment("shop", 6)
    site.record()

    assert_fails_harmlessly(site, "shop", 6, CILIUM["key"], template={"disk": {"sizeGiB": 77}})


@pytest.mark.slow
@each_type
def test_no_pod_moves_until_the_agent_has_lifted_a_startup_taint(site, cluster, pool_type):
    cluster.daemon_set("cilium", ready_after=25, annotations=LIFTS_IT)
    site.start(pool_type, 1, startupTaints=[CILIUM])
    cluster.deployment("shop", 2)
    site.record()

    outcome = site.replace()

    shop = cluster.history["shop"]
    assert (shop.lowest_ready, shop.evictions, shop.unschedulable) == (1, 2, set())
    site.assert_replaced(outcome)


@pytest.mark.slow
@each_type
def test_a_daemon_set_that_is_not_ready_on_the_canary_fails_it(site, cluster, pool_type):
    site.start(pool_type, 1, rollout=SOON)
    cluster.daemon_set("aws-node")
    cluster.deployment("shop", 2)
    site.record()

    assert_fails_harmlessly(site, "shop", 2, "aws-node", "echo sandbox:no-ready-pods")


@pytest.mark.slow
@each_type
def test_a_canary_that_offers_no_gpu_fails(site, cluster, pool_type):
    site.start(pool_type, 1, instanceTypes=["g5.xlarge"], rollout=SOON)
    cluster.deployment("train", 1, gpus=1)
    site.record()

    assert_fails_harmlessly(site, "train", 1, "nvidia.com/gpu", "echo sandbox:no-devices")
