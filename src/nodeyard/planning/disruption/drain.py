"""Draining cordoned nodes: evict their pods within the pods' own budgets, and wait until they have gone."""

from collections.abc import Sequence
from dataclasses import dataclass

from nodeyard.errors import Unfinished
from nodeyard.model.actions import Evict
from nodeyard.model.memory import Timer
from nodeyard.model.plan import Change
from nodeyard.model.questions import PodsOn
from nodeyard.model.words import count, some
from nodeyard.model.workloads import Pod
from nodeyard.planning.draft import SLOW, SOON, Draft
from nodeyard.planning.members import Member
from nodeyard.spec import Rollout

_FORCE_GRACE = 120  # How long pods may still take once they are deleted by force.
_MOST_NAMED = 10


@dataclass(frozen=True)
class DrainImpact:
    pods: int = 0
    details: tuple[str, ...] = ()


class Drainer:
    def __init__(self, draft: Draft, rollout: Rollout) -> None:
        self._draft = draft
        self._rollout = rollout

    def impact(self, members: Sequence[Member]) -> DrainImpact:
        """How many pods would move, and which of them are blocked or will not come back."""
        self._draft.snapshot.need(*(PodsOn(member.node.name) for member in members if member.node))
        pods = [pod for member in members for pod in self._pods(member) if pod.deleted_at is None]
        blocked = [_blocked(pod) for pod in pods if pod.blocked_by]
        bare = [
            f"pod {pod} on {pod.node} has no controller, and will not come back"
            for pod in pods
            if not pod.controlled
        ]
        return DrainImpact(len(pods), (*_at_most(blocked), *_at_most(bare)))

    def is_drained(self, member: Member) -> bool:
        """Pods are read after nodes, so none can have arrived on a node that was seen cordoned."""
        if (node := member.node) is None:
            return True
        if not (node.draining and node.cordoned):
            return False
        pods = self._pods(member)
        forced = self._rollout.on_blocked == "Force" and self._overdue_by(member) > _FORCE_GRACE
        if pods and forced and all(pod.deleted_at is not None for pod in pods):
            self._draft.timer(Timer.DRAIN, member.id)
            return True
        return not pods

    def is_blocked(self, member: Member) -> bool:
        """Whether pods have outlasted the time-out. The node says since when, so any process can tell."""
        since = member.node.draining_since if member.node and member.draining else None
        late = since is not None and self._draft.now - since > self._rollout.drain_timeout.seconds
        return late and self._rollout.on_blocked != "Force" and bool(self._pods(member))

    def evict(self, change: Change, member: Member) -> None:
        draft, rollout = self._draft, self._rollout
        pods, overdue = self._pods(member), self._overdue_by(member) > 0
        force = overdue and rollout.on_blocked == "Force"
        if staying := tuple(pod for pod in pods if pod.deleted_at is None):
            text = f"evicting {count(len(staying), 'pod')} from {member}"
            draft.do(change, f"deleted {some(staying)} by force" if force else text, Evict(staying, force))
        if member.draining:  # The time-out starts with the cordon.
            seconds = min(max(SOON, draft.timer(Timer.DRAIN, member.id) / 3), SLOW)
            draft.wait(f"the drain of {self._why_not_empty(member)}", seconds)
        if overdue and pods and rollout.on_blocked == "Stop":
            message = f"gave up draining after {rollout.drain_timeout}: {self._why_not_empty(member)}"
            draft.mark_stalled(Unfinished(message, reason="DrainBlocked"))

    def is_skipped(self, member: Member) -> bool:
        """Under `onBlocked: Skip`, a node whose drain has timed out serves again for the rest of the run."""
        if self._rollout.on_blocked != "Skip" or member.marked_for_removal:
            return False
        if skipped := self._overdue_by(member) > 0 and bool(self._pods(member)):
            self._draft.timer(Timer.DRAIN, member.id)
        return skipped

    def report_skipped(self, members: Sequence[Member]) -> None:
        if skipped := list(filter(self.is_skipped, members)):
            why = "; ".join(map(self._why_not_empty, skipped))
            message = f"skipped {count(len(skipped), 'node')} that would not drain: {why}"
            self._draft.mark_stalled(Unfinished(message, reason="DrainBlocked"))

    def _pods(self, member: Member) -> list[Pod]:
        """The pods that its drain has to wait for."""
        if (node := member.node) is None:
            return []

        def counts(pod: Pod) -> bool:
            if pod.deleted_at is not None:
                # A dead kubelet never confirms that a pod has gone.
                return node.ready or pod.deleted_at > self._draft.now
            # A pod that tolerates the cordon may come back as often as it is evicted. kubectl leaves it too.
            came_back = (
                pod.tolerates_cordon
                and node.draining_since is not None
                and pod.created_at > node.draining_since
            )
            return not came_back or bool(pod.blocked_by)

        return list(filter(counts, self._draft.ask(PodsOn(node.name))))

    def _overdue_by(self, member: Member) -> float:
        return self._draft.elapsed(Timer.DRAIN, member.id) - self._rollout.drain_timeout.seconds

    def _why_not_empty(self, member: Member) -> str:
        pods = self._pods(member)
        blocked = [_blocked(pod) for pod in pods if pod.blocked_by and pod.deleted_at is None]
        left = f"{some(pods, 3)} still there" if pods else "it is being cordoned"
        return f"{member}: {some(blocked, 3) or left}"


def _blocked(pod: Pod) -> str:
    return f"budget {', '.join(pod.blocked_by)} blocks pod {pod} on {pod.node}"


def _at_most(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_NAMED:
        return lines
    return [*lines[:_MOST_NAMED], f"and {len(lines) - _MOST_NAMED} more like these"]
