"""Blue/green: a group that cannot become what the spec asks for is retired, once a new one is Ready."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nodeyard.errors import Refused
from nodeyard.model.plan import Change, Difference, NodeReport
from nodeyard.model.words import count, some
from nodeyard.planning import blocks
from nodeyard.planning import members as membership
from nodeyard.planning.disruption import removal_order
from nodeyard.planning.disruption.blue_green import standing_by
from nodeyard.planning.disruption.blue_green.retirement import Retirement
from nodeyard.planning.disruption.budget import Budget
from nodeyard.planning.disruption.reasons import Reason
from nodeyard.planning.disruption.rolling.zones import zones_with_volumes
from nodeyard.planning.disruption.shape import Shape
from nodeyard.planning.disruption.stage import Candidates, Stage
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.resolve.desired import Desired

_METHOD = "blue/green: the new group is Ready before the old one is drained, and reverting the spec backs out"
_RECLAIMED = "its capacity block is ending, so its nodes are drained at once, whether or not others are Ready"


def report_deferral(draft: Draft, stage: Stage, desired: Desired, driver: Driver[Any]) -> bool:
    """Whether the policy puts off replacing this group. If so, the plan says what it waits for."""
    if _is_emptied(desired) or _is_reclaimed(draft, driver):
        return False
    members = membership.of(draft, driver.group)
    if deferral := stage.deferral(Candidates(driver, Reason.RETIRED, members)):
        fields = some(each.field for each in _differences(desired, driver))
        nodes = count(len(members), "node")
        draft.notice(f"{driver} and its {nodes} will be replaced {deferral.when}, to change {fields}")
    return deferral is not None


def _differences(desired: Desired, driver: Driver[Any]) -> list[Difference]:
    old, new = driver.draft.name, desired.pool.name
    return driver.immutable_changes(desired) if old == new else [Difference("name", old, new)]


def _is_emptied(desired: Desired) -> bool:
    """Whether the spec asks for no nodes. None then gets a successor, so nothing is put off or paced."""
    return desired.pool.spec.size.desired == 0


def _is_reclaimed(draft: Draft, driver: Driver[Any]) -> bool:
    """Whether all its nodes are in a capacity block that is ending, so that they can wait for nothing."""
    live = driver.group.live
    return bool(live) and all(blocks.is_ending(draft, each.capacity_block) for each in live)


class BlueGreen:
    """One pass over the groups of a pool that have to go. Usually there are none."""

    def __init__(
        self, draft: Draft, stage: Stage, desired: Desired, old: Sequence[Driver[Any]], target: int
    ) -> None:
        self._draft = draft
        self._stage = stage
        self._desired = desired
        self._old = [Retirement(draft, stage, driver) for driver in old]
        shape = Shape(pinned=zones_with_volumes(self.members, desired, target))
        self._budget = replace(Budget.of(desired.pool.spec.rollout, target), shape=shape)

    def propose(self, *, has_successor: bool) -> Change | None:
        """The first of the changes that this adds to the plan."""
        for each in self._old:
            driver, state = each.driver, each.driver.group.state
            self._refuse_to_lose_attachments(driver)
            driver.warn_of_replacement(self._desired)
            # A failure is over once another group has taken the spec. One that is kept as it is has not.
            if state == "failed" and (not has_successor or self._desired.as_is):
                self._stage.note_blocked()
            unneeded = _is_emptied(self._desired) or (not has_successor and self._can_go_first(each))
            reclaimed = _is_reclaimed(self._draft, driver)
            method = _RECLAIMED if reclaimed else _METHOD
            each.propose(
                Reason.DELETED if unneeded or reclaimed else Reason.RETIRED,
                "replace",
                _differences(self._desired, driver),
                ["it failed" if state == "failed" else method],
                under_way=has_successor or len(self._old) > 1 or state in ("failed", "deleting"),
                unreplaced=self._unreplaced(each),
            )
        disruptions = [each.disruption for each in self._old if each.disruption]
        if not all(each.has_turn for each in disruptions):
            self._draft.defer_remaining_steps()
        return disruptions[0].change if disruptions else None

    def make_way(self) -> bool:
        """Before the new group is created, a failed one goes, so that a retry never adds a third.

        Returns False if the policy keeps that one for now, so that the new group has to wait as well.
        """
        in_the_way = [
            each for each in self._old if each.driver.group.state == "deleting" or self._can_be_spared(each)
        ]
        for each in self._old:
            if each in in_the_way:
                each.proceed(self._budget)
                if each.disruption:
                    self._draft.defer_remaining_steps()
            else:
                each.keep_in_service()
        return all(each.disruption for each in in_the_way)

    def retire(self, successors: Sequence[Member]) -> None:
        staying = [member for member in successors if not member.marked_for_removal]
        # The new group keeps a node in each of these zones, even if that is more than its size.
        kept = {member.zone for member in self.members if member.has_volumes or member.draining}
        kept &= {member.zone for member in staying}
        budget = replace(self._budget, surplus_goes_last=len(kept) > self._budget.target)
        for each in self._old:
            if each.disruption:
                each.proceed(budget, staying)
            else:
                standing_by.plan(
                    self._draft, self._stage, self._desired, each.driver, each.members, self._budget, staying
                )

    @property
    def members(self) -> list[Member]:
        return [member for each in self._old for member in each.members]

    @property
    def standing_by(self) -> list[Driver[Any]]:
        """Those that the policy keeps in service for now."""
        return [each.driver for each in self._old if not each.disruption]

    def reports(self) -> list[NodeReport]:
        return [replace(member, outdated="its group is being replaced").report() for member in self.members]

    def _unreplaced(self, retirement: Retirement) -> list[Member]:
        members = [] if retirement.driver.group.state == "deleting" else retirement.members
        members = [each for each in members if not each.instance.held]
        return removal_order.for_scale_in(
            members, len(members) - self._budget.target, self._desired.pool.spec
        )

    def _can_go_first(self, retirement: Retirement) -> bool:
        """A failed group's working nodes may have pods, so they wait for the policy as any others do."""
        works = any(member.ready for member in retirement.members)
        return self._can_be_spared(retirement) and not (works and self._stage.deferral_of(Reason.RETIRED))

    def _can_be_spared(self, retirement: Retirement) -> bool:
        if retirement.driver.group.state != "failed":
            return False
        if not any(member.ready for member in retirement.members):
            return True
        working = (each for each in self._old if each.driver.group.state not in ("failed", "deleting"))
        # An older failed group stays while its nodes are needed. Without this, each retry would add one.
        failed = (
            each
            for each in self._old[: self._old.index(retirement)]
            if each.driver.group.state == "failed" and not self._can_be_spared(each)
        )
        left = [member for each in (*working, *failed) for member in each.members if member.available]
        # Pods get to a failed group's nodes as to any others, and their volumes tie them to those zones.
        needed = self._budget.shape.pinned & {each.zone for each in retirement.members if each.has_volumes}
        return len(left) >= self._budget.target and needed <= {member.zone for member in left}

    def _refuse_to_lose_attachments(self, driver: Driver[Any]) -> None:
        group = driver.group
        lost = {*group.target_group_arns, *group.load_balancer_names} - set(
            self._desired.pool.spec.target_group_arns
        )
        if lost and group.state != "deleting":
            message = f"replacing {driver} would lose {some(sorted(lost))}, which is attached to it"
            self._draft.refuse(Refused(f"{message}; detach that first", reason="AttachmentWouldBeLost"))
