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
_SKIP_FOR = 3600  # before a process that keeps running tries a skipped node again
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
    if member.node is None:
        return []
    pods = draft.ask(PodsOn(member.node.name))
    # A dead kubelet never confirms that a pod has gone.
    return [pod for pod in pods if member.node.ready or pod.deleted_at is None or pod.deleted_at > draft.now]


def is_empty(draft: Draft, member: Member) -> bool:
    """Pods are read after nodes, so none can have arrived on a node that was seen cordoned."""
    node = member.node
    return node is None or (node.draining and node.cordoned and not pods_on(draft, member))


def skipped(draft: Draft, rollout: Rollout, members: Sequence[Member]) -> list[Member]:
    """Those whose drain timed out under `onBlocked: Skip`. They go back into service."""
    found = []
    for member in members if rollout.on_blocked == "Skip" else ():
        overdue = (draft.elapsed(_timer(member)) or 0) - rollout.drain_timeout.seconds
        if 0 < overdue < _SKIP_FOR and pods_on(draft, member) and not member.doomed:
            draft.timer(_timer(member))
            found.append(member)
        elif overdue >= _SKIP_FOR:
            found.append(member)  # for one more pass, which drops its timer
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
    return [member for member in members if is_empty(draft, member) or _drain(draft, rollout, change, member)]


def _drain(draft: Draft, rollout: Rollout, change: Change, member: Member) -> bool:
    pods = pods_on(draft, member)
    elapsed = draft.timer(_timer(member))
    overdue = elapsed - rollout.drain_timeout.seconds
    force = overdue > 0 and rollout.on_blocked == "Force"
    staying = tuple(pod for pod in pods if pod.deleted_at is None)
    if force and overdue > _FORCE_GRACE and not staying:
        return True
    if staying:
        text = (
            f"deleted {some(staying)} by force"
            if force
            else f"evicting {count(len(staying), 'pod')} from {member}"
        )
        draft.do(change, text, Evict(staying, force))
    draft.wait(f"the drain of {_why_not_empty(member, pods)}", min(max(SOON, elapsed / 3), SLOW))
    if overdue > 0 and pods and rollout.on_blocked == "Stop":
        message = f"gave up draining after {rollout.drain_timeout}: {_why_not_empty(member, pods)}"
        draft.give_up(Unfinished(message, reason="DrainBlocked"))
    return False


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
