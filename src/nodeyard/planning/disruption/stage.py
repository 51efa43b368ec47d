"""The one way out for a node:

    candidates, with a reason -> policy -> turn and budget -> drain -> recovery -> clearance to terminate

A request that terminates instances cannot be built without a `Clearance`, and only this module makes one.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nodeyard.errors import KubernetesError, Refused
from nodeyard.model.disruption import Clearance, Deferral, Phase, Turn
from nodeyard.model.operations import UPDATE_NODEGROUP_VERSION, Operation
from nodeyard.model.plan import Change
from nodeyard.model.resources import Instance
from nodeyard.model.words import count, some
from nodeyard.planning import members as membership
from nodeyard.planning.disruption import marks, obstacles, pauses, phase, protection, stranding
from nodeyard.planning.disruption.budget import Budget
from nodeyard.planning.disruption.drain import Drainer, DrainImpact
from nodeyard.planning.disruption.policy import Policy
from nodeyard.planning.disruption.reasons import REPLACEMENTS, ROLLOUTS, WHOLE_GROUP, Reason
from nodeyard.planning.disruption.recovery import Recovery
from nodeyard.planning.draft import SLOW, Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver
from nodeyard.spec import Rollout
from nodeyard.state.records import Hold


@dataclass(frozen=True)
class Candidates:
    """Members of one group that should go for one reason."""

    driver: Driver[Any]
    reason: Reason
    members: Sequence[Member]

    under_way: bool = False
    """A surge, a mark on a node or an update of EKS shows that their replacement has begun."""

    has_successors: bool = False
    """Some members are on a newer version already, which means the same unless the policy defers the rest."""

    canary: bool = False

    counted: Sequence[Member] | None = None
    """Those that the plan shows for it, if not `members`. An outdated node with no successor is removed."""

    put_off: Sequence[Member] | None = None
    """If the policy lets only the nodes in hand be finished: the others, which have to wait."""

    @property
    def cannot_wait(self) -> bool:
        """Whether it is too late to put these off, or nothing would be gained."""
        if self.reason is Reason.RETIRED and self.under_way:
            no_loss = self.driver.group.state == "deleting" or not any(each.ready for each in self.members)
            return no_loss or self.put_off is not None
        return self.put_off is not None or (self.drained_by_eks and self.driver.is_resized_by_aws)

    @property
    def drained_by_eks(self) -> bool:
        return self.reason is Reason.OUTDATED and self.driver.group.capabilities.run_by_eks


@dataclass(frozen=True)
class Disruption:
    """Candidates that the policy has admitted, with the change that shows them in the plan."""

    candidates: Candidates
    change: Change
    has_turn: bool

    @property
    def is_replacement(self) -> bool:
        return self.candidates.reason in REPLACEMENTS


@dataclass(frozen=True)
class Drains:
    """How far one pass has come with a group's disruptions."""

    cordoned: Collection[str]
    """The instance ids of those that the budget lets go now."""

    finished: Sequence[tuple[Member, Change]]
    clearance: Clearance
    """For the finished ones, and for the group itself if those are all of its members."""

    group_is_empty: bool


@dataclass(frozen=True)
class _Drained(Clearance):
    instance_ids: frozenset[str]
    empty_group: str | None
    unjoined: Sequence[Instance]

    def covers(self, operation: Operation, params: Mapping[str, Any]) -> bool:
        if "InstanceId" in params or "InstanceIds" in params:
            return self.instance_ids.issuperset(params.get("InstanceIds") or [params["InstanceId"]])
        return bool((params.get("AutoScalingGroupName") or params["nodegroupName"]) == self.empty_group)


@dataclass(frozen=True)
class _LeftToEks(Clearance):
    nodegroup: str

    def covers(self, operation: Operation, params: Mapping[str, Any]) -> bool:
        return operation == UPDATE_NODEGROUP_VERSION and params["nodegroupName"] == self.nodegroup


class Stage:
    """One pool's disruptions, on one pass."""

    def __init__(self, draft: Draft, rollout: Rollout) -> None:
        self._draft = draft
        self._policy = Policy(rollout, draft.options, draft.now, pauses.is_stored(draft))
        draft.paused = self._policy.pause is not None
        draft.expires_at = self._policy.closes_at
        self._progress = phase.Progress()
        self._may_have_canary = False
        self._rollout = rollout
        self.drainer = Drainer(draft, rollout)

    def deferral_of(self, reason: Reason, *, moves_pods: bool = True) -> Deferral | None:
        """What the policy would make a removal wait for. Asking leaves no trace in the plan."""
        draft = self._draft
        return self._policy.deferral(
            reason,
            going_back=draft.undoing is not None,
            held_back_by=draft.held_back_by,
            prerequisites=draft.prerequisites,
            moves_pods=moves_pods,
        )

    def deferral(self, candidates: Candidates) -> Deferral | None:
        """What the policy makes these candidates wait for, if anything."""
        if not candidates.members:
            return None
        if candidates.reason is not Reason.UNDERUSED:  # Consolidation gives up, and is in no phase.
            blocked = any(map(self.drainer.is_blocked, self._to_drain(candidates)))
            self._note(due=blocked, blocked=blocked)
        draft, under_way = self._draft, candidates.under_way
        if found := None if candidates.cannot_wait else self.deferral_of(candidates.reason):
            draft.deferral = draft.deferral or found
            draft.look_again_at(found.until or 0)
            # A surge may outlast its rollout. Marks show that a `roll` is at work in another process.
            under_way &= candidates.canary or any(each.avoided for each in candidates.members)
        if candidates.reason in ROLLOUTS:
            self._note(due=True, under_way=under_way, canary=candidates.canary)
        return found

    def report_deferral(self, outdated: Candidates) -> bool:
        """Whether the policy puts off replacing these nodes. If so, the plan says what they wait for."""
        members = outdated.members if outdated.counted is None else outdated.counted
        if (deferral := self.deferral(outdated)) and members:
            nodes, why = count(len(members), "outdated node"), "; ".join(membership.reasons(members))
            self._draft.notice(f"{nodes} will be replaced {deferral.when}: {why}")
        return deferral is not None

    def admitted(self, candidates: Candidates) -> Candidates | None:
        """Those that the policy lets go now: all, none, or only the nodes in hand."""
        if not (deferral := self.deferral(candidates)):
            return candidates
        # A node that is drained for a scale-in is not marked as one to avoid.
        in_hand = [each for each in candidates.members if each.drained_by_choice and each.avoided]
        put_off = [each for each in candidates.members if each not in in_hand]
        if deferral.stops_drains or not in_hand:
            return None
        if candidates.reason not in WHOLE_GROUP:
            return replace(candidates, members=in_hand, counted=None, put_off=put_off)
        # These stay until their group goes, so they are finished once they are empty.
        if put_off and all(map(self.drainer.is_drained, in_hand)):
            return None
        counted = candidates.members if candidates.counted is None else candidates.counted
        return replace(candidates, members=in_hand, counted=counted, put_off=put_off)

    def propose(self, candidates: Candidates, change: Change) -> Disruption | None:
        """Add the change to the plan, with its nodes and pods, unless the policy puts it off."""
        if self.deferral(candidates):
            return None
        self._refuse_what_cannot_be_drained(candidates)
        members = self._to_drain(candidates)
        counted = members if candidates.counted is None else candidates.counted
        impact = self._impact(candidates, counted)
        change = replace(
            change,
            nodes=len(counted),
            pods=impact.pods,
            pods_blocked=impact.pods_blocked,
            details=change.details + impact.details + impact.dangers,
            dangers=impact.dangers,
            instance_ids=tuple(sorted(member.id for member in counted)),
            reason=candidates.reason.label,
        )
        if counted or candidates.reason in WHOLE_GROUP or change.differences:
            self._draft.changes.append(change)
        # An update cannot make a group worse in which no node works.
        broken = bool(members) and not any(member.ready for member in members)
        self._draft.irreversible |= candidates.drained_by_eks and not (candidates.under_way or broken)
        if not (candidates.reason in REPLACEMENTS and candidates.members):
            return Disruption(candidates, change, has_turn=True)
        candidates = replace(candidates, members=protection.noted(self._draft, candidates.members))
        begun = candidates.under_way or candidates.has_successors
        has_turn = self._can_be_replaced(candidates) and (
            candidates.reason not in ROLLOUTS or self._take_turn(begun)
        )
        if not candidates.drained_by_eks and candidates.reason in (Reason.OUTDATED, Reason.RETIRED):
            self._may_have_canary = True
        self._note(under_way=has_turn and candidates.has_successors)
        return Disruption(candidates, change, has_turn)

    def drain(
        self,
        driver: Driver[Any],
        members: Sequence[Member],
        disruptions: Sequence[Disruption],
        budget: Budget,
        *,
        staying: Sequence[Member] = (),
        shielded: Collection[str] = (),
        cause: Change | None = None,
    ) -> Drains:
        """Cordon and drain what the budget allows, and put the group's other `members` back in service.

        `staying` are the nodes that the pods can move to.
        """
        draft, drainer, group = self._draft, self.drainer, driver.group
        admitted = [
            each for each in disruptions if each.has_turn and self._can_see_pods(each.candidates.members)
        ]
        # The pods of a node that is down serve no one, so their workloads have nothing to recover from.
        replaced = {
            member.id
            for each in admitted
            for member in each.candidates.members
            if each.is_replacement and not (member.unhealthy and not (member.node and member.node.ready))
        }
        whole_group = any(each.candidates.reason in WHOLE_GROUP for each in disruptions)
        recovery = Recovery(draft, members, self._rollout.ready_timeout)
        if recovery.is_awaited() and not any(
            each.candidates.reason is Reason.UNDERUSED for each in disruptions
        ):
            self._note(due=True, under_way=True, blocked=recovery.is_overdue())

        put_off = {member.id for each in admitted for member in each.candidates.put_off or ()}
        chosen = self._choose(admitted, replace(budget, put_off=len(put_off)), staying, recovery)
        cordoned = {member.id: change for member, change in chosen}
        empty = {member.id for member, _ in chosen if drainer.is_drained(member)}
        evicting = [member for member, _ in chosen if member.id in replaced and member.id not in empty]

        left = {each.id for each in (*members, *staying) if each.available and each.id not in cordoned}

        def is_kept_for_workloads(member: Member) -> bool:
            # It cannot wait if the workloads need its place for a successor, or a volume that it still holds.
            in_the_way = (
                len(left) < budget.target or recovery.is_superseded(member) or drainer.volumes_held(member)
            )
            return member.id in replaced and recovery.is_awaited(member) and (whole_group or not in_the_way)

        cleared = frozenset(
            member.id
            for member, _ in chosen
            if member.id in empty and not drainer.awaits_volumes(member) and not is_kept_for_workloads(member)
        )

        steering = any(member.id in cordoned or member.avoided for member in members if member.id in replaced)
        wanted = marks.Marks(
            draining=cordoned,
            shielded=shielded,
            avoided=replaced | put_off if steering else (),
            awaited=recovery.records(evicting, leaving=() if whole_group else cleared),
        )
        marks.reconcile(draft, members, wanted, cause)
        no_room: Mapping[str, str] = {}
        if self._rollout.surge(budget.target) and any(each.available for each in staying):
            old = [member for member in members if member.id in replaced]
            no_room = stranding.check(draft, evicting, old, serving=len(left), target=budget.target)
        for member, change in chosen:
            if member.id not in empty:
                why = no_room.get(member.id, "")
                drainer.evict(change, member, replacing=member.id in replaced, no_room=why)
        recovery.wait(evicting)

        group_is_empty = (
            whole_group
            and not group.standby
            and cleared.issuperset(each.id for each in (*group.live, *group.held))
        )
        finished = [(member, change) for member, change in chosen if member.id in cleared]
        unjoined = [each.instance for each, _ in finished if draft.options.kubernetes and not each.node]
        clearance = _Drained(cleared, group.name if group_is_empty else None, unjoined)
        return Drains(cordoned.keys(), finished, clearance, group_is_empty)

    def hand_to_eks(self, disruption: Disruption) -> Clearance | None:
        """EKS's update in place keeps to its own budget, and drains each node itself."""
        candidates = disruption.candidates
        if canaries := self._draft.others.canaries:
            self._draft.wait(f"the canary of pool {some(canaries)}, as EKS's update cannot be backed out")
            return None
        if not (candidates.drained_by_eks and disruption.has_turn):
            return None
        if not candidates.under_way and self.drainer.blocks_eks(candidates.members):
            return None
        return _LeftToEks(candidates.driver.group.name)

    def note_blocked(self) -> None:
        """Something that any process can see keeps the rollout from going on."""
        self._note(blocked=True)

    def awaits_canary(self) -> bool:
        draft, own = self._draft, self._draft.state_template
        proven = any(node.ready and not node.outdated for node in draft.nodes)
        # Without a surge, the last old node may be gone before its successor is judged.
        without_nodes = bool(draft.target) and not any(node.ready for node in draft.nodes)
        on_trial = without_nodes and bool(own and own.newest.number > 1 and (draft.waits or draft.steps))
        # A pool whose update waits for the others' canaries has none to offer, or it would wait for itself.
        return (self._may_have_canary or on_trial) and not proven and not draft.irreversible

    def phase(self, hold: Hold | None) -> Phase:
        draft = self._draft
        self._note(blocked=draft.stalled is not None)
        if pause := self._policy.pause:
            draft.notice(f"its rollouts are paused, and go on {pause.when}")
            stopped = bool(draft.deferral and draft.deferral.paused) or not self._progress.due
            self._note(paused=stopped and not draft.stalled)
        return Phase.WAITING if draft.held_back_by else phase.derive(self._progress, hold)

    def _note(self, **facts: bool) -> None:
        self._progress = replace(self._progress, **{name: True for name, holds in facts.items() if holds})

    def _choose(
        self, admitted: Sequence[Disruption], budget: Budget, staying: Sequence[Member], recovery: Recovery
    ) -> list[tuple[Member, Change]]:
        """Those that go now. All replacements draw on one budget, whatever their reasons."""
        batches = [[each] for each in admitted if not each.is_replacement]
        batches.append([each for each in admitted if each.is_replacement])
        chosen = []
        for batch in filter(None, batches):
            changes = {member.id: each.change for each in batch for member in each.candidates.members}
            members = [member for each in batch for member in each.candidates.members]
            selected = self._select(batch[0].candidates.reason, members, budget, staying, recovery)
            chosen += [(member, changes[member.id]) for member in selected]
        return chosen

    def _select(
        self,
        reason: Reason,
        members: Sequence[Member],
        budget: Budget,
        staying: Sequence[Member],
        recovery: Recovery,
    ) -> list[Member]:
        members = [each for each in members if not self.drainer.is_skipped(each)]
        drained = {each.id for each in members if self.drainer.is_drained(each)}
        if not (reason in REPLACEMENTS and recovery.is_awaited()):
            return budget.select(reason, members, staying, drained)
        last = [
            each if recovery.lets_drain(each) else replace(each, protection="a workload is short")
            for each in members
        ]
        return list(filter(recovery.lets_drain, budget.select(reason, last, staying, drained)))

    def _can_be_replaced(self, candidates: Candidates) -> bool:
        """Nodes that serve no pods are no loss, and a retired group's successors come from another group."""
        at_stake = candidates.reason not in WHOLE_GROUP and any(each.ready for each in candidates.members)
        if obstacle := obstacles.to_replacement(candidates.driver) if at_stake else None:
            self._draft.mark_stalled(obstacle)
        return obstacle is None

    def _take_turn(self, under_way: bool) -> bool:
        """Only `maxConcurrentRollouts` pools of a cluster replace nodes at once."""
        draft = self._draft
        if draft.turn_is_free:
            draft.remember(has_turn=True)
        elif draft.turn is Turn.NOT_NEEDED and not draft.others.canaries:
            draft.wait("another pool's rollout to finish (maxConcurrentRollouts)", SLOW)
        continues = under_way or draft.remembered.has_turn or draft.turn is Turn.TO_CONTINUE
        draft.turn = Turn.TO_CONTINUE if continues else Turn.TO_START
        return draft.turn_is_free

    def _to_drain(self, candidates: Candidates) -> Sequence[Member]:
        """A group that AWS is deleting already is past draining."""
        return () if candidates.driver.group.state == "deleting" else candidates.members

    def _impact(self, candidates: Candidates, members: Sequence[Member]) -> DrainImpact:
        if members and not self._draft.options.kubernetes and not candidates.drained_by_eks:
            return DrainImpact(dangers=("nodes are not drained, as Kubernetes is not in use",))
        return self.drainer.impact(members)

    def _can_see_pods(self, members: Sequence[Member]) -> bool:
        """When Kubernetes cannot be read, an instance has no Node, which must not pass for an empty one."""
        return not (members and isinstance(membership.nodes(self._draft), KubernetesError))

    def _refuse_what_cannot_be_drained(self, candidates: Candidates) -> None:
        draft, driver = self._draft, candidates.driver
        if candidates.reason in WHOLE_GROUP:
            obstacles.refuse_deletion(draft, driver)
        if not candidates.drained_by_eks and not self._can_see_pods(self._to_drain(candidates)):
            message = (
                f"no node is removed without access to Kubernetes ({membership.nodes(draft)}); "
                "pass --kubeconfig, or --no-kubernetes to remove nodes undrained"
            )
            draft.refuse(Refused(message, reason="NoKubernetesAccess"))
