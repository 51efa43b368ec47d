"""How a version update replaces a node group's nodes when a Kubernetes cluster is attached.

It follows https://docs.aws.amazon.com/eks/latest/userguide/managed-node-update-behavior.html. The sandbox's
state must replay from its journal, so nothing here calls the cluster. Whoever attached it carries out each
`DrainOrder`, and reports what it then sees. Only a report moves an update on, so no clock can outrun it.
"""

import math
from dataclasses import dataclass

from ..autoscaling import scaling
from ..base import Json
from ..state import Group, Nodegroup, Region, Replacement, World
from . import update_steps as steps

TIME_LIMIT_SECONDS = 900.0
"""How long new nodes have to become Ready, and a node's pods to leave."""
_DELETION_SECONDS = 60.0
"""How long deleted pods are waited for. AWS does not document this."""


@dataclass(frozen=True)
class DrainOrder:
    """What one node group's update needs done in the cluster. Nodes are named by their instance ids."""

    nodegroup: str
    cordon: tuple[str, ...]
    uncordon: tuple[str, ...]
    drain: tuple[str, ...]
    force: bool
    """Whether pods are to be deleted, and not evicted."""


def orders(region: Region, cluster: str) -> list[DrainOrder]:
    return [
        DrainOrder(
            name,
            cordon=tuple(each.id for each in work.leaving if work.cordoned),
            uncordon=tuple(each.id for each in work.spared),
            drain=tuple(each.id for each in work.draining),
            force=work.deleting_pods,
        )
        for name, nodegroup in region.clusters[cluster].nodegroups.items()
        if (work := nodegroup.replacement)
    ]


def set_attached(world: World, cluster: str, attached: bool) -> None:
    """When the cluster is detached, the updates under way end as if it had never been there."""
    region = world.region()
    if cluster not in region.clusters:
        return
    region.clusters[cluster].attached = attached
    for nodegroup in region.clusters[cluster].nodegroups.values():
        if (work := nodegroup.replacement) and not attached:
            _finish(region, nodegroup, work)


def report(
    world: World, cluster: str, order: DrainOrder, ready: frozenset[str], empty: frozenset[str]
) -> None:
    """The order was carried out. These nodes are Ready, and these have no pod left to move."""
    region = world.region()
    if order not in orders(region, cluster):
        return
    nodegroup = region.clusters[cluster].nodegroups[order.nodegroup]
    work, group = nodegroup.replacement, nodegroup.group
    assert work and group
    if work.draining:
        _follow_drains(region, nodegroup, work, empty)
    elif not work.error and not _new_nodes_are_ready(group, work, ready):
        if region.now >= work.since + TIME_LIMIT_SECONDS:
            _fail(
                region, nodegroup, work, ("NodeCreationFailure", "New nodes are not joining the node group")
            )
    elif leaving := [each for each in work.leaving if each.alive]:
        at_once = (
            len(leaving) if work.error else _max_unavailable(nodegroup.view["updateConfig"], group, work)
        )
        work.draining = world.random.sample(leaving, min(at_once, len(leaving)))
        work.cordoned, work.since = True, region.now
    else:
        _finish(region, nodegroup, work)


def _new_nodes_are_ready(group: Group, work: Replacement, ready: frozenset[str]) -> bool:
    live = group.live
    return len(live) >= group.desired and all(each.id in ready for each in live if each not in work.leaving)


def _max_unavailable(config: Json, group: Group, work: Replacement) -> int:
    if share := config.get("maxUnavailablePercentage"):
        return max(1, math.floor((group.desired - work.surge) * share / 100))
    return int(config.get("maxUnavailable", 1))


def _follow_drains(region: Region, nodegroup: Nodegroup, work: Replacement, empty: frozenset[str]) -> None:
    assert nodegroup.group
    overdue = region.now >= work.since + (_DELETION_SECONDS if work.deleting_pods else TIME_LIMIT_SECONDS)
    for instance in list(work.draining):
        if instance.id in empty or not instance.alive or (overdue and work.deleting_pods):
            work.draining.remove(instance)
            if instance.alive:
                scaling.remove(region, nodegroup.group, instance, "a node group update")
                # Once the surge is used up, the group launches a node in this one's place.
                if work.surge:
                    work.surge -= 1
                    steps.resize(nodegroup.group, -1)
    if not work.draining:
        work.deleting_pods, work.since = False, region.now
    elif overdue and (work.force or work.error):
        work.deleting_pods, work.since = True, region.now
    elif overdue:
        _fail(region, nodegroup, work, steps.POD_EVICTION_FAILURE)


def _fail(region: Region, nodegroup: Nodegroup, work: Replacement, error: tuple[str, str]) -> None:
    """Go back to the earlier template, and give up the surge. Scaling down ignores disruption budgets."""
    group, derived = nodegroup.group, nodegroup.derived
    assert group and derived
    steps.use_template_version(group, derived, work.previous)
    new = [each for each in group.live if each not in work.leaving]
    surplus = max(0, len(group.live) - (group.desired - work.surge))
    steps.resize(group, surplus - work.surge)
    work.error, work.spared, work.surge = error, work.leaving, surplus
    work.leaving = new[::-1][:surplus]
    work.draining = list(work.leaving)
    work.cordoned, work.deleting_pods, work.since = True, True, region.now


def _finish(region: Region, nodegroup: Nodegroup, work: Replacement) -> None:
    nodegroup.replacement = None
    if not work.error:
        nodegroup.view |= work.changes
    steps.end_version_update(region, nodegroup, work.update, work.leaving, work.surge, work.error)
