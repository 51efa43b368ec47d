"""A node group's settings that the spec has no field for. The group that replaces it inherits them."""

from collections.abc import Mapping
from typing import Any

from nodeyard.model.resources import NodeGroup
from nodeyard.planning.draft import Draft
from nodeyard.planning.resolve.desired import Desired

Settings = dict[str, Mapping[str, Any]]

_NAMES = {"nodeRepairConfig": "node repair", "updateConfig": "update strategy", "warmPoolConfig": "warm pool"}


def strategy(group: NodeGroup) -> dict[str, str]:
    """It is sent with every updateConfig, since EKS may otherwise reset it."""
    found = group.update_config.get("updateStrategy", "DEFAULT")
    return {} if found == "DEFAULT" else {"updateStrategy": found}


def for_successor(draft: Draft, desired: Desired) -> tuple[Settings, list[str]]:
    """The fields of the new group's request, and what the plan says about them."""
    earlier = draft.snapshot.pool(draft.earlier_name).groups if draft.earlier_name else ()
    groups = [each for each in (*earlier, *draft.state.groups) if isinstance(each, NodeGroup)]
    if not groups or not (kept := _kept(groups[-1], desired)):
        return {}, []
    return kept, [f"it keeps {_describe(kept, groups[-1])}"]


def warn_of_losses(draft: Draft, desired: Desired, group: NodeGroup) -> None:
    kept = _kept(group, desired)
    if lost := {key: value for key, value in _of(group, desired).items() if key not in kept}:
        draft.warn(f"the new group lacks {_describe(lost, group)}, which it cannot take over")


def _of(group: NodeGroup, desired: Desired) -> Settings:
    is_theirs = not (group.stored.warm_pool or desired.pool.spec.warm_pool)
    found: Settings = {
        "nodeRepairConfig": group.repair_config if group.repair_config.get("enabled") else {},
        "updateConfig": strategy(group),
        "warmPoolConfig": group.warm_pool_config
        if is_theirs and group.warm_pool_config.get("enabled")
        else {},
    }
    return {key: value for key, value in found.items() if value}


def _kept(group: NodeGroup, desired: Desired) -> Settings:
    pool, found = desired.pool, _of(group, desired)
    if not pool.capabilities.run_by_eks:
        return {}
    # A warm pool takes no spot nodes, and only EKS's own bootstrap keeps a warming node out of the cluster.
    # With Bottlerocket, EKS neither reuses nor hibernates instances.
    warm = group.warm_pool_config
    reuses = warm.get("reuseOnScaleIn") or warm.get("poolState") == "HIBERNATED"
    if (
        pool.spec.capacity_type == "Spot"
        or pool.capacity_block
        or (group.eks_image and not desired.eks_supplies_image)
        or (pool.family == "Bottlerocket" and reuses)
    ):
        found.pop("warmPoolConfig", None)
    return found


def _describe(settings: Settings, group: NodeGroup) -> str:
    return f"the {', '.join(_NAMES[key] for key in settings)} of node group {group.name}"
