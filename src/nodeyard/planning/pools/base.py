"""The hooks in which pool types differ. A new type is a subclass of `Driver`, and a row in `POOL_TYPES`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

from nodeyard.errors import NodeyardError
from nodeyard.model.actions import Placement
from nodeyard.model.disruption import Clearance
from nodeyard.model.growth import Growth
from nodeyard.model.memory import Timer
from nodeyard.model.plan import Change, Difference, Scalable
from nodeyard.model.questions import Question
from nodeyard.model.resources import Group, Instance, LaunchAttempt, LaunchFailure, TemplateRef
from nodeyard.planning import differences, tagging
from nodeyard.planning.draft import SLOW, Draft
from nodeyard.planning.launch_template import outdated, versions
from nodeyard.planning.members import Member
from nodeyard.planning.resolve.desired import Desired
from nodeyard.planning.tagging import WantedTags
from nodeyard.spec import Pool, PoolType
from nodeyard.state import tags
from nodeyard.state.records import Zones
from nodeyard.state.stored import Stored

G = TypeVar("G", bound=Group)

_LAUNCH_SECONDS = 90


@dataclass(frozen=True)
class Sizing:
    minimum: int
    maximum: int
    target: int  # How many nodes there are at rest.
    extra: int = 0  # How many more there are while some are being replaced.
    cause: Change | None = None  # The change that the extra ones are for.
    staying: Sequence[Instance] = ()  # New instances are balanced against these.
    placement: Placement = field(default_factory=Placement)  # Where to launch the next ones.
    predecessors: Sequence[Member] = ()  # Under `autoscale`: those that still need a successor of their own.

    @property
    def capacity(self) -> int:
        return self.target + self.extra


@dataclass(frozen=True)
class Improvement:
    """Members for which better successors may be had, and how to launch those."""

    members: Sequence[Member]
    change: Change
    launch: Callable[[Change], None]


@dataclass(frozen=True)
class Displacement:
    """`number` of these members should go, since better successors have been launched for them."""

    among: Sequence[Member]
    number: int
    why: str


@dataclass(frozen=True)
class InPlaceUpdate:
    """An update in which AWS replaces the group's nodes itself."""

    differences: tuple[Difference, ...]
    method: str
    start: Callable[[Change, Clearance], None]


class Driver(ABC, Generic[G]):
    """Plans for one group."""

    pool_type: ClassVar[PoolType]
    noun: ClassVar[str]

    instance_tag_details: ClassVar[tuple[str, ...]] = ()
    """What a plan says about tagging its instances."""

    def __init__(self, draft: Draft, group: G) -> None:
        self.draft = draft
        self.group = group
        self.size = group.desired  # As it will be after the steps that are planned so far.

    def __str__(self) -> str:
        return f"{self.noun} {self.group.name}"

    # Finding and creating groups.

    @classmethod
    def find(cls, draft: Draft, *, wanted: bool) -> list[Group]:
        """The pool's groups of this type. `wanted` says that the spec asks for this type."""
        return [group for group in draft.state.groups if group.type == cls.pool_type]

    @classmethod
    def named(cls, name: str) -> Question[Any] | None:
        """How to look up a group of this type for adoption, if it is a resource of its own."""
        return None

    @classmethod
    def place(cls, draft: Draft) -> str:
        """Where the names of such groups are unique."""
        return draft.cluster.region

    @classmethod
    @abstractmethod
    def create(cls, draft: Draft, desired: Desired, sizing: Sizing) -> None: ...

    # What the group is now.

    @property
    def target(self) -> int:
        """The size that it has been asked for, without a rollout's surge."""
        return self.group.desired

    @property
    def launching(self) -> int:
        """How many instances it has asked for, and does not show yet."""
        return max(0, self.group.desired - len(self.group.live))

    @property
    def tag_holder(self) -> tagging.Resource | None:
        return self.group

    @property
    def is_mid_change(self) -> bool:
        """Whether its tags record work that only nodeyard can finish."""
        return False

    @property
    def is_at_rest(self) -> bool:
        """Whether every instance that it has asked for is listed."""
        return not (self.launching or self.is_mid_change)

    @property
    def is_resized_by_aws(self) -> bool:
        """Whether AWS is changing its size for now, so that nodeyard has to keep out."""
        return False

    @property
    def is_repaired_by_aws(self) -> bool:
        """Whether AWS replaces the nodes that Kubernetes finds unhealthy."""
        return False

    @property
    def new_nodes_failed(self) -> bool:
        """Whether AWS has given up on creating or updating it, because its new nodes did not work."""
        return False

    def versions_in_flight(self) -> Sequence[TemplateRef]:
        """The template versions of launches that no listing shows yet."""
        return ()

    def immutable_changes(self, desired: Desired) -> list[Difference]:
        """What would have to change and cannot, so that the group has to be replaced."""
        return differences.between({"type": self.group.type}, {"type": desired.pool.type})

    def settings(self, desired: Desired) -> list[Difference]:
        """How what it launches differs from the spec, apart from the template."""
        return self.immutable_changes(desired)

    def already_updated(self, desired: Desired) -> set[str]:
        """The instances that AWS's unfinished update in place has launched as the spec asks."""
        return set()

    def why_outdated(self, desired: Desired, member: Member) -> outdated.Why | None:
        return None if desired.as_is else outdated.why(self.draft, desired, member.instance)

    def launch_failure(self) -> LaunchFailure | None:
        """Why it has fewer instances than it should, if AWS says."""
        return None

    def launch_attempts(self) -> Sequence[LaunchAttempt]:
        """AWS's record of its latest launches, oldest first. A surge leaves out those from before it."""
        return ()

    def scalable(self, desired: Desired) -> Scalable | None:
        """What an autoscaler needs to know, if it sizes this type through nodeyard."""
        return None

    def growth(self, desired: Desired, members: Sequence[Member]) -> Growth | None:
        """What it could launch for pending pods, if it does so and there are any. Called after `scale`."""
        return None

    # Keeping it as the spec asks.

    def await_aws(self, *, active: bool) -> None:
        """Defer the remaining steps while AWS is at work on the group."""

    def wanted_tags(self, desired: Desired) -> Sequence[WantedTags]:
        return ()

    def configure(self, desired: Desired) -> None:
        """Everything but its size and its tags."""

    def keep_warm(self, desired: Desired) -> None:
        """Its warm pool. Called last, since a rollout may need that to stay empty."""

    @abstractmethod
    def scale(self, desired: Desired, sizing: Sizing) -> None:
        """Set the bounds, and grow. It never makes AWS choose a node to remove."""

    def replace_lost(self, pool: Pool, members: Sequence[Member], leaving: int, cause: Change | None) -> int:
        """With no spec to go by, make up for lost nodes, and for `leaving` more that are interrupted.

        `pool` is the last good spec, or a stand-in. Returns how many successors start beside those that are
        leaving. AWS replaces the others once they are gone.
        """
        return 0

    def launch_successor(
        self,
        change: Change,
        desired: Desired,
        old: Member,
        offers: Sequence[tuple[str, bool, str]],
        *,
        cheaper: bool,
    ) -> None:
        """Where nodeyard chooses each node's type, market and zone: launch one in the place of `old`."""

    def record_zones(self, change: Change, record: Zones | None) -> None:
        """Store how many nodes each zone should end with, or remove that record."""
        if holder := self.tag_holder:
            add = Stored(zones=record).encode()
            tagging.write(self.draft, change, holder, add, remove=() if record else [tags.ZONES])

    def launch_in(self, desired: Desired, zones: Collection[str], change: Callable[[], Change]) -> None:
        """Where AWS makes the launches: have it use only these of the pool's zones."""

    # Proposing disruptions. The disruption stage decides on them.

    def improvement(self, desired: Desired, serving: Sequence[Member], target: int) -> Improvement | None:
        return None

    def displacement(self, desired: Desired, serving: Sequence[Member], target: int) -> Displacement | None:
        return None

    def update_in_place(self, desired: Desired) -> InPlaceUpdate | None:
        return None

    def why_last_update_failed(self, desired: Desired) -> NodeyardError | None:
        """If AWS has already tried an update in place to what the spec asks for, and has given up."""
        return None

    # Removing nodes, and the group.

    @abstractmethod
    def remove(
        self, change: Change, clearance: Clearance, member: Member, target: int, capacity: int
    ) -> None:
        """Terminate one drained member. The group replaces it only if it would fall below `capacity`."""

    def after_removals(self, change: Change) -> None:
        """Called after the last `remove` of a pass."""

    def before_detach(self, change: Change) -> None:
        """Remove what works only while nodeyard looks after the group."""

    def label_new_nodes(self, desired: Desired) -> None:
        """See to it that nodes launched from now on have nodeyard's own labels, as upkeep."""
        versions.add_labels(self.draft, desired)

    def before_destroy(self) -> None:
        """Called before the pool's groups and templates are all deleted."""

    def warn_of_replacement(self, desired: Desired) -> None:
        """Name what the group has, and the one that replaces it will lack."""

    def deletion_details(self) -> Sequence[str]:
        """What a plan says about deleting the group. It may also refuse the deletion."""
        return ()

    def await_chance_to_delete(self) -> bool:
        """Whether its retirement has to wait, since AWS is at work on it."""
        state = self.group.state
        if busy := state in ("creating", "updating", "deleting"):
            self.draft.wait(f"AWS to finish {state} {self}", 5 if state == "deleting" else SLOW)
        return busy

    def freeze(self, change: Change) -> None:
        """Keep a group that is being retired from growing."""

    @abstractmethod
    def delete(self, change: Change, clearance: Clearance) -> None:
        """Delete the group with its instances, which are all drained."""

    @classmethod
    def after_deletions(cls, draft: Draft) -> None:
        """Repair what deleting a group of this type breaks. Called on every pass, for every pool."""

    # For the drivers' own use.

    def bounds(self, sizing: Sizing) -> tuple[int, int, int]:
        """The minimum, maximum and desired size to set now. Only a drained removal takes a node away."""
        desired = max(sizing.capacity, min(self.group.desired, len(self.group.live)))
        # A launch may be in flight, and AWS would answer the surplus by terminating a node of its choice.
        if (
            desired < self.group.desired
            and self.draft.timer(Timer.LAUNCH_IN_FLIGHT) < _LAUNCH_SECONDS
            and not self.launch_failure()
        ):
            self.draft.wait(f"{self} to finish launching, before its size is lowered", 5)
            desired = self.group.desired
        return sizing.minimum, max(sizing.maximum, desired), desired

    def decrement_if_above(self, capacity: int) -> bool:
        """Whether the next removal should lower the desired size. If so, `size` counts that as done."""
        decrement = self.size > capacity
        self.size -= decrement
        return decrement

    def size_change(self, sizing: Sizing, *, routine: bool = False) -> Change | None:
        old = {"size.min": self.group.minimum, "size.max": self.group.maximum, "size.desired": self.target}
        new = {"size.min": sizing.minimum, "size.max": sizing.maximum, "size.desired": sizing.target}
        found = differences.between(old, new)
        return (
            self.draft.change("update", "size", f"resize {self}", found, routine=routine) if found else None
        )
