"""Converts Kubernetes objects to the model's nodes and pods."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from nodeyard.kube import controllers, marks
from nodeyard.kube.budgets import blocking
from nodeyard.kube.objects import Budget, Condition, Metadata, NodeObject, PodObject, condition, is_ready
from nodeyard.model import well_known
from nodeyard.model.selectors import Taint
from nodeyard.model.workloads import Node, NodeProblem, Pod
from nodeyard.state.annotations import (
    AWAITED_WORKLOADS,
    DRAINING,
    FOUND_CORDONED,
    OUTDATED_TAINT,
    REPLACE,
    SHIELDED,
    USABLE,
    AwaitedWorkloads,
)
from nodeyard.state.underused import UNDERUSED, Underused

_DO_NOT_DISRUPT = (well_known.DO_NOT_DISRUPT, well_known.KARPENTER_DO_NOT_DISRUPT)
# https://docs.aws.amazon.com/eks/latest/userguide/node-health.html
_AGENT_CONDITIONS = (
    "AcceleratedHardwareReady",
    "ContainerRuntimeReady",
    "KernelReady",
    "NetworkingReady",
    "StorageReady",
)


def nodes(objects: Iterable[NodeObject]) -> dict[str, Node]:
    found = [
        _node(node, instance_id)
        for node in objects
        if (instance_id := well_known.instance_id_in(node.spec.provider_id)) or not node.spec.provider_id
    ]
    # An instance that rejoined under another name leaves a dead Node behind. The Ready one wins.
    found.sort(key=lambda node: (bool(node.instance_id), node.ready))
    return {node.instance_id or node.name.partition(".")[0]: node for node in found}


def pods_by_node(
    node_names: Iterable[str], unfinished: Iterable[PodObject], budgets: Iterable[Budget]
) -> dict[str, tuple[Pod, ...]]:
    by_namespace = defaultdict(list)
    for budget in budgets:
        by_namespace[budget.metadata.namespace].append(budget)
    found: dict[str, list[Pod]] = {name: [] for name in node_names}
    for pod in unfinished:
        if pod.spec.node_name in found and well_known.MIRROR not in pod.metadata.annotations:
            found[pod.spec.node_name].append(_pod(pod, by_namespace[pod.metadata.namespace]))
    return {name: tuple(pods) for name, pods in found.items()}


def _node(node: NodeObject, instance_id: str) -> Node:
    awaited, resources = node.metadata.annotations.get(AWAITED_WORKLOADS), node.status.allocatable
    underused = node.metadata.annotations.get(UNDERUSED)
    taints = tuple(
        Taint(each["key"] or "", each["effect"] or "", each.get("value") or "") for each in node.spec.taints
    )
    return Node(
        name=node.metadata.name,
        instance_id=instance_id,
        ready=is_ready(node),
        cordoned=node.spec.unschedulable,
        draining=DRAINING in node.metadata.annotations,
        shielded=SHIELDED in node.metadata.annotations,
        kubelet_version=node.status.node_info.kubelet_version,
        draining_since=marks.draining_since(node),
        avoided=any(each.key == OUTDATED_TAINT for each in taints),
        awaited=None if awaited is None else AwaitedWorkloads.decode(awaited),
        usable=USABLE in node.metadata.annotations,
        found_cordoned=node.metadata.annotations.get(DRAINING) == FOUND_CORDONED,
        volumes_attached=tuple(each.name for each in node.status.volumes_attached),
        labels=node.metadata.labels,
        taints=taints,
        extended_resources=frozenset(
            name for name in filter(_is_extended, resources) if resources[name] != "0"
        ),
        do_not_disrupt=_do_not_disrupt(node.metadata),
        interruption=marks.interruption(node),
        why_not_ready="" if is_ready(node) else condition(node, "Ready").message[: controllers.LONGEST_QUOTE],
        not_ready_since=None if is_ready(node) else _since(condition(node, "Ready")),
        ready_since=_since(condition(node, "Ready")) if is_ready(node) else None,
        unreachable=condition(node, "Ready").status == "Unknown",
        agent_problems=tuple(
            NodeProblem(each.type, each.message[: controllers.LONGEST_QUOTE], _since(each))
            for each in node.status.conditions
            if each.type in _AGENT_CONDITIONS and each.status == "False"
        ),
        replacement_requested=node.metadata.annotations.get(REPLACE, "false").lower() != "false",
        underused=None if underused is None else Underused.decode(underused),
        scale_down_disabled=marks.is_scale_down_disabled(node),
    )


def _since(found: Condition) -> float | None:
    since = found.last_transition_time
    return datetime.fromisoformat(since).timestamp() if since else None


def _pod(pod: PodObject, budgets: list[Budget]) -> Pod:
    metadata, owner = pod.metadata, controllers.controller_of(pod)
    return Pod(
        namespace=metadata.namespace,
        name=metadata.name,
        uid=metadata.uid,
        node=pod.spec.node_name,
        controlled=owner is not None,
        deleted_at=metadata.deletion_timestamp.timestamp() if metadata.deletion_timestamp else None,
        blocked_by=blocking(pod, budgets),
        created_at=datetime.fromisoformat(metadata.creation_timestamp).timestamp(),
        tolerates_cordon=any(
            each.key in ("", well_known.CORDON.key) and each.effect in ("", well_known.CORDON.effect)
            for each in pod.spec.tolerations
        ),
        ready=is_ready(pod),
        workload=controllers.workload_of(pod),
        daemon_set=f"{metadata.namespace}/{owner.name}" if owner and owner.kind == "DaemonSet" else None,
        volume_claims=sum(bool(each.persistent_volume_claim or each.ephemeral) for each in pod.spec.volumes),
        do_not_disrupt=_do_not_disrupt(metadata),
        safe_to_evict=metadata.annotations.get(well_known.SAFE_TO_EVICT) != "false",
    )


def _do_not_disrupt(metadata: Metadata) -> str | None:
    return next((key for key in _DO_NOT_DISRUPT if metadata.annotations.get(key, "").lower() == "true"), None)


def _is_extended(resource: str) -> bool:
    return "/" in resource and not resource.partition("/")[0].endswith("kubernetes.io")
