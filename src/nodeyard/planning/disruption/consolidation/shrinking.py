"""Giving back the nodes that a pool with `autoscale` does not need.

    noted as underused -> due -> started -> (successor usable) -> drained -> terminated

Each state is an annotation on the Node. Until a started node is terminated, every pass checks again that it
can be spared, and otherwise puts it back in service.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nodeyard.errors import KubernetesError
from nodeyard.model.actions import Call, NoteUnderuse
from nodeyard.model.plan import Change, Verb
from nodeyard.model.questions import WholeCluster
from nodeyard.model.scheduling import ClusterView
from nodeyard.model.words import count
from nodeyard.planning import members as membership
from nodeyard.planning.disruption import marks
from nodeyard.planning.disruption.budget import Budget
from nodeyard.planning.disruption.consolidation import underuse
from nodeyard.planning.disruption.consolidation.savings import Savings
from nodeyard.planning.disruption.consolidation.second_look import SecondLook, blocking_budget
from nodeyard.planning.disruption.consolidation.underuse import Finding, name_of, record_of
from nodeyard.planning.disruption.node_health import usability
from nodeyard.planning.disruption.reasons import Reason
from nodeyard.planning.disruption.stage import Candidates, Stage
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.resolve.desired import Desired
from nodeyard.state.stored import Stored
from nodeyard.state.underused import Underused

_FIRST_BACK_OFF, _LONGEST_BACK_OFF = 600, 86_400
_SHORT_PAUSE, _LONGEST_PAUSE = 30, 3600
_MANY_PODS = 2000
_MOST_NOTES = 50  # Each is a call.


class Consolidation:
    """One pass over the active group. Call `plan` once the members that it leaves alone are planned."""

    def __init__(
        self, draft: Draft, stage: Stage, desired: Desired, driver: Driver[Any], members: Sequence[Member]
    ) -> None:
        self._draft = draft
        self._stage = stage
        self._desired = desired
        self._driver = driver
        self._spec = spec = desired.pool.spec
        self._members = members
        self._savings = Savings(draft, desired, members)
        is_on = spec.autoscale and draft.options.manager == "operator"
        self._after = spec.autoscale.consolidate_after_seconds if spec.autoscale and is_on else None

        serving = [each for each in members if not each.marked_for_removal]
        cheaper = {
            old: new
            for old, found in membership.successors(serving).items()
            for new in found[:1]
            if new.instance.succeeds and new.instance.succeeds.cheaper
        }
        self.leaving = [
            replace(each, due=record_of(each).why, outdated=None)
            for each in serving
            if record_of(each).started
        ]
        self._successors = {
            old.id: usability.check(draft, desired, [cheaper[old.id]], [old])[0]
            for old in self.leaving
            if old.id in cheaper
        }
        self._adopted = self._in_use([new for old, new in cheaper.items() if old not in self._successors])
        self.arriving = [*self._successors.values(), *self._adopted]
        in_hand = {each.id for each in (*self.leaving, *self.arriving)}
        self.others = [each for each in members if each.id not in in_hand]
        """Only these are left to rollouts and repairs."""

    def plan(self, target: int) -> None:
        for member in self._adopted:
            change = self._draft.upkeep("underuse", f"keep {member}, which has pods")
            self._draft.do(change, "", Call.to_store([member.id], Stored(kept="true")))
        if self.leaving:
            self._go_on()
        self._look(target)

    def _look(self, target: int) -> None:
        """Note the nodes that are underused, and start on those that have been so for long enough."""
        draft = self._draft
        if self._after is None or not self._members or not (view := self._view()):
            return
        digests = {
            each.id: underuse.pods_digest(view, each) for each in self._members if record_of(each).since
        }
        waiting = {
            each.id: record_of(each).since + self._after
            for each in self._members
            if digests.get(each.id) == record_of(each).pods
        }
        for time in (*waiting.values(), *(record_of(each).not_before for each in self._members)):
            draft.look_again_at(time)
        notes = {
            each.id: (each, _afresh(each))
            for each in self._members
            if each.id in digests and each.id not in waiting and not record_of(each).started
        }
        steps = len(draft.steps)
        if self._is_at_rest(target) and not self._has_just_searched():
            due = {key for key, time in waiting.items() if time <= draft.now}
            found = list(underuse.search(draft, self._spec, self._members, self._savings, due))
            for member in (each.member for each in found if each.member.id not in waiting):
                digest = underuse.pods_digest(view, member)
                notes[member.id] = member, replace(_afresh(member), pods=digest, since=int(draft.now))
            self._start([each for each in found if each.member.id in due], target)
            if len(view.pods) > _MANY_PODS and not notes and len(draft.steps) == steps:
                draft.remember(searched_at=draft.now)
        for member, record in list(notes.values())[:_MOST_NOTES]:
            self._note(draft.bookkeeping("underuse", "note which nodes are underused"), member, record)

    # Starting.

    def _is_at_rest(self, target: int) -> bool:
        """Whether the pool has no other work, all of which comes before consolidation."""
        marked = any(
            each.draining or each.avoided or each.shielded or each.marked_for_removal
            for each in self._members
        )
        settled = len(self._members) == target and self._driver.is_at_rest
        return settled and not (marked or self.leaving or self._draft.changes or self._draft.stalled)

    def _has_just_searched(self) -> bool:
        """In a large cluster, a search that found nothing to do is not repeated on every pass."""
        draft = self._draft
        if recent := draft.now - draft.remembered.searched_at < _SHORT_PAUSE:
            draft.remember(searched_at=draft.remembered.searched_at)
        return recent

    def _start(self, due: Sequence[Finding], target: int) -> None:
        draft, admitted = self._draft, []
        for finding in due:
            if deferral := self._stage.deferral_of(Reason.UNDERUSED, moves_pods=bool(finding.pods)):
                draft.notice(f"underused nodes will be given back {deferral.when}")
                draft.look_again_at(deferral.until or 0)
            else:
                admitted.append(finding)
        removals = [each for each in admitted if not each.successors]
        with_pods = [each for each in removals if each.pods][: Budget.of(self._spec.rollout, target).at_once]
        chosen = [*(each for each in removals if not each.pods), *with_pods] or admitted
        membership.need_pods(draft, [each.member for each in chosen if each.pods])
        for finding in chosen:
            if finding.pods and (why := blocking_budget(draft, finding.member)):
                self._try_later(finding.member, why)
            else:
                self._begin(finding)

    def _try_later(self, member: Member, why: str) -> None:
        """A budget often blocks only for a moment. The longer one has blocked, the longer the pause."""
        draft, record = self._draft, record_of(member)
        pause = min(max(draft.now - record.since - (self._after or 0), _SHORT_PAUSE), _LONGEST_PAUSE)
        change = draft.upkeep("underuse", f"keep {member}, since {why}")
        later = replace(record, not_before=int(draft.now + pause))
        self._note(change, member, later, f"keeping {member} for now: {why}")

    def _begin(self, finding: Finding) -> None:
        member, offers = finding.member, finding.successors
        saving = self._savings.in_words(member, offers)
        if offers:
            why = f"a cheaper node is enough, and replacing it {saving}"
            text = f"replacing {member}, {member.instance.type}, by {offers[0].instance_type}, which {saving}"
        else:
            state = f"its {count(finding.pods, 'pod')} can run elsewhere" if finding.pods else "it is empty"
            why = f"{state}, and removing it {saving}"
            text = f"removing {member}, {member.instance.type}: {why}"
        record = replace(record_of(member), started=int(self._draft.now), replacing=bool(offers), why=why)
        change = _change([member], [record])
        self._draft.changes.append(change)
        self._note(change, member, record, text, "Consolidating")
        if offers:
            choices = [(each.instance_type, each.spot, each.zone) for each in offers]
            self._driver.launch_successor(change, self._desired, member, choices, cheaper=True)

    # Finishing, or backing off.

    def _go_on(self) -> None:
        if self._after is None or not self._view():
            cause = "consolidation is off" if self._after is None else "the cluster's pods cannot be read"
            reasons = dict.fromkeys((each.id for each in self.leaving), cause)
        else:
            look = SecondLook(
                self._draft, self._stage, self._spec, self.leaving, self._successors, self.others
            )
            reasons = look.reasons_to_stay(launching=not self._driver.is_at_rest)
        for member in self.leaving:
            if why := reasons.get(member.id):
                self._abandon(member, why)
        if going := [each for each in self.leaving if each.id not in reasons]:
            self._drain(going)

    def _drain(self, going: Sequence[Member]) -> None:
        draft, stage, driver = self._draft, self._stage, self._driver
        successors = [self._successors[each.id] for each in going if each.id in self._successors]
        candidates = Candidates(driver, Reason.UNDERUSED, going, put_off=())
        if not (disruption := stage.propose(candidates, _change(going, list(map(record_of, going))))):
            return
        usable = sum(each.available for each in successors)
        if usable < sum(record_of(each).replacing for each in going):
            draft.wait(f"a cheaper node to become Ready{membership.why_unusable(successors)}", 5)
            disruption = replace(disruption, has_turn=False)
        drains = stage.drain(
            driver,
            [*going, *successors],
            [disruption],
            Budget(surge=len(going)),
            shielded={each.id for each in successors},
            cause=disruption.change,
        )
        for member, change in drains.finished:
            driver.remove(change, drains.clearance, member, driver.target, driver.target)
        driver.after_removals(disruption.change)

    def _abandon(self, member: Member, why: str) -> None:
        """Put the node back in service, and back off.

        The pause grows with each attempt that has cost a launch or moved pods.
        """
        draft, record = self._draft, record_of(member)
        failures = record.failures + bool(member.draining or record.replacing)
        pause = min(_FIRST_BACK_OFF * 4 ** min(max(failures - 1, 0), 8), _LONGEST_BACK_OFF)
        change = draft.upkeep("underuse", f"keep {member}, since {why}")
        marks.release(draft, [member], change)
        again = Underused(failures=failures, not_before=int(draft.now) + pause)
        self._note(change, member, again, f"keeping {member}: {why}", "ConsolidationAbandoned")

    def _in_use(self, successors: Sequence[Member]) -> list[Member]:
        """The left-over successors that stay, because they have pods and the pool's limits allow it."""
        left_over = [each for each in successors if not each.draining]
        if not left_over or min(self._savings.room()) < 0:
            return []
        membership.need_pods(self._draft, left_over)
        return [each for each in left_over if membership.has_workloads(self._draft, each)]

    def _note(
        self, change: Change, member: Member, record: Underused, text: str = "", event: str = ""
    ) -> None:
        action = NoteUnderuse(name_of(member), member.id, None if record == Underused() else record)
        self._draft.do(change, text, action, event)

    def _view(self) -> ClusterView | None:
        if not self._draft.options.kubernetes or self._draft.unchecked:
            return None
        try:
            return self._draft.ask(WholeCluster())
        except KubernetesError as error:
            self._draft.warn(f"no node is consolidated, since the cluster's pods cannot be read: {error}")
            return None


def _afresh(member: Member) -> Underused:
    """The node's record with its wait started again. Its failures and its back-off are kept."""
    return Underused(failures=record_of(member).failures, not_before=record_of(member).not_before)


def _change(members: Sequence[Member], records: Sequence[Underused]) -> Change:
    verb: Verb = "replace" if any(each.replacing for each in records) else "remove"
    details = tuple(f"{member}: {record.why}" for member, record in zip(members, records, strict=True))
    summary = f"{verb} {count(len(members), 'underused node')}"
    return Change(verb, "underused nodes", summary, details=details, routine=True)
