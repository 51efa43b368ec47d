"""What a drain sees to besides evicting: volumes, load balancers, and pods that must not be disturbed."""

import math

import pytest

from tests.support.tiers import each_type_slow_except, slow
from tests.support.yard import POOL_TYPES

each_type = pytest.mark.parametrize("pool_type", POOL_TYPES)

NO_LOAD_BALANCERS = "node.kubernetes.io/exclude-from-external-load-balancers"
KARPENTERS = {"karpenter.sh/do-not-disrupt": "true"}
OURS = {"nodeyard.dev/do-not-disrupt": "true"}


def note_nodes_as_they_end(site):
    """Returns a list, which gains the Node of each instance as its termination begins."""
    ended = []
    site.yard.sandbox.on_terminate.append(lambda instance_id: ended.append(site.nodes()[instance_id]))
    return ended


@each_type_slow_except("Machines")
def test_a_node_outlives_its_volumes_so_a_stateful_set_does_not_stall(site, cluster, clock, pool_type):
    site.start(pool_type, 1)
    cluster.stateful_set("db", 1)
    cluster.kubelet.volumes.detach_seconds = 20
    site.record()
    ended, began = note_nodes_as_they_end(site), clock.now()

    outcome = site.replace()

    assert [node["status"].get("volumesAttached") for node in ended] == [None]
    assert cluster.history["db"].ready == 1 and clock.now() - began < 120
    site.assert_replaced(outcome)


@pytest.mark.slow
@each_type
def test_a_volume_that_never_detaches_holds_its_node_for_two_minutes(site, cluster, yard, clock, pool_type):
    site.start(pool_type, 1)
    cluster.bind_volume("scratch")
    cluster.bare_pod("debug", volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "scratch"}}])
    cluster.kubelet.volumes.detach_seconds = math.inf
    site.record()
    began, ended_at = clock.now(), []
    yard.sandbox.on_terminate.append(lambda _: ended_at.append(clock.now()))

    outcome = site.replace()

    assert [120 <= each - began < 180 for each in ended_at] == [True]
    assert cluster.history["debug"].evictions == 1
    site.assert_replaced(outcome)


@each_type_slow_except("Managed")
def test_a_node_leaves_its_load_balancers_before_its_pods_leave_it(site, cluster, yard, pool_type):
    site.start(pool_type, 1, rollout={"drainTimeout": "5s"})
    before = yard.pools["web"]
    cluster.deployment("db", 1)
    cluster.budget("db", {"app": "db"}, min_available=1)
    site.record()

    assert site.replace().status == 4
    labelled = {key for key, node in site.nodes().items() if NO_LOAD_BALANCERS in node["metadata"]["labels"]}
    assert labelled == site.old and cluster.history["db"].evictions == 0

    yard.pools["web"] = before
    yard.run("apply")
    site.assert_backed_out()


@pytest.mark.parametrize(
    ("pool_type", "annotations"),
    [("AutoScaling", KARPENTERS), slow("Machines", OURS), slow("Managed", KARPENTERS)],
)
def test_a_job_that_must_not_be_disrupted_is_named_and_finishes(site, cluster, yard, pool_type, annotations):
    site.start(pool_type, 1, rollout={"drainTimeout": "5s"})
    cluster.job("report", annotations=annotations)
    site.record()
    site.edit()
    plan = yard.run("plan").out

    stopped = yard.run("apply", status=None)
    assert cluster.history["report"].evictions == 0
    assert stopped.status == 4 and "default/report" in stopped.err and "default/report" in plan

    cluster.finish("report")
    site.assert_replaced(yard.run("apply"))
    assert cluster.jobs("Failed") == []


@pytest.mark.slow
@each_type
def test_a_node_that_must_not_be_disrupted_keeps_its_pods(site, cluster, pool_type):
    site.start(pool_type, 1, rollout={"drainTimeout": "5s"})
    cluster.deployment("shop", 2)
    [name] = cluster.nodes()
    cluster.request("PATCH", f"/api/v1/nodes/{name}", {"metadata": {"annotations": OURS}})
    site.record()

    outcome = site.replace()

    assert (cluster.history["shop"].lowest_ready, cluster.history["shop"].evictions) == (2, 0)
    assert outcome.status == 4 and "do-not-disrupt" in outcome.err


@pytest.mark.slow
@each_type
def test_the_node_of_a_pod_that_is_not_safe_to_evict_is_named_and_goes_last(site, cluster, yard, pool_type):
    site.start(pool_type, 1)
    cluster.deployment("cache", 1, annotations={"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"})
    [oldest] = site.old
    yard.edit(size={"desired": 2})
    yard.run("apply")
    site.old = yard.instance_ids()
    site.record()
    site.edit()
    plan = yard.run("plan").out
    cordoned = []
    yard.sandbox.watchers.append(
        lambda: cordoned.extend(
            key for key, node in site.nodes().items() if node["spec"].get("unschedulable")
        )
    )

    site.assert_replaced(yard.run("apply"))

    assert cordoned[0] != oldest
    assert "default/cache" in plan and cluster.history["cache"].evictions == 1


@pytest.mark.slow
def test_scale_in_protection_is_named_and_its_node_goes_last(site, cluster, yard, aws):
    site.start("AutoScaling", 2)
    cluster.deployment("shop", 2, cpu="1200m")
    site.record()
    oldest = yard.instances()[0]["InstanceId"]
    aws.autoscaling.set_instance_protection(
        AutoScalingGroupName=yard.scaling_groups()[0]["AutoScalingGroupName"],
        InstanceIds=[oldest],
        ProtectedFromScaleIn=True,
    )
    site.edit()
    plan = yard.run("plan").out
    ended = note_nodes_as_they_end(site)

    site.assert_replaced(yard.run("apply"))

    assert ended[-1]["spec"]["providerID"].endswith(oldest)
    assert "protect" in plan and cluster.history["shop"].lowest_ready == 1
