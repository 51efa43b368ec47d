"""Which zones a pool's nodes belong in while they are replaced, and so which nodes go.

A zone's count is recorded when a rollout begins, since the nodes no longer tell it once one has gone.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from nodeyard.model.resources import Group
from nodeyard.model.words import some
from nodeyard.planning.disruption import removal_order
from nodeyard.planning.disruption.rolling.markets import SpotShare
from nodeyard.planning.disruption.shape import Shape
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member, beyond, per_zone
from nodeyard.planning.resolve.desired import Desired


def zones_with_volumes(members: Sequence[Member], desired: Desired, target: int) -> frozenset[str]:
    """The zones in which a new group needs a node, before it takes over from these members."""
    zones = desired.zones.intersection(each.zone for each in members if each.has_volumes)
    # A drained node has no volumes left to show, and a group that is too small must stay too small.
    too_small = len(zones | {each.zone for each in members if each.draining}) > target
    return frozenset() if too_small else zones


def warn_of_volumes_left_behind(
    draft: Draft, retiring: Sequence[Member], desired: Desired, target: int
) -> None:
    """A blue/green goes ahead without the zones that its new group cannot have."""
    zones = {each.zone for each in retiring if each.has_volumes}
    if stranded := zones - desired.zones:
        _warn_of_stranded(draft, stranded)
    if len(kept := zones & desired.zones) > target:
        draft.warn(f"the pool will have too few nodes for {some(sorted(kept))}, where its pods have volumes")


def _warn_of_stranded(draft: Draft, zones: set[str]) -> None:
    draft.warn(f"the pool will have no node in {some(sorted(zones))}, where its pods have volumes")


@dataclass(frozen=True)
class Strays:
    """New members that have to be replaced in their turn."""

    reasons: Mapping[str, str] = field(default_factory=dict)  # By instance id.
    surge: frozenset[str] = frozenset()  # Those that are to end the surge, and get no successor.


@dataclass(frozen=True, kw_only=True)
class Survey:
    """Where the active group's nodes are, and where they should be."""

    old: Sequence[Member]
    staying: Sequence[Member]
    retiring: Sequence[Member]  # The members of the groups that it takes over from.
    shape: Shape
    vacancies: Sequence[str]  # The zone of each successor that is still to be launched.

    lacking: int
    """In how many zones a new group still needs a node. Until it has them, its surplus stays."""

    @property
    def members(self) -> list[Member]:
        return [*self.old, *self.staying]


class ZoneBalance:
    """One pass over the active group."""

    def __init__(
        self, desired: Desired, group: Group, target: int, retiring: Sequence[Member], share: SpotShare
    ) -> None:
        self._desired = desired
        self._record = group.stored.zones
        self._surge = group.stored.surge
        self._can_aim = not group.capabilities.run_by_eks
        self._target = target
        self._retiring = retiring
        self._share = share

    def strays(self, old: Sequence[Member], staying: Sequence[Member]) -> Strays:
        # A shrink may give an up-to-date member's place to a volume's zone. The plan that is approved has to
        # show that, and it is made before anything is recorded.
        shrinks = self._can_aim and bool(old) and len(old) + len(staying) > self._target
        if self._retiring or not (self._record or shrinks):
            return Strays()
        shape = self._shape(old, staying)
        if (misplaced := self._misplaced(shape, staying)) or not self._record:
            return Strays(misplaced)
        new = [each for each in staying if not each.outdated]
        extra = self._share.beyond_share(new, per_zone(staying) - Counter(shape.counts))
        why = "it was launched for the surge, beyond its market's share"
        surge = frozenset(each.id for each in extra)
        if extra and not old and _are_settled(staying):
            # One that has volumes can go only once the other market has a node beside it.
            rest = [each for each in staying if each.id not in surge]
            misplaced = self._misplaced(self._shape(extra, rest, surge), rest)
        return Strays({each.id: why for each in extra} | misplaced, surge)

    def survey(
        self, old: Sequence[Member], staying: Sequence[Member], strays: Strays, *, has_successors: bool
    ) -> Survey:
        inherited = zones_with_volumes(self._retiring, self._desired, self._target)
        shape = Shape()
        if inherited:
            inherited = self._with_own_volumes(inherited, old)
            shape = Shape(dict.fromkeys(sorted(inherited), 1), inherited)
        elif (old and not has_successors) or self._awaits_successors(staying):
            surge = strays.surge
            for_market = self._share.kept_for_last([each for each in old if each.id not in surge])
            last = frozenset(each.id for each in (*for_market, *(each for each in old if each.protection)))
            shape = replace(self._shape(old, staying, surge), last=last, surge=surge)
        # A pool that is growing takes its new nodes wherever they can be had.
        all_placed = not inherited and sum(shape.counts.values()) >= self._target
        growing = len(old) + len(staying) < self._target and not all_placed
        vacancies = [] if growing else shape.vacancies(old, staying)
        lacking = len(vacancies) if inherited else int(self._needs_another_try(old, staying, shape))
        if not lacking:
            vacancies += [each.zone for each in self._of_the_wrong_market(self._anchors(staying))]
        return Survey(
            old=old,
            staying=staying,
            retiring=self._retiring,
            shape=shape,
            vacancies=vacancies,
            lacking=lacking,
        )

    def surplus(self, survey: Survey, candidates: Sequence[Member], number: int) -> tuple[list[Member], bool]:
        """Which staying members to remove from a pool that is too large, and whether they may go now."""
        awaited = self._beside_old_volumes(survey.old, candidates)
        if awaited:
            candidates = [each for each in candidates if each not in awaited]
            number = min(number, len(candidates))
        refills = [each for each in self._refills(survey.members) if each in candidates]
        anchors = self._anchors(candidates) or refills
        anchor_ids = {each.id for each in anchors}
        others = [each for each in candidates if each.id not in anchor_ids]
        enough = len(others) >= number
        among = others if enough else candidates
        ids = {each.id for each in among}
        beside = [each for each in survey.staying if each.id not in ids]
        # Otherwise a node of the right market goes, and the group replaces it beside the volume.
        strict_share = self._share.enforced and not self._of_the_wrong_market(anchors)
        spec = self._share.spec
        if self._is_left_from_a_surge():  # The newest were launched for nodes that no longer have to go.
            spec = spec.model_copy(update={"scale_in_order": "Newest"})
        chosen = removal_order.for_scale_in(among, number, spec, beside, strict_share=strict_share)
        if any(each.available for each in chosen):  # The nodes that are kept in its place have to work first.
            awaited = [*awaited, *anchors]
        return chosen, enough and not survey.lacking and all(each.ready for each in awaited)

    def crowded_out(self, survey: Survey) -> list[Member]:
        """The staying members that keep an old one from getting its successor."""
        if self._retiring or not (self._record and survey.old and _are_settled(survey.staying)):
            return []
        return survey.shape.crowded_out(survey.staying, self._target)

    def warn(self, draft: Draft, survey: Survey, surplus: Sequence[Member], due: Sequence[Member]) -> None:
        zones, leaving = self._desired.zones, {each.id for each in surplus}
        kept = zones.intersection(each.zone for each in survey.members if each.id not in leaving)
        if survey.old and survey.shape.counts:
            kept = frozenset(survey.shape.counts)
        if stranded := {each.zone for each in (*surplus, *due) if each.has_volumes} - kept:
            _warn_of_stranded(draft, stranded)
        counts = per_zone(survey.members)
        sizes = [counts[zone] for zone in zones]
        at_rest = counts.total() == self._target and not self._record and not self._desired.as_is
        uneven = max(sizes, default=0) - min(sizes, default=0) > 1
        if at_rest and uneven and not self._desired.pool.spec.autoscale:
            spread = ", ".join(f"{counts[zone]} in {zone}" for zone in sorted(zones))
            draft.warn(f"its nodes are uneven over the zones ({spread}), and a rollout keeps them so")

    def vacated_subnets(self, old: Sequence[Member], failed: Sequence[Member]) -> set[str]:
        """The subnets that a hold must keep, although their node is down or has made way for the canary."""
        working = [each.instance for each in old if each.ready]
        versions = {each.template for each in working}
        moving = any(each.subnet_id not in self._desired.subnet_ids for each in working)
        # Any other node that is down may be left from an earlier edit, and may never have worked.
        kept = [
            each.instance
            for each in old
            if each.ready or each.has_volumes or (each.instance.template in versions and not moving)
        ]
        subnets = {each.subnet_id for each in kept if each.listed}
        if self._record:
            subnets.update(filter(self._record.has_worked, self._desired.subnet_ids))
        # Volumes wait in their zone, so its subnet gets the benefit of the doubt if the version is new too.
        if self._record and not moving and any(each.instance.template not in versions for each in failed):
            awaited = self._record.pinned_zones - {each.zone for each in kept}
            subnets |= {each.id for each in self._desired.subnets if each.zone in awaited}
        return subnets - {each.subnet_id for each in working}

    def _misplaced(self, shape: Shape, staying: Sequence[Member]) -> dict[str, str]:
        why = f"its place is needed in {some(sorted(shape.pinned))}, where pods have volumes"
        return {each.id: why for each in shape.misplaced(staying, self._target) if not each.outdated}

    def _with_own_volumes(self, inherited: frozenset[str], old: Sequence[Member]) -> frozenset[str]:
        """A new group that is outdated halfway also keeps the zones of the volumes that it has taken over."""
        awaited = self._record.pinned_zones if self._record else set()
        # A volume that is on its way from one node to the next shows on neither.
        moving = awaited.intersection(each.zone for each in (*old, *self._retiring) if each.draining)
        own = {each.zone for each in old if each.has_volumes or each.zone in moving}
        further = sorted((own & self._desired.zones) - inherited)
        return inherited.union(further[: self._target - len(inherited)])

    def _beside_old_volumes(self, old: Sequence[Member], staying: Sequence[Member]) -> list[Member]:
        """Where launches cannot be aimed, only nodes in other zones than these can be spared."""
        zones = {each.zone for each in old if each.has_volumes or each.draining}
        return [] if self._can_aim else [each for each in staying if each.zone in zones]

    def _is_left_from_a_surge(self) -> bool:
        """Whether the pool is too large although its size has not been lowered."""
        recorded = sum(self._record.per_zone.values()) if self._record else None
        return not self._retiring and (self._surge.target if self._surge else recorded) == self._target

    def _awaits_successors(self, staying: Sequence[Member]) -> bool:
        """Whether the recorded zones still matter, although no old member is left."""
        short = bool(self._record) and len(staying) < self._target
        return short or not all(each.ready for each in self._refills(staying))

    def _refills(self, members: Sequence[Member]) -> list[Member]:
        """In a pool that a surge has left too large: the lone members of zones where volumes are waiting.

        No volume shows on such a member yet, so it would pass for the surplus.
        """
        if not (self._record and len(members) > self._target and self._is_left_from_a_surge()):
            return []
        present = per_zone(members)
        alone = [
            each for each in members if each.zone in self._record.pinned_zones and present[each.zone] == 1
        ]
        too_many = self._share.above_share(alone)
        return [each for each in alone if each.instance.spot not in too_many]

    def _needs_another_try(self, old: Sequence[Member], staying: Sequence[Member], shape: Shape) -> bool:
        """Whether EKS has launched a successor, but in no zone where the pods with volumes could use it."""
        present = per_zone([*old, *staying])
        if self._can_aim or present.total() <= self._target or not old or any(each.draining for each in old):
            return False
        return all(each.has_volumes and present[each.zone] <= shape.counts.get(each.zone, 0) for each in old)

    def _anchors(self, new: Sequence[Member]) -> list[Member]:
        """A new group's best node in each zone where the old one has volumes."""
        zones = {each.zone for each in self._retiring if each.has_volumes or each.draining}
        too_many = self._share.above_share(new)
        best_last = sorted(
            new,
            key=lambda each: (each.instance.spot not in too_many, each.available, each.has_volumes, each.id),
        )
        return list({each.zone: each for each in best_last if each.zone in zones}.values())

    def _of_the_wrong_market(self, anchors: Sequence[Member]) -> list[Member]:
        too_many = self._share.above_share(anchors) if len(anchors) <= self._target else set()
        return [each for each in anchors if each.instance.spot in too_many]

    def _shape(self, old: Sequence[Member], staying: Sequence[Member], surge: Collection[str] = ()) -> Shape:
        """`surge` are the ids of the old members that are to end the surge."""
        record, present = self._record, per_zone([*old, *staying])
        pinned = {each.zone for each in old if each.has_volumes}
        if record:
            # Volumes are detached by the drain, and wait for a working node in their zone from then on.
            filled = per_zone([*old, *(each for each in staying if each.ready)])
            vacated = {*(Counter(record.per_zone) - filled), *(each.zone for each in old if each.draining)}
            pinned |= record.pinned_zones & vacated
        if not self._can_aim:  # A successor's volumes must not earn its zone a second place.
            successors = beyond([*old, *staying], self._target)
            staying = [replace(each, node=None) if each in successors else each for each in staying]
        # These go last, so until then they stand in for old members, in whichever zone they have arrived.
        stand_ins = [each for each in old if each.id in surge]
        others = [each for each in old if each.id not in surge]
        recorded = Shape(record.per_zone if record else present, frozenset(pinned))
        shape = recorded.fitted(others, [*staying, *stand_ins], self._desired.zones, self._target)
        if stand_ins and not others and _are_settled(staying):
            # It is their turn, so their places go to those that arrived elsewhere.
            return shape.fitted(stand_ins, staying, self._desired.zones, self._target)
        return shape


def _are_settled(members: Sequence[Member]) -> bool:
    """A member that is still starting may yet turn out to be the one that should end the surge."""
    return all(each.ready and each.instance.listed for each in members)
