"""What differs between pool types. Everything else is written once, against this."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from nodeyard.model.plan import Change, Difference
from nodeyard.model.resources import Group
from nodeyard.planning import differences, members
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.resolve.desired import Desired

G = TypeVar("G", bound=Group)

_LAUNCH_SECONDS = 90


@dataclass(frozen=True)
class Sizing:
    minimum: int
    maximum: int
    target: int  # how many nodes at rest
    extra: int = 0  # how many more while some are being replaced
    cause: Change | None = None  # the change that the extra ones are for

    @property
    def capacity(self) -> int:
        return self.target + self.extra


class Driver(ABC, Generic[G]):
    """Plans for one group."""

    noun: ClassVar[str]
    launches_itself: ClassVar[bool] = True
    """Whether AWS keeps the group at its desired size."""
    replaces_itself: ClassVar[bool] = False
    """Whether AWS replaces outdated nodes, in `upgrade`."""

    def __init__(self, draft: Draft, group: G) -> None:
        self.draft = draft
        self.group = group
        self.size = group.desired  # as it will be after the steps planned so far

    def __str__(self) -> str:
        return f"{self.noun} {self.group.name}"

    @classmethod
    @abstractmethod
    def create(cls, draft: Draft, desired: Desired, sizing: Sizing) -> None: ...

    @property
    def target(self) -> int:
        """The size that it has been asked for, without a rollout's surge."""
        return self.group.desired

    def misfits(self, desired: Desired) -> list[Difference]:
        """What would have to change and cannot, so that the group has to be replaced."""
        return differences.between({"type": self.group.type}, {"type": desired.pool.type})

    def settings(self, desired: Desired) -> list[Difference]:
        """How what it launches differs from the spec, apart from the template."""
        return self.misfits(desired)

    def attachments(self) -> Sequence[str]:
        """What would be lost with the group."""
        return (*self.group.target_group_arns, *self.group.load_balancer_names)

    def configure(self, desired: Desired) -> None:
        """Everything but its size and its tags."""

    def why_outdated(self, desired: Desired, member: Member) -> str | None:
        return None if desired.as_is else members.why_outdated(self.draft, desired, member.instance)

    def wants_replaced(self, desired: Desired, current: Sequence[Member], target: int) -> dict[str, str]:
        """Up-to-date members that should go all the same, each with the reason."""
        return {}

    @abstractmethod
    def scale(self, desired: Desired, sizing: Sizing) -> None:
        """Set the bounds, and grow. It never makes AWS choose a node to remove."""

    def why_short(self) -> str | None:
        """Why it has fewer instances than it should, if AWS says."""
        return None

    @abstractmethod
    def remove(self, change: Change, member: Member, target: int, capacity: int) -> None:
        """Terminate one drained member. The group replaces it only if it would fall below `capacity`."""

    def removed(self, change: Change) -> None:
        """Called after the last `remove` of a pass."""

    def upgrade(self, desired: Desired, outdated: Sequence[Member]) -> None:
        """Have AWS replace the nodes."""

    def freeze(self, change: Change) -> None:
        """Keep a group that is being retired from growing."""

    @abstractmethod
    def delete(self, change: Change) -> None:
        """Delete the group with its instances, which are all drained."""

    def bounds(self, sizing: Sizing) -> tuple[int, int, int]:
        """The minimum, maximum and desired size to set now. Only a drained removal takes a node away."""
        desired = max(sizing.capacity, min(self.group.desired, len(self.group.live)))
        # A launch may be in flight, and AWS would answer the surplus by terminating a node of its choice.
        if (
            desired < self.group.desired
            and self.draft.timer("unfilled") < _LAUNCH_SECONDS
            and not self.why_short()
        ):
            self.draft.wait(f"{self} to finish launching, before its size is lowered", 5)
            desired = self.group.desired
        return sizing.minimum, max(sizing.maximum, desired), desired

    def shrinks(self, capacity: int) -> bool:
        """Whether the next removal should lower the desired size, which it then is taken to do."""
        shrink = self.size > capacity
        self.size -= shrink
        return shrink

    def size_change(self, sizing: Sizing, *, routine: bool = False) -> Change | None:
        old = {"size.min": self.group.minimum, "size.max": self.group.maximum, "size.desired": self.target}
        new = {"size.min": sizing.minimum, "size.max": sizing.maximum, "size.desired": sizing.target}
        found = differences.between(old, new)
        return (
            self.draft.change("update", "size", f"resize {self}", found, routine=routine) if found else None
        )
