"""Manual mode and a failed canary under the operator, through its annotations and the command line."""

import pytest

from nodeyard.clock import Clock
from tests.support.edits import command
from tests.support.operator import eventually


class Impatient(Clock):
    def sleep(self, seconds):
        super().sleep(min(seconds, 0.1))


@pytest.fixture
def nodeyard(operator, yard):
    """Runs a command with no spec."""

    def run(*arguments, status=0):
        return yard.cli(*arguments, *yard.access, status=status, clock=Impatient())

    return run


def record(operator, name):
    return operator.get()["status"].get("commands", {}).get(name, {})


def await_state(operator, name, state):
    return eventually(lambda: (found := record(operator, name)).get("state") == state and found, state)


def health(operator):
    """As kstatus computes it."""
    item = operator.get()
    found = {each["type"]: each["status"] for each in item["status"].get("conditions", ())}
    if item["status"]["observedGeneration"] != item["metadata"]["generation"] or "Reconciling" in found:
        return "InProgress"
    return "Failed" if "Stalled" in found else "Current" if found["Ready"] == "True" else "InProgress"


def events_of_node(operator, name):
    selector = f"involvedObject.kind=Node,involvedObject.name={name}"
    found = operator.kubernetes.request("GET", "/api/v1/events", fieldSelector=selector)["items"]
    return {
        each["reason"]: each["message"] for each in found if each["source"].get("component") == "nodeyard"
    }


@pytest.mark.slow
def test_a_manual_pool_is_rolled_and_rolled_back_once_for_each_request(operator, yard, nodeyard):
    yard.pool("Machines", nodes=1, rollout={"mode": "Manual"})
    operator.apply()
    assert health(operator) == "InProgress", "nothing has looked at it yet"
    first = operator.start(period="300ms")
    operator.settle()
    refused = nodeyard("rollback", "--pool", "web", "--yes", status=1)
    assert "no earlier version" in refused.err and health(operator) == "Current"

    yard.edit(**command("echo two"))
    operator.apply()
    waiting = operator.await_reason("web", "NodesOutdated", "UpToDate")
    assert "`nodeyard roll --pool web`" in waiting["message"] and health(operator) == "Current"
    assert first.metric("nodeyard_pool_phase", pool="web", phase="Waiting") == 1
    (old,) = nodeyard("status", "-o", "json").json["pools"][0]["nodes"]
    assert "pass --yes" in nodeyard("roll", status=2).err and not record(operator, "roll")

    assert "no outdated node is left" in nodeyard("roll", "--pool", "web", "--yes").out
    assert old["instanceId"] not in yard.instance_ids()
    eventually(lambda: operator.events().count("Launched") == 2, "the events of both launches")
    assert {"RollAccepted", "RolloutStarted", "Cordoned", "RollDone"} <= set(operator.events())
    on_node = events_of_node(operator, old["node"])
    assert "version 1 differs" in on_node["Cordoned"] and on_node["Launched"].count(old["zone"]) == 1

    # With the spec's files, the command finds out from AWS that the pool is the operator's.
    assert "held at launch template version 1" in nodeyard("rollback", yard.write(), "--yes").out
    assert first.metric("nodeyard_pool_held", pool="web", reason="RolledBack") == 1
    assert 0 < first.metric("nodeyard_pool_oldest_node_age_seconds", pool="web") < 120
    assert health(operator) == "Current"

    # Both annotations are still there. A new leader repeats neither, not even for a further edit.
    first.terminate()
    kept = yard.instance_ids()
    yard.edit(**command("echo three"))
    operator.apply()
    second = operator.start(period="300ms")
    operator.await_reason("web", "NodesOutdated", "UpToDate")
    second.await_periodic_passes(2)
    assert yard.instance_ids() == kept and second.metric("nodeyard_pool_held", pool="web") == 0


@pytest.mark.slow
def test_a_rollout_is_paused_resumed_and_aborted_and_a_node_replaced(operator, yard, kubernetes, nodeyard):
    replica = operator.start(period="500ms")
    yard.pool(nodes=1)
    operator.apply()
    operator.settle()
    (old,), kept = kubernetes.nodes(), yard.instance_ids()
    assert "no rollout to abort" in nodeyard("abort", "--yes", status=1).err
    kubernetes.run_pod("db", old, {"app": "db"})
    kubernetes.budget("db", {"app": "db"})

    def is_cordoned():
        return kubernetes.nodes()[old].spec.unschedulable

    yard.edit(**command("echo two"))
    operator.apply()
    eventually(is_cordoned, "the drain to begin")
    assert "nodeyard.dev/pause-rollout" in nodeyard("pause", "--pool", "web").out
    eventually(lambda: health(operator) == "Current", "the pause to leave the pool healthy")
    assert not is_cordoned() and operator.get()["status"]["phase"] == "Paused"
    for spec in ([], [yard.write()]):
        assert nodeyard("status", *spec, "-o", "json", status=None).json["pools"][0]["phase"] == "Paused"
    assert "once the annotation" in nodeyard("roll", "--now", "--yes").out and not is_cordoned()

    yard.cli("pause", yard.write(), "--no-kubernetes")  # One `resume` lifts this tag too.
    nodeyard("resume")
    eventually(is_cordoned, "the drain to go on")
    assert "nodeyard.dev/pause-rollout" in nodeyard("pause", yard.write()).out
    assert "held at launch template version 1" in nodeyard("abort", yard.write(), "--yes").out
    assert yard.instance_ids() == kept and not is_cordoned() and health(operator) == "Current"
    assert "nodeyard.dev/pause-rollout" not in operator.get()["metadata"]["annotations"]
    assert record(operator, "roll")["state"] == "Stopped" and "Uncordoned" in events_of_node(operator, old)
    assert replica.metric("nodeyard_pool_held", reason="Aborted") == 1

    kubernetes.delete_budget("db")
    kubernetes.request("DELETE", "/api/v1/namespaces/default/pods/db", gracePeriodSeconds=0)
    assert "nodeyard.dev/replace" in nodeyard("replace", "--node", *kept, "--yes").out
    eventually(lambda: not kept & yard.instance_ids(), "the node to be replaced")
    assert len(yard.instances()) == 1


@pytest.mark.slow
def test_a_failed_canary_is_tried_again_once_even_if_the_leader_changes(operator, yard, nodeyard):
    first = operator.start()
    yard.pool(nodes=1)
    operator.apply()
    operator.settle()
    yard.sandbox.inject("die-pending", reason="Client.InvalidKMSKey.InvalidState: The key is disabled")
    yard.edit(**command("echo two"))
    operator.apply()
    failed = operator.await_reason("web", "CanaryFailed", "Stalled")
    assert "`nodeyard roll --pool web`" in failed["message"] and health(operator) == "Failed"
    assert first.metric("nodeyard_pool_condition", condition="Stalled", status="true") == 1

    operator.annotate("web", "roll", "again")
    running = await_state(operator, "roll", "Running")
    assert "held at version 1" in await_state(operator, "roll", "Failed")["message"]
    first.terminate()

    # As if the leader had died after the second failure, before it could say so.
    path = "/apis/nodeyard.dev/v1alpha1/workerpools/web/status"
    operator.kubernetes.request("PATCH", path, {"status": {"commands": {"roll": running}}})
    yard.sandbox.clear_faults()
    kept = yard.instance_ids()
    operator.start()
    await_state(operator, "roll", "Failed")
    assert yard.instance_ids() == kept and operator.events().count("CanaryFailed") == 2

    nodeyard("roll", "--pool", "web", "--yes")
    assert not kept & yard.instance_ids() and health(operator) == "Current"
