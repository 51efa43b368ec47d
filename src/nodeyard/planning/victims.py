"""Which nodes go next: the arithmetic of a rollout, and the order of a scale-in."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from nodeyard.model.digest import digest
from nodeyard.planning.members import Member
from nodeyard.spec import Rollout, WorkerPoolSpec


@dataclass(frozen=True)
class Limits:
    surge: int
    unavailable: int
    proven: bool

    @classmethod
    def of(cls, rollout: Rollout, target: int, *, proven: bool = True) -> "Limits":
        """Until a new node has proved that it can join, there is only that one: the canary."""
        surge, unavailable = rollout.surge(target), rollout.unavailable(target)
        if not proven:
            surge, unavailable = (1, 0) if surge else (0, 1)
        return cls(surge, unavailable, proven)

    @property
    def pace(self) -> int:
        return max(1, self.surge + self.unavailable)


def to_replace(
    stale: Sequence[Member], others: Sequence[Member], target: int, limits: Limits, busy: int
) -> list[Member]:
    """The outdated nodes that can go now. `busy` others are still on their way out."""
    floor = target - limits.unavailable
    spare = sum(member.available for member in (*stale, *others)) - floor
    excess = max(0, len(stale) + len(others) - target - limits.surge)
    room = limits.pace + excess - busy
    if not limits.proven:
        room = min(room, len(stale) - floor)
    chosen: list[Member] = []
    for member in sorted(
        stale, key=lambda each: (not each.draining, each.available, each.instance.launched_at, each.id)
    ):
        if len(chosen) < room and (spare > 0 or not member.available):
            spare -= member.available
            chosen.append(member)
    return chosen


def to_scale_in(members: Sequence[Member], number: int, spec: WorkerPoolSpec) -> list[Member]:
    """The unready, then the outdated, then by deletion priority, then evenly over zones, then by age."""
    zones: defaultdict[str, list[Member]] = defaultdict(list)
    for member in sorted(members, key=lambda each: (_rank(each, spec), _age(each, spec)), reverse=True):
        zones[member.instance.zone].append(member)
    chosen: list[Member] = []
    for _ in range(min(number, len(members))):
        queue = min(
            filter(None, zones.values()),
            key=lambda each: (_rank(each[-1], spec), -len(each), _age(each[-1], spec)),
        )
        chosen.append(queue.pop())
    return chosen


def _rank(member: Member, spec: WorkerPoolSpec) -> tuple[bool, bool, bool, int]:
    priority = 0
    if member.entry is not None:
        given = spec.fallback[member.entry].deletion_priority
        priority = member.entry if given is None else given
    return member.available, not member.draining, not member.outdated, -priority


def _age(member: Member, spec: WorkerPoolSpec) -> tuple[float, str]:
    if spec.scale_in_order == "Random":
        return 0, digest(member.id)  # the same on every pass
    return member.instance.launched_at * (1 if spec.scale_in_order == "Oldest" else -1), member.id
