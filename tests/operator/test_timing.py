"""Back-off and the Lease, on clocks that the tests move."""

import math
import uuid

import pytest

from nodeyard.errors import NodeyardError, Unfinished
from nodeyard.kube import access
from nodeyard.kube.lease import Lease
from nodeyard.model.actions import MarkNode
from nodeyard.model.plan import Change, PoolPlan, Step, Wait
from nodeyard.operator.leadership import Election
from nodeyard.operator.schedule import Schedule, Timing
from tests.support.clock import FakeClock

STEP = Step(Change("update", "marks", ""), "", MarkNode("node", True, False))


def plan(**fields):
    return PoolPlan(cluster="demo", name="web", type="Managed", **fields)


@pytest.fixture
def schedule():
    return Schedule(Timing(period=60, retry=5))


def test_new_steps_are_followed_up_at_once_and_repeated_ones_ever_later(schedule):
    delays = []
    for _ in range(20):
        schedule.went_well(plan(steps=(STEP,), waits=(Wait("a drain", 2),)), now=0)
        delays.append(schedule.due_at)
    assert delays == sorted(delays)
    assert (delays[0], delays[1], delays[-1]) == (0, 0.25, 2)
    schedule.went_well(plan(), now=0)
    assert schedule.due_at == math.inf


def test_failures_back_off_up_to_five_minutes(schedule):
    delays = []
    for _ in range(8):
        schedule.step_failed(plan(), NodeyardError("no"), now=0)
        delays.append(schedule.held_until)
    assert delays == [5, 10, 20, 40, 80, 160, 300, 300]


@pytest.mark.parametrize(("reason", "wait"), [("UpdateFailed", 3600), ("DrainBlocked", 600)])
def test_a_stuck_pool_starts_afresh_after_a_wait_that_doubles(schedule, reason, wait):
    stuck = plan(stuck=NodeyardError("no", reason=reason))
    for since, until in ((0, wait), (wait, 3 * wait)):
        schedule.went_well(stuck, since)
        schedule.went_well(stuck, until - 1)
        assert not schedule.take_fresh_start(until - 1)
        assert schedule.take_fresh_start(until)


@pytest.fixture
def rivals(control_plane):
    kubernetes, clock, name = access.from_kubeconfig(control_plane.kubeconfig), FakeClock(), uuid.uuid4().hex
    first, second = (Election(Lease(kubernetes, "default", name, 15), clock.now) for _ in range(2))
    first.stand()
    second.stand()
    yield first, second, clock, f"/apis/coordination.k8s.io/v1/namespaces/default/leases/{name}"
    kubernetes.close()


def test_a_silent_leader_stops_before_its_rival_starts(rivals):
    first, second, clock, _ = rivals
    leaders = []
    for _ in range(16):
        second.stand()
        leaders.append((first.term.holds(), second.term.holds()))
        clock.sleep(1)
    assert leaders == [(True, False)] * 10 + [(False, False)] * 5 + [(False, True)]
    first.stand()
    with pytest.raises(Unfinished):
        first.term.sleep(3600)


def test_a_leader_that_renews_keeps_its_term_until_it_resigns(rivals):
    first, second, clock, _ = rivals
    term = first.term
    for _ in range(5):
        clock.sleep(9)
        first.stand()
        second.stand()
        assert (term.holds(), second.term.holds()) == (True, False)
    first.resign()
    second.stand()
    assert (term.holds(), second.term.holds()) == (False, True)


def test_deleting_the_lease_makes_no_second_leader(rivals, control_plane):
    first, second, _, path = rivals
    control_plane.http.delete(path).raise_for_status()
    second.stand()
    assert (first.term.holds(), second.term.holds()) == (True, False)
