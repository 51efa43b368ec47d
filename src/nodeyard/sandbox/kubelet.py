"""Acts as the kubelet of each of the sandbox's instances, against a real Kubernetes API server.

It changes only the Nodes that it registered, and the pods on them.
"""

import base64
import contextlib
import json
import logging
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import httpx2 as httpx
from lightkube import KubeConfig
from lightkube.config import client_adapter

from .api import Sandbox
from .nodes.joining import CannotJoin, Taint, admit
from .nodes.machines import Machine

log = logging.getLogger(__name__)

Json = dict[str, Any]

NODES = "/api/v1/nodes"
OWNER = "sandbox.nodeyard.dev/cluster"
APPLIED = "sandbox.nodeyard.dev/applied"
"""This annotation records the labels and taints last put on a node, to tell them from other people's."""

_NOT_READY = "node.kubernetes.io/not-ready"


class Kubelet:
    """Makes the kubeconfig's API server the endpoint of one of the sandbox's clusters."""

    def __init__(self, sandbox: Sandbox, kubeconfig: str | Path, cluster: str = "demo") -> None:
        self.never_join: Callable[[Machine], bool] = lambda _: False
        """An instance for which this is true never joins, or goes NotReady if it has joined already."""
        self.ignored: set[str] = set()
        """The ids of instances to treat as if they did not exist."""
        self.refusals: dict[str, str] = {}
        """Why an instance is not a Ready node, by its id."""
        self._sandbox, self._cluster = sandbox, cluster
        self._lock = threading.RLock()
        self._seen: object = None
        self._usable_groups: set[str] = set()
        config = KubeConfig.from_file(kubeconfig).get()
        assert config is not None
        self._http = client_adapter.Client(config, client_adapter.ConnectionParams(trust_env=False))
        certificate = config.cluster.certificate_auth_data or ""
        if file := config.cluster.certificate_auth:
            certificate = base64.b64encode(Path(config.abs_file(file)).read_bytes()).decode()
        sandbox.set_cluster(cluster, endpoint=config.cluster.server, certificate=certificate)

    def close(self) -> None:
        self._http.close()

    def sync(self) -> bool:
        """Bring nodes and pods in line with the instances. Return False if neither side had changed."""
        with self._lock:
            machines = [
                machine
                for machine in self._sandbox.machines()
                if machine.state not in ("shutting-down", "terminated") and machine.id not in self.ignored
            ]
            # Any write raises the resourceVersion of every list, so one small list detects them all.
            version = self._call("GET", NODES, limit=1)["metadata"]["resourceVersion"]
            self._usable_groups = self._sandbox.groups_let_in(self._cluster)
            state = (version, machines, self._usable_groups, [self.never_join(m) for m in machines])
            if state == self._seen:
                return False
            self._reconcile(machines)
            self._seen = state
            return True

    @contextlib.contextmanager
    def running(self, interval: float = 0.5) -> Iterator[None]:
        """Sync in the background, and keep trying while the API server is unreachable."""
        stop = threading.Event()

        def loop() -> None:
            while not stop.is_set():
                try:
                    self.sync()
                except httpx.HTTPError as error:
                    log.warning("the sandbox's kubelet will try again: %s", error)
                stop.wait(interval)

        thread = threading.Thread(target=loop, name="kubelet", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _reconcile(self, machines: list[Machine]) -> None:
        nodes = {
            node["spec"]["providerID"].rpartition("/")[2]: node
            for node in self._call("GET", NODES)["items"]
            if node["metadata"].get("annotations", {}).get(OWNER) == self._cluster
        }
        alive = {machine.id for machine in machines}
        gone = {node["metadata"]["name"] for instance_id, node in nodes.items() if instance_id not in alive}
        self.refusals = {}
        ready = {
            machine.private_dns for machine in machines if self._sync_node(machine, nodes.get(machine.id))
        }
        for pod in self._call("GET", "/api/v1/pods")["items"]:
            metadata, node_name = pod["metadata"], pod["spec"].get("nodeName")
            if node_name in gone or (node_name in ready and metadata.get("deletionGracePeriodSeconds")):
                options = {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}}
                self._call(
                    "DELETE", f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}", options
                )
        for name in gone:
            self._call("DELETE", f"{NODES}/{name}")

    def _sync_node(self, machine: Machine, node: Json | None) -> bool:
        """Register or update the instance's node, and return whether it is Ready."""
        try:
            labels, taints = self._admit(machine)
            node = node or self._register(machine, labels, taints)
        except CannotJoin as refusal:
            self.refusals[machine.id] = str(refusal)
            if node:
                self._set_ready(node, "Unknown")
            return False
        if node and (patch := _labels_and_taints_patch(node, labels, taints)):
            self._call("PATCH", f"{NODES}/{machine.private_dns}", patch)
        if node:
            self._set_ready(node, "True")
        return bool(node)

    def _admit(self, machine: Machine) -> tuple[dict[str, str], list[Taint]]:
        if machine.state != "running":
            raise CannotJoin(f"it is {machine.state}")
        if self.never_join(machine):
            raise CannotJoin("it was told never to join")
        return admit(machine, self._cluster, self._usable_groups)

    def _register(self, machine: Machine, labels: dict[str, str], taints: list[Taint]) -> Json:
        node = {
            "metadata": {
                "name": machine.private_dns,
                "labels": labels,
                "annotations": {OWNER: self._cluster},
            },
            "spec": {
                "providerID": f"aws:///{machine.zone}/{machine.id}",
                "taints": [t._asdict() for t in taints],
            },
            "status": {
                "conditions": [{"type": "Ready", "status": "True"}],
                "nodeInfo": {"kubeletVersion": self._call("GET", "/version")["gitVersion"]},
            },
        }
        return self._call("POST", NODES, node)

    def _set_ready(self, node: Json, ready: str) -> None:
        conditions = [{"type": "Ready", "status": ready}]
        if not any(conditions[0].items() <= each.items() for each in node["status"].get("conditions", ())):
            path = f"{NODES}/{node['metadata']['name']}/status"
            self._call("PATCH", path, {"status": {"conditions": conditions}})

    def _call(self, method: str, path: str, body: Json | None = None, **params: int) -> Json:
        """Call the API server. A write that loses a race returns nothing, and the next sync repeats it."""
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        response = self._http.request(method, path, json=body, params=params, headers=headers)
        if method != "GET" and response.status_code in (httpx.codes.NOT_FOUND, httpx.codes.CONFLICT):
            return {}
        if method == "POST" and response.status_code == httpx.codes.UNPROCESSABLE_CONTENT:
            raise CannotJoin(response.json()["message"])
        return dict(response.raise_for_status().json())


def _labels_and_taints_patch(node: Json, labels: dict[str, str], taints: list[Taint]) -> Json | None:
    """The patch that applies a node group's edits of labels and taints, as EKS does.

    It also removes the not-ready taint that the API server gives to a new node.
    """
    metadata = node["metadata"]
    wanted, applied = json.dumps([labels, taints]), metadata["annotations"].get(APPLIED)
    if wanted == applied:
        return None
    old_labels, old_taints = json.loads(applied) if applied else ({}, [])
    ours = {(key, effect) for key, _, effect in (*old_taints, *taints, (_NOT_READY, "", "NoSchedule"))}
    others = [
        taint for taint in node["spec"].get("taints", ()) if (taint["key"], taint["effect"]) not in ours
    ]
    return {
        "metadata": {
            "resourceVersion": metadata["resourceVersion"],
            "annotations": {APPLIED: wanted},
            "labels": dict.fromkeys(old_labels) | labels,
        },
        "spec": {"taints": others + [taint._asdict() for taint in taints]},
    }
