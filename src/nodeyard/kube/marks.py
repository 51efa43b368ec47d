"""nodeyard's marks on a node. Each records what it found there, so that lifting it undoes only our change."""

from typing import Any

from nodeyard.kube.objects import NodeObject
from nodeyard.state.annotations import DRAINING, DRAINING_SINCE, FOUND_CORDONED, SHIELDED, WE_CORDONED

SCALE_DOWN_DISABLED = "cluster-autoscaler.kubernetes.io/scale-down-disabled"


def patch(node: NodeObject, now: float, *, draining: bool, shielded: bool) -> dict[str, Any] | None:
    """The merge patch that leaves these marks, for this version of the node only. None if it has them."""
    present = node.metadata.annotations
    cordoned, drain_mark = _drain(node, draining)
    since = present.get(DRAINING_SINCE, str(int(now))) if draining else None
    wanted = {DRAINING: drain_mark, DRAINING_SINCE: since, **_shield(present, shielded)}
    annotations = {key: value for key, value in wanted.items() if present.get(key) != value}
    if not annotations and cordoned == node.spec.unschedulable:
        return None
    return {
        "metadata": {"resourceVersion": node.metadata.resource_version, "annotations": annotations},
        "spec": {"unschedulable": cordoned},
    }


def draining_since(node: NodeObject) -> int | None:
    since = node.metadata.annotations.get(DRAINING_SINCE, "")
    return int(since) if since.isdecimal() else None


def _drain(node: NodeObject, draining: bool) -> tuple[bool, str | None]:
    mark = node.metadata.annotations.get(DRAINING)
    cordoned_by_others = node.spec.unschedulable and mark != WE_CORDONED
    if draining:
        return True, FOUND_CORDONED if cordoned_by_others else WE_CORDONED
    return cordoned_by_others, None


def _shield(present: dict[str, str], shielded: bool) -> dict[str, str | None]:
    theirs = present.get(SCALE_DOWN_DISABLED)
    if theirs == "true" and SHIELDED in present:
        theirs = present[SHIELDED] or None
    if shielded:
        return {SCALE_DOWN_DISABLED: "true", SHIELDED: theirs or ""}
    return {SCALE_DOWN_DISABLED: theirs, SHIELDED: None}
