"""What Kubernetes says about a pool's instances: their nodes, and the pods that a drain has to move."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Node:
    """A Kubernetes node that runs on an EC2 instance."""

    name: str
    instance_id: str
    """From the provider id, if it has one. A node's name is no guide: it is reused with its address."""
    ready: bool
    cordoned: bool
    """Unschedulable, whoever made it so."""
    draining: bool
    """nodeyard has marked it as being drained."""
    shielded: bool
    """nodeyard has marked it as not to be removed by Cluster Autoscaler."""
    kubelet_version: str
    draining_since: float | None = None
    volumes_attached: tuple[str, ...] = ()
    """Such volumes can be attached only in this node's zone, and to one node at a time."""


@dataclass(frozen=True, slots=True)
class Pod:
    """A pod that a drain has to move: not a DaemonSet's, a mirror or a finished one."""

    namespace: str
    name: str
    uid: str
    node: str
    controlled: bool
    """Whether a controller will start it again elsewhere."""
    deleted_at: float | None
    """Once it is terminating: the end of its grace period, in seconds since the epoch."""
    blocked_by: tuple[str, ...]
    """The disruption budgets, as namespace/name, that would refuse its eviction now."""
    created_at: float = 0
    tolerates_cordon: bool = False

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"
