"""Conditions come from what exists, so a leader that saw nothing go wrong reports it all the same."""

import pytest

from tests.support.edits import NEVER_JOINS, command
from tests.support.operator import eventually
from tests.support.tiers import slow


@pytest.mark.slow
def test_a_new_leader_reports_a_failed_canary_and_nodes_that_never_joined(operator, yard):
    first = operator.start()
    yard.pool(nodes=1)
    yard.pool("Machines", "broken", nodes=1, rollout={"readyTimeout": "1s"}, **NEVER_JOINS)
    operator.apply()
    operator.settle("web")
    yard.sandbox.inject("die-pending", reason="Client.InvalidKMSKey.InvalidState: The key is disabled")
    yard.edit(**command("echo two"))
    operator.apply()
    operator.await_reason("web", "CanaryFailed")
    eventually(lambda: "nodeyard:surge" not in str(yard.scaling_groups()), "the back-out to end")
    first.terminate()
    yard.sandbox.clear_faults()

    second = operator.start(period="200ms")
    second.await_periodic_passes(2)
    for name, reason in (("web", "CanaryFailed"), ("broken", "NodesNotReady")):
        for kind in ("Ready", "UpToDate"):
            condition = operator.condition(name, kind)
            assert (condition["status"], condition["reason"]) == ("False", reason)
    assert second.metric("nodeyard_nodes", pool="web", state="outdated") == 1
    assert 'nodeyard_pool_ready{pool="web"} 0.0' in second.get("/metrics").text
    assert "CanaryFailed" in operator.events() and "Replaced" not in operator.events()

    yard.edit(template={"bootstrap": None})
    operator.apply()
    operator.settle("web")
    assert operator.condition("web", "Ready")["status"] == "True"
    assert second.metric("nodeyard_pool_ready", pool="web") == 1


@pytest.mark.parametrize(
    "mistake", [{"subnets": [{"name": "nowhere"}]}, slow({"templateRef": "missing"})], ids=["AWS", "spec"]
)
def test_a_lost_machine_is_not_counted_while_the_spec_is_broken(operator, yard, mistake):
    replica = operator.start(period="200ms")
    yard.pool("Machines")
    operator.apply()
    operator.settle()
    yard.edit(**mistake)
    operator.apply()
    operator.await_reason("web", "InvalidSpec")
    yard.sandbox.inject("capacity")
    yard.aws.ec2.terminate_instances(InstanceIds=[min(yard.instance_ids())])

    def counts():
        states = ("desired", "total", "ready")
        return [replica.metric("nodeyard_nodes", pool="web", state=state) for state in states]

    eventually(lambda: counts() == [2, 1, 1], "the metric to drop")
    eventually(lambda: operator.get()["status"]["nodes"]["total"] == 1, "the status to drop")


@pytest.mark.slow
def test_ready_is_unknown_while_the_nodes_cannot_be_read(operator, yard):
    replica = operator.start(period="200ms")
    yard.pool(nodes=1)
    operator.apply()
    operator.settle()
    path = "/apis/rbac.authorization.k8s.io/v1/clusterroles/nodeyard"
    rules = operator.kubernetes.request("GET", path)["rules"]
    without_nodes = [each for each in rules if "nodes" not in each["resources"]]
    try:
        operator.kubernetes.request("PATCH", path, {"rules": without_nodes})
        eventually(lambda: operator.condition("web", "Ready")["status"] == "Unknown", "Ready to be Unknown")
        assert "readiness was not checked" in operator.condition("web", "Ready")["message"]
        eventually(lambda: "nodeyard_pool_ready{" not in replica.get("/metrics").text, "the metric to go")
    finally:
        operator.kubernetes.request("PATCH", path, {"rules": rules})
    operator.await_reason("web", "Ready")


@pytest.mark.slow
def test_a_rollout_whose_group_cannot_launch_is_stalled_before_any_time_out(operator, yard):
    operator.start(period="200ms")
    yard.pool(nodes=1)
    operator.apply()
    operator.settle()
    yard.sandbox.inject("capacity")
    yard.edit(**command("echo two"))
    operator.apply()
    stalled = operator.await_reason("web", "RolloutStalled")
    assert stalled["status"] == "False" and "InsufficientInstanceCapacity" in stalled["message"]
