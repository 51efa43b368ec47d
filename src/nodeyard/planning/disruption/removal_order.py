"""Which nodes go first."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from nodeyard.planning.members import Member, per_zone
from nodeyard.spec import WorkerPoolSpec
from nodeyard.state.digest import digest


def for_replacement(members: Sequence[Member]) -> list[Member]:
    """The draining, then those that serve no pods, the requested, and the unprotected, oldest first."""
    return sorted(
        members,
        key=lambda each: (
            not each.draining,
            each.available,
            not each.requested,
            bool(each.protection),
            each.instance.launched_at,
            each.id,
        ),
    )


def for_scale_in(
    members: Sequence[Member],
    number: int,
    spec: WorkerPoolSpec,
    beside: Sequence[Member] = (),
    *,
    strict_share: bool = False,
) -> list[Member]:
    """The first `number` to go. The members `beside` them stay, and count towards their zones and markets.

    Unready nodes go first. Protected ones go last, as does a zone's last node if it has volumes. Among the
    rest, outdated ones go first. After that it goes by deletion priority, towards the spot share, from the
    fullest zone, and last by `scaleInOrder`. With `strict_share`, no market falls below its share.
    """
    queues: defaultdict[tuple[str, bool], list[Member]] = defaultdict(list)
    for member in sorted(members, key=lambda each: (_rank(each, spec), _age(each, spec)), reverse=True):
        queues[member.zone, member.instance.spot].append(member)
    everyone = [*members, *beside]
    zones, with_volumes = per_zone(everyone), {member.zone for member in everyone if member.has_volumes}
    spare = Counter(member.instance.spot for member in everyone)
    spare.subtract(shares(spec, max(0, len(everyone) - number)))

    def urgency(member: Member) -> tuple[object, ...]:
        upsets_mix = spec.mix is not None and spare[member.instance.spot] <= 0
        strands = member.zone in with_volumes and zones[member.zone] == 1
        return _rank(member, spec, strands=strands), upsets_mix, -zones[member.zone], _age(member, spec)

    chosen: list[Member] = []
    while len(chosen) < number:
        allowed = [
            queue for (_, spot), queue in queues.items() if queue and (spare[spot] > 0 or not strict_share)
        ]
        if not allowed:
            break
        member = min(allowed, key=lambda queue: urgency(queue[-1])).pop()
        zones[member.zone] -= 1
        spare[member.instance.spot] -= 1
        chosen.append(member)
    return chosen


def shares(spec: WorkerPoolSpec, size: int) -> Counter[bool]:
    """How many nodes of a pool of this size belong in each market, by whether it is spot."""
    on_demand = spec.on_demand_share(size)
    return Counter({False: on_demand, True: size - on_demand})


def _rank(member: Member, spec: WorkerPoolSpec, *, strands: bool = False) -> tuple[int, ...]:
    priority = 0
    if member.entry is not None:
        given = spec.fallback[member.entry].deletion_priority
        priority = member.entry if given is None else given
    # Pods get to a node, with their volumes, before it has passed all of nodeyard's checks.
    takes_pods = member.node is not None and member.node.ready and not member.node.cordoned
    return (
        member.available or (strands and takes_pods),
        not member.draining,
        takes_pods,
        strands,
        bool(member.protection),
        not member.outdated,
        -priority,
    )


def _age(member: Member, spec: WorkerPoolSpec) -> tuple[float, str]:
    if spec.scale_in_order == "Random":
        return 0, digest(member.id)  # A digest gives the same order on every pass.
    return member.instance.launched_at * (1 if spec.scale_in_order == "Oldest" else -1), member.id
