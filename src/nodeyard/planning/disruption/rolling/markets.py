"""Leaving Auto Scaling nothing to correct in a mix of on-demand and spot.

A group launches into the market that is below its share of the desired size. If a market is above its share,
the group replaces one of its nodes, undrained. So each step down in size has to take a node of one market.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from nodeyard.model.plan import Change
from nodeyard.model.resources import Group
from nodeyard.planning.disruption import removal_order, shape
from nodeyard.planning.disruption.stage import Drains
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member, per_zone
from nodeyard.planning.pools.base import Driver, Sizing
from nodeyard.planning.resolve.desired import Desired
from nodeyard.spec import Capabilities, Mix


class Termination(NamedTuple):
    member: Member
    change: Change
    capacity: int  # What the group keeps without this member, and without those before it.


def enforces_share(capabilities: Capabilities, desired: Desired) -> bool:
    base, percent = desired.market
    return capabilities.own_scaling_group and percent < 100 and bool(base or percent)


def _with_share_in_force(desired: Desired, group: Group) -> Desired:
    """A group that is left as it is never gets the spec's share, so AWS goes on holding it to its own."""
    base, percent = group.market or (0, 100)
    if not (desired.as_is and group.capabilities.own_scaling_group) or (base, percent) == desired.market:
        return desired
    mix = Mix.model_construct(on_demand_base=base, on_demand_percent=percent)
    spec = desired.pool.spec.model_copy(update={"mix": mix})
    return replace(desired, pool=replace(desired.pool, spec=spec))


class SpotShare:
    """One pass over the active group. Unless AWS enforces a share there, it asks for nothing."""

    def __init__(self, draft: Draft, desired: Desired, driver: Driver[Any], target: int) -> None:
        self._draft = draft
        self._driver = driver
        self._target = target
        desired = _with_share_in_force(desired, driver.group)
        self.spec = desired.pool.spec  # Whatever chooses nodes by their market has to go by this one.
        self.enforced = enforces_share(driver.group.capabilities, desired)

    def kept_for_last(self, old: Sequence[Member]) -> list[Member]:
        """The last old members get no successor, so they should be of the markets that the surge came in."""
        if not self.enforced:
            return []
        surge = self.spec.rollout.surge(self._target)
        if len(old) <= surge:  # Each one now lowers the size, and the next step down decides the market.
            return [each for each in old if not self._keeps_share_without(each, (), self._target + len(old))]
        spare = self._shares(self._target + surge) - self._shares(self._target)
        chosen: list[Member] = []
        for member in reversed(removal_order.for_replacement(old)):
            if spare[member.instance.spot] > 0:
                spare[member.instance.spot] -= 1
                chosen.append(member)
        return chosen

    def beyond_share(self, new: Sequence[Member], spare: Counter[str]) -> list[Member]:
        """Where no old member was of the surge's market, new ones have to end it, from a `spare` zone."""
        if not self.enforced or len(new) < self._target:
            return []
        excess = _per_market(new) - self._shares(self._target)
        among = [each for each in shape.cheapest_first(new) if each.available and each.instance.listed]
        chosen: list[Member] = []
        for zones in (spare, per_zone(new)):  # Any zone will do, if the spare ones have too few.
            for member in among:
                zones_left, markets_left = zones - per_zone(chosen), excess - _per_market(chosen)
                if member not in chosen and zones_left[member.zone] and markets_left[member.instance.spot]:
                    chosen.append(member)
        return chosen

    def above_share(self, members: Sequence[Member]) -> set[bool]:
        """The markets, by whether they are spot, of which the pool at rest could not keep all of these."""
        return set(_per_market(members) - self._shares(self._target)) if self.enforced else set()

    def may_shrink(self, remaining: Sequence[Member], starting: Sequence[Member]) -> bool:
        """A mix may have to lose a Ready node and keep one that is starting, so it waits for that one."""
        return not (self.enforced and starting) or sum(each.available for each in remaining) >= self._target

    def least_extra(self, members: Sequence[Member]) -> int:
        """The smallest surge that keeps the share.

        A launch that is due cannot be called off if the other market would then be above its share.
        """
        if not self.enforced:
            return 0
        present, size = _per_market(members), len(members)
        while size < self._driver.group.desired and not present <= self._shares(size):
            size += 1
        return size - self._target if size > len(members) else 0

    def making_way(self, members: Sequence[Member], staying: Sequence[Member], kept: int) -> list[Member]:
        """Those of the `staying` that go after all, once the launches that cannot be called off have come.

        The pool keeps `kept` nodes beyond its target in any case.
        """
        if self.least_extra(members) <= kept:
            return []
        chosen: list[Member] = []
        for spot, number in (_per_market(staying) - self._shares(self._target + kept)).items():
            among = [each for each in staying if each.instance.listed and each.instance.spot == spot]
            beside = [each for each in staying if each not in among]
            chosen += removal_order.for_scale_in(among, number, self.spec, beside)
        return chosen

    def terminations(
        self,
        drains: Drains,
        members: Sequence[Member],
        leaving_ids: Collection[str],
        sizing: Sizing,
        capacity: Callable[[Collection[str]], int],
    ) -> list[Termination]:
        """The drained members to terminate now, in order. `capacity` takes the ids of those that go."""
        size = self._driver.bounds(sizing)[2] if self.enforced and drains.finished else 0
        left, drained = {each.id: each for each in members}, list(drains.finished)
        found: list[Termination] = []
        while drained:
            gone = [each.member.id for each in found]
            options = [
                Termination(member, change, capacity([*gone, member.id])) for member, change in drained
            ]
            leaving = [each for each in left.values() if each.id in leaving_ids]
            if (chosen := self._next(options, leaving, left.values(), size)) is None:
                self._draft.wait("a node of the other market to go first, which keeps the spot share", 5)
                break
            found.append(chosen)
            drained.remove((chosen.member, chosen.change))
            del left[chosen.member.id]
            if size > chosen.capacity:
                size -= 1
        return found

    def _next(
        self,
        options: Sequence[Termination],
        leaving: Sequence[Member],
        members: Collection[Member],
        size: int,
    ) -> Termination | None:
        """The next termination that keeps the share, or None to wait for another of the `leaving`."""
        for option in options:
            if size <= option.capacity or self._keeps_share_without(option.member, members, size):
                return option
        # A member whose market is still unknown may have to go too, and its zone then needs the next launch.
        unknown = not all(each.instance.listed for each in members)
        if unknown or any(self._keeps_share_without(each, members, size) for each in leaving):
            return None
        # The group replaces it in its own market, and a later pass removes the surplus.
        return options[0]._replace(capacity=size)

    def _keeps_share_without(self, member: Member, members: Iterable[Member], size: int) -> bool:
        """Whether the group keeps its share if it loses this member, and one from this desired size."""
        spot, now = member.instance.spot, self._shares(size)
        suits = now[spot] > self._shares(size - 1)[spot] or _per_market(members)[spot] > now[spot]
        return member.instance.listed and suits

    def _shares(self, size: int) -> Counter[bool]:
        return removal_order.shares(self.spec, size)


def _per_market(members: Iterable[Member]) -> Counter[bool]:
    """By whether they are spot. The market of an instance that EC2 does not list yet is unknown."""
    return Counter(each.instance.spot for each in members if each.instance.listed)
