"""Cordoning nodes, and shielding them from Cluster Autoscaler. Lifting these marks backs a rollout out."""

from collections.abc import Collection, Mapping, Sequence

from nodeyard.model.actions import MarkNode
from nodeyard.model.plan import Change
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member


def reconcile(
    draft: Draft,
    members: Sequence[Member],
    draining: Mapping[str, Change],
    shielded: Collection[str],
    cause: Change | None,
) -> None:
    """Mark exactly these of the members, by instance id. A node that is drained needs no shield."""
    for member in members:
        if (node := member.node) is None:
            continue
        drain = member.id in draining
        shield = member.id in shielded and not drain
        if (node.draining, node.shielded) == (drain, shield) and (node.cordoned or not drain):
            continue
        cause = cause or draft.change(
            "update", "marks", "release nodes that a rollout had marked", routine=True
        )
        text = f"cordoned {node.name}" if drain else f"uncordoned {node.name}" if node.draining else ""
        draft.do(draining.get(member.id, cause), text, MarkNode(node.name, drain, shield))


def release(draft: Draft, members: Sequence[Member], cause: Change) -> None:
    reconcile(draft, members, {}, (), cause)
