"""What a scenario runs on a cluster, and what the rules may see of one, in memory or real."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Workload:
    """Its pods carry the label app=<name>."""

    name: str
    kind: str = "Deployment"  # or StatefulSet, DaemonSet, or Pod for bare ones
    replicas: int = 1
    cpus: float = 0.5
    start_seconds: float = 3
    grace_seconds: float = 2
    tolerates: tuple[str, ...] = ()  # the keys of taints


@dataclass(frozen=True)
class Budget:
    name: str
    app: str
    min_available: int | None = None
    max_unavailable: int | None = None
    always_allow_unhealthy: bool = False


@dataclass(frozen=True)
class NodeView:
    ready: bool
    cordoned: bool
    labels: dict[str, str]
    annotations: dict[str, str]
    pods: tuple[str, ...]
    """Those that a drain has to move. A terminating one counts, since it has not had its grace period."""

    @property
    def available(self):
        return self.ready and not self.cordoned
