"""The things that a step can do."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from nodeyard.model import operations
from nodeyard.model.disruption import Clearance
from nodeyard.model.facts import Subnet
from nodeyard.model.operations import Operation
from nodeyard.model.resources import Group, Instance, TemplateRef
from nodeyard.model.workloads import Pod
from nodeyard.state.annotations import AwaitedWorkloads
from nodeyard.state.records import Intent, Ledger, Succession
from nodeyard.state.stored import Stored
from nodeyard.state.tags import as_list
from nodeyard.state.underused import Underused


@dataclass(frozen=True)
class Call:
    """One AWS request, complete."""

    operation: Operation
    params: Mapping[str, Any] = field(repr=False)  # They may hold user data.
    clearance: Clearance | None = field(default=None, repr=False, compare=False)

    planned_on: Group | None = field(default=None, repr=False, compare=False)
    """The Auto Scaling group as it was read, if this request could end other nodes after a later launch."""

    def __post_init__(self) -> None:
        if self.operation.terminates and not (
            self.clearance and self.clearance.covers(self.operation, self.params)
        ):
            raise ValueError(
                f"{self.operation} would terminate instances that have not passed the disruption stage"
            )

    @property
    def group(self) -> str | None:
        return self.params.get("AutoScalingGroupName") or self.params.get("nodegroupName")

    @property
    def terminated_ids(self) -> list[str]:
        """The instances that it terminates by name."""
        ids = self.params.get("InstanceIds") or [self.params.get("InstanceId")]
        return list(filter(None, ids)) if self.operation.terminates else []

    @property
    def decremented_id(self) -> str | None:
        """The instance that it terminates, if it also lowers the group's desired size by one."""
        return self.params.get("InstanceId") if self.params.get("ShouldDecrementDesiredCapacity") else None

    @property
    def size_limit(self) -> int | None:
        """The most instances that the group keeps after this request, if the request sets that."""
        given = {**self.params, **self.params.get("scalingConfig", {})}
        sizes = (
            given[key] for key in ("DesiredCapacity", "MaxSize", "desiredSize", "maxSize") if key in given
        )
        return min(sizes, default=None)

    @classmethod
    def to_store(cls, resource_ids: Iterable[str], stored: Stored) -> Self:
        """Write nodeyard's tags on EC2 resources."""
        return cls(
            operations.CREATE_TAGS, {"Resources": list(resource_ids), "Tags": as_list(stored.encode())}
        )


@dataclass(frozen=True)
class MarkNode:
    """Leave exactly these of nodeyard's marks on a node. `Node` says what each means."""

    name: str
    draining: bool
    shielded: bool
    avoided: bool = False
    awaited: AwaitedWorkloads | None = None
    usable: bool = False


@dataclass(frozen=True)
class LabelNode:
    """Add these labels, if the node is still that instance's."""

    name: str
    instance_id: str
    labels: Mapping[str, str]


@dataclass(frozen=True)
class NoteUnderuse:
    """Leave this record on the node, or none, if the node is still that instance's."""

    name: str
    instance_id: str
    record: Underused | None


@dataclass(frozen=True)
class Evict:
    pods: tuple[Pod, ...]
    force: bool = False  # Delete them, whatever their budgets say.


@dataclass(frozen=True)
class Candidate:
    """An entry of a fallback list, with the template version that suits it."""

    instance_type: str
    spot: bool
    max_price: str
    template: TemplateRef
    entry: int | None = field(default=None, compare=False)  # One entry's requirements give several.
    zones: frozenset[str] | None = field(default=None, compare=False)  # Those that offer it, if known.

    def __str__(self) -> str:
        return f"{self.instance_type} {'spot' if self.spot else 'on-demand'}"


@dataclass(frozen=True)
class Placement:
    """The zones in which a launch's first machines should be, one for each."""

    zones: tuple[str, ...] = ()

    pinned: frozenset[str] = frozenset()
    """A machine for one of these zones is launched nowhere else, since pods have volumes there."""


@dataclass(frozen=True)
class FallbackLaunch:
    """Launch this many, each from the first candidate that has capacity, evenly over the zones."""

    count: int
    candidates: tuple[Candidate, ...]
    per_zone: Mapping[str, int]  # The machines that are there to stay.

    lost: tuple[Instance, ...] = ()
    """Machines that EC2 lately accepted and took back. Their type, zone and market are skipped."""

    optional: bool = False
    """Finding no capacity is no failure."""

    succeeds: Succession | None = None


@dataclass(frozen=True)
class Successors:
    """One launch for each machine that is being replaced. A shortage for one holds up no other."""

    walks: tuple[FallbackLaunch, ...]


@dataclass(frozen=True)
class NewMachine:
    candidate: Candidate
    zone: str
    pods: tuple[str, ...]  # As namespace/name.


@dataclass(frozen=True)
class ForPods:
    """Launch exactly these machines, which pending pods were packed onto."""

    machines: tuple[NewMachine, ...]

    repack: Callable[[Collection[int], Callable[[Candidate, str], bool]], "ForPods"] = field(
        compare=False, repr=False
    )
    """A pure function, which packs anew the pods of the machines that could not be launched.

    It is given the indexes of those that were, and whether a candidate is still worth a try in a zone.
    """

    read: int = field(default=0, compare=False)
    """The `Snapshot.number` of the read that it was decided on."""

    lost: tuple[Instance, ...] = ()


@dataclass(frozen=True)
class Fleets:
    """Launch through an instant fleet for each market, so that a failure says which market is short."""

    candidates: tuple[Candidate, ...]  # Their markets and prices are left to the launch.
    on_demand: int
    spot: int
    max_price: str


LaunchMethod = FallbackLaunch | Successors | ForPods | Fleets | Intent


@dataclass(frozen=True)
class Launch:
    """Launch machines exactly once. The ledger and each intent are tags on the pool's state template."""

    state_template_id: str
    ledger: Ledger

    method: LaunchMethod
    """An intent is a launch whose outcome is unknown, to be replayed."""

    subnets: tuple[Subnet, ...] = ()
    interfaces: Mapping[TemplateRef, Sequence[Mapping[str, Any]]] = field(default_factory=dict)

    fleet: Mapping[str, Any] = field(default_factory=dict)
    """The parts of a fleet request that do not depend on the intent."""

    placement: Placement = Placement()


Action = Call | MarkNode | LabelNode | NoteUnderuse | Evict | Launch
