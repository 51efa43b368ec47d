"""When a pool is looked at again."""

import math

import pytest

from nodeyard.engine.requeue import Requeue, Timing
from nodeyard.errors import NodeyardError
from nodeyard.model.actions import MarkNode
from nodeyard.model.plan import Change, PoolPlan, Step, Wait

STEP = Step(Change("update", "marks", ""), "", MarkNode("node", True, False))


def plan(**fields):
    return PoolPlan(cluster="demo", name="web", type="Managed", **fields)


@pytest.fixture
def requeue():
    return Requeue(Timing(period=60, retry=5))


def test_new_steps_are_followed_up_at_once_and_repeated_ones_ever_later(requeue):
    delays, now = [], 0
    for _ in range(20):
        requeue.went_well(plan(steps=(STEP,), waits=(Wait("a drain", 2),)), now)
        delays.append(round(requeue.due_at - now, 3))
        now = requeue.due_at
    assert delays == sorted(delays)
    assert (delays[0], delays[1], delays[-1]) == (0, 0.25, 2)
    requeue.went_well(plan(), now=0)
    assert requeue.due_at == math.inf


def test_failures_back_off_up_to_five_minutes(requeue):
    delays = []
    for _ in range(8):
        requeue.step_failed(plan(), NodeyardError("no"), now=0)
        delays.append(requeue.retry_at)
    assert delays == [5, 10, 20, 40, 80, 160, 300, 300]


@pytest.mark.parametrize(("reason", "wait"), [("UpdateFailed", 3600), ("DrainBlocked", 600)])
def test_a_stuck_pool_starts_afresh_after_a_wait_that_doubles(requeue, reason, wait):
    stuck = plan(stalled=NodeyardError("no", reason=reason))
    for since, until in ((0, wait), (wait, 3 * wait)):
        requeue.went_well(stuck, since)
        requeue.went_well(stuck, until - 1)
        assert not requeue.take_fresh_start(until - 1)
        assert requeue.take_fresh_start(until)


def test_a_command_soon_notices_that_an_outage_has_ended(yard, sandbox, clock, monkeypatch):
    yard.pool()
    sandbox.inject("error", operation="CreateAutoScalingGroup", code="ServiceUnavailable", status=503)
    began, sleep = clock.now(), clock.sleep

    def sleep_through_the_outage(seconds):
        sleep(seconds)
        if clock.now() - began > 150:
            sandbox.clear_faults()

    monkeypatch.setattr(clock, "sleep", sleep_through_the_outage)
    yard.apply("--timeout", "175s")
