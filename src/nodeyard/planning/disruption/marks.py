"""nodeyard's marks on a group's nodes. Lifting them is how a rollout backs out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from nodeyard.model.actions import MarkNode
from nodeyard.model.plan import Change
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.state.annotations import AwaitedWorkloads


@dataclass(frozen=True, kw_only=True)
class Marks:
    """Which members should have each mark, by instance id. `Node` says what each means."""

    draining: Mapping[str, Change] = field(default_factory=dict)
    shielded: Collection[str] = ()
    """The new nodes of a rollout. They are also marked once they are usable."""
    avoided: Collection[str] = ()
    awaited: Mapping[str, AwaitedWorkloads] = field(default_factory=dict)


def reconcile(draft: Draft, members: Sequence[Member], marks: Marks, cause: Change | None) -> None:
    # Nodes go back into service before others are cordoned, so that no more than the budget are ever out.
    for member in sorted(members, key=lambda each: each.id in marks.draining):
        if (node := member.node) is None:
            continue
        drain = member.id in marks.draining or (member.interrupted and node.draining)
        new, awaited = member.id in marks.shielded and not drain, marks.awaited.get(member.id)
        # An autoscaler would remove an empty node, and the record of the awaited workloads with it.
        shield = new or awaited is not None
        wanted = MarkNode(
            node.name,
            drain,
            shield,
            member.id in marks.avoided,
            awaited,
            new and (member.ready or node.usable),
        )
        present = MarkNode(node.name, node.draining, node.shielded, node.avoided, node.awaited, node.usable)
        cordons = drain and not (node.draining and node.cordoned)
        if wanted == present and not cordons:
            continue
        cause = cause or draft.change(
            "update", "marks", "release nodes that a rollout had marked", routine=True
        )
        uncordons = node.draining and not drain
        text = f"{'un' * uncordons}cordoned {node.name}" if cordons or uncordons else ""
        draft.do(marks.draining.get(member.id, cause), text, wanted)


def release(draft: Draft, members: Sequence[Member], cause: Change) -> None:
    reconcile(draft, members, Marks(), cause)
