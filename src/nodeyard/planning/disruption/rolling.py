"""The one rollout: keeps a group at its size with up-to-date nodes, and retires the groups that it replaces.

Nothing records how far it has come. Each pass works out which nodes should be leaving now, and brings
cordons and sizes into line, so resuming and backing out need no code of their own.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nodeyard.model.plan import Change
from nodeyard.model.questions import TargetHealthOf
from nodeyard.model.words import count, some
from nodeyard.planning import members
from nodeyard.planning.disruption import gate, victims
from nodeyard.planning.disruption.arrivals import Arrivals
from nodeyard.planning.disruption.victims import Limits
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template import holds
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver, Sizing
from nodeyard.planning.resolve.desired import Desired

_SERVING = ("healthy", "unused", "unavailable")  # the last two: no load balancer, or no health check


def judge(draft: Draft, desired: Desired, driver: Driver[Any], *, succeeding: bool) -> list[Member]:
    """`succeeding` says that the group is taking over from another."""
    found = [
        replace(
            each, outdated=driver.why_outdated(desired, each), entry=members.entry_of(desired, each.instance)
        )
        for each in members.of(draft, driver.group)
    ]
    if driver.replaces_itself or not (succeeding or any(each.outdated for each in found)):
        return found
    health = [draft.ask(TargetHealthOf(arn)) for arn in driver.group.target_group_arns]
    return [
        replace(each, ready=each.ready and all(group.get(each.id) in _SERVING for group in health))
        if _is_new(desired, each)
        else each
        for each in found
    ]


def _is_new(desired: Desired, member: Member) -> bool:
    """Only a new node has to be a healthy target. An old one still runs pods, so it goes in its turn."""
    hold, source = desired.hold, member.instance.template
    if hold and hold.reason == holds.CANARY:
        return source is not None and (source.id != hold.template or (source.number or 0) > hold.version)
    return not member.outdated


class Rollout:
    """One pass over the group that stays."""

    def __init__(
        self, draft: Draft, desired: Desired, driver: Driver[Any], everyone: list[Member], target: int
    ) -> None:
        self._draft = draft
        self._desired = desired
        self._driver = driver
        self._spec = desired.pool.spec
        self._target = target
        self._doomed = [member for member in everyone if member.doomed]
        serving = [member for member in everyone if not member.doomed]
        unwanted = driver.wants_replaced(desired, serving, target)
        serving = [replace(each, outdated=each.outdated or unwanted.get(each.id)) for each in serving]
        self.everyone = [*serving, *self._doomed]
        self._returning = bool(unwanted)
        self._skipped = gate.skipped(draft, self._spec.rollout, serving)
        self._due = [member for member in serving if self._is_due(member)]
        self._stale = [member for member in self._due if member not in self._skipped]
        stale = {member.id for member in self._stale}
        self._staying = [member for member in serving if member.id not in stale]
        self._new = [member for member in self._staying if not member.outdated]

    def plan(self, *, shield: Change | None = None) -> None:
        """`shield` is the change that another group is being retired for, if any."""
        draft, size = self._draft, self._spec.size
        self._report_held_back()
        replacing = self._replacement()
        limits = self._limits()
        if replacing and not draft.take_turn(self._under_way()):
            self._staying, self._stale = self._staying + self._stale, []
        on_trial = bool(self._stale) and not limits.proven
        arrivals = Arrivals(draft, self._driver, self._spec.rollout.ready_timeout)
        late = f"was not Ready within {self._spec.rollout.ready_timeout}"
        if on_trial and any(map(arrivals.is_late, self._new)) and self._back_out(late):
            return
        leaving = self._leaving(replacing, limits)
        cause = replacing or (leaving[0][0] if leaving else shield)
        draining = {member.id: change for change, chosen in leaving for member in chosen}
        shielded = {
            member.id for member in self._new if member.id not in draining and (self._stale or shield)
        }
        gate.mark(draft, self.everyone, draining, shielded, cause)
        drained = [
            (change, gate.drain(draft, self._spec.rollout, change, chosen)) for change, chosen in leaving
        ]

        sizing = Sizing(size.min, size.max, self._target, self._extra(limits, gone=set()), cause)
        stalled = bool(self._stale or shield) and not draining
        arrivals.expect(self._staying, sizing.capacity, len(self.everyone), stalled=stalled)
        self._driver.scale(self._desired, sizing)
        if on_trial and draft.stuck and draft.stuck.reason == "LaunchFailed":
            self._back_out(f"could not be launched ({draft.stuck})")
        gone: set[str] = set()
        for change, empty in drained:
            for member in empty:
                gone.add(member.id)
                self._driver.remove(change, member, self._target, self._target + self._extra(limits, gone))
        if cause:
            self._driver.removed(cause)
        if not draining and not self._stale:
            gate.report_skipped(draft, self._skipped)

    def _leaving(self, replacing: Change | None, limits: Limits) -> list[tuple[Change, list[Member]]]:
        """Who should be on the way out now, each with the change that says why."""
        leaving: list[tuple[Change, list[Member]]] = []
        deregistering = self._deregistering()
        if self._doomed:
            leaving.append((self._removal(self._doomed, "doomed nodes", routine=True), self._doomed))
        if surplus := self._surplus():
            leaving.append(
                (self._removal(surplus, "nodes", routine=self._target == self._driver.target), surplus)
            )
        if replacing and self._stale:
            staying = [member for member in self._staying if member not in surplus]
            leaving.append(
                (
                    replacing,
                    victims.to_replace(self._stale, staying, self._target, limits, deregistering),
                )
            )
        return leaving

    def _limits(self) -> Limits:
        if self._returning:  # the new machines are launched already, and nothing is urgent
            return Limits(surge=len(self._stale), unavailable=0, proven=True)
        return Limits.of(self._spec.rollout, self._target, proven=any(each.ready for each in self._new))

    def _is_due(self, member: Member) -> bool:
        hold = self._desired.hold
        if not member.outdated or self._driver.replaces_itself:
            return False
        if hold and hold.reason == holds.CANARY:
            return not member.ready
        return self._desired.may_replace(self._draft.options) or hold is not None

    def _report_held_back(self) -> None:
        outdated = [member for member in self.everyone if member.outdated]
        if outdated and not self._due and not self._desired.may_replace(self._draft.options):
            why = "; ".join(members.reasons(outdated))
            self._draft.notice(
                f"{count(len(outdated), 'outdated node')} will be replaced by `nodeyard roll`: {why}"
            )

    def _replacement(self) -> Change | None:
        if not self._due:
            return None
        rollout, cost = self._spec.rollout, gate.cost(self._draft, self._due)
        pace = (
            f"one canary first, then maxSurge {rollout.max_surge} and maxUnavailable "
            f"{rollout.max_unavailable}"
        )
        cost["details"] = (
            *members.reasons(self._due),
            *([] if self._returning else [pace]),
            *cost["details"],
        )
        backing_out = self._desired.hold is not None and self._desired.hold.reason == holds.CANARY
        summary = f"replace {count(len(self._due), 'outdated node')}"
        return self._draft.change("replace", "nodes", summary, routine=backing_out or self._returning, **cost)

    def _removal(self, chosen: Sequence[Member], subject: str, *, routine: bool) -> Change:
        cost = gate.cost(self._draft, chosen)
        names = some(f"{member}: {member.doomed}" if member.doomed else member for member in chosen)
        cost["details"] = (names, *cost["details"])
        return self._draft.change(
            "remove", subject, f"remove {count(len(chosen), 'node')}", routine=routine, **cost
        )

    def _surplus(self) -> list[Member]:
        number = len(self._staying) - self._target
        if self._driver.launches_itself:
            # Instances beyond the desired size are AWS's to remove; taking others too would dig a hole.
            number = min(number, self._driver.group.desired - self._target)
        candidates = [member for member in self._staying if member not in self._skipped]
        return victims.to_scale_in(candidates, max(0, number), self._spec)

    def _extra(self, limits: Limits, gone: set[str]) -> int:
        if self._driver.replaces_itself:
            return 0
        stale, doomed = (sum(each.id not in gone for each in kind) for kind in (self._stale, self._doomed))
        return (min(stale, limits.surge) if self._target else 0) + doomed

    def _under_way(self) -> bool:
        return len(self.everyone) > self._target or any(member.draining for member in self.everyone)

    def _deregistering(self) -> int:
        """Terminated members that a load balancer still sends their last requests to."""
        group = self._driver.group
        if len(group.live) == len(group.instances):
            return 0
        health = (self._draft.ask(TargetHealthOf(arn)) for arn in group.target_group_arns)
        draining = {target for each in health for target, state in each.items() if state == "draining"}
        if found := [
            instance.id for instance in group.instances if instance.dead and instance.id in draining
        ]:
            self._draft.wait(f"{some(found)} to leave the target groups", 5)
        return len(found)

    def _back_out(self, why: str) -> bool:
        """After a failed canary, if there is something that works to go back to."""
        working = [member.instance for member in self._stale if member.ready]
        if self._desired.hold or not working:
            return False
        holds.after_failed_canary(
            self._draft, self._desired, working, [each.instance for each in self._new], why
        )
        return True
