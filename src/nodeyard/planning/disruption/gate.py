"""The one gate that every removal of a node passes: cordon, evict within budgets, wait until it is empty."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from nodeyard.errors import KubernetesError, Refused, Unfinished
from nodeyard.model.actions import Evict, MarkNode
from nodeyard.model.plan import Change
from nodeyard.model.questions import PodsOn
from nodeyard.model.words import count, some
from nodeyard.model.workloads import Node, Pod
from nodeyard.planning import members as judged
from nodeyard.planning.draft import SLOW, SOON, Draft
from nodeyard.planning.members import Member
from nodeyard.spec import Rollout

_FORCE_GRACE = 120  # after pods are deleted by force, how long they may still take
_MOST_NAMED = 10


def cost(draft: Draft, members: Sequence[Member], *, by_eks: bool = False) -> dict[str, Any]:
    """What taking these nodes away means, as the fields of a Change. Without a way to drain, it refuses."""
    known = judged.nodes(draft) if members else {}
    if not isinstance(known, Mapping):
        if by_eks:
            return {"nodes": len(members), "details": ()}
        if isinstance(known, KubernetesError):
            message = (
                f"no node is removed without access to Kubernetes ({known}); pass --kubeconfig, or "
                "--no-kubernetes to remove nodes undrained"
            )
            draft.refuse(Refused(message, reason="NoKubernetesAccess"))
        return {
            "nodes": len(members),
            "details": ("not drained, because of --no-kubernetes",) if known is None else (),
        }
    _need_pods(draft, members)
    pods = [pod for member in members for pod in pods_on(draft, member) if pod.deleted_at is None]
    blocked = [_blocked(pod) for pod in pods if pod.blocked_by]
    bare = [
        f"pod {pod} on {pod.node} has no controller, and will not come back"
        for pod in pods
        if not pod.controlled
    ]
    return {"nodes": len(members), "pods": len(pods), "details": (*_at_most(blocked), *_at_most(bare))}


def pods_on(draft: Draft, member: Member) -> list[Pod]:
    """Those that its drain has to wait for."""
    if (node := member.node) is None:
        return []

    def counts(pod: Pod) -> bool:
        if pod.deleted_at is not None:
            return node.ready or pod.deleted_at > draft.now  # a dead kubelet never confirms that it has gone
        # One that tolerates the cordon may be put back as often as it is evicted. kubectl leaves it too.
        came_back = (
            pod.tolerates_cordon and node.draining_since is not None and pod.created_at > node.draining_since
        )
        return not came_back or bool(pod.blocked_by)

    return list(filter(counts, draft.ask(PodsOn(node.name))))


def is_drained(draft: Draft, rollout: Rollout, member: Member) -> bool:
    """Pods are read after nodes, so none can have arrived on a node that was seen cordoned."""
    if (node := member.node) is None:
        return True
    if not (node.draining and node.cordoned):
        return False
    pods = pods_on(draft, member)
    forced = rollout.on_blocked == "Force" and _overdue(draft, rollout, member) > _FORCE_GRACE
    if pods and forced and all(pod.deleted_at is not None for pod in pods):
        draft.timer(_timer(member))
        return True
    return not pods


def skipped(draft: Draft, rollout: Rollout, members: Sequence[Member]) -> list[Member]:
    """Those whose drain timed out under `onBlocked: Skip`. They serve again for the rest of the run."""
    if rollout.on_blocked != "Skip":
        return []
    found = [
        each
        for each in members
        if _overdue(draft, rollout, each) > 0 and pods_on(draft, each) and not each.doomed
    ]
    for member in found:
        draft.timer(_timer(member))
    return found


def report_skipped(draft: Draft, members: Sequence[Member]) -> None:
    if members:
        why = "; ".join(_why_not_empty(member, pods_on(draft, member)) for member in members)
        draft.give_up(
            Unfinished(
                f"skipped {count(len(members), 'node')} that would not drain: {why}", reason="DrainBlocked"
            )
        )


def mark(
    draft: Draft,
    members: Sequence[Member],
    draining: Mapping[str, Change],
    shielded: Collection[str],
    cause: Change | None,
) -> None:
    """Bring nodeyard's marks on the pool's nodes into line. Lifting them is how a rollout backs out."""
    for member in members:
        node, drain, shield = member.node, member.id in draining, member.id in shielded
        if node is None or (
            (node.draining, node.shielded) == (drain, shield) and (node.cordoned or not drain)
        ):
            continue
        cause = cause or draft.change(
            "update", "marks", "release nodes that a rollout had marked", routine=True
        )
        draft.do(draining.get(member.id, cause), _mark_text(node, drain), MarkNode(node.name, drain, shield))


def drain(draft: Draft, rollout: Rollout, change: Change, members: Sequence[Member]) -> list[Member]:
    """Move the pods off these nodes, which `mark` cordons. Returns those that may be terminated now."""
    _need_pods(draft, members)
    drained = [member for member in members if is_drained(draft, rollout, member)]
    for member in members:
        if member not in drained:
            _evict(draft, rollout, change, member)
    return drained


def _evict(draft: Draft, rollout: Rollout, change: Change, member: Member) -> None:
    pods, overdue = pods_on(draft, member), _overdue(draft, rollout, member) > 0
    force = overdue and rollout.on_blocked == "Force"
    if staying := tuple(pod for pod in pods if pod.deleted_at is None):
        text = f"evicting {count(len(staying), 'pod')} from {member}"
        draft.do(change, f"deleted {some(staying)} by force" if force else text, Evict(staying, force))
    if member.draining:  # its time starts with the cordon
        pause = min(max(SOON, draft.timer(_timer(member)) / 3), SLOW)
        draft.wait(f"the drain of {_why_not_empty(member, pods)}", pause)
    if overdue and pods and rollout.on_blocked == "Stop":
        message = f"gave up draining after {rollout.drain_timeout}: {_why_not_empty(member, pods)}"
        draft.give_up(Unfinished(message, reason="DrainBlocked"))


def _overdue(draft: Draft, rollout: Rollout, member: Member) -> float:
    return (draft.elapsed(_timer(member)) or 0) - rollout.drain_timeout.seconds


def _need_pods(draft: Draft, members: Sequence[Member]) -> None:
    draft.snapshot.need(*(PodsOn(member.node.name) for member in members if member.node))


def _timer(member: Member) -> str:
    return f"drain {member.id}"


def _blocked(pod: Pod) -> str:
    return f"budget {', '.join(pod.blocked_by)} blocks pod {pod} on {pod.node}"


def _why_not_empty(member: Member, pods: Sequence[Pod]) -> str:
    blocked = [_blocked(pod) for pod in pods if pod.blocked_by and pod.deleted_at is None]
    left = f"{some(pods, 3)} still there" if pods else "it is being cordoned"
    return f"{member}: {some(blocked, 3) or left}"


def _at_most(lines: list[str]) -> list[str]:
    return (
        lines
        if len(lines) <= _MOST_NAMED
        else [*lines[:_MOST_NAMED], f"and {len(lines) - _MOST_NAMED} more like these"]
    )


def _mark_text(node: Node, drain: bool) -> str:
    if drain:
        return f"cordoned {node.name}"
    return f"uncordoned {node.name}" if node.draining else ""
