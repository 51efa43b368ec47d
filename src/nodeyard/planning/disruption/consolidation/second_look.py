"""Whether the nodes that consolidation has started on can still be spared. Each pass asks again."""

from collections.abc import Mapping, Sequence

from nodeyard.model.memory import Timer
from nodeyard.model.questions import WholeCluster
from nodeyard.planning import members as membership
from nodeyard.planning.disruption.consolidation import underuse
from nodeyard.planning.disruption.consolidation.underuse import name_of, record_of
from nodeyard.planning.disruption.reasons import Reason
from nodeyard.planning.disruption.recovery import Recovery
from nodeyard.planning.disruption.stage import Stage
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.scheduling.vacating import movable
from nodeyard.spec import WorkerPoolSpec

_PATIENCE = 60  # How long a budget, or a moved pod that finds no node, may hold up a drain.


def blocking_budget(draft: Draft, member: Member) -> str | None:
    pods = (pod for pod in membership.pods_on(draft, member) if not pod.daemon_set)
    blocked = (pod for pod in pods if pod.blocked_by and pod.deleted_at is None)
    return next((f"budget {', '.join(pod.blocked_by)} blocks pod {pod}" for pod in blocked), None)


class SecondLook:
    """`successors` are by the id of a `leaving` member. `others` are the rest of the pool."""

    def __init__(
        self,
        draft: Draft,
        stage: Stage,
        spec: WorkerPoolSpec,
        leaving: Sequence[Member],
        successors: Mapping[str, Member],
        others: Sequence[Member],
    ) -> None:
        self._draft = draft
        self._stage = stage
        self._spec = spec
        self._leaving = leaving
        self._successors = successors
        self._others = others
        membership.need_pods(draft, leaving)
        self._view = draft.ask(WholeCluster())
        self._spare = underuse.spare_room(draft, leaving, list(successors.values()))

    def reasons_to_stay(self, *, launching: bool) -> dict[str, str]:
        """By instance id. `launching` says that a successor may have yet to be listed."""
        serving = (each for each in (*self._others, *self._leaving) if not each.marked_for_removal)
        above_minimum = sum(each.available for each in serving) - self._spec.size.min
        reasons = {}
        for member in sorted(self._leaving, key=lambda each: not each.draining):
            shrinks = not record_of(member).replacing
            why = self._why_changed(member) or self._why_held_up(member)
            if not (why or underuse.is_finished(self._view, member.node)):
                why = "the pool is at size.min" if shrinks and above_minimum <= 0 else None
                why = why or self._why_put_off(member) or underuse.why_it_stays(self._view, member)
                why = why or self._why_no_room(member, launching)
            if why:
                reasons[member.id] = why
            else:
                above_minimum -= shrinks
        return reasons

    def _why_changed(self, member: Member) -> str | None:
        """How the node's pods differ from those that the decision was made for, if they do.

        They are read again, since the operator's watch may lack a pod that the drain would evict.
        """
        seen = {pod.uid for pod in self._view.pods_by_node.get(name_of(member), ())}
        for pod in membership.pods_on(self._draft, member):
            if not (pod.daemon_set or pod.deleted_at or pod.uid in seen):
                return f"pod {pod} has just arrived"
        record = record_of(member)
        if (
            not (member.draining or record.replacing)
            and underuse.pods_digest(self._view, member) != record.pods
        ):
            return "its pods have changed"
        return None

    def _why_put_off(self, member: Member) -> str | None:
        moves_pods = bool(movable(self._view, name_of(member)))
        deferral = self._stage.deferral_of(Reason.UNDERUSED, moves_pods=moves_pods)
        if deferral and (deferral.stops_drains or not member.draining):
            return f"it may go only {deferral.when}"
        if not member.draining and any(each.drained_by_choice for each in self._others):
            return "another node of the pool is being drained"
        return None

    def _why_held_up(self, member: Member) -> str | None:
        """A saving is never worth a stall or a forced eviction, so it ends before `onBlocked` applies."""
        draft, rollout = self._draft, self._spec.rollout
        if not member.draining:
            return blocking_budget(draft, member)
        if draft.elapsed(Timer.DRAIN, member.id) > rollout.drain_timeout.seconds:
            return f"it was not empty after {rollout.drain_timeout}"
        if draft.elapsed(Timer.WORKLOADS, member.id) > rollout.ready_timeout.seconds:
            return f"its pods were not Ready elsewhere after {rollout.ready_timeout}"
        moved = member.node.awaited.ready if member.node and member.node.awaited else ()
        stuck = (pod for pod in movable(self._view, "") if pod.unschedulable and pod.owner in moved)
        why = next((f"pod {pod} finds no node" for pod in stuck), None)
        # A budget is meant to block while the pods that have moved are starting.
        if not (why or Recovery(draft, [member], rollout.ready_timeout).is_awaited()):
            why = blocking_budget(draft, member)
        return why if why and draft.timer(Timer.HELD_UP, member.id) >= _PATIENCE else None

    def _why_no_room(self, member: Member, launching: bool) -> str | None:
        if self._spare.is_needed(name_of(member)):
            return "other pods need its room"
        if record_of(member).replacing:
            timeout, successor = self._spec.rollout.ready_timeout, self._successors.get(member.id)
            if not (successor or launching):
                return "no cheaper node could be had"
            if not (successor and successor.available):
                late = self._draft.now - record_of(member).started > timeout.seconds
                return f"its successor is not usable after {timeout}" if late or member.draining else None
        return None if self._spare.vacate(name_of(member)) else "its pods no longer fit elsewhere"
