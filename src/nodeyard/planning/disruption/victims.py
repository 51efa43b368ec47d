"""Which nodes go next: the arithmetic of a rollout, and the order of a scale-in."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from nodeyard.planning.members import Member
from nodeyard.spec import Rollout, WorkerPoolSpec
from nodeyard.state.digest import digest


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


def on_demand_share(spec: WorkerPoolSpec, size: int) -> int:
    """How many nodes of a pool of this size should be on-demand. It rounds up, as in Auto Scaling."""
    if not spec.mix:
        return 0 if spec.capacity_type == "Spot" else size
    return size - max(0, size - spec.mix.on_demand_base) * (100 - spec.mix.on_demand_percent) // 100


def to_scale_in(members: Sequence[Member], number: int, spec: WorkerPoolSpec) -> list[Member]:
    """The unready, the outdated, by deletion priority, towards the mix, evenly over zones, then by age."""
    queues: defaultdict[tuple[str, bool], list[Member]] = defaultdict(list)
    for member in sorted(members, key=lambda each: (_rank(each, spec), _age(each, spec)), reverse=True):
        queues[member.instance.zone, member.instance.spot].append(member)
    per_zone = Counter(member.instance.zone for member in members)
    left = max(0, len(members) - number)
    spare = Counter(member.instance.spot for member in members)
    spare.subtract({False: on_demand_share(spec, left), True: left - on_demand_share(spec, left)})

    def urgency(member: Member) -> tuple[object, ...]:
        upsets_mix = spec.mix is not None and spare[member.instance.spot] <= 0
        return _rank(member, spec), upsets_mix, -per_zone[member.instance.zone], _age(member, spec)

    chosen: list[Member] = []
    for _ in range(len(members) - left):
        member = min(filter(None, queues.values()), key=lambda queue: urgency(queue[-1])).pop()
        per_zone[member.instance.zone] -= 1
        spare[member.instance.spot] -= 1
        chosen.append(member)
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
