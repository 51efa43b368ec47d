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
    selects: tuple[tuple[str, str], ...] = ()  # node labels that it needs
    annotations: tuple[tuple[str, str], ...] = ()
    lifts: str | None = None  # A DaemonSet's Ready pod lifts the taint with this key.
    offers: str | None = None  # A DaemonSet's Ready pod makes its node offer this resource.
    fails_on: str | None = None  # It is never Ready on a node whose user data has this text.
    unknown: bool = False  # nodeyard cannot tell where its pods fit, so it finds out by moving one.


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
    volumes: int = 0
    has_started_pods: bool = True
    taint_keys: tuple[str, ...] = ()

    @property
    def available(self):
        return self.ready and not self.cordoned
