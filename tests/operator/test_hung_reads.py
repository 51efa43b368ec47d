"""A read that AWS never answers holds up only the pools that need it, and their conditions say so."""

import threading

import pytest

from tests.support.operator import eventually
from tests.support.specs import document


@pytest.fixture
def hang(sandbox, monkeypatch):
    """Call it with an operation. That gets no answer until the event which the call returns is set."""
    answer, released = sandbox._answer, threading.Event()

    def start(operation):
        def late(request):
            if request.operation == operation:
                released.wait()
            return answer(request)

        monkeypatch.setattr(sandbox, "_answer", late)
        return released

    yield start
    released.set()


@pytest.mark.slow
def test_other_pools_go_on_while_one_pool_s_read_hangs(operator, yard, hang):
    yard.pool("Managed", "managed", nodes=1)
    yard.pool("Machines", nodes=0)
    operator.start(period="500ms")
    operator.apply()
    operator.settle()

    answer = hang("DescribeNodegroup")
    condition = operator.await_reason("managed", "AwsUnreachable")
    assert (condition["status"], condition["message"]) == (
        "Unknown",
        "eks:DescribeNodegroup has had no answer for 5 seconds",
    )
    assert operator.condition("web", "Ready")["status"] == "True"
    operator.kubectl("scale", "workerpool", "web", "--replicas=1")
    operator.settle("web")
    assert len(yard.instances()) == 1

    answer.set()
    operator.settle()


@pytest.mark.slow
def test_a_pool_whose_lookup_hangs_is_told_apart_from_others_of_its_type(operator, yard, hang):
    yard.pool("Machines", nodes=0)
    operator.start()
    operator.apply()
    operator.settle()

    hang("GetRole")
    yard.pool("Machines", "hung", nodes=0, template={"role": "another"})
    yard.edit(size={"desired": 1})
    operator.apply()
    assert operator.await_reason("hung", "AwsUnreachable")["status"] == "Unknown"
    operator.settle("web")
    assert len(yard.instances()) == 1


@pytest.mark.slow
def test_a_cluster_that_does_not_answer_is_unknown_and_delays_no_other(operator, yard, hang):
    yard.pool("Machines", nodes=0)
    operator.start()
    operator.apply()
    operator.settle()

    hang("DescribeCluster")
    operator.apply(document("TargetCluster", "staging", {"region": "us-east-1"}))
    assert operator.await_reason("staging", "AwsUnreachable", plural="targetclusters")["status"] == "Unknown"
    operator.kubectl("scale", "workerpool", "web", "--replicas=1")
    eventually(yard.instances, "the scale-up")
