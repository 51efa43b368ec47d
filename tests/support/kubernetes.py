"""Fixtures for tests against a real Kubernetes API, with real disruption budgets.

Nothing here runs in the background. The cluster moves on only in `sync()`, which follows each AWS request
that may find a change. It returns once the disruption controller has caught up, so a fake clock cannot
outrun it.
"""

import itertools
import threading
import uuid

import lightkube
import pytest
from lightkube.resources.core_v1 import Node, Pod

from nodeyard.sandbox.kubelet import Kubelet
from tests.support.control_plane import ControlPlane, wait_for

NODES = "/api/v1/nodes"
PODS = "/api/v1/namespaces/default/pods"
BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("control-plane")).running() as plane:
        yield plane


@pytest.fixture
def bare_kubernetes(control_plane):
    """An empty cluster with no AWS behind it and no kubelet."""
    cluster = Cluster(control_plane)
    yield cluster
    cluster.clear()


@pytest.fixture
def kubernetes(bare_kubernetes, sandbox):
    """The sandbox's cluster `demo`: instances that can join it appear as nodes.

    It starts with none, so that pods land on the test's own. `join_seeded()` lets the legacy groups in.
    """
    cluster = bare_kubernetes
    cluster.kubelet = Kubelet(sandbox, kubeconfig=cluster.kubeconfig, cluster="demo")
    cluster.kubelet.ignored = {machine.id for machine in sandbox.machines()}
    sandbox.watchers.append(each_write_and_pass(sandbox, cluster.sync))
    sandbox.on_terminate.append(cluster.check_drained)
    cluster.sync()
    yield cluster
    sandbox.watchers.clear()
    sandbox.on_terminate.clear()
    cluster.kubelet.close()


def each_write_and_pass(sandbox, work):
    """A watcher that skips the reads between which nothing changes. Every pass lists instances."""
    last_seen = last_time = None
    lock = threading.Lock()  # A request that finds no news must still wait for the work on another's.

    def watcher():
        nonlocal last_seen, last_time
        with lock:
            news = list(itertools.takewhile(lambda call: call is not last_seen, reversed(sandbox.calls)))
            last_seen = news[0] if news else last_seen
            time_passed, last_time = sandbox.now() != last_time, sandbox.now()
            if time_passed or any(call.writes or call.operation == "DescribeInstances" for call in news):
                work()

    return watcher


class Cluster:
    """Pods and budgets are made in the default namespace."""

    def __init__(self, control_plane):
        self.kubeconfig = control_plane.kubeconfig
        self.client = lightkube.Client(lightkube.KubeConfig.from_file(self.kubeconfig), trust_env=False)
        self.kubelet = None
        self.violations = []
        """The ids of instances whose termination began while an evictable pod was on their node."""
        self._http = control_plane.http
        self._workloads = {}
        self._serial = itertools.count(1)
        self._has_budgets = False
        self._lock = threading.RLock()

    def nodes(self):
        """lightkube's Node objects, by name."""
        return {node.metadata.name: node for node in self.client.list(Node)}

    def pods(self):
        """lightkube's Pod objects, by name."""
        return {pod.metadata.name: pod for pod in self.client.list(Pod, namespace="*")}

    def join_seeded(self):
        """Lets in the instances that the sandbox starts with."""
        self.kubelet.ignored.clear()
        self.sync()

    def add_node(self, name, instance_id, *, ready=True):
        """A hand-made node, which no kubelet looks after."""
        status = {
            "conditions": [{"type": "Ready", "status": str(ready)}],
            "nodeInfo": {"kubeletVersion": "v1.33.1"},
        }
        spec = {"providerID": f"aws:///us-east-1a/{instance_id}"}
        self.request("POST", NODES, {"metadata": {"name": name}, "spec": spec, "status": status})

    def run_pod(
        self, name, node, labels=None, owner="ReplicaSet", *, phase="Running", ready=True, **metadata
    ):
        """`node` is a node's name. With `finalizers=["example.com/hold"]`, the pod never finishes leaving."""
        with self._lock:
            self._start(name, node, labels, owner, phase, ready, **metadata)
            self.settle()

    def keep_running(self, name, replicas, labels):
        """Stands in for a Deployment and the scheduler. Call it again to scale up."""
        with self._lock:
            self._workloads[name] = (replicas, labels)
            self._schedule()
            self.settle()

    def budget(self, name, labels, min_available=1, **spec):
        """Returns once the controller has written its status. `spec` overrides fields, such as `selector`."""
        spec = {"selector": {"matchLabels": labels}, "minAvailable": min_available, **spec}
        with self._lock:
            self._has_budgets = True
            self.request("POST", BUDGETS, {"metadata": {"name": name}, "spec": spec})
            self.settle()

    def delete_budget(self, name):
        self.request("DELETE", f"{BUDGETS}/{name}")

    def sync(self):
        with self._lock:
            if self.kubelet.sync():
                self._schedule()
                self.settle()

    def settle(self):
        """Waits until every budget's status reflects the pods as they are."""
        if self._has_budgets:
            wait_for(lambda: all(map(self._is_current, self._list(BUDGETS))), "the disruption controller")

    def check_drained(self, instance_id):
        for node in self._list(NODES):
            if node["spec"].get("providerID", "").endswith(f"/{instance_id}"):
                pods = self._list("/api/v1/pods", fieldSelector=f"spec.nodeName={node['metadata']['name']}")
                if any(map(_is_evictable, pods)):
                    self.violations.append(instance_id)

    def request(self, method, path, body=None, **params):
        """Any request, as plain JSON. PATCH is a merge patch."""
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        response = self._http.request(method, path, json=body, params=params, headers=headers)
        assert response.is_success, response.text
        return response.json()

    def clear(self):
        budgets, pods = self._list("/apis/policy/v1/poddisruptionbudgets"), self._list("/api/v1/pods")
        for namespace in {budget["metadata"]["namespace"] for budget in budgets}:
            self.request("DELETE", f"/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets")
        for metadata in (pod["metadata"] for pod in pods if pod["metadata"].get("finalizers")):
            path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
            self.request("PATCH", path, {"metadata": {"finalizers": None}})
        for namespace in {pod["metadata"]["namespace"] for pod in pods}:
            self.request("DELETE", f"/api/v1/namespaces/{namespace}/pods", gracePeriodSeconds=0)
        self.request("DELETE", NODES)
        self.client.close()

    def _list(self, path, **params):
        return self.request("GET", path, **params)["items"]

    def _start(self, name, node, labels, owner, phase="Running", ready=True, **metadata):
        metadata |= {"name": name, "labels": labels}
        if owner:
            reference = {"apiVersion": "apps/v1", "kind": owner, "name": name, "uid": str(uuid.uuid4())}
            metadata["ownerReferences"] = [{**reference, "controller": True}]
        spec = {"nodeName": node, "containers": [{"name": "app", "image": "app"}]}
        self.request("POST", PODS, {"metadata": metadata, "spec": spec})
        status = {"phase": phase, "conditions": [{"type": "Ready", "status": str(ready)}]}
        self.request("PATCH", f"{PODS}/{name}/status", {"status": status})

    def _schedule(self):
        """Starts each missing replica on the emptiest open node, the first by name among equals."""
        if not self._workloads:
            return
        pods = [pod for pod in self._list(PODS) if "deletionTimestamp" not in pod["metadata"]]
        load = {
            node["metadata"]["name"]: sum(
                pod["spec"].get("nodeName") == node["metadata"]["name"] for pod in pods
            )
            for node in self._list(NODES)
            if _is_ready(node) and not node["spec"].get("unschedulable")
        }
        for name, (replicas, labels) in self._workloads.items():
            running = sum(pod["metadata"].get("generateName") == f"{name}-" for pod in pods)
            for _ in range(replicas - running if load else 0):
                node = min(load, key=load.get)
                load[node] += 1
                self._start(
                    f"{name}-{next(self._serial)}", node, labels, "ReplicaSet", generateName=f"{name}-"
                )

    def _is_current(self, budget):
        status, selector = budget["status"], budget["spec"].get("selector")
        pods = [] if selector is None else self._list(PODS, labelSelector=_selector_text(selector))
        healthy = sum(_is_ready(pod) and "deletionTimestamp" not in pod["metadata"] for pod in pods)
        return (
            status.get("observedGeneration") == budget["metadata"]["generation"]
            and not status.get("disruptedPods")
            and (status["expectedPods"], status["currentHealthy"]) == (len(pods), healthy)
        )


def _is_ready(item):
    return any((c["type"], c["status"]) == ("Ready", "True") for c in item["status"].get("conditions", ()))


def _is_evictable(pod):
    """One that is still terminating counts: it has not had its grace period."""
    metadata = pod["metadata"]
    return (
        pod["status"]["phase"] not in ("Succeeded", "Failed")
        and "kubernetes.io/config.mirror" not in metadata.get("annotations", {})
        and all(owner["kind"] != "DaemonSet" for owner in metadata.get("ownerReferences", ()))
    )


def _selector_text(selector):
    forms = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}
    terms = [f"{key}={value}" for key, value in selector.get("matchLabels", {}).items()]
    for term in selector.get("matchExpressions", ()):
        terms.append(forms[term["operator"]].format(term["key"], ",".join(term.get("values", ()))))
    return ",".join(terms)
