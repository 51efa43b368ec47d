"""The things that a step can do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from nodeyard.model.facts import Subnet
from nodeyard.model.operations import Operation
from nodeyard.model.records import Intent, Ledger
from nodeyard.model.resources import TemplateRef
from nodeyard.model.workloads import Pod


@dataclass(frozen=True)
class Call:
    """One AWS request, complete."""

    operation: Operation
    params: Mapping[str, Any] = field(repr=False)  # may hold user data


@dataclass(frozen=True)
class MarkNode:
    """Cordon or release a node, and shield it from Cluster Autoscaler or not."""

    name: str
    draining: bool
    shielded: bool


@dataclass(frozen=True)
class Evict:
    pods: tuple[Pod, ...]
    force: bool = False  # delete them, whatever their budgets say


@dataclass(frozen=True)
class Candidate:
    """An entry of a fallback list, with the template version that suits it."""

    instance_type: str
    spot: bool
    max_price: str
    template: TemplateRef

    def __str__(self) -> str:
        return f"{self.instance_type} {'spot' if self.spot else 'on-demand'}"


@dataclass(frozen=True)
class Launch:
    """Launch machines exactly once. The ledger and each intent are tags on the template `book`."""

    book: str
    ledger: Ledger
    count: int
    candidates: tuple[Candidate, ...] = ()
    subnets: tuple[Subnet, ...] = ()
    per_zone: Mapping[str, int] = field(default_factory=dict)
    interfaces: Mapping[TemplateRef, Sequence[Mapping[str, Any]]] = field(default_factory=dict)

    intent: Intent | None = None
    """Make exactly this launch instead of walking the candidates: a fleet, or a replay."""

    fleet: Mapping[str, Any] = field(default_factory=dict)
    """The parts of a fleet request that do not depend on the intent."""

    replay: bool = False
    optional: bool = False
    """Finding no capacity is no failure."""


Action = Call | MarkNode | Evict | Launch
