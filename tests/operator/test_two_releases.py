"""Releases in two namespaces each elect a leader, and both see the same objects."""

import contextlib
import math
import threading

from nodeyard.engine.environment import Environment
from nodeyard.engine.requeue import Timing
from nodeyard.kube import access
from nodeyard.kube.custom import CustomObjects
from nodeyard.operator.controller import Controller
from nodeyard.operator.leadership import Term
from tests.support.claims import standing
from tests.support.operator import eventually, one_pass, settle


@contextlib.contextmanager
def leader(operator, namespace):
    kubernetes = access.from_kubeconfig(operator.release.kubeconfig)
    environment = Environment(
        kubernetes=kubernetes, paced=False, writer=f"the operator in namespace {namespace}", lease=namespace
    )
    made = Controller(CustomObjects(kubernetes), environment, Term(math.inf), Timing(0, 1), threading.Event())
    try:
        yield made
    finally:
        made.term.end()
        made.close()
        kubernetes.close()


def until_claimed(controller, sandbox):
    eventually(lambda: one_pass(controller) or len(standing(sandbox)) == 2, "a seat and the pool's claim")


def test_a_second_leader_waits_and_says_for_whom(operator, yard, sandbox):
    yard.pool("Machines", nodes=1)
    operator.apply()
    with leader(operator, "first") as first, leader(operator, "second") as second:
        until_claimed(first, sandbox)
        eventually(lambda: one_pass(second) or "AnotherWriter" in operator.events(), "the second to wait")
        one_pass(second)
        (wait,) = second.pools["web"].view.plan.waits
        assert wait.reason == "the operator in namespace first, which holds pool web"
        assert not yard.pool_writes()

        settle(first)
        settle(second)
        eventually(lambda: not standing(sandbox), "both to give up their claims")
    assert len(yard.writes("RunInstances")) == len(yard.instances()) == 1
    assert operator.events().count("AnotherWriter") == 1


def test_the_next_leader_of_one_lease_does_not_wait_and_a_paused_pool_is_let_go(operator, yard, sandbox):
    yard.pool("Machines", nodes=1)
    operator.apply()
    with leader(operator, "first") as deposed, leader(operator, "first") as successor:
        until_claimed(deposed, sandbox)
        deposed.term.end()
        eventually(lambda: one_pass(successor) or yard.templates(), "the successor to write")
        assert "AnotherWriter" not in operator.events()
        assert standing(sandbox)

        operator.annotate("web", "paused", "true")
        eventually(lambda: one_pass(successor) or not standing(sandbox), "the claims to be given up")
