"""An operator with nothing to do is light. These run the leader's loop in this process, a round at a time."""

import gc
import math
import sys
import threading

import pytest

from nodeyard.engine.environment import Environment
from nodeyard.errors import RetryLater
from nodeyard.kube import access
from nodeyard.kube.custom import CustomObjects
from nodeyard.operator.controller import Controller
from nodeyard.operator.leadership import Term
from nodeyard.operator.schedule import Timing
from tests.support.operator import PLURALS, eventually


@pytest.fixture
def controller(operator):
    """Its every round is a periodic pass."""
    kubernetes = access.from_kubeconfig(operator.release.kubeconfig)
    environment = Environment(kubernetes=kubernetes, paced=False)
    made = Controller(CustomObjects(kubernetes), environment, Term(math.inf), Timing(0, 1), threading.Event())
    yield made
    made.term.end()
    made.close()
    kubernetes.close()


def settle(controller):
    def settled():
        controller.round()
        eventually(lambda: not any(pool.busy for pool in controller.pools.values()))
        return all(pool.view.plan and pool.view.plan.settled for pool in controller.pools.values())

    eventually(settled, "the pools to settle", 300)
    controller.round()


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


def test_a_periodic_pass_over_200_pools_makes_at_most_25_calls_and_no_write(
    operator, controller, yard, sandbox, control_plane
):
    for index in range(200):
        yard.pool("Machines" if index % 4 == 0 else "AutoScaling", f"pool-{index}", nodes=int(index < 4))
    operator.apply()
    settle(controller)
    before = kubernetes_writes(control_plane)
    sandbox.clear_calls()

    controller.round()

    assert 0 < len(sandbox.calls) <= 25
    assert not yard.writes()
    assert before == kubernetes_writes(control_plane) != []
    assert {each["status"]["conditions"][0]["reason"] for each in operator.all()} == {"Ready"}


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

    with pool.exclusive(timeout=1):
        controller.round()
        assert pool.view.plan.steps
        with pytest.raises(RetryLater), pool.exclusive(timeout=0):
            pass
    eventually(lambda: not pool.busy)
    assert not yard.instances(), "a plan from before the other thread's write was carried out"

    settle(controller)
    assert len(yard.instances()) == 1
