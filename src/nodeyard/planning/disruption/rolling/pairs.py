"""Replacing nodes that differ in size, as those of a pool with `autoscale` do.

Counting them says nothing, so each old node gets a successor of its own and waits for that one. This takes
the place of the balance of zones: the pods decide where such a pool's nodes are.
"""

from collections.abc import Callable, Collection, Sequence

from nodeyard.model.memory import Timer
from nodeyard.model.words import count, some
from nodeyard.planning import members as membership
from nodeyard.planning.disruption.rolling.winding_down import Leftovers
from nodeyard.planning.disruption.rolling.zones import Survey
from nodeyard.planning.disruption.shape import Shape
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.spec import WorkerPoolSpec


class Pairs:
    """One pass over the active group. `retiring` are the members of the groups that it takes over from."""

    def __init__(self, members: Sequence[Member], retiring: Sequence[Member]) -> None:
        self._members = members
        self._retiring = retiring
        self._successors = membership.successors([*members, *retiring])
        self._predecessors = {new.id: old for old in members for new in self._successors.get(old.id, ())}

    def survey(self, old: Sequence[Member], staying: Sequence[Member], unreplaced: Collection[str]) -> Survey:
        leaving = {each.id for each in old}

        def is_covered(member: Member) -> bool:
            if before := self._predecessors.get(member.id):  # The rollout was undone, or overtaken.
                return before.available and before.id not in leaving
            found = self._successors.get(member.id, ())
            return any(each.available and not each.marked_for_removal for each in found)

        shape = Shape(
            last=frozenset(each.id for each in old if each.protection),
            covered=frozenset(each.id for each in old if each.id in unreplaced or is_covered(each)),
        )
        return Survey(old=old, staying=staying, retiring=self._retiring, shape=shape, vacancies=(), lacking=0)

    def without_successors(self, survey: Survey) -> list[Member]:
        """Those to launch one for, the most urgent first."""
        interrupted = [each for each in self._members if each.interrupted]
        old = [
            each for each in survey.shape.in_order(survey.old) if each.id not in (survey.shape.covered or ())
        ]

        def has_one(member: Member) -> bool:
            found = self._successors.get(member.id, ())
            return any(not (each.marked_for_removal or each.unhealthy) for each in found)

        return [
            each
            for each in (*interrupted, *old, *self._retiring)
            if each.id not in self._predecessors and not has_one(each)
        ]

    def leftovers(
        self,
        draft: Draft,
        spec: WorkerPoolSpec,
        staying: Sequence[Member],
        is_skipped: Callable[[Member], bool],
    ) -> Leftovers:
        """The successors whose predecessors stay.

        One is kept if the replacement is only put off, or was skipped after pods had moved to it.
        """
        ids = {each.id for each in staying}
        idle = [
            (before, each)
            for each in staying
            if (before := self._predecessors.get(each.id)) and before.id in ids
        ]
        kept = [each for before, each in idle if draft.deferral and (before.outdated or before.due)]
        in_use = [
            each
            for before, each in idle
            if each not in kept and is_skipped(before) and membership.has_workloads(draft, each)
        ]
        if kept := kept + in_use:
            draft.notice(f"keeps {count(len(kept), 'extra node')} until its rollout goes on")
        untried = any(each.outdated for each in staying) and not membership.any_proven(staying)
        unused = [each for _, each in idle if each not in kept] or self._not_joined(draft, spec, staying)
        return Leftovers(len(kept), unused, on_trial=bool(kept) and untried, in_use=len(in_use))

    def _not_joined(self, draft: Draft, spec: WorkerPoolSpec, staying: Sequence[Member]) -> list[Member]:
        """The machines to give back because they never joined the cluster.

        Consolidation sees only Nodes, so otherwise each attempt for a pending pod would be billed for ever.
        """
        gives_back = spec.autoscale and spec.autoscale.consolidate_after_seconds is not None
        if not gives_back or draft.options.manager != "operator" or draft.unchecked or self._retiring:
            return []
        timeout, paired = spec.rollout.ready_timeout.seconds, {*self._successors, *self._predecessors}
        late = [
            each
            for each in staying
            if not (each.node or each.id in paired or each.id in draft.remembered.joined)
            and draft.timer(Timer.JOINING, each.id) >= timeout
            and draft.now - each.instance.launched_at >= 2 * timeout
        ]
        above_minimum = sum(each.id not in self._predecessors for each in staying) - spec.size.min
        if late := late[: max(0, above_minimum)]:
            draft.notice(f"gives back {some(late)}: no Node after twice the pool's readyTimeout")
        return late
