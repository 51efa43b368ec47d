"""Which nodes go first."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from nodeyard.planning.members import Member
from nodeyard.spec import WorkerPoolSpec
from nodeyard.state.digest import digest


def for_replacement(members: Sequence[Member]) -> list[Member]:
    """Those that are draining already, then those that serve no pods, then the unprotected, oldest first."""
    return sorted(
        members,
        key=lambda each: (
            not each.draining,
            each.available,
            bool(each.protection),
            each.instance.launched_at,
            each.id,
        ),
    )


def for_scale_in(members: Sequence[Member], number: int, spec: WorkerPoolSpec) -> list[Member]:
    """The first `number` to go.

    Unready nodes go first and protected ones last. Among the rest, outdated ones go first. After that it goes
    by deletion priority, towards the spot share, from the fullest zone, and last by `scaleInOrder`.
    """
    queues: defaultdict[tuple[str, bool], list[Member]] = defaultdict(list)
    for member in sorted(members, key=lambda each: (_rank(each, spec), _age(each, spec)), reverse=True):
        queues[member.instance.zone, member.instance.spot].append(member)
    per_zone = Counter(member.instance.zone for member in members)
    left = max(0, len(members) - max(0, number))
    spare = Counter(member.instance.spot for member in members)
    spare.subtract({False: spec.on_demand_share(left), True: left - spec.on_demand_share(left)})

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


def _rank(member: Member, spec: WorkerPoolSpec) -> tuple[bool, bool, bool, bool, int]:
    priority = 0
    if member.entry is not None:
        given = spec.fallback[member.entry].deletion_priority
        priority = member.entry if given is None else given
    return member.available, not member.draining, bool(member.protection), not member.outdated, -priority


def _age(member: Member, spec: WorkerPoolSpec) -> tuple[float, str]:
    if spec.scale_in_order == "Random":
        return 0, digest(member.id)  # A digest gives the same order on every pass.
    return member.instance.launched_at * (1 if spec.scale_in_order == "Oldest" else -1), member.id
