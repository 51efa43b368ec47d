"""An operator with nothing to do is light. These run the leader's loop in this process, a round at a time."""

import gc
import sys

import pytest

from nodeyard.errors import RetryLater
from tests.support.claims import standing
from tests.support.operator import PLURALS, eventually, one_pass, settle


def kubernetes_writes(control_plane):
    """Of the operator's own kinds and of events, even those that changed nothing."""
    lines = control_plane.http.get("/metrics").text.splitlines()
    return [
        line
        for line in lines
        if line.startswith("apiserver_request_total")
        and any(f'resource="{plural}"' in line for plural in (*PLURALS, "events"))
        and any(f'verb="{verb}"' in line for verb in ("POST", "PUT", "PATCH"))
    ]


@pytest.mark.slow
def test_a_periodic_pass_over_200_pools_makes_at_most_25_calls_and_no_write(
    operator, controller, yard, sandbox, control_plane
):
    for index in range(200):
        yard.pool("Machines" if index % 4 == 0 else "AutoScaling", f"pool-{index}", nodes=int(index < 4))
    operator.apply()
    settle(controller)
    eventually(lambda: not standing(sandbox), "the claims to be given up")
    before = kubernetes_writes(control_plane)
    sandbox.clear_calls()

    controller.round()

    assert 0 < len(sandbox.calls) <= 25
    assert not yard.writes()
    assert before == kubernetes_writes(control_plane) != []
    assert {each["status"]["conditions"][0]["reason"] for each in operator.all()} == {"Ready"}


@pytest.mark.slow
def test_memory_does_not_grow_over_100_passes(operator, controller, yard, sandbox):
    yard.pool("Machines", nodes=1)
    yard.pool("AutoScaling", "group", nodes=1)
    operator.apply()
    settle(controller)

    def blocks_after(passes):
        for _ in range(passes):
            controller.round()
        sandbox.clear_calls()
        gc.collect()
        return sys.getallocatedblocks()

    warm = blocks_after(10)
    assert blocks_after(100) - warm < 2000


def test_a_pool_that_another_thread_holds_is_not_written_to(operator, controller, yard):
    yard.pool("Machines", nodes=0)
    operator.apply()
    settle(controller)
    yard.edit(size={"desired": 1})
    operator.apply()
    pool = controller.pools["web"]
    one_pass(controller)  # It only claims the pool, so that the next plan could be carried out.

    with pool.exclusive(timeout=1):
        controller.round()
        assert pool.view.plan.steps
        with pytest.raises(RetryLater), pool.exclusive(timeout=0):
            pass
    eventually(lambda: not pool.busy)
    assert not yard.instances(), "a plan from before the other thread's write was carried out"

    settle(controller)
    assert len(yard.instances()) == 1
