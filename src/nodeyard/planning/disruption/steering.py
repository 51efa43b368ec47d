"""Keeping a pool's shape while its nodes are replaced: where successors are launched, and which nodes go.

A zone's count is recorded when a rollout begins, since the nodes no longer tell it once one has gone.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nodeyard.errors import Unfinished
from nodeyard.model.actions import Placement
from nodeyard.model.memory import Timer
from nodeyard.model.plan import Change
from nodeyard.model.resources import LaunchFailure
from nodeyard.model.words import some
from nodeyard.planning.disruption import removal_order, shape
from nodeyard.planning.disruption.markets import SpotShare, Termination
from nodeyard.planning.disruption.shape import Shape
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member, per_zone
from nodeyard.planning.pools.base import Driver, Sizing
from nodeyard.planning.resolve.desired import Desired
from nodeyard.state.records import Zones

_PATIENCE = 10  # A launch failure that is seen sooner may be an earlier launch's.
_RETRY_AFTER = 300


def zones_with_volumes(members: Sequence[Member], desired: Desired, target: int) -> frozenset[str]:
    """The zones in which a new group needs a node, before it takes over from these members."""
    zones = desired.zones.intersection(each.zone for each in members if each.has_volumes)
    # A drained node has no volumes left to show, and a group that is too small must stay too small.
    too_small = len(zones | {each.zone for each in members if each.draining}) > target
    return frozenset() if too_small else zones


class Steering:
    """One pass over the active group. `retiring` are the members of the groups that it takes over from."""

    def __init__(
        self,
        draft: Draft,
        desired: Desired,
        driver: Driver[Any],
        target: int,
        retiring: Sequence[Member],
        share: SpotShare,
    ) -> None:
        self._draft = draft
        self._desired = desired
        self._driver = driver
        self._target = target
        self._retiring = retiring
        self._share = share
        self._spec = desired.pool.spec
        self._record: Zones | None = driver.group.stored.zones
        self._inherited = zones_with_volumes(retiring, desired, target)
        self._vacancies: list[str] = []
        self._launching_in: frozenset[str] = frozenset()
        self._old: Sequence[Member] = ()
        self._staying: Sequence[Member] = ()
        self._surge: frozenset[str] = frozenset()
        self.shape = Shape()

    # Which nodes go.

    def strays(self, old: Sequence[Member], staying: Sequence[Member]) -> dict[str, str]:
        """The new members that have to be replaced in their turn, each with the reason."""
        if not self._record or self._retiring:
            return {}
        fitted, new = self._fit(old, staying), [each for each in staying if not each.outdated]
        needed = some(sorted(fitted.pinned))
        found = {
            each.id: f"its place is needed in {needed}, where pods have volumes"
            for each in fitted.misplaced(staying, self._target)
            if not each.outdated
        }
        extra = self._share.beyond_share(new, per_zone(staying) - Counter(fitted.counts))
        self._surge = frozenset(each.id for each in extra if not found)
        return found or {
            each.id: "it was launched for the surge, beyond its market's share" for each in extra
        }

    def survey(self, old: Sequence[Member], staying: Sequence[Member], *, succeeded: bool) -> None:
        """Work out the shape, for everything below. `succeeded` says that the successors exist."""
        self._old, self._staying = old, staying
        if self._inherited:
            self.shape = Shape(dict.fromkeys(sorted(self._inherited), 1), self._inherited)
        elif (old and not succeeded) or (self._record and len(staying) < self._target):
            last = [
                *(each for each in old if each.protection),
                *self._share.kept_for_last([each for each in old if each.id not in self._surge]),
            ]
            self.shape = replace(
                self._fit(old, staying), last=frozenset(each.id for each in last), surge=self._surge
            )
        # A pool that is growing takes its new nodes wherever they can be had.
        if len(self._members) >= self._target or (
            not self._inherited and sum(self.shape.counts.values()) >= self._target
        ):
            self._vacancies = self.shape.vacancies(old, staying)

    @property
    def lacking(self) -> int:
        """In how many zones a new group still needs a node. Until it has them, its surplus stays."""
        return len(self._vacancies) if self._inherited else 0

    def surplus(self, candidates: Sequence[Member], number: int) -> tuple[list[Member], bool]:
        """Which staying members to remove from a pool that is too large, and whether they may go now."""
        needed = {each.zone for each in self._retiring if each.has_volumes or each.draining}
        by_use = sorted(candidates, key=lambda each: (each.available, each.has_volumes, each.id))
        anchors = {each.zone: each.id for each in by_use if each.zone in needed}.values()
        enough = len(candidates) - len(anchors) >= number
        among = {each.id: each for each in candidates if not (enough and each.id in anchors)}
        beside = [each for each in self._staying if each.id not in among]
        chosen = removal_order.for_scale_in(
            list(among.values()), number, self._spec, beside, strict_share=self._share.enforced
        )
        return chosen, enough and not self.lacking

    # Where their successors are launched.

    def steer(
        self, sizing: Sizing, terminations: Sequence[Termination], marked: Sequence[Member]
    ) -> tuple[Sizing, Sequence[Termination]]:
        """Aim the coming launches. Returns the sizing and terminations to go by. Call `release` after."""
        capabilities = self._driver.group.capabilities
        if self.lacking:
            sizing = replace(sizing, extra=max(sizing.extra, self._grown_size() - self._target))
        if self.shape.counts:
            self._write(
                Zones.of(self.shape.counts, self.shape.pinned, self._desired.subnet_ids), sizing.cause
            )
        if marked or not self._vacancies:  # The successor of an interrupted node cannot wait for a zone.
            return sizing, terminations
        if capabilities.own_scaling_group:
            return self._aim_group(sizing, terminations)
        return replace(sizing, placement=Placement(tuple(self._vacancies), self.shape.pinned)), terminations

    def release(self, cause: Change | None) -> None:
        """The group has all of its subnets whenever no successor is awaited, so that scaling finds them."""
        if self._record and not self._launching_in:
            self._driver.launch_in(self._desired, self._desired.zones, lambda: self._change(cause))
        if not self.shape.counts:
            self._write(None, cause)

    def warn(self, surplus: Sequence[Member], due: Sequence[Member]) -> None:
        draft, zones = self._draft, self._desired.zones
        leaving = {each.id for each in surplus}
        kept = zones.intersection(each.zone for each in self._members if each.id not in leaving)
        if self._old and self.shape.counts:
            kept = frozenset(self.shape.counts)
        losing = [*surplus, *due, *(each for each in self._retiring if each.zone not in zones)]
        if stranded := sorted({each.zone for each in losing if each.has_volumes} - kept):
            draft.warn(f"the pool will have no node in {some(stranded)}, where its pods have volumes")
        counts = per_zone(self._members)
        sizes = [counts[zone] for zone in zones]
        at_rest = counts.total() == self._target and not self._record and not self._desired.as_is
        if at_rest and max(sizes, default=0) - min(sizes, default=0) > 1:
            spread = ", ".join(f"{counts[zone]} in {zone}" for zone in sorted(zones))
            draft.warn(f"its nodes are uneven over the zones ({spread}), and a rollout keeps them so")

    @property
    def _members(self) -> list[Member]:
        return [*self._old, *self._staying]

    def _fit(self, old: Sequence[Member], staying: Sequence[Member]) -> Shape:
        record, present = self._record, per_zone([*old, *staying])
        pinned = {each.zone for each in old if each.has_volumes}
        if record:
            # Volumes are detached by the drain, and wait for a node in their zone from then on.
            vacated = {*(Counter(record.per_zone) - present), *(each.zone for each in old if each.draining)}
            pinned |= record.pinned_zones & vacated
        recorded = Shape(record.per_zone if record else present, frozenset(pinned))
        return recorded.fitted(old, staying, self._desired.zones, self._target)

    def _grown_size(self) -> int:
        """A new group grows until it has a node beside each volume. Its surplus is removed afterwards."""
        present = len(self._members)
        if not self._driver.group.capabilities.run_by_eks:
            return present + self.lacking
        # EKS's group cannot be aimed, but it launches into an empty zone unless that has no capacity.
        if present < len(self._retiring) + len(self._desired.zones) - 1:
            return present + 1
        self._stall(self._vacancies, "EKS puts its nodes elsewhere; raise the pool's size to try again")
        return present

    def _aim_group(
        self, sizing: Sizing, terminations: Sequence[Termination]
    ) -> tuple[Sizing, Sequence[Termination]]:
        """Leave the group only the successors' zones. What it could not be trusted to place waits a pass."""
        # AWS may launch after any of the terminations, so each state on the way has to be safe.
        left = per_zone(self._members)
        states = [(left, sizing.capacity - left.total())]
        for each in terminations:
            left = left - per_zone([each.member])
            states.append((left, each.capacity - left.total()))
        for number in range(len(terminations), -1, -1):
            wanted = self._vacancies[: max(0, states[number][1])]
            if all(
                shape.launches_that_fit(wanted, nodes) >= min(due, len(wanted))
                for nodes, due in states[: number + 1]
            ):
                break
        now = terminations[:number]
        if not wanted:
            return sizing, now
        failure, tried = self._lasting_failure(), wanted[: max(1, states[0][1])]
        if failure and not self.shape.pinned.issuperset(tried):
            return sizing, terminations
        if failure and failure.shortage:
            self._stall(tried, failure.message)
            if len(self._members) >= self._target:  # Without the surge, the group can have its subnets back.
                return replace(sizing, extra=self._share.least_extra(self._members)), ()
        self._launching_in = frozenset(wanted)
        self._driver.launch_in(self._desired, self._launching_in, lambda: self._change(sizing.cause))
        if self._draft.elapsed(Timer.ZONE, self._awaited_since):
            self._draft.wait(f"{self._driver} to launch in {some(sorted(self._launching_in))}", 5)
        if not now and (fit := shape.launches_that_fit(wanted, states[0][0])) < len(wanted):
            sizing = replace(sizing, extra=max(0, len(self._members) + fit - self._target))
        return sizing, now

    @property
    def _awaited_since(self) -> str:
        """The newest member, so that the wait starts afresh with each arrival."""
        newest = max(self._staying, key=lambda each: (each.instance.launched_at, each.id), default=None)
        return newest.id if newest else ""

    def _lasting_failure(self) -> LaunchFailure | None:
        """The timer is dropped now and then, so that the operator tries the zone again."""
        waited = self._draft.elapsed(Timer.ZONE, self._awaited_since)
        if waited < _RETRY_AFTER:
            self._draft.timer(Timer.ZONE, self._awaited_since)
        return self._driver.launch_failure() if waited > _PATIENCE else None

    def _stall(self, zones: Sequence[str], why: str) -> None:
        message = f"cannot get a node in {some(sorted(set(zones)))}, where pods have volumes: {why}"
        self._draft.mark_stalled(Unfinished(message, reason="NoCapacity"))

    def _write(self, record: Zones | None, cause: Change | None) -> None:
        if record != self._record and not self._driver.group.capabilities.run_by_eks:
            self._driver.record_zones(self._change(cause), record)
            self._record = record

    def _change(self, cause: Change | None) -> Change:
        found = cause or next((each for each in self._draft.changes if each.subject == "zones"), None)
        summary = f"finish keeping the zones of {self._driver}"
        return found or self._draft.change("update", "zones", summary, routine=True)
