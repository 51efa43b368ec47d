"""Nodes that are replaced whether or not they are outdated: the unhealthy, the requested and the expired.

This only says which they are. `update.py` gives them successors as it does for outdated nodes.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from nodeyard.model.actions import Call
from nodeyard.model.plan import Change
from nodeyard.model.words import count, some
from nodeyard.planning import members as membership
from nodeyard.planning.disruption.node_health import load_balancers, usability
from nodeyard.planning.disruption.node_health.repair import Repairs
from nodeyard.planning.disruption.reasons import Reason
from nodeyard.planning.disruption.stage import Candidates, Disruption, Stage
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.resolve.desired import Desired
from nodeyard.state.stored import Stored

_ADJECTIVES = {Reason.UNHEALTHY: "unhealthy ", Reason.REQUESTED: "", Reason.EXPIRED: "expired "}


class SingleNodes:
    """One pass over the active group."""

    def __init__(
        self,
        draft: Draft,
        stage: Stage,
        desired: Desired,
        driver: Driver[Any],
        serving: Sequence[Member],
        target: int,
    ) -> None:
        self._draft = draft
        self._stage = stage
        self._driver = driver
        self._spec = desired.pool.spec
        self.repairs = Repairs(draft, self._spec, driver, serving, target)

        self.members = list(serving)
        """All of `serving`. Those that are to be replaced say why."""

        self._reasons: dict[str, Reason] = {}
        self._strays: Collection[str] = ()
        if target:  # A pool that shrinks to nothing replaces nothing.
            self._add(Reason.UNHEALTHY, self.repairs.due)
            self._add(Reason.REQUESTED, self._requested(serving))
            self._add(Reason.EXPIRED, self._expired(serving))
        if self._reasons:
            self._check_successors(desired, target)

    def due(self, *reasons: Reason) -> list[Member]:
        """For any of these reasons, or for any at all."""
        return [each for each in self.members if self._reasons.get(each.id) in (reasons or _ADJECTIVES)]

    def take_strays(self, strays: Mapping[str, str]) -> None:
        """A successor that came in the wrong zone or market goes for the reason that it was launched for."""
        found = [replace(each, due=strays[each.id]) for each in self.members if each.id in strays]
        if self._reasons:
            self._strays = strays.keys()
            self._add(next(iter(self._reasons.values())), found)
        elif found and self._is_end_of_a_repair():
            self._add(Reason.REQUESTED if self._draft.options.replace else Reason.UNHEALTHY, found)

    def leave_to_rollout(self, members: Sequence[Member]) -> None:
        """A canary that does not work is the rollout's to judge. A repair would only hide its failure."""
        for member in members:
            if self._reasons.get(member.id) is Reason.UNHEALTHY:
                del self._reasons[member.id]

    def propose(self, unreplaced: Collection[str], *, under_way: bool) -> list[Disruption]:
        """`unreplaced` are the ids of members that get no successor. `under_way` is said of the expired."""
        found = []
        for reason, adjective in _ADJECTIVES.items():
            if not (members := self.due(reason)):
                continue
            counted = [each for each in members if each.id not in (*unreplaced, *self._strays)]
            nodes, expired = count(len(counted), f"{adjective}node"), reason is Reason.EXPIRED
            candidates = Candidates(self._driver, reason, members, under_way and expired, counted=counted)
            if deferral := self._stage.deferral(candidates):
                self._draft.notice(f"{nodes} will be replaced {deferral.when}: {members[0].due}")
                if not (in_hand := self._stage.admitted(candidates)):
                    continue
                candidates, nodes = in_hand, count(len(in_hand.members), f"{adjective}node")
            details = (
                (str(members[0].due),) if expired else (some(f"{each}: {each.due}" for each in counted),)
            )
            # The spec or a user has asked for these, so one that comes up in mid-run does not stop the run.
            change = Change("replace", "nodes", f"replace {nodes}", details=details, routine=not expired)
            if disruption := self._stage.propose(candidates, change):
                self._record_requests(disruption)
                found.append(disruption)
        return found

    def _add(self, reason: Reason, members: Sequence[Member]) -> None:
        new = {each.id: each for each in members if each.id not in self._reasons}
        self._reasons |= dict.fromkeys(new, reason)
        self.members = [new.get(each.id, each) for each in self.members]

    def _is_end_of_a_repair(self) -> bool:
        """Whether the surge is left from a repair or a request, whose last step waits for no window.

        A finished rollout would have left no node from before its surge.
        """
        draft, surge = self._draft, self._driver.group.stored.surge
        if not (surge and (self._spec.repair or draft.options.replace)) or draft.paused:
            return False
        earlier = [each for each in self.members if each.instance.launched_at < surge.since]
        return bool(earlier) and not any(each.outdated for each in earlier)

    def _requested(self, serving: Sequence[Member]) -> list[Member]:
        def is_requested(member: Member) -> bool:
            annotated = member.node is not None and member.node.replacement_requested
            return annotated or member.id in asked or member.instance.stored.replace is not None

        asked = self._draft.options.replace
        why = "its replacement was asked for"
        return [
            replace(each, due=why, requested=True, unhealthy_since=self._down_since(each))
            for each in filter(is_requested, serving)
        ]

    def _down_since(self, member: Member) -> float | None:
        """A requested or expired node that is down goes as a repaired one does: after its successor works."""
        if member.ready or (member.node and member.node.ready and not member.unusable):
            return None
        return (member.node.not_ready_since if member.node else None) or self._draft.now

    def _expired(self, serving: Sequence[Member]) -> list[Member]:
        """An outdated node is left to its rollout, which waits for the same things."""
        if not (age := self._spec.max_node_age):
            return []
        draft = self._draft
        expiries = [(each, each.instance.launched_at + age.seconds) for each in serving if not each.outdated]
        for _, at in expiries:
            draft.look_again_at(at)
        now = draft.options.began_at or draft.now
        return [
            replace(each, due=f"older than maxNodeAge ({age})", unhealthy_since=self._down_since(each))
            for each, at in expiries
            if at <= now
        ]

    def _check_successors(self, desired: Desired, target: int) -> None:
        """A successor has to be as usable as the node that it replaces, as in a rollout."""
        new = [each for each in membership.beyond(self.members, target) if each.id not in self._reasons]
        if not new:
            return
        new = usability.check(self._draft, desired, new, self.due())
        if not self._driver.group.capabilities.run_by_eks:
            new = load_balancers.require_health(self._draft, desired, self._driver.group, new)
        checked = {each.id: each for each in new}
        self.members = [checked.get(each.id, each) for each in self.members]

    def _record_requests(self, disruption: Disruption) -> None:
        """The tag is written before a successor is launched, so that any later run finishes the work."""
        for member in disruption.candidates.members:
            if member.id in self._draft.options.replace and member.instance.stored.replace is None:
                name = member.node.name if member.node else member.id
                call = Call.to_store([member.id], Stored(replace=name))
                self._draft.do(disruption.change, f"marked {member} to be replaced", call)
