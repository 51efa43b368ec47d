"""Giving nodeyard's own labels to a pool that lacks them. It is all upkeep, and replaces no node."""

from collections.abc import Mapping
from typing import Any

from nodeyard import template
from nodeyard.model.actions import LabelNode
from nodeyard.planning import members
from nodeyard.planning.draft import ADD_LABELS, Draft
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.resolve.desired import Desired
from nodeyard.state.labels import CAPACITY_TYPE


def reconcile(draft: Draft, desired: Desired, active: Driver[Any] | None) -> None:
    """Call it last, so that it is in the way of no other work."""
    at_rest = not (draft.changes or draft.steps or draft.waits or draft.stalled or desired.hold)
    draft.resume_steps()
    _label_running_nodes(draft, desired)
    if (desired.hold or desired.pinned) and not desired.as_is:
        _warn_of_wrong_market(draft, desired)
    if active and at_rest and not desired.as_is:
        active.label_new_nodes(desired)


def _warn_of_wrong_market(draft: Draft, desired: Desired) -> None:
    """A hold takes the pool back to a version, but not to the market that the version was made for."""
    if market := template.wrong_market(desired.pool, template.user_data(desired.main.data)):
        draft.warn(
            f"new nodes from version {desired.main.ref.version} register with {CAPACITY_TYPE}={market} "
            "whatever their market, and may take pods that select it until the operator or an apply "
            "corrects the label; to avoid that, revert the spec"
        )


def _label_running_nodes(draft: Draft, desired: Desired) -> None:
    nodes = members.nodes(draft) if draft.nodes else None
    if not isinstance(nodes, Mapping):
        return
    wanted = {spot: template.own_labels(desired.pool, spot=spot) for spot in (False, True)}
    due = [
        LabelNode(node.name, instance.id, wanted[instance.spot])
        for instance in (report.instance for report in draft.nodes if not report.draining)
        # An instance's market is known only once EC2 lists it.
        if instance.listed
        and (node := nodes.get(instance.id))
        and not wanted[instance.spot].items() <= node.labels.items()
    ]
    if due:
        change = draft.upkeep("labels", ADD_LABELS)
        for action in due:
            draft.do(change, f"labelled {action.name}", action)
