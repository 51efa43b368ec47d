"""Conditions come from what exists, so a leader that saw nothing go wrong reports it all the same."""

from tests.support.edits import NEVER_JOINS, command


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
    first.terminate()
    yard.sandbox.clear_faults()

    second = operator.start(period="200ms")
    second.await_periodic_passes(2)
    for name, reason in (("web", "CanaryFailed"), ("broken", "NodesNotReady")):
        for kind in ("Ready", "UpToDate"):
            condition = operator.condition(name, kind)
            assert (condition["status"], condition["reason"]) == ("False", reason)
    assert second.metric("nodeyard_nodes", pool="web", state="outdated") == 1
    assert "Replaced" not in operator.events()

    yard.edit(template={"bootstrap": None})
    operator.apply()
    operator.settle("web")
    assert operator.condition("web", "Ready")["status"] == "True"
