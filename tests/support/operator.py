"""The operator as a real process, under the service account of its installed chart, on the real clock."""

import contextlib
import json
import math
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import httpx2 as httpx
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from nodeyard.engine.environment import Environment
from nodeyard.engine.requeue import Timing
from nodeyard.kube import access
from nodeyard.kube.custom import CustomObjects
from nodeyard.operator.controller import Controller
from nodeyard.operator.leadership import Term
from tests.support.chart import CHART
from tests.support.control_plane import TETHER, wait_for
from tests.support.programs import program

NAMESPACE = "nodeyard"
SECRETS_NAMESPACE = "bootstrap"
API = "/apis/nodeyard.dev/v1alpha1"
LEASE = f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases/nodeyard"
PLURALS = ("workerpools", "nodetemplates", "targetclusters")


def eventually(condition, what="a condition", seconds=60):
    """Polls gently, since the operator needs the processor more."""

    def paced():
        return condition() or time.sleep(0.05)

    return wait_for(paced, what, seconds)


class Release:
    """The chart, really installed. `kubeconfig` signs in as its service account."""

    def __init__(self, control_plane, folder):
        self._plane, self._folder = control_plane, folder
        for name in (NAMESPACE, SECRETS_NAMESPACE):
            labels = {"pod-security.kubernetes.io/enforce": "restricted"}
            control_plane.http.post("/api/v1/namespaces", json={"metadata": {"name": name, "labels": labels}})
        values = f"--set=image.repository=nodeyard,secrets[0].namespace={SECRETS_NAMESPACE}"
        self.run("helm", "install", "nodeyard", str(CHART), f"--namespace={NAMESPACE}", values)
        path = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts/nodeyard/token"
        token = control_plane.http.post(path, json={"spec": {"expirationSeconds": 7200}}).json()["status"][
            "token"
        ]
        self.kubeconfig = control_plane.write_kubeconfig(folder / "operator.kubeconfig", {"token": token})
        deployment = control_plane.http.get(
            f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments/nodeyard"
        ).json()
        self.pod = deployment["spec"]["template"]

    def run(self, name, *arguments, check=True):
        """Runs helm or kubectl as an administrator."""
        result = subprocess.run(
            [program(name), f"--kubeconfig={self._plane.kubeconfig}", *arguments],
            env={"HOME": str(self._folder), "PATH": os.defpath},
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert not (check and result.returncode), result.stderr
        return result


class Replica:
    def __init__(self, arguments, log_file, environment):
        self._log_file = log_file
        with log_file.open("wb") as log:
            self.process = subprocess.Popen(
                [*TETHER, sys.executable, "-m", "nodeyard", *arguments],
                env={**os.environ, "NODEYARD_PACING": "off", **environment},
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
            )

    @property
    def output(self):
        return self._log_file.read_text()

    @property
    def log(self):
        return [json.loads(line) for line in self.output.split("\n")[:-1]]

    def logged(self, text):
        return [line for line in self.log if text in line["message"]]

    def get(self, path):
        port = eventually(lambda: self.logged("started"), "the operator to start")[0]["port"]
        return httpx.get(f"http://127.0.0.1:{port}{path}", trust_env=False, timeout=30)

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(
            each.value for each in samples if each.name == name and labels.items() <= each.labels.items()
        )

    def await_periodic_passes(self, number):
        """At least this many, from start to end."""
        goal = self.metric("nodeyard_passes_total", trigger="period") + number + 1
        eventually(lambda: self.metric("nodeyard_passes_total", trigger="period") >= goal, "periodic passes")

    def terminate(self):
        self.process.terminate()
        status = self.process.wait(60)
        self.process.stdin.close()
        return status

    def kill(self):
        self.process.kill()
        self.process.stdin.close()
        self.process.wait()


class Operator:
    """The cluster as its administrator sees it. The spec is the yard's: edit that, then `apply()`."""

    def __init__(self, release, control_plane, kubernetes, yard, folder):
        self.release, self.kubernetes, self.yard = release, kubernetes, yard
        self.replicas = []
        self._http, self._folder = control_plane.http, folder

    def start(self, *flags, period="1h", lease="60s", **environment):
        """With the chart's own arguments. By default no periodic pass can hide a missed change."""
        arguments = [
            *self.release.pod["spec"]["containers"][0]["args"],
            f"--kubeconfig={self.release.kubeconfig}",
            f"--namespace={NAMESPACE}",
            "--http-address=127.0.0.1:0",
            f"--period={period}",
            "--retry=200ms",
            f"--lease-duration={lease}",
            *flags,
        ]
        self.replicas.append(
            Replica(arguments, self._folder / f"operator-{len(self.replicas)}.log", environment)
        )
        return self.replicas[-1]

    def kubectl(self, *arguments, check=True):
        return self.release.run("kubectl", *arguments, check=check)

    def apply(self, *documents):
        """Applies these, or else the yard's spec, on the server's side."""
        for each in documents or yaml.safe_load_all(Path(self.yard.write()).read_text()):
            response = self.try_apply(each)
            assert response.is_success, response.text

    def try_apply(self, item):
        return self._http.patch(
            f"{API}/{item['kind'].lower()}s/{item['metadata']['name']}",
            content=json.dumps(item),
            params={"fieldManager": "tests", "force": "true", "fieldValidation": "Strict"},
            headers={"Content-Type": "application/apply-patch+yaml"},
        )

    def would_create(self, item):
        item = {**item, "metadata": {"name": "dry-run"}}
        path = f"{API}/{item['kind'].lower()}s"
        return self._http.post(path, json=item, params={"dryRun": "All"}).is_success

    def get(self, name="web", plural="workerpools"):
        response = self._http.get(f"{API}/{plural}/{name}")
        return None if response.status_code == 404 else response.raise_for_status().json()

    def all(self, plural="workerpools"):
        return self.kubernetes.request("GET", f"{API}/{plural}")["items"]

    def annotate(self, name, key, value):
        self.kubernetes.request(
            "PATCH",
            f"{API}/workerpools/{name}",
            {"metadata": {"annotations": {f"nodeyard.dev/{key}": value}}},
        )

    def delete(self, name="web", plural="workerpools"):
        self.kubernetes.request("DELETE", f"{API}/{plural}/{name}")

    def condition(self, name, kind, plural="workerpools"):
        """Empty until it has been judged for the object's present generation."""
        item = self.get(name, plural)
        conditions = item.get("status", {}).get("conditions", ())
        current = (
            each for each in conditions if each["observedGeneration"] == item["metadata"]["generation"]
        )
        return next((each for each in current if each["type"] == kind), {})

    def await_reason(self, name, reason, kind="Ready", plural="workerpools"):
        def found():
            condition = self.condition(name, kind, plural)
            return condition.get("reason") == reason and condition

        return eventually(found, f"{kind} of {name} to have the reason {reason}")

    def settle(self, *names):
        for name in names or self.yard.pools:
            self.await_reason(name, "UpToDate", "UpToDate")

    def await_gone(self, name="web", plural="workerpools"):
        eventually(lambda: self.get(name, plural) is None, f"{name} to go")

    def events(self, name="web"):
        """Their reasons."""
        uid = self.get(name)["metadata"]["uid"]
        found = self.kubernetes.request("GET", "/api/v1/events", fieldSelector=f"involvedObject.uid={uid}")
        return sorted(each["reason"] for each in found["items"])

    def clear(self):
        for replica in self.replicas:
            replica.kill()
            print(replica.output[-6000:])  # shown if the test failed
        for plural in PLURALS:
            for item in self.all(plural):
                path = f"{API}/{plural}/{item['metadata']['name']}"
                self.kubernetes.request("PATCH", path, {"metadata": {"finalizers": None}})
            self.kubernetes.request("DELETE", f"{API}/{plural}")
        self._http.delete(LEASE)
        self.kubernetes.request("DELETE", "/api/v1/namespaces/default/events")  # Nodes' names come again.


@contextlib.contextmanager
def _kubelets_running(kubernetes):
    """In the background, and not after each AWS request, so that AWS answers while the API server is down."""
    stop = threading.Event()

    def loop():
        while not stop.wait(0.2):
            with contextlib.suppress(httpx.HTTPError):
                kubernetes.sync()

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@pytest.fixture(scope="session")
def release(control_plane, tmp_path_factory):
    return Release(control_plane, tmp_path_factory.mktemp("release"))


@pytest.fixture
def operator(release, control_plane, kubernetes, kube_yard, sandbox, tmp_path):
    """No replica runs until `start()`. The `clock` fixture has to be the real clock."""
    sandbox.watchers.clear()
    cluster = Operator(release, control_plane, kubernetes, kube_yard, tmp_path)
    with _kubelets_running(kubernetes):
        yield cluster
    cluster.clear()
    assert not kubernetes.violations, "a node was terminated undrained"
    assert not [line for each in cluster.replicas for line in each.log if "traceback" in line]


@pytest.fixture
def controller(operator):
    """The leader's loop in this process, to be run a round at a time. Every round is a periodic pass."""
    kubernetes = access.from_kubeconfig(operator.release.kubeconfig)
    environment = Environment(kubernetes=kubernetes, paced=False)
    made = Controller(
        CustomObjects(kubernetes),
        environment,
        Term(math.inf),
        Timing(0, 1),
        threading.Event(),
        read_wait=None,
    )
    yield made
    made.term.end()
    made.close()
    kubernetes.close()


def one_pass(controller):
    controller.round()
    eventually(lambda: not any(pool.busy for pool in controller.pools.values()))


def one_pass_with_steps(controller):
    """A pass that only takes a pool's claim does not count, since its steps need a fresh plan."""
    before = _claimed(controller)
    one_pass(controller)
    if _claimed(controller) - before:
        one_pass(controller)


def _claimed(controller):
    reconcilers = filter(None, (each.reconciler for each in controller.connections.values()))
    return {pool for each in reconcilers for pool in each.claims.pools()}


def settle(controller):
    def settled():
        one_pass(controller)
        return all(pool.view.plan and pool.view.plan.settled for pool in controller.pools.values())

    eventually(settled, "the pools to settle", 300)
    controller.round()
