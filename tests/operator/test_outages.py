"""The operator loses its leader, its node, its API server and AWS."""

import json

import pytest

from tests.support.control_plane import free_ports
from tests.support.operator import LEASE, eventually


def start_pair(operator, **settings):
    leader = operator.start(**settings)
    eventually(lambda: leader.logged("leading"))
    standby = operator.start(**settings)
    eventually(lambda: standby.get("/readyz").is_success)
    return leader, standby


def launched(sandbox, kubernetes):
    return [each for each in sandbox.machines() if each.id not in kubernetes.kubelet.ignored]


@pytest.mark.slow
def test_a_rollout_is_finished_by_the_other_replica_when_the_leader_is_killed(
    operator, yard, sandbox, kubernetes
):
    yard.cluster["maxConcurrentRollouts"] = 2
    yard.pool("Machines")
    yard.pool("AutoScaling", "group", nodes=1)
    operator.apply()
    leader, standby = start_pair(operator, lease="4s")
    operator.settle()
    old = {each.id for each in launched(sandbox, kubernetes)}
    kubernetes.keep_running("app", 3, {"app": "app"})
    assert standby.metric("nodeyard_leader") == standby.metric("nodeyard_aws_calls_total") == 0

    for name in yard.pools:
        yard.edit(name, template={"disk": {"sizeGiB": 77}})
    operator.apply()
    eventually(lambda: len(yard.instances()) == 3, "the canary")
    leader.kill()
    operator.settle()

    assert standby.metric("nodeyard_leader") == 1
    assert not old & (yard.instance_ids() | yard.instance_ids("group"))
    assert len(launched(sandbox, kubernetes)) == 6
    assert len(yard.versions()) == len(yard.versions("group")) == 2


@pytest.mark.slow
def test_a_leader_that_evicts_itself_hands_over_the_lease_and_the_drain(operator, yard, kubernetes):
    yard.pool("Machines", nodes=1)
    yard.pool("Machines", "next", nodes=1)
    operator.apply()
    leader, standby = start_pair(operator, lease="7s")
    operator.settle()
    old = yard.instance_ids()
    kubernetes.run_pod("leader", yard.instances()[0]["PrivateDnsName"], finalizers=["example.com/hold"])
    yard.edit(template={"disk": {"sizeGiB": 77}})
    operator.apply()
    eventually(lambda: kubernetes.pods()["leader"].metadata.deletionTimestamp, "its own eviction")
    yard.edit("next", template={"disk": {"sizeGiB": 77}})
    operator.apply()
    eventually(lambda: "maxConcurrentRollouts" in operator.condition("next", "UpToDate").get("message", ""))

    holder = leader.logged("started")[0]["identity"]
    assert leader.terminate() == 0
    assert kubernetes.request("GET", LEASE)["spec"]["holderIdentity"] != holder
    kubernetes.request("PATCH", "/api/v1/namespaces/default/pods/leader", {"metadata": {"finalizers": None}})
    operator.settle()
    assert standby.logged("terminated")
    assert not old & yard.instance_ids()


@pytest.mark.slow
def test_without_the_api_server_the_leader_stands_down_and_later_resumes(
    operator, yard, sandbox, control_plane
):
    replica = operator.start(lease="3s")
    yard.pool("Machines", nodes=0)
    operator.apply()
    operator.settle()
    # The launch is being retried inside one step when the Lease lapses.
    sandbox.inject("throttle", operation="RunInstances")
    yard.edit(size={"desired": 1})
    operator.apply()
    eventually(lambda: replica.metric("nodeyard_aws_throttles_total"))

    control_plane.stop_api_server()
    try:
        eventually(lambda: replica.logged("no longer leading"))
        sandbox.clear_faults()
        eventually(lambda: replica.get("/readyz").status_code == 503)
        assert replica.get("/healthz").is_success
    finally:
        stayed_idle = not yard.instances()
        control_plane.start_api_server()
    assert stayed_idle
    operator.settle()
    assert len(yard.instances()) == 1

    yard.edit(size={"desired": 2})
    operator.apply()
    operator.settle()  # so the watch is back too
    assert len(yard.instances()) == 2


def test_while_aws_is_unreachable_nothing_is_taken_for_gone(operator, yard, sandbox, tmp_path, monkeypatch):
    spans = tmp_path / "spans"
    (tmp_path / "sitecustomize.py").write_text(TRACING.format(path=str(spans)))
    (port,) = free_ports(1)  # a second door to the sandbox, for the operator alone
    monkeypatch.setattr(sandbox, "url", sandbox.url)
    with sandbox.serve(port) as url:
        replica = operator.start(PYTHONPATH=str(tmp_path), AWS_ENDPOINT_URL=url)
        yard.pool("Machines", nodes=1)
        yard.pool("AutoScaling", "leaving", nodes=0)
        operator.apply()
        operator.settle()

    yard.edit(size={"desired": 2})
    operator.apply()
    operator.delete("leaving")
    for name in yard.pools:
        assert operator.await_reason(name, "AwsUnreachable")["status"] == "Unknown"
    assert operator.get()["status"]["nodes"]["total"] == 1
    assert replica.get("/healthz").is_success

    with sandbox.serve(port):
        operator.settle("web")
        operator.await_gone("leaving")
    assert len(yard.instances()) == 2
    assert not yard.templates("leaving")

    assert replica.terminate() == 0
    found = [json.loads(line) for line in spans.read_text().splitlines()]
    passes = {each["context"]["span_id"] for each in found if each["name"] == "pass"}
    steps = [each for each in found if each["attributes"].get("pool") == "web"]
    assert steps
    assert all(each["parent_id"] in passes for each in steps)


def test_a_replica_that_has_used_up_its_connections_asks_to_be_restarted(operator, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(NO_MORE_CONNECTIONS_THAN_WATCHES)
    replica = operator.start(lease="1s", PYTHONPATH=str(tmp_path))
    eventually(lambda: replica.get("/healthz").status_code == 503)
    assert replica.logged("connections to")


def test_a_signal_that_another_thread_gets_still_stops_the_replica(operator, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SIGNAL_ANOTHER_THREAD)
    replica = operator.start(PYTHONPATH=str(tmp_path), SIGNAL_ON=str(tmp_path / "now"))
    eventually(lambda: replica.logged("leading"))
    (tmp_path / "now").touch()
    assert replica.process.wait(60) == 0


SIGNAL_ANOTHER_THREAD = """
import os, signal, threading, time

def wait_and_signal():
    while not os.path.exists(os.environ["SIGNAL_ON"]):
        time.sleep(0.05)
    signal.pthread_kill(threading.get_ident(), signal.SIGTERM)

threading.Thread(target=wait_and_signal, daemon=True).start()
"""

NO_MORE_CONNECTIONS_THAN_WATCHES = """
import functools, httpx2

limits = httpx2.Limits(max_connections=3)
httpx2.Client.__init__ = functools.partialmethod(httpx2.Client.__init__, limits=limits)
"""

TRACING = """
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export

provider = TracerProvider()
file = open({path!r}, "w")
exporter = export.ConsoleSpanExporter(out=file, formatter=lambda span: span.to_json(None) + "\\n")
provider.add_span_processor(export.SimpleSpanProcessor(exporter))
trace.set_tracer_provider(provider)
"""
