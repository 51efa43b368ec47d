"""What doctor prints, and what it says of the nodes that a pool has."""

import pytest

from tests.support.edits import NEVER_JOINS
from tests.support.yard import POOL_TYPES


def test_what_passed_is_summed_up_and_a_shared_finding_is_shown_once(yard):
    yard.pool(name="sound")
    for name in "ab":
        yard.pool(name=name, template={"role": "eks-cluster"})
    shown = yard.run("doctor", "--no-kubernetes", status=1).out
    assert shown.startswith("Pools demo/a, demo/b\n") and shown.count("may not assume") == 1
    assert "1 pool passed every check (sound)" in shown and "\n  passed" not in shown
    findings = yard.run("doctor", "--no-kubernetes", "-o", "json", status=1).json["findings"]
    passed = sum(each["status"] == "passed" for each in findings)
    assert f"Passed: {passed}," in shown
    assert yard.run("doctor", "--no-kubernetes", "--verbose", status=1).out.count("\n  passed") == passed


@pytest.mark.parametrize(
    "pool_type", [pytest.param(each, marks=[pytest.mark.slow] * (each == "Managed")) for each in POOL_TYPES]
)
def test_a_short_pool_fails_but_a_size_that_is_not_applied_yet_does_not(yard, expect, pool_type):
    yard.pool(pool_type, nodes=3)
    yard.run("apply")
    yard.edit(size={"max": 8, "desired": 8})
    expect("nodes", "passed")
    yard.sandbox.inject("capacity")
    yard.run("apply", "--timeout", "1m", status=4)
    expect("nodes", "failed", "3 of 8 nodes Ready")


def test_nodes_that_are_starting_are_a_warning_until_they_are_late(kube_yard):
    def finding(status):
        findings = kube_yard.run("doctor", *kube_yard.access, "-o", "json", status=None).json["findings"]
        (found,) = (each for each in findings if each["check"] == "nodes")
        return found["status"] == status and "0 of 1 node Ready" in found["message"]

    kube_yard.pool(nodes=1, rollout={"readyTimeout": "5m"}, **NEVER_JOINS)
    kube_yard.run("apply", "--timeout", "15s", status=4)
    assert finding("warning")
    kube_yard.clock.sleep(600)
    assert finding("failed")
