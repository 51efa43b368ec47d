"""Carries out, in a real cluster, what EKS's updates need done there."""

from ..base import Json
from ..eks.replacement import DrainOrder
from .api_server import NODES, PODS, ApiServer, has_finished, pod_path

_NO_LOAD_BALANCERS = "node.kubernetes.io/exclude-from-external-load-balancers"


def carry_out(api: ApiServer, order: DrainOrder, nodes: dict[str, Json]) -> set[str]:
    """Return the ids of the drained instances that have no pod left to move. `nodes` are by instance id."""
    for instance_id in (*order.cordon, *order.uncordon):
        if node := nodes.get(instance_id):
            _set_cordon(api, node, instance_id in order.cordon)
    return {each for each in order.drain if each not in nodes or _drain(api, nodes[each], order.force)}


def _set_cordon(api: ApiServer, node: Json, cordoned: bool) -> None:
    """A node that lacks the label was not cordoned by the update, so it is not uncordoned either."""
    labelled = _NO_LOAD_BALANCERS in node["metadata"]["labels"]
    if labelled != cordoned or (cordoned and not node["spec"].get("unschedulable")):
        patch = {
            "metadata": {"labels": {_NO_LOAD_BALANCERS: "true" if cordoned else None}},
            "spec": {"unschedulable": cordoned},
        }
        api.call("PATCH", f"{NODES}/{node['metadata']['name']}", patch)


def _drain(api: ApiServer, node: Json, force: bool) -> bool:
    """Ask the node's pods to leave, and return whether it had none."""
    on_node = api.items(PODS, fieldSelector=f"spec.nodeName={node['metadata']['name']}")
    pods = list(filter(_has_to_move, on_node))
    for pod in pods:
        if "deletionTimestamp" in pod["metadata"]:
            continue
        if force:
            api.call("DELETE", pod_path(pod))
        else:
            api.evict(pod)
    return not pods


def _has_to_move(pod: Json) -> bool:
    metadata = pod["metadata"]
    return not (
        has_finished(pod)
        or "kubernetes.io/config.mirror" in metadata.get("annotations", {})
        or any(owner["kind"] == "DaemonSet" for owner in metadata.get("ownerReferences", ()))
    )
