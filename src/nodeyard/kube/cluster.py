"""What nodeyard reads from a cluster and does to it."""

import base64
import re
import time
from collections.abc import Iterable, Iterator
from http import HTTPStatus

import yaml

from nodeyard.errors import KubernetesError
from nodeyard.kube import marks, workloads
from nodeyard.kube.api import Api, ApiError
from nodeyard.kube.connection import Connection
from nodeyard.kube.objects import Budget, DataObject, NodeObject, Page, PodObject
from nodeyard.model.workloads import Node, Pod

FEW_NODES = 10
"""Up to this many nodes, a request for each is cheaper than reading every pod in the cluster."""

_MARK_ATTEMPTS = 8
_UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"


class Kubernetes:
    """A thread-safe client for one cluster. No method waits, so a refused caller must try again later."""

    def __init__(self, connection: Connection, namespace: str = "default") -> None:
        self.server = connection.endpoint.server
        self.certificate = connection.endpoint.certificate
        self.connection = connection
        self.namespace = namespace
        self._api = Api(connection)

    def close(self) -> None:
        self.connection.close()

    def nodes(self) -> dict[str, Node]:
        """The nodes that may be EC2 instances, by instance id, or by host name if there is no provider id."""
        return workloads.nodes(self._api.items("list nodes", "/api/v1/nodes", Page[NodeObject]))

    def pods(self, node_names: Iterable[str]) -> dict[str, tuple[Pod, ...]]:
        """The pods that a drain has to move, for each of these nodes."""
        if not (names := list(dict.fromkeys(node_names))):
            return {}
        path = "/apis/policy/v1/poddisruptionbudgets"
        budgets = self._api.items("list disruption budgets", path, Page[Budget])
        return workloads.pods_to_move(names, self._unfinished_pods(names), budgets)

    def mark(self, node_name: str, *, draining: bool, shielded: bool) -> None:
        """Sets or lifts both marks in one write. A mark that someone else set stays in place."""
        action, path = f"mark node {node_name}", f"/api/v1/nodes/{_name(node_name)}"
        for _ in range(_MARK_ATTEMPTS):
            node = self._api.get(action, path, NodeObject)
            now = time.time()  # This is real time, because it is compared with the timestamps of pods.
            patch = marks.patch(node, now, draining=draining, shielded=shielded) if node else None
            try:
                if patch:
                    self._api.write(action, "PATCH", path, patch)
                return
            except ApiError as error:
                if error.code != HTTPStatus.CONFLICT and not error.not_found:
                    raise
        raise KubernetesError(f"could not {action}: it keeps changing", reason="KubernetesUnavailable")

    def evict(self, pod: Pod) -> bool:
        """True once the pod is leaving or gone. False if it may not be evicted now."""
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"namespace": pod.namespace, "name": pod.name},
            "deleteOptions": {"preconditions": {"uid": pod.uid}},
        }
        try:
            self._api.write(f"evict pod {pod}", "POST", f"{_path(pod)}/eviction", eviction)
        except ApiError as error:
            # A conflict means that a new pod has taken the name, or that the budget is being updated.
            if error.not_found or error.code == HTTPStatus.CONFLICT:
                return self._gone(pod)
            if _eviction_blocked(error):
                return False
            raise
        return True

    def delete(self, pod: Pod) -> None:
        """Deletes the pod whatever its budgets say. It still gets its grace period."""
        try:
            self._api.write(f"delete pod {pod}", "DELETE", _path(pod), {"preconditions": {"uid": pod.uid}})
        except ApiError as error:
            if not (error.not_found or (error.code == HTTPStatus.CONFLICT and self._gone(pod))):
                raise

    def secret(self, namespace: str, name: str, key: str) -> bytes:
        path = f"/api/v1/namespaces/{_name(namespace)}/secrets/{_name(name)}"
        secret = self._api.get(f"read Secret {namespace}/{name}", path, DataObject)
        if secret is None:
            raise KubernetesError(f"Secret {namespace}/{name} does not exist", reason="SecretNotFound")
        if key not in secret.data:
            raise KubernetesError(
                f"Secret {namespace}/{name} has no key {key!r}; it has: {', '.join(secret.data) or 'none'}",
                reason="SecretNotFound",
            )
        return base64.b64decode(secret.data[key])

    def aws_auth_roles(self) -> frozenset[str]:
        """The role ARNs that the aws-auth ConfigMap maps."""
        path = "/api/v1/namespaces/kube-system/configmaps/aws-auth"
        config = self._api.get("read ConfigMap kube-system/aws-auth", path, DataObject) or DataObject()
        try:
            mappings = yaml.safe_load(config.data.get("mapRoles", "")) or ()
            # The authenticator reads keys in any case, and roleARN is as common as rolearn.
            return frozenset(
                arn
                for mapping in mappings
                for key, arn in mapping.items()
                if key.lower() == "rolearn" and arn
            )
        except (yaml.YAMLError, AttributeError, TypeError) as error:
            raise KubernetesError(
                "mapRoles in kube-system/aws-auth is not a list of role mappings"
            ) from error

    def _unfinished_pods(self, node_names: list[str]) -> Iterator[PodObject]:
        node_selectors = (
            [f"={_name(name)}" for name in node_names] if len(node_names) <= FEW_NODES else ["!="]
        )
        for node_selector in node_selectors:
            fields = f"spec.nodeName{node_selector},{_UNFINISHED}"
            yield from self._api.items("list pods", "/api/v1/pods", Page[PodObject], fields)

    def _gone(self, pod: Pod) -> bool:
        current = self._api.get(f"read pod {pod}", _path(pod), PodObject)
        return current is None or current.metadata.uid != pod.uid


def _eviction_blocked(error: ApiError) -> bool:
    """A blocked eviction is usually a 429. Three other cases can be recognised only by their message."""
    message = error.status.message
    return (
        error.code == HTTPStatus.TOO_MANY_REQUESTS
        or "more than one PodDisruptionBudget" in message
        or message.startswith("poddisruptionbudget.policy ")
        or "because it is being terminated" in message
    )


def _path(pod: Pod) -> str:
    return f"/api/v1/namespaces/{_name(pod.namespace)}/pods/{_name(pod.name)}"


def _name(text: str) -> str:
    """Names go into paths and selectors, where any other character could change the request."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9.-]*", text):
        raise KubernetesError(f"{text!r} is not a valid Kubernetes name")
    return text
