"""How many nodes may be on their way out at once, and so which ones go now."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Self

from nodeyard.planning.disruption.reasons import REPLACEMENTS, WHOLE_GROUP, Reason
from nodeyard.planning.disruption.shape import Shape
from nodeyard.planning.members import Member, beyond, per_zone
from nodeyard.spec import Rollout


@dataclass(frozen=True, kw_only=True)
class Budget:
    target: int = 0
    surge: int = 0
    unavailable: int = 0

    canary: bool = False
    """No new node has become Ready yet, so only one is tried."""

    put_off: int = 0
    """How many more old nodes there are, which the policy keeps in service for now."""

    deregistering: int = 0
    """How many terminated nodes a load balancer still sends requests to. They count as on their way out."""

    surplus_goes_last: bool = False
    """The new group keeps its extra nodes until the old one has gone, so that one must not wait for them."""

    shape: Shape = field(default_factory=Shape)

    @classmethod
    def of(cls, rollout: Rollout, target: int, *, canary: bool = False) -> Self:
        surge, unavailable = rollout.surge(target), rollout.unavailable(target)
        if canary:
            surge, unavailable = (1, 0) if surge else (0, 1)
        return cls(target=target, surge=surge, unavailable=unavailable, canary=canary)

    @property
    def at_once(self) -> int:
        return max(1, self.surge + self.unavailable)

    def select(
        self,
        reason: Reason,
        candidates: Sequence[Member],
        staying: Sequence[Member],
        drained: Collection[str] = (),
    ) -> list[Member]:
        """The candidates to cordon and drain now. `drained` are the ids of those that are empty already."""
        if reason not in REPLACEMENTS:
            return list(candidates)
        ordered = self.shape.in_order(candidates)
        if reason in WHOLE_GROUP:
            return self._from_old_group(ordered, staying, drained)
        return [*self._repaired(ordered, staying), *self._one_for_one(ordered, staying)]

    def _repaired(self, candidates: Sequence[Member], staying: Sequence[Member]) -> list[Member]:
        """The unhealthy candidates whose successors work, and the successors that have failed too."""
        if not (unhealthy := [each for each in candidates if each.unhealthy]):
            return []
        since = min(each.unhealthy_since or 0 for each in unhealthy)
        everyone = [*candidates, *staying]
        newest = {each.id for each in beyond(everyone, self.target)}

        def is_successor(member: Member) -> bool:
            return member.id in newest or member.instance.launched_at > since

        # An earlier node that is down as well holds its own place, or two repairs would wait for each other.
        in_place = per_zone(
            each for each in everyone if not each.unhealthy and (each.ready or not is_successor(each))
        )
        number = in_place.total() + len(unhealthy) - self.target + (0 if self.surge else self.unavailable)

        def is_covered(member: Member) -> bool:
            return in_place[member.zone] >= self.shape.counts.get(member.zone, 0)

        def must_stay(member: Member) -> bool:
            """Its volumes can move only to a successor in its own zone."""
            lacking = self.shape.counts.get(member.zone, 0) - in_place[member.zone]
            last = lacking >= sum(each.zone == member.zone for each in unhealthy)
            return bool(self.surge) and member.has_volumes and last and not member.draining

        def order(member: Member) -> tuple[float, ...]:
            """Failed successors go first, and the newest are the surest to be that.

            A deleted Node dates the trouble from its launch, so a mere younger sibling can look like one.
            """
            successor = is_successor(member)
            age = -member.instance.launched_at if successor else 0
            return not member.draining, member.id not in newest, not successor, not is_covered(member), age

        ordered = sorted(unhealthy, key=order)
        return [each for each in ordered if not must_stay(each)][: max(0, number)]

    def _one_for_one(self, candidates: Sequence[Member], staying: Sequence[Member]) -> list[Member]:
        least_available = self.target - self.unavailable
        spare = sum(member.available for member in (*candidates, *staying)) - least_available
        beyond_surge = max(0, len(candidates) + len(staying) - self.target - self.surge)
        room = self.at_once + beyond_surge - self.deregistering
        if self.canary:
            room = min(room, len(candidates) + self.put_off - least_available)
        chosen: list[Member] = []
        available = per_zone(member for member in (*candidates, *staying) if member.available)
        for member in [each for each in candidates if each.id not in self.shape.surge] or candidates:
            if member.unhealthy:
                continue
            covered = member.draining or self.shape.lets_go(
                member, available, surge=self.surge, unavailable=self.unavailable
            )
            if len(chosen) < room and ((spare > 0 and covered) or not member.available):
                spare -= member.available
                available[member.zone] -= member.available
                chosen.append(member)
        return chosen

    def _from_old_group(
        self, candidates: Sequence[Member], staying: Sequence[Member], drained: Collection[str]
    ) -> list[Member]:
        """The old group's nodes to drain now. There are none until the new group can take all their pods."""
        serving = sum(member.available for member in candidates)
        required = self.target
        # Once the drain has begun, a scale-up of the new group must not put drained nodes back in service.
        if not serving or any(member.drained_by_choice for member in candidates):
            required = min(self.target, max(1, serving))
        elif len(staying) > self.target and not self.surplus_goes_last:
            return []  # Its surplus goes first, or pods would move there and move again.
        if sum(member.available for member in staying) < required:
            return []
        empty = [member for member in candidates if member.id in drained]
        uncovered = self.shape.pinned - {member.zone for member in staying if member.available}
        movable = [member for member in candidates if member.draining or not uncovered]
        chosen = empty + [member for member in movable if member.id not in drained][: self.at_once]
        # While the new group is short of a larger size, the old nodes that still serve make up for it.
        in_service = [member.id for member in candidates if member.available and not member.draining]
        spare = len(in_service) + sum(member.available for member in staying) - self.target + self.unavailable
        needed = [member.id for member in chosen if member.id in in_service][max(0, spare) :]
        return [member for member in chosen if member.id not in needed]
