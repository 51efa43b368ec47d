"""Launching each successor in the zone that needs it."""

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
from nodeyard.planning.disruption.rolling import unaimed
from nodeyard.planning.disruption.rolling.markets import SpotShare, Termination
from nodeyard.planning.disruption.rolling.zones import Survey
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member, per_zone
from nodeyard.planning.pools.base import Driver, Sizing
from nodeyard.planning.resolve.desired import Desired
from nodeyard.state.records import Zones

_PATIENCE = 10  # A launch failure that is seen sooner may be an earlier launch's.
_RETRY_AFTER = 300


class Steering:
    """One pass over the active group. Call `steer` before it is resized, and `release` after its removals."""

    def __init__(
        self, draft: Draft, desired: Desired, driver: Driver[Any], survey: Survey, share: SpotShare
    ) -> None:
        self._draft = draft
        self._desired = desired
        self._driver = driver
        self._survey = survey
        self._share = share
        self._record: Zones | None = driver.group.stored.zones
        self.keeps_record = False  # The rollout is put off, and will go on from what it recorded.
        self._is_narrowed = False  # The group is left only the zones of the successors that are awaited.

    def steer(
        self, sizing: Sizing, terminations: Sequence[Termination], marked: Sequence[Member]
    ) -> tuple[Sizing, Sequence[Termination]]:
        """Aim the coming launches. Returns the sizing and the terminations to go by."""
        survey, shape = self._survey, self._survey.shape
        if survey.lacking:
            sizing = replace(sizing, extra=max(sizing.extra, self._grown_size(sizing.target) - sizing.target))
        if shape.counts:
            record = Zones.of(shape.counts, shape.pinned, self._desired.subnet_ids)
            self._write(record.having_worked(self._proven_subnets()), sizing.cause)
        if marked or not survey.vacancies:  # The successor of an interrupted node cannot wait for a zone.
            return sizing, terminations
        if self._driver.group.capabilities.own_scaling_group:
            return self._aim_group(sizing, terminations)
        return replace(sizing, placement=Placement(tuple(survey.vacancies), shape.pinned)), terminations

    def release(self, cause: Change | None) -> None:
        """The group has all of its subnets whenever no successor is awaited, so that scaling finds them."""
        if self._record and not self._is_narrowed:
            self._driver.launch_in(self._desired, self._desired.zones, lambda: self._change(cause))
        if not self._survey.shape.counts:
            self._write(None, cause)

    def _proven_subnets(self) -> list[str]:
        """Where a node may go before its successor, nothing else will show that its subnet has worked."""
        if self._record:
            return list(filter(self._record.has_worked, self._desired.subnet_ids))
        if not self._desired.pool.spec.rollout.max_unavailable:
            return []
        ready = {each.instance.subnet_id for each in self._survey.old if each.ready}
        return [each for each in self._desired.subnet_ids if each in ready]

    def _grown_size(self, target: int) -> int:
        """The size that a new group needs to get a node beside each volume. Its surplus goes afterwards."""
        survey, present = self._survey, len(self._survey.members)
        if not self._driver.group.capabilities.run_by_eks:
            return present + survey.lacking
        if not unaimed.is_fully_grown(survey, self._desired.zones, target):
            return present + 1
        if not any(each.draining for each in survey.staying):  # That one makes room for another try.
            self._stall(survey.vacancies, "EKS puts its nodes elsewhere; the next apply tries again")
        return present

    def _aim_group(
        self, sizing: Sizing, terminations: Sequence[Termination]
    ) -> tuple[Sizing, Sequence[Termination]]:
        """Leave the group only the successors' zones. What it could not be trusted to place waits a pass."""
        members = self._survey.members
        safe, wanted = self._safe_terminations(sizing, terminations)
        if not wanted:
            return sizing, safe

        if failure := self._lasting_failure():
            tried = wanted[: max(1, sizing.capacity - len(members))]
            if not self._survey.shape.pinned.issuperset(tried):
                return sizing, terminations  # No volume is waiting there, so any zone will do.
            if failure.shortage:
                self._stall(tried, failure.message)
                if len(members) >= sizing.target:  # Without the surge, the group can have its subnets back.
                    return replace(sizing, extra=self._share.least_extra(members)), ()

        self._is_narrowed = True
        self._warn_of_narrowed_group()
        self._driver.launch_in(self._desired, set(wanted), lambda: self._change(sizing.cause))
        if self._draft.elapsed(Timer.ZONE, self._newest_arrival):
            self._draft.wait(f"{self._driver} to launch in {some(sorted(set(wanted)))}", 5)
        if not safe and (launches := _launches_that_fit(wanted, per_zone(members))) < len(wanted):
            sizing = replace(sizing, extra=max(0, len(members) + launches - sizing.target))
        return sizing, safe

    def _warn_of_narrowed_group(self) -> None:
        """Warn that the group has only some of its zones, since a command that ends now leaves it so."""
        group = self._driver.group
        zones = {each.zone for each in self._desired.subnets if each.id in group.subnet_ids}
        if self._record and zones and zones < self._desired.zones:
            self._draft.warn(
                f"{self._driver} launches only in {some(sorted(zones))}, also when it is scaled up, "
                "until its rollout goes on"
            )

    def _safe_terminations(
        self, sizing: Sizing, terminations: Sequence[Termination]
    ) -> tuple[Sequence[Termination], Sequence[str]]:
        """As many terminations as leave the group no wrong zone to choose, and the zones it then launches in.

        AWS may launch after any of the terminations, so each state on the way has to be safe.
        """
        nodes = per_zone(self._survey.members)
        states = [(nodes, sizing.capacity - nodes.total())]  # The nodes, and how many launches are due.
        for each in terminations:
            nodes = nodes - per_zone([each.member])
            states.append((nodes, each.capacity - nodes.total()))
        while True:
            _, due_at_end = states[-1]
            wanted = self._survey.vacancies[: max(0, due_at_end)]
            fits = all(_launches_that_fit(wanted, nodes) >= min(due, len(wanted)) for nodes, due in states)
            if fits or len(states) == 1:
                return terminations[: len(states) - 1], wanted
            states.pop()

    @property
    def _newest_arrival(self) -> str:
        """The wait for a zone is timed by this, so that it starts afresh with each arrival."""
        staying = self._survey.staying
        newest = max(staying, key=lambda each: (each.instance.launched_at, each.id), default=None)
        return newest.id if newest else ""

    def _lasting_failure(self) -> LaunchFailure | None:
        """The launch failure, once the zone has been awaited for long enough.

        The timer is dropped now and then, so that the operator tries the zone again.
        """
        waited = self._draft.elapsed(Timer.ZONE, self._newest_arrival)
        if waited < _RETRY_AFTER:
            self._draft.timer(Timer.ZONE, self._newest_arrival)
        return self._driver.launch_failure() if waited > _PATIENCE else None

    def _stall(self, zones: Sequence[str], why: str) -> None:
        message = f"cannot get a node in {some(sorted(set(zones)))}, where pods have volumes: {why}"
        self._draft.mark_stalled(Unfinished(message, reason="NoCapacity"))

    def _write(self, record: Zones | None, cause: Change | None) -> None:
        if record != self._record and not (self.keeps_record or self._driver.group.capabilities.run_by_eks):
            self._driver.record_zones(self._change(cause), record)
            self._record = record

    def _change(self, cause: Change | None) -> Change:
        found = cause or next((each for each in self._draft.changes if each.subject == "zones"), None)
        summary = f"finish keeping the zones of {self._driver}"
        return found or self._draft.change("update", "zones", summary, routine=True)


def _launches_that_fit(wanted: Sequence[str], present: Counter[str]) -> int:
    """How many of these launches Auto Scaling can be given at once.

    It fills the emptiest of its zones first, so one more might go to a zone that has all it should get.
    """
    level = min((present[zone] + number for zone, number in Counter(wanted).items()), default=0)
    return sum(max(0, level - present[zone]) for zone in set(wanted))
