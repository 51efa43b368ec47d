"""What to launch in the place of one machine of a pool with `autoscale`: something that can take its pods."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf

from nodeyard.errors import KubernetesError
from nodeyard.model.actions import Candidate, FallbackLaunch
from nodeyard.model.choices import Choice
from nodeyard.model.facts import InstanceType
from nodeyard.model.questions import WholeCluster
from nodeyard.model.resources import Instance
from nodeyard.model.scheduling import ClusterView, NodeShape, PodShape
from nodeyard.planning import members as membership
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools.machines import launches, sizes
from nodeyard.planning.resolve import instance_types
from nodeyard.planning.resolve.desired import Desired
from nodeyard.scheduling.filters import refusal
from nodeyard.scheduling.offers import Offers

_MOST_TYPES_AN_ENTRY = 10  # Each that is short costs a call for each zone.


class Chooser:
    """`counted` are the machines that count against the pool's limits."""

    def __init__(self, draft: Draft, desired: Desired, counted: Sequence[Instance]) -> None:
        self._draft = draft
        self._desired = desired
        self._launchable = launches.launchable(draft, desired)
        self._prices = instance_types.price_list(draft, desired.pool, desired.choices)
        self._spare = sizes.under_limits(draft, desired, counted)
        self._view = ClusterView()
        with suppress(KubernetesError):  # A machine that is as large is still a fair successor.
            self._view = draft.ask(WholeCluster()) if draft.options.kubernetes else self._view
        self._offers = Offers(self._view, {each.zone: each.zone_id for each in desired.subnets})
        self._nodes: dict[tuple[Candidate, str], NodeShape] = {}

    def candidates(self, old: Member) -> tuple[Candidate, ...]:
        """Best first. All that are in its own zone come before any that is in another."""
        kind = sizes.kind_of(self._draft, self._desired, old.instance.type)
        on_it = self._view.pods_by_node.get(old.node.name, ()) if old.node else ()
        pods = Counter(each.shape for each in on_it if not each.stays)
        zones = {old.zone} & self._desired.zones if old.has_volumes else set()
        zones = zones or set(self._desired.zones)
        allowed = [each for each in self._launchable if self._keeps_to_limits(each[0].kind, kind)]

        def preference(option: tuple[Choice, Candidate]) -> tuple[int, bool, float, int]:
            choice = option[0]
            return (
                choice.entry or 0,
                choice.name != old.instance.type,
                choice.hourly(self._prices) or inf,
                choice.kind.vcpus,
            )

        ranked = sorted(allowed or self._launchable, key=preference)
        # The pods of an interrupted node may have been evicted already, so only its size says what they need.
        as_large = [each for each in ranked if not kind or _is_as_large(each[0].kind, kind)]
        smaller = (
            [] if old.marked_for_removal or not pods else [each for each in ranked if each not in as_large]
        )
        largest = sorted(
            ranked, key=lambda each: (each[0].entry or 0, -each[0].kind.vcpus, -each[0].kind.memory_mib)
        )
        found = (
            self._suiting([*as_large, *smaller], zones, pods, room=True)
            or self._suiting(largest, zones, pods, room=False)
            or self._suiting(largest, zones, Counter(), room=False)
        )
        if found and kind:
            first = next(choice.kind for choice, each in ranked if each == found[0])
            self._spare = self._spare.after(first, instead_of=kind)
        near = [
            replace(each, zones=frozenset({old.zone})) for each in found if old.zone in (each.zones or ())
        ]
        return (*near, *(each for each in found if each.zones != frozenset({old.zone})))

    def _keeps_to_limits(self, new: InstanceType, old: InstanceType | None) -> bool:
        return not old or (
            new.vcpus <= old.vcpus + max(0, self._spare.vcpus)
            and new.memory_mib <= old.memory_mib + max(0, self._spare.memory_mib)
        )

    def _suiting(
        self,
        options: Sequence[tuple[Choice, Candidate]],
        zones: Collection[str],
        pods: Counter[PodShape],
        *,
        room: bool,
    ) -> list[Candidate]:
        """The first few of each entry whose labels and taints suit the pods. With `room`, all must fit."""
        needed = Counter[str]()
        for shape, number in pods.items() if room else ():
            needed.update({name: amount * number for name, amount in shape.requests})

        def suits(choice: Choice, candidate: Candidate, zone: str) -> bool:
            if (node := self._nodes.get((candidate, zone))) is None:
                node = self._nodes[candidate, zone] = self._offers.node(self._desired.pool, choice, zone)
            free = node.free
            fits = all(free.get(name, 0) >= amount for name, amount in needed.items())
            return fits and not any(refusal(shape, node) for shape in pods)

        found, taken = [], defaultdict[int | None, int](int)
        for choice, candidate in options:
            allowed = choice.zones.intersection(zones) if taken[choice.entry] < _MOST_TYPES_AN_ENTRY else ()
            if where := frozenset(each for each in allowed if suits(choice, candidate, each)):
                taken[choice.entry] += 1
                found.append(replace(candidate, zones=where))
        return found


def _is_as_large(new: InstanceType, old: InstanceType) -> bool:
    has_devices = not old.accelerator or (
        new.accelerator == old.accelerator and new.accelerator_count >= old.accelerator_count
    )
    return has_devices and new.vcpus >= old.vcpus and new.memory_mib >= old.memory_mib


def is_short(draft: Draft, desired: Desired, walk: FallbackLaunch) -> bool:
    """Whether EC2 has lately refused all that it would try."""
    return all(
        draft.snapshot.shortages.why_not(each, subnet)
        for each in walk.candidates
        for subnet in desired.subnets
        if subnet.zone in (each.zones or ())
    )


def interrupted_without(members: Sequence[Member]) -> list[Member]:
    """The interrupted members that have no successor yet, and are not successors themselves."""
    pairs = membership.successors(members)
    paired = {*pairs, *(each.id for found in pairs.values() for each in found)}
    return [each for each in members if each.interrupted and each.id not in paired]


def alike(old: Member, candidates: Sequence[Candidate]) -> tuple[Candidate, ...]:
    """The candidates, with the old machine's own type first. With no valid spec, sizes are unknown."""
    ranked = sorted(candidates, key=lambda each: each.instance_type != old.instance.type)
    near = [
        replace(each, zones=frozenset({old.zone}))
        for each in ranked
        if each.instance_type == old.instance.type
    ]
    return (*near, *ranked)
