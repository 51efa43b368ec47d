"""All that the engine asks of a cluster. `cluster.Kubernetes` does it over HTTP, and describes each call."""

from collections.abc import Iterable
from typing import Protocol

from nodeyard.model.workloads import Node, Pod


class ClusterApi(Protocol):
    server: str
    certificate: bytes | None

    def nodes(self) -> dict[str, Node]: ...

    def pods(self, node_names: Iterable[str]) -> dict[str, tuple[Pod, ...]]: ...

    def mark(self, node_name: str, *, draining: bool, shielded: bool) -> None: ...

    def evict(self, pod: Pod) -> bool: ...

    def delete(self, pod: Pod) -> None: ...

    def secret(self, namespace: str, name: str, key: str) -> bytes: ...

    def aws_auth_roles(self) -> frozenset[str]: ...
