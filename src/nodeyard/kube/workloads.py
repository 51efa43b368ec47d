"""Converts Kubernetes objects to the model's nodes and pods."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from nodeyard.kube import marks
from nodeyard.kube.budgets import blocking
from nodeyard.kube.objects import READY, Budget, NodeObject, PodObject
from nodeyard.model.workloads import Node, Pod
from nodeyard.state.annotations import DRAINING, SHIELDED

_PROVIDER_ID = re.compile(r"aws://.*/(i-[0-9a-f]+)")


def nodes(objects: Iterable[NodeObject]) -> dict[str, Node]:
    found = [
        _node(node, provider_id[1] if provider_id else "")
        for node in objects
        if (provider_id := _PROVIDER_ID.fullmatch(node.spec.provider_id)) or not node.spec.provider_id
    ]
    # An instance that rejoined under another name leaves a dead Node behind. The Ready one wins.
    found.sort(key=lambda node: (bool(node.instance_id), node.ready))
    return {node.instance_id or node.name.partition(".")[0]: node for node in found}


def pods_to_move(
    node_names: Iterable[str], unfinished: Iterable[PodObject], budgets: Iterable[Budget]
) -> dict[str, tuple[Pod, ...]]:
    by_namespace = defaultdict(list)
    for budget in budgets:
        by_namespace[budget.metadata.namespace].append(budget)
    found: dict[str, list[Pod]] = {name: [] for name in node_names}
    for pod in unfinished:
        if pod.spec.node_name in found and not _is_daemon_or_mirror(pod):
            found[pod.spec.node_name].append(_pod(pod, by_namespace[pod.metadata.namespace]))
    return {name: tuple(pods) for name, pods in found.items()}


def _node(node: NodeObject, instance_id: str) -> Node:
    return Node(
        name=node.metadata.name,
        instance_id=instance_id,
        ready=READY in node.status.conditions,
        cordoned=node.spec.unschedulable,
        draining=DRAINING in node.metadata.annotations,
        shielded=SHIELDED in node.metadata.annotations,
        kubelet_version=node.status.node_info.kubelet_version,
        draining_since=marks.draining_since(node),
        volumes_attached=tuple(each.name for each in node.status.volumes_attached),
    )


def _pod(pod: PodObject, budgets: list[Budget]) -> Pod:
    metadata = pod.metadata
    return Pod(
        namespace=metadata.namespace,
        name=metadata.name,
        uid=metadata.uid,
        node=pod.spec.node_name,
        controlled=any(owner.controller for owner in metadata.owner_references),
        deleted_at=metadata.deletion_timestamp.timestamp() if metadata.deletion_timestamp else None,
        blocked_by=blocking(pod, budgets),
        created_at=datetime.fromisoformat(metadata.creation_timestamp).timestamp(),
        tolerates_cordon=any(
            each.key in ("", "node.kubernetes.io/unschedulable") and each.effect in ("", "NoSchedule")
            for each in pod.spec.tolerations
        ),
    )


def _is_daemon_or_mirror(pod: PodObject) -> bool:
    return "kubernetes.io/config.mirror" in pod.metadata.annotations or any(
        owner.controller and owner.kind == "DaemonSet" for owner in pod.metadata.owner_references
    )
