"""Plain JSON requests to the Kubernetes API server that the sandbox's instances join."""

import base64
from pathlib import Path

import httpx2 as httpx
from lightkube import KubeConfig
from lightkube.config import client_adapter

from ..base import Json
from .joining import CannotJoin

NODES = "/api/v1/nodes"
PODS = "/api/v1/pods"


def pod_path(pod: Json) -> str:
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"


def has_finished(pod: Json) -> bool:
    return pod["status"].get("phase") in ("Succeeded", "Failed")


def ready_condition(item: Json) -> Json:
    """The Ready condition of a node or a pod, which is empty if there is none yet."""
    return next((each for each in item["status"].get("conditions", ()) if each["type"] == "Ready"), {})


class ApiServer:
    def __init__(self, kubeconfig: str | Path) -> None:
        config = KubeConfig.from_file(kubeconfig).get()
        assert config is not None
        self._http = client_adapter.Client(config, client_adapter.ConnectionParams(trust_env=False))
        self.endpoint = config.cluster.server
        self.certificate = config.cluster.certificate_auth_data or ""
        if file := config.cluster.certificate_auth:
            self.certificate = base64.b64encode(Path(config.abs_file(file)).read_bytes()).decode()

    def close(self) -> None:
        self._http.close()

    def call(self, method: str, path: str, body: Json | None = None, **params: int | str) -> Json:
        """A missing object, or a write that loses a race, returns nothing. The next sync tries again."""
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        response = self._http.request(method, path, json=body, params=params, headers=headers)
        if response.status_code in (httpx.codes.NOT_FOUND, httpx.codes.CONFLICT):
            return {}
        if method == "POST" and response.status_code == httpx.codes.UNPROCESSABLE_CONTENT:
            raise CannotJoin(response.json()["message"])
        return dict(response.raise_for_status().json())

    def items(self, path: str, **params: int | str) -> list[Json]:
        return list(self._http.get(path, params=params).raise_for_status().json()["items"])

    def version(self) -> str:
        """Any write raises the resourceVersion of every list, so one small list detects them all."""
        listed = self._http.get(NODES, params={"limit": 1}).raise_for_status().json()
        return str(listed["metadata"]["resourceVersion"])

    def evict(self, pod: Json) -> None:
        """Ask for an eviction. A budget refuses it with 429, and two budgets on one pod with 500."""
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": pod["metadata"]["name"]},
        }
        response = self._http.post(f"{pod_path(pod)}/eviction", json=eviction)
        if response.status_code not in (404, 409, 429, 500):
            response.raise_for_status()
