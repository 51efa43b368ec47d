"""Keeping the active group at its size, with nodes that are up to date.

Nothing records how far a rollout has come. Each pass works out which nodes should be leaving now, and brings
cordons and sizes into line, so resuming and backing out need no code of their own.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nodeyard.model.plan import Change
from nodeyard.model.words import count, some
from nodeyard.planning import members as membership
from nodeyard.planning.disruption import protection, removal_order
from nodeyard.planning.disruption.budget import Budget
from nodeyard.planning.disruption.node_health import load_balancers
from nodeyard.planning.disruption.reasons import MARKED_NODES, Reason
from nodeyard.planning.disruption.rolling import unaimed, winding_down
from nodeyard.planning.disruption.rolling.arrivals import Arrivals
from nodeyard.planning.disruption.rolling.markets import SpotShare, Termination
from nodeyard.planning.disruption.rolling.pairs import Pairs
from nodeyard.planning.disruption.rolling.single_nodes import SingleNodes
from nodeyard.planning.disruption.rolling.steering import Steering
from nodeyard.planning.disruption.rolling.zones import Strays, Survey, ZoneBalance
from nodeyard.planning.disruption.stage import Candidates, Disruption, Drains, Stage
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template import holds
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver, Sizing
from nodeyard.planning.resolve.desired import Desired


@dataclass(frozen=True)
class _Replacements:
    """The replacements that one pass has proposed, and how they divide the members that serve."""

    disruptions: Sequence[Disruption]
    due: Sequence[Member]  # All their candidates.
    old: Sequence[Member]  # Those that get successors now.
    rolled: Sequence[Member]  # Those of the old that a rollout replaces.
    staying: Sequence[Member]  # All but the old.

    @property
    def new(self) -> list[Member]:
        return [member for member in self.staying if not member.outdated]


class RollingUpdate:
    """One pass over the active group."""

    def __init__(
        self,
        draft: Draft,
        stage: Stage,
        desired: Desired,
        driver: Driver[Any],
        members: list[Member],
        target: int,
        predecessors: Sequence[Member],
    ) -> None:
        self._draft = draft
        self._stage = stage
        self._desired = desired
        self._driver = driver
        self._spec = desired.pool.spec
        self._target = target
        self._has_predecessors = bool(predecessors)
        self._leftovers = winding_down.Leftovers()
        self._marked = [member for member in members if member.marked_for_removal]
        serving = [member for member in members if not member.marked_for_removal]
        self._displaced = self._find_displaced(serving)
        self._single = SingleNodes(draft, stage, desired, driver, serving, target)
        serving = self._single.members
        if self._displaced or (predecessors and not any(member.ready for member in serving)):
            self._single.leave_to_rollout(serving)
        self._share = SpotShare(draft, desired, driver, target)
        self._zones = ZoneBalance(desired, driver.group, target, predecessors, self._share)
        old = [
            member
            for member in serving
            if (member.outdated or member.due) and not stage.drainer.is_skipped(member)
        ]
        by_zone = not (self._displaced or self._spec.autoscale)
        self._strays = self._zones.strays(old, _without(serving, old)) if by_zone else Strays()
        self._single.take_strays(self._strays.reasons)
        reasons = self._displaced or self._strays.reasons
        self._serving = [
            each if each.due else replace(each, outdated=each.outdated or reasons.get(each.id))
            for each in self._single.members
        ]
        self.members = [*self._serving, *self._marked]
        self._pairs = Pairs(self.members, predecessors) if self._spec.autoscale else None

    def plan(self, retiring: Change | None, *, leaving: int = 0, arriving: int = 0) -> None:
        """`retiring` is the change that another group of the pool is being retired for, if any.

        The group has `leaving` and `arriving` more members, which are in the hands of consolidation.
        """
        draft, work = self._draft, self._propose_replacements()
        old, staying = work.old, work.staying
        survey = self._survey(work)
        budget = replace(self._budget(old, work.rolled), shape=survey.shape)
        arrivals = Arrivals(draft, self._driver, self._spec.rollout.ready_timeout)
        self._leftovers = leftovers = self._find_leftovers(staying, arrivals, replacing=bool(old))
        budget = replace(budget, surge=max(0, budget.surge - leftovers.in_use))

        on_trial = budget.canary or leftovers.on_trial
        failed = on_trial and arrivals.why_canary_failed(work.new, self._desired)
        if failed and self._back_out([each for each in self._serving if each.outdated], work.new, failed):
            return

        starting = [member for member in staying if not member.ready and not arrivals.is_late(member)]
        drains, cause = self._drain(work, survey, budget, starting, retiring)

        sizing = self._sizing(work, survey, budget, cause)
        steering = Steering(draft, self._desired, self._driver, survey, self._share)
        steering.keeps_record = bool(leftovers.total or leftovers.on_trial)
        drained = self._terminations(drains, old, budget, sizing, starting)
        sizing, terminations = steering.steer(sizing, drained, self._marked)
        awaited = bool(old or retiring) and not drains.cordoned
        # A node that never joined, and only waits for the pool's turn to be replaced, is no reason to stop.
        queued = [member for member in work.due if not member.ready and arrivals.is_late(member)]
        arrivals.expect(_without(staying, queued), sizing.capacity, len(self.members), awaited=awaited)
        whole = replace(sizing, target=sizing.target + leaving, extra=sizing.extra + arriving)
        self._driver.scale(self._desired, whole)
        self._propose_better_machines()
        if arrivals.launch_failure:
            self._stage.note_blocked()
        if budget.canary and draft.stalled and draft.stalled.reason == "LaunchFailed":
            self._back_out(old, work.new, f"could not be launched ({draft.stalled})")

        for member, change, capacity in terminations:
            self._driver.remove(change, drains.clearance, member, self._target, capacity)
        if cause:
            self._driver.after_removals(cause)
        steering.release(cause)
        if not drains.cordoned and (not old or (leftovers.in_use and not budget.surge)):
            self._stage.drainer.report_skipped(self._serving)
        self._single.repairs.report()

    def _propose_replacements(self) -> _Replacements:
        """The rollout's, and those of single nodes."""
        rollout = list(filter(None, [self._propose_rollout()]))
        rolled = self._in_hand(rollout)
        if rolled and not membership.any_proven(self._serving):
            self._single.leave_to_rollout([member for member in self._serving if not member.outdated])
        unreplaced = {member.id for member in self._unreplaced([*rolled, *self._single.due()])}
        disruptions = [*rollout, *self._single.propose(unreplaced, under_way=self._is_under_way())]
        due = [member for each in disruptions for member in each.candidates.members]
        old = self._in_hand(disruptions)
        return _Replacements(disruptions, due, old, rolled, _without(self._serving, old))

    def _survey(self, work: _Replacements) -> Survey:
        if self._pairs:
            unreplaced = {member.id for member in self._unreplaced(work.old)}
            return self._pairs.survey(work.old, work.staying, unreplaced)
        return self._zones.survey(work.old, work.staying, self._strays, has_successors=bool(self._displaced))

    def _drain(
        self,
        work: _Replacements,
        survey: Survey,
        budget: Budget,
        starting: Sequence[Member],
        retiring: Change | None,
    ) -> tuple[Drains, Change | None]:
        """Propose the removals too, and drain for both. The change is the one that further steps cite."""
        old, leftovers = work.old, self._leftovers
        surplus, may_go = (list(leftovers.unused), True) if leftovers.unused else self._surplus(survey)
        self._zones.warn(self._draft, survey, surplus, work.due)
        counted = self._unreplaced(old)
        if not may_go and (spare := self._spare(survey, surplus)):
            surplus, counted, may_go = [spare], [*_without(surplus, [spare]), *counted], True
        counted += self._share.making_way(self.members, _without(work.staying, surplus), leftovers.kept)
        may_shrink = self._share.may_shrink(_without(self._serving, surplus), _without(starting, surplus))
        removals = self._propose_removals(surplus, counted, now=may_go and may_shrink)
        # These are only counted, since nothing is done to them yet.
        self._propose_removal(Reason.SCALE_IN, (), "nodes", leftovers.unused_soon, routine=True)
        cause = next((each.change for each in (*work.disruptions, *removals)), retiring)
        taking_over = bool(retiring) or self._has_predecessors  # A blue/green may be put off halfway.
        if work.rolled or taking_over:
            successors = work.new
        else:
            successors = _without(membership.beyond(self._serving, self._target), old)
        drains = self._stage.drain(
            self._driver,
            self.members,
            [*removals, *work.disruptions],
            budget,
            staying=_without(work.staying, surplus),
            shielded={member.id for member in successors if old or taking_over},
            cause=cause,
        )
        return drains, cause

    def _sizing(self, work: _Replacements, survey: Survey, budget: Budget, cause: Change | None) -> Sizing:
        size = self._spec.size
        extra = self._extra([member.id for member in work.old], len(self._marked), budget)
        extra = max(extra, self._share.least_extra(self.members))
        kept = [member.instance for member in _without(self._serving, work.due)]
        maximum = max(size.max, self._target + self._leftovers.kept)
        sizing = Sizing(size.min, maximum, self._target, extra, cause, kept)
        return replace(sizing, predecessors=self._pairs.without_successors(survey)) if self._pairs else sizing

    def _in_hand(self, replacements: Sequence[Disruption]) -> list[Member]:
        """Their candidates that get successors now."""
        due = (member for each in replacements if each.has_turn for member in each.candidates.members)
        return [member for member in due if not self._stage.drainer.is_skipped(member)]

    def _find_leftovers(
        self, staying: Sequence[Member], arrivals: Arrivals, *, replacing: bool
    ) -> winding_down.Leftovers:
        if self._pairs:
            return self._pairs.leftovers(self._draft, self._spec, staying, self._stage.drainer.is_skipped)
        if self._displaced and self._draft.deferral:  # Their successors have arrived, and stay.
            return winding_down.Leftovers(kept=sum(member.id in self._displaced for member in staying))
        return winding_down.leftovers(
            self._draft,
            self._driver,
            self._share,
            self._target,
            staying,
            starting=arrivals.starting(staying),
            replacing=replacing,
            removing=bool(self._marked),
        )

    def _find_displaced(self, serving: Sequence[Member]) -> dict[str, str]:
        """The machines that those from a preferred fallback entry were launched for, each with the reason."""
        if not (found := self._driver.displacement(self._desired, serving, self._target)):
            return {}
        chosen = removal_order.for_scale_in(
            found.among, found.number, self._spec, _without(serving, found.among)
        )
        return {member.id: found.why for member in chosen}

    def _propose_rollout(self) -> Disruption | None:
        hold, rollout = self._desired.hold, self._spec.rollout
        due = _without([member for member in self._serving if member.outdated], self._single.due())
        if hold and hold.after_canary:
            due = [member for member in due if not member.ready]  # Only the canary goes.
        # A pool that shrinks to nothing replaces nothing. Its nodes are all surplus.
        if not (due and self._target) or self._driver.group.capabilities.run_by_eks:
            return None
        reason = Reason.ROLLED_BACK if hold else Reason.NOT_PREFERRED if self._displaced else Reason.OUTDATED
        new = _without(self._serving, [*due, *(each for each in self._single.due() if each.outdated)])
        old_versions = {member.instance.template for member in due}
        replaced = _without(due, self._unreplaced(due))
        candidates = Candidates(
            self._driver,
            reason,
            due,
            counted=replaced,
            under_way=self._is_under_way(),
            has_successors=any(member.instance.template not in old_versions for member in new),
            canary=not self._displaced and not any(member.ready for member in new),
        )
        if self._stage.report_deferral(candidates):
            if not (in_hand := self._stage.admitted(candidates)):
                return None
            candidates, replaced = in_hand, list(in_hand.members)
        pace = f"maxSurge {rollout.max_surge} and maxUnavailable {rollout.max_unavailable}"
        change = Change(
            "replace",
            "nodes",
            f"replace {count(len(replaced), 'outdated node')}",
            details=(
                *membership.reasons(replaced),
                *([] if self._displaced else [f"one canary first, then {pace}"]),
            ),
            routine=bool(self._displaced or (hold and hold.after_canary)),
        )
        return self._stage.propose(candidates, change)

    def _unreplaced(self, old: Sequence[Member]) -> list[Member]:
        """The outdated members that get no successor, because the pool shrinks."""
        at_rest = min(self._driver.target, len(self._serving))
        number = min(len(old), max(at_rest, len(old)) - self._target)
        return removal_order.for_scale_in(old, number, self._share.spec, _without(self._serving, old))

    def _propose_removals(
        self, surplus: Sequence[Member], later: Sequence[Member], *, now: bool
    ) -> list[Disruption]:
        """The rollout, or a further pass, removes those that go `later`. They are only counted here."""
        interrupted = [member for member in self._marked if member.interrupted]
        proposed = (
            self._propose_removal(Reason.INTERRUPTED, interrupted, MARKED_NODES, routine=True),
            self._propose_removal(
                Reason.SCALE_IN, _without(self._marked, interrupted), MARKED_NODES, routine=True
            ),
        )
        routine = self._target == self._driver.target
        scale_in = self._propose_removal(Reason.SCALE_IN, surplus, "nodes", later, routine=routine)
        return list(filter(None, (*proposed, scale_in and replace(scale_in, has_turn=now))))

    def _propose_removal(
        self,
        reason: Reason,
        members: Sequence[Member],
        subject: str,
        unreplaced: Sequence[Member] = (),
        *,
        routine: bool,
    ) -> Disruption | None:
        if not (counted := [*members, *unreplaced]):
            return None
        names = some(
            f"{each}: {each.marked_for_removal}" if each.marked_for_removal else each for each in counted
        )
        change = Change(
            "remove", subject, f"remove {count(len(counted), 'node')}", details=(names,), routine=routine
        )
        return self._stage.propose(Candidates(self._driver, reason, members, counted=counted), change)

    def _propose_better_machines(self) -> None:
        """The successors are launched first. A later pass then finds which machines they displace."""
        if self._draft.waits or not (
            found := self._driver.improvement(self._desired, self._serving, self._target)
        ):
            return
        disruption = self._stage.propose(
            Candidates(self._driver, Reason.NOT_PREFERRED, found.members), found.change
        )
        if disruption and disruption.has_turn:
            found.launch(disruption.change)

    def _surplus(self, survey: Survey) -> tuple[list[Member], bool]:
        group = self._driver.group
        # Auto Scaling removes instances beyond the desired size itself. Taking more would leave too few.
        by_aws = max(0, len(survey.members) - group.desired) if group.capabilities.uses_auto_scaling else 0
        number = len(survey.staying) - by_aws - self._target + survey.lacking - self._leftovers.kept
        if number <= 0:
            crowded_out = [] if by_aws or self._draft.deferral else self._zones.crowded_out(survey)
            return crowded_out, bool(crowded_out)
        candidates = [member for member in survey.staying if not self._stage.drainer.is_skipped(member)]
        noted = protection.noted(self._draft, candidates)
        chosen, may_go = self._zones.surplus(survey, noted, number)
        if by_aws:  # A drain that has begun goes on, if its node would be among the surplus in any case.
            all_going, _ = self._zones.surplus(survey, noted, number + by_aws)
            draining = [member for member in all_going if member.draining]
            chosen = [*draining, *_without(chosen, draining)][: len(chosen)]
        return chosen, may_go

    def _spare(self, survey: Survey, surplus: Sequence[Member]) -> Member | None:
        if not self._driver.group.capabilities.run_by_eks:
            return None
        return unaimed.to_give_back(self._draft, survey, self._desired.zones, self._target, surplus)

    def _budget(self, old: Sequence[Member], rolled: Sequence[Member]) -> Budget:
        """`rolled` are those of the `old` members that a rollout replaces."""
        if self._displaced:  # Their successors are launched already, and nothing is urgent.
            budget = Budget(target=self._target, surge=len(old))
        else:
            canary = bool(rolled) and not membership.any_proven(self._serving)
            budget = Budget.of(self._spec.rollout, self._target, canary=canary)
            if budget.surge and not rolled and any(each.requested for each in old):
                budget = replace(budget, unavailable=0)  # Its successor comes first.
        return replace(
            budget, deregistering=load_balancers.await_deregistration(self._draft, self._driver.group)
        )

    def _extra(self, old: Collection[str], marked: int, budget: Budget) -> int:
        """How many instances the group needs beyond its target, while these are still there."""
        if self._driver.group.capabilities.run_by_eks:
            marked = 0  # EKS replaces an interrupted node by itself.
        surge = min(budget.shape.surge_for(old), budget.surge) if self._target else 0
        return surge + marked + self._leftovers.kept

    def _terminations(
        self,
        drains: Drains,
        old: Sequence[Member],
        budget: Budget,
        sizing: Sizing,
        starting: Sequence[Member],
    ) -> list[Termination]:
        old_ids, marked_ids = ({member.id for member in each} for each in (old, self._marked))

        def capacity(gone: Collection[str]) -> int:
            return self._target + self._extra(
                old_ids.difference(gone), len(marked_ids.difference(gone)), budget
            )

        # More are cordoned once their successors are Ready. Any other may be waiting for these terminations.
        soon = old_ids - budget.shape.surge if starting else ()
        return self._share.terminations(drains, self.members, {*drains.cordoned, *soon}, sizing, capacity)

    def _is_under_way(self) -> bool:
        """The surge and the marks of a repair, or of a request, are no sign of a rollout."""
        urgent = self._single.due(Reason.UNHEALTHY, Reason.REQUESTED)
        surging = max(len(self.members), self._driver.group.desired) > self._driver.target + len(urgent)
        others = _without(self.members, urgent)
        return surging or any(
            each.draining or each.avoided or (each.shielded and not urgent) for each in others
        )

    def _back_out(self, old: Sequence[Member], new: Sequence[Member], why: str) -> bool:
        """After a failed canary, hold the pool at what works, if anything does."""
        working = [member.instance for member in old if member.ready]
        if self._desired.hold or not working:
            return False
        failed, vacated = [each.instance for each in new], self._zones.vacated_subnets(old, new)
        holds.after_failed_canary(self._draft, self._desired, working, failed, why, vacated)
        self._stage.note_blocked()
        self._draft.stalled = None  # The pool keeps its turn until other pools can see the hold.
        return True


def _without(members: Sequence[Member], others: Sequence[Member]) -> list[Member]:
    ids = {member.id for member in others}
    return [member for member in members if member.id not in ids]
