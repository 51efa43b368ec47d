"""The Lease, on a clock that the tests move."""

import uuid

import pytest

from nodeyard.errors import Unfinished
from nodeyard.kube import access
from nodeyard.kube.lease import Lease
from nodeyard.operator.leadership import Election
from tests.support.clock import FakeClock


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
