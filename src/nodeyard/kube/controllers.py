"""Converts pods and their controllers to the model's workloads and DaemonSets."""

from collections.abc import Iterable, Mapping

from nodeyard.kube.objects import ControllerObject, Owner, Placement, PodObject, condition, is_ready
from nodeyard.model.selectors import Requirement
from nodeyard.model.workloads import DaemonSet, Workload

LONGEST_QUOTE = 300


def key(kind: str, namespace: str, name: str) -> str:
    return f"{kind} {namespace}/{name}"


def split_key(text: str) -> tuple[str, str, str]:
    kind, _, path = text.partition(" ")
    namespace, _, name = path.partition("/")
    return kind, namespace, name


def controller_of(pod: PodObject) -> Owner | None:
    return next((owner for owner in pod.metadata.owner_references if owner.controller), None)


def workload_of(pod: PodObject) -> str | None:
    owner, metadata = controller_of(pod), pod.metadata
    if not owner or owner.api_version != "apps/v1" or owner.kind not in ("ReplicaSet", "StatefulSet"):
        return None
    # A Deployment names each of its ReplicaSets after itself and the hash that their pods carry.
    deployment, _, suffix = owner.name.rpartition("-")
    if owner.kind == "ReplicaSet" and suffix == metadata.labels.get("pod-template-hash"):
        return key("Deployment", metadata.namespace, deployment)
    return key(owner.kind, metadata.namespace, owner.name)


def workloads(
    keys: Iterable[str], unfinished: Iterable[PodObject], replicas: Mapping[str, Mapping[str, int] | None]
) -> dict[str, Workload]:
    """`replicas` has the desired sizes for each kind, or None for a kind that may not be listed."""
    pods: dict[str, list[PodObject]] = {each: [] for each in keys}
    for pod in unfinished:
        if (owner := workload_of(pod)) in pods:
            pods[owner].append(pod)
    return {each: _workload(each, found, replicas[split_key(each)[0]]) for each, found in pods.items()}


def daemon_sets(objects: Iterable[ControllerObject]) -> dict[str, DaemonSet]:
    return {
        f"{each.metadata.namespace}/{each.metadata.name}": _daemon_set(each.spec.template.spec)
        for each in objects
        if not each.metadata.deletion_timestamp
    }


def _workload(name: str, pods: list[PodObject], replicas: Mapping[str, int] | None) -> Workload:
    staying = [pod for pod in pods if not pod.metadata.deletion_timestamp]
    unready = sorted((pod for pod in staying if not is_ready(pod)), key=lambda pod: bool(pod.spec.node_name))
    return Workload(
        name,
        desired=len(pods) if replicas is None else replicas.get(name, 0),
        ready={pod.metadata.name: pod.spec.node_name for pod in staying if is_ready(pod)},
        trouble=_trouble(unready[0]) if unready else "",
        desired_is_guessed=replicas is None,
    )


def _trouble(pod: PodObject) -> str:
    if node := pod.spec.node_name:
        state, why = f"is not Ready on {node}", condition(pod, "Ready").message
    else:
        state, why = "has no node", condition(pod, "PodScheduled").message
    return f"pod {pod.metadata.name} {state}" + (f": {why[:LONGEST_QUOTE]}" if why else "")


def _daemon_set(placement: Placement) -> DaemonSet:
    selector = tuple(Requirement(label, "In", (value,)) for label, value in placement.node_selector.items())
    if (required := placement.affinity.node_affinity.required) is None:
        return DaemonSet((selector,), placement.tolerations)
    # A term with no expressions matches no node, or names nodes that existed before ours.
    terms = (each.match_expressions for each in required.node_selector_terms if each.match_expressions)
    return DaemonSet(tuple(selector + each for each in terms), placement.tolerations)
