"""returnToPreferred, against a real API server with a real disruption budget."""

import itertools

import pytest

from tests.support.machines import ON_DEMAND_A, SPOT_A, Ec2, entries, keep_out_new_machines

HOLD_OFF = 600


def fall_back(yard, nodes=2, **rollout):
    """A pool on its second entry, whose hold-off has passed. Spot is still short."""
    yard.sandbox.inject("capacity", market="spot")
    fallback = entries(SPOT_A, ON_DEMAND_A)
    yard.pool("Machines", nodes=nodes, fallback=fallback, returnToPreferred=True, rollout=rollout)
    yard.apply()
    yard.clock.sleep(HOLD_OFF)


def open_nodes(kubernetes):
    return sum(not node.spec.unschedulable for node in kubernetes.nodes().values())


@pytest.mark.parametrize("rollout", [{}, {"maxSurge": 0, "maxUnavailable": 1}])
def test_a_preferred_node_is_ready_before_a_fallback_node_is_drained(
    kube_yard, kubernetes, sandbox, ec2, rollout
):
    fall_back(kube_yard, **rollout)
    kubernetes.keep_running("app", 2, {"app": "web"})
    kubernetes.budget("web", {"app": "web"})
    sandbox.clear_faults()
    seen = []
    sandbox.watchers.append(lambda: seen.append(open_nodes(kubernetes)))
    assert "try to move 2 machines back" in kube_yard.apply().out
    assert (ec2.kinds(), len(ec2.ever())) == ({SPOT_A: 2}, 4)
    assert (min(seen), max(seen), kubernetes.violations) == (2, 3, [])


def test_an_attempt_that_finds_no_capacity_disturbs_nothing_and_is_held_off(
    kube_yard, kubernetes, sandbox, clock, ec2
):
    fall_back(kube_yard)
    kubernetes.keep_running("app", 2, {"app": "web"})
    pods = set(kubernetes.pods())
    sandbox.clear_calls()
    assert "no preferred entry has capacity" in kube_yard.apply().text
    assert ec2.attempts() == [SPOT_A] * 3
    assert (len(ec2.ever()), open_nodes(kubernetes), set(kubernetes.pods())) == (2, 2, pods)

    sandbox.clear_faults()
    clock.sleep(HOLD_OFF / 2)
    kube_yard.run("plan", "--check")
    clock.sleep(HOLD_OFF / 2)
    kube_yard.apply()
    assert ec2.kinds() == {SPOT_A: 2}


@pytest.mark.parametrize("nodes", [1, 2])
def test_a_preferred_node_that_never_joins_is_taken_away_once(kube_yard, kubernetes, sandbox, ec2, nodes):
    fall_back(kube_yard, nodes, readyTimeout="1m", returnHoldOff="30s", maxUnavailable=1)
    kubernetes.keep_running("app", 2, {"app": "web"})
    before, pods = kube_yard.instance_ids(), set(kubernetes.pods())
    sandbox.clear_faults()
    keep_out_new_machines(kubernetes, sandbox)
    kube_yard.run("apply", "--timeout", "5m", status=None)
    assert (kube_yard.instance_ids(), len(ec2.ever())) == (before, nodes + 1)
    assert (open_nodes(kubernetes), set(kubernetes.pods())) == (nodes, pods)
    kube_yard.run("plan", "--check")


def test_a_preferred_machine_that_dies_pending_is_not_launched_again_at_once(yard, sandbox, ec2):
    fall_back(yard)
    sandbox.clear_faults()
    sandbox.inject("die-pending")
    yard.apply("--timeout", "5m")
    assert (ec2.kinds(), len(ec2.ever())) == ({ON_DEMAND_A: 2}, 3)


def test_nothing_returns_unless_the_spec_asks_and_manual_mode_waits_for_roll(yard, sandbox, ec2):
    fall_back(yard, mode="Manual")
    sandbox.clear_faults()
    yard.run("plan", "--check")
    yard.edit(returnToPreferred=None)
    yard.run("roll")
    assert ec2.kinds() == {ON_DEMAND_A: 2}
    yard.edit(returnToPreferred=True)
    yard.run("roll")
    assert ec2.kinds() == {SPOT_A: 2}


@pytest.mark.slow
def test_a_return_killed_after_any_write_is_finished_by_a_rerun(yard, sandbox):
    for writes in itertools.count(1):
        sandbox.reset()
        ec2 = Ec2(sandbox)
        fall_back(yard, 1)
        sandbox.clear_faults()
        killed = yard.killed_after(writes)
        yard.apply()
        assert (ec2.kinds(), len(ec2.ever())) == ({SPOT_A: 1}, 2), writes
        if not killed:
            break
    assert writes > 4
