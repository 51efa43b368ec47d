"""Draining cordoned nodes: evict their pods within the pods' own budgets, and wait until they have gone."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from nodeyard.errors import Unfinished
from nodeyard.model.actions import Evict
from nodeyard.model.memory import Timer
from nodeyard.model.plan import Change
from nodeyard.model.words import count, some
from nodeyard.model.workloads import Pod
from nodeyard.planning import members as membership
from nodeyard.planning.disruption import protection, recovery
from nodeyard.planning.draft import SLOW, SOON, Draft
from nodeyard.planning.members import Member
from nodeyard.spec import Rollout

_FORCE_GRACE = 120  # How long pods may still take once they are deleted by force.
_VOLUME_PATIENCE = 120
_MOST_NAMED = 10


@dataclass(frozen=True)
class DrainImpact:
    pods: int = 0
    details: tuple[str, ...] = ()
    dangers: tuple[str, ...] = ()
    pods_blocked: int = 0


class Drainer:
    def __init__(self, draft: Draft, rollout: Rollout) -> None:
        self._draft = draft
        self._rollout = rollout

    def impact(self, members: Sequence[Member]) -> DrainImpact:
        """How many pods would move, and which of them are blocked, protected or will not come back."""
        membership.need_pods(self._draft, members)
        moving = [(member, pod) for member in members for pod in self._pods(member) if pod.deleted_at is None]
        pods = [pod for _, pod in moving]
        held = sum(bool(pod.blocked_by or protection.forbids_evicting(member, pod)) for member, pod in moving)
        blocked = [_blocked(pod) for pod in pods if pod.blocked_by]
        protected = [line for member in members for line in protection.describe(self._draft, member)]
        bare = [
            f"pod {pod} on {pod.node} has no controller, and will not come back"
            for pod in pods
            if not pod.controlled
        ]
        return DrainImpact(len(pods), (*_at_most(blocked), *_at_most(protected)), tuple(_at_most(bare)), held)

    def is_drained(self, member: Member) -> bool:
        """Pods are read after nodes, so none can have arrived on a node that was seen cordoned."""
        if (node := member.node) is None:
            known = membership.nodes(self._draft)
            return known is None or (isinstance(known, Mapping) and member.id not in known)
        if not (node.draining and node.cordoned):
            return False
        if not self._is_held_up(member):
            return True
        pods = self._pods(member)
        forced = self._rollout.on_blocked == "Force" and self._overdue_by(member) > (
            _FORCE_GRACE if pods else 0
        )
        if forced and all(pod.deleted_at is not None for pod in pods):
            self._draft.timer(Timer.DRAIN, member.id)
            return True
        return False

    def volumes_held(self, member: Member) -> int:
        """How many volumes a drained node still has that its former pods need elsewhere."""
        node = member.node
        if node is None or not node.ready or not node.volumes_attached:
            return 0
        staying = sum(pod.volume_claims for pod in membership.pods_on(self._draft, member) if pod.daemon_set)
        return max(0, len(node.volumes_attached) - staying)

    def awaits_volumes(self, member: Member) -> bool:
        """If the node were terminated first, Kubernetes would wait six minutes to detach them."""
        draft = self._draft
        if member.unhealthy or not (left := self.volumes_held(member)):
            return False
        if waiting := draft.timer(Timer.VOLUMES, member.id) < _VOLUME_PATIENCE:
            draft.wait(f"{count(left, 'volume')} to be detached from {member}", 5)
        else:
            draft.warn(
                f"{member} still has {count(left, 'volume')} attached after {_VOLUME_PATIENCE} seconds",
                announced=True,
            )
        return waiting

    def is_blocked(self, member: Member) -> bool:
        """Whether its drain has outlasted the time-out. The node says since when, so any process can tell."""
        since = member.node.draining_since if member.node and member.draining else None
        late = since is not None and self._draft.now - since > self._rollout.drain_timeout.seconds
        return late and self._rollout.on_blocked != "Force" and self._is_held_up(member)

    def evict(self, change: Change, member: Member, *, replacing: bool, no_room: str = "") -> None:
        """With `no_room`, which says what would fit nowhere, it keeps all its pods as if a budget said so."""
        draft, rollout = self._draft, self._rollout
        overdue = self._overdue_by(member) > 0
        pods = [pod for pod in self._pods(member) if pod.deleted_at is None]
        kept = recovery.why_kept(draft, member, pods) if replacing else {}
        kept = dict.fromkeys(pods, no_room) if no_room else kept
        if pods and overdue and rollout.on_blocked == "Force":
            draft.do(change, f"deleted {some(pods)} by force", Evict(tuple(pods), force=True))
        elif free := [
            pod for pod in pods if pod not in kept and not protection.forbids_evicting(member, pod)
        ]:
            draft.do(change, f"evicting {count(len(free), 'pod')} from {member}", Evict(tuple(free)))
        if not member.draining:  # The time-out starts with the cordon.
            return
        why = self._why_not_empty(member, kept.values())
        draft.wait(f"the drain of {why}", min(max(SOON, draft.timer(Timer.DRAIN, member.id) / 3), SLOW))
        if overdue and self._is_held_up(member) and rollout.on_blocked == "Stop":
            message = f"gave up draining after {rollout.drain_timeout}: {why}"
            draft.mark_stalled(Unfinished(message, reason="DrainBlocked"))

    def blocks_eks(self, members: Sequence[Member]) -> bool:
        """EKS ignores do-not-disrupt annotations, so its update does not start while there are any."""
        draft, rollout = self._draft, self._rollout
        if not (found := [each for member in members for each in protection.blocks(draft, member)]):
            return False
        overdue = draft.timer(Timer.DRAIN) > rollout.drain_timeout.seconds
        if overdue and rollout.on_blocked == "Force":
            return False
        draft.wait(f"the chance to start EKS's update: {some(found, 3)}", SLOW)
        if overdue:
            message = f"gave up waiting to start EKS's update after {rollout.drain_timeout}: {some(found, 3)}"
            draft.mark_stalled(Unfinished(message, reason="DrainBlocked"))
        return True

    def is_skipped(self, member: Member) -> bool:
        """Under `onBlocked: Skip`, a node whose drain has timed out serves again for the rest of the run."""
        if self._rollout.on_blocked != "Skip" or member.marked_for_removal:
            return False
        if skipped := self._overdue_by(member) > 0 and self._is_held_up(member):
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
            if member.given_up_for_dead and (pod.deleted_at is not None or pod.blocked_by):
                return (
                    False  # Kubernetes removes it once the instance is terminated, which is the safe order.
                )
            if pod.deleted_at is not None:
                # A dead kubelet never confirms that a pod has gone.
                return (node.ready and not member.unhealthy) or pod.deleted_at > self._draft.now
            return not pod.came_back_to(node) or bool(pod.blocked_by)

        return [pod for pod in membership.pods_on(self._draft, member) if not pod.daemon_set and counts(pod)]

    def _overdue_by(self, member: Member) -> float:
        return self._draft.elapsed(Timer.DRAIN, member.id) - self._rollout.drain_timeout.seconds

    def _is_held_up(self, member: Member) -> bool:
        return bool(self._pods(member) or protection.blocks(self._draft, member))

    def _why_not_empty(self, member: Member, kept: Iterable[str] = ()) -> str:
        pods = self._pods(member)
        blocked = [_blocked(pod) for pod in pods if pod.blocked_by and pod.deleted_at is None]
        causes = dict.fromkeys([*blocked, *protection.blocks(self._draft, member), *kept])
        left = f"{some(pods, 3)} still there" if pods else "it is being cordoned"
        return f"{member}: {some(causes, 3) or left}"


def _blocked(pod: Pod) -> str:
    return f"budget {', '.join(pod.blocked_by)} blocks pod {pod} on {pod.node}"


def _at_most(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_NAMED:
        return lines
    return [*lines[:_MOST_NAMED], f"and {len(lines) - _MOST_NAMED} more like these"]
