"""A pool's shape: how many nodes it has in each zone, and which replacements keep that.

`old` members are to be replaced, and `staying` ones are not.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from nodeyard.planning.disruption import removal_order
from nodeyard.planning.members import Member, per_zone


@dataclass(frozen=True)
class Shape:
    counts: Mapping[str, int] = field(default_factory=dict)
    """How many nodes each zone should end with."""

    pinned: frozenset[str] = frozenset()
    """The zones in which pods have volumes, so that a successor anywhere else is of no use to them."""

    last: frozenset[str] = frozenset()
    """The ids of the old members that should go after the others, where that costs nothing."""

    surge: frozenset[str] = frozenset()
    """The ids of the new members that are to end the surge, once no other old member is left."""

    covered: frozenset[str] | None = None
    """Where nodes differ in size, this stands for `counts`: the old members whose pods have a place."""

    def fitted(
        self, old: Sequence[Member], staying: Sequence[Member], zones: Collection[str], target: int
    ) -> Self:
        """The shape after a change of size or subnets, or after a successor has arrived in another zone."""
        counts = Counter({zone: self.counts.get(zone, 0) for zone in sorted(zones)})
        counts = _grown(_shrunk(counts, old, staying, target), [*old, *staying], target)
        counts = self._following_arrivals(counts, old, staying, target)
        return replace(self, counts=+counts, pinned=self.pinned.intersection(+counts))

    def _following_arrivals(
        self, counts: Counter[str], old: Sequence[Member], staying: Sequence[Member], target: int
    ) -> Counter[str]:
        """A successor that came in another zone takes the place of one that no volume is waiting for."""
        present, kept, counts = per_zone([*old, *staying]), per_zone(staying), counts.copy()
        for arrived_in in sorted((kept - counts).elements()):
            can_give_up = [zone for zone in counts - kept if zone not in self.pinned]
            if can_give_up and arrived_in in counts and (counts | kept).total() > target:
                counts[max(can_give_up, key=lambda zone: (counts[zone] - present[zone], counts[zone]))] -= 1
                counts[arrived_in] += 1
        return counts

    def in_order(self, old: Sequence[Member]) -> list[Member]:
        return sorted(
            removal_order.for_replacement(old),
            key=lambda each: (
                not each.draining,
                each.available,
                each.id not in (self.covered or ()),
                each.id in self.surge,
                each.id in self.last,
            ),
        )

    def vacancies(self, old: Sequence[Member], staying: Sequence[Member]) -> list[str]:
        """The zone of each successor that is still to be launched, the most urgent first."""
        short = Counter(self.counts) - per_zone([*old, *staying])
        owed = Counter(self.counts) - per_zone(staying) - short
        # A zone that is owed fewer nodes than it has old ones needs them only once its last ones go.
        later: list[str] = []
        for member in reversed(self.in_order(old)):
            if owed[member.zone] > 0:
                owed[member.zone] -= 1
                later.insert(0, member.zone)
        return [*sorted(short.elements(), key=lambda zone: zone not in self.pinned), *later]

    def lets_go(self, member: Member, available: Counter[str], *, surge: int, unavailable: int) -> bool:
        """Whether its zone can spare it, or the zones together are short of fewer nodes than they may be."""
        if self.covered is not None:
            return member.id in self.covered
        if available[member.zone] > self.counts.get(member.zone, 0):
            return True
        can_wait = member.has_volumes and surge > 0
        return not can_wait and (Counter(self.counts) - available).total() < unavailable

    def surge_for(self, old_ids: Collection[str]) -> int:
        """The largest surge that these can use. A member that is to end the surge is part of it already."""
        ending = len(self.surge.intersection(old_ids))
        return max(ending, len(old_ids) - ending)

    def misplaced(self, staying: Sequence[Member], target: int) -> list[Member]:
        """New members that take up the place of a successor which a pinned zone still needs."""
        too_many = per_zone(staying) - Counter(self.counts)
        places_needed = self._places_needed(staying, target)
        chosen: list[Member] = []
        for member in cheapest_first(staying):
            if len(chosen) < places_needed and not self._is_tied(member) and too_many[member.zone] > 0:
                too_many[member.zone] -= 1
                chosen.append(member)
        return chosen

    def crowded_out(self, staying: Sequence[Member], target: int) -> list[Member]:
        """New members that go with no successor, as volumes have settled on one that came in another zone.

        Any member without volumes gives up its place first. Failing that, the pool ends in its earlier zones.
        """
        lacking = self._places_needed(staying, target) - len(self.misplaced(staying, target))
        number = min(lacking, sum(map(self._is_tied, staying)))
        among = [each for each in cheapest_first(staying) if not (each.outdated or each.zone in self.pinned)]
        among.sort(key=lambda each: (not each.draining, each.has_volumes, not self._is_tied(each)))
        return among[: max(0, number)]

    def _places_needed(self, staying: Sequence[Member], target: int) -> int:
        return (Counter(self.counts) | per_zone(staying)).total() - max(target, len(staying))

    def _is_tied(self, member: Member) -> bool:
        """Whether it has volumes in a zone that has no place, so that no successor could take its pods."""
        return member.has_volumes and not self.counts.get(member.zone)


def _shrunk(
    counts: Counter[str], old: Sequence[Member], staying: Sequence[Member], target: int
) -> Counter[str]:
    """The fullest zone gives up a place, but one that a volume or a new node needs goes last."""
    counts, kept = counts.copy(), per_zone(staying)
    volumes = per_zone(each for each in (*old, *staying) if each.has_volumes)

    def can_spare(zone: str) -> tuple[bool, bool, int]:
        return counts[zone] > volumes[zone], counts[zone] > kept[zone], counts[zone]

    while counts.total() > target:
        counts[max(+counts, key=can_spare)] -= 1
    return counts


def _grown(counts: Counter[str], members: Sequence[Member], target: int) -> Counter[str]:
    """Added nodes may be launched anywhere, so they get their places once they exist."""
    counts, present = counts.copy(), per_zone(members)
    with_volumes = {each.zone for each in members if each.has_volumes}

    def can_wait(zone: str) -> tuple[bool, int, bool]:
        return counts[zone] >= present[zone], counts[zone], zone not in with_volumes

    while counts.total() < target <= present.total():
        counts[min(counts, key=can_wait)] += 1
    return counts


def cheapest_first(new: Sequence[Member]) -> list[Member]:
    """New members, in the order in which to give them up."""
    return sorted(
        new, key=lambda each: (not each.draining, each.has_volumes, -each.instance.launched_at, each.id)
    )
