"""Retiring a group: keep it from growing, drain its nodes, then delete it whole.

Drained nodes stay until the end, so backing out costs no more than an uncordon.
"""

from collections.abc import Sequence
from typing import Any

from nodeyard.model.plan import Change, Difference, Verb
from nodeyard.model.words import count, some
from nodeyard.planning import members as membership
from nodeyard.planning.disruption import marks
from nodeyard.planning.disruption.budget import Budget
from nodeyard.planning.disruption.reasons import Reason
from nodeyard.planning.disruption.stage import Candidates, Disruption, Stage
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver


class Retirement:
    def __init__(self, draft: Draft, stage: Stage, driver: Driver[Any]) -> None:
        self._draft = draft
        self._stage = stage
        self.driver = driver
        self.members = membership.of(draft, driver.group) + membership.terminating(draft, driver.group)
        self.disruption: Disruption | None = None

    def propose(
        self,
        reason: Reason,
        verb: Verb,
        differences: Sequence[Difference] = (),
        details: Sequence[str] = (),
        *,
        under_way: bool = False,
        unreplaced: Sequence[Member] = (),
    ) -> None:
        """`unreplaced` are the members that get no successor, because the pool shrinks."""
        word = "delete" if verb == "remove" else verb
        removed = {member.id for member in unreplaced}
        # A node that a hook holds is on its way out already, so it gets no successor.
        shown = [member for member in self.members if verb == "remove" or not member.instance.held]
        rest = [member for member in shown if member.id not in removed]
        share = f"{len(rest)} of " if removed else ""
        summary = f"{word} {self.driver} and {share}its {count(len(shown), 'node')}"
        change = Change(
            verb, "group", summary, tuple(differences), (*details, *self.driver.deletion_details())
        )
        counted = rest if len(rest) < len(self.members) else None
        candidates = self._stage.admitted(
            Candidates(self.driver, reason, self.members, under_way, counted=counted)
        )
        self.disruption = self._stage.propose(candidates, change) if candidates else None
        if not candidates and (deferral := self._draft.deferral):
            nodes = count(len(self.members), "node")
            self._draft.notice(
                f"{self.driver} and its {nodes} stay beside the new ones, and go {deferral.when}"
            )
        if self.disruption and removed:  # They go with their group, and are only counted here.
            summary, names = f"remove {count(len(removed), 'node')}", some(unreplaced)
            self._stage.propose(
                Candidates(self.driver, Reason.SCALE_IN, (), counted=unreplaced),
                Change("remove", "nodes", summary, details=(names,), routine=True),
            )

    def keep_in_service(self) -> None:
        if self.disruption:
            marks.release(self._draft, self.members, self.disruption.change)

    def proceed(self, budget: Budget, successors: Sequence[Member] = ()) -> None:
        if not self.disruption:  # The policy has put it off, so its nodes serve again.
            self._stage.drain(self.driver, self.members, [], budget, staying=successors)
            return
        if self.driver.await_chance_to_delete():
            return
        stage, change = self._stage, self.disruption.change
        drains = stage.drain(
            self.driver, self.members, [self.disruption], budget, staying=successors, cause=change
        )
        self._draft.drained.update(member.id for member, _ in drains.finished)
        skipped = sum(map(stage.drainer.is_skipped, self.members))
        if drains.group_is_empty:
            self.driver.delete(change, drains.clearance)
        elif len(drains.cordoned) > len(drains.finished):
            self.driver.freeze(change)
        elif len(drains.finished) + skipped == len(self.members):
            stage.drainer.report_skipped(self.members)
