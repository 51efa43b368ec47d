"""Tells whether the real scheduler and controllers still have work to do, from the objects alone."""

from collections import Counter

from lightkube.utils.quantity import parse_quantity


def is_ready(item):
    return has_condition(item, "Ready") and "deletionTimestamp" not in item["metadata"]


def has_condition(item, kind, status="True"):
    return any(
        (each["type"], each["status"]) == (kind, status) for each in item["status"].get("conditions", ())
    )


def app_of(item):
    return item["metadata"].get("labels", {}).get("app")


def unfinished_work(workloads, pods, nodes):
    """Yields a description of each thing that is about to happen. `workloads` are lists, by plural."""
    for plural, items in workloads.items():
        for item in items:
            own = [pod for pod in pods if app_of(pod) == app_of(item)]
            if not _CAUGHT_UP[plural](item, own, nodes):
                yield f"{plural}/{item['metadata']['name']} is behind its {len(own)} pods: {item['status']}"
    for pod in pods:
        if "nodeName" not in pod["spec"] and (
            not has_condition(pod, "PodScheduled", "False") or any(_fits(pod, node, pods) for node in nodes)
        ):
            yield f"pod {pod['metadata']['name']} is not scheduled: {pod['status']}"


def _counts_are(item, **counts):
    status = item["status"]
    current = status.get("observedGeneration") == item["metadata"]["generation"]
    return current and all(status.get(name, 0) == count for name, count in counts.items())


def _replica_set(item, pods, _):
    active = [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]
    return len(active) == item["spec"]["replicas"] and _counts_are(
        item, replicas=len(active), readyReplicas=sum(map(is_ready, active))
    )


def _stateful_set(item, pods, _):
    """It counts a terminating pod, and replaces it only once it has gone."""
    ready = sum(has_condition(pod, "Ready") for pod in pods)
    return len(pods) == item["spec"]["replicas"] and _counts_are(
        item, replicas=len(pods), readyReplicas=ready
    )


def _daemon_set(item, pods, nodes):
    """The tests' DaemonSets tolerate every taint. Pods of a deleted node are the kubelet's to remove."""
    names = {node["metadata"]["name"] for node in nodes}
    placed = [pod for pod in pods if pod["spec"].get("nodeName") in names]
    ready = sum(has_condition(pod, "Ready") for pod in placed)
    return len(placed) == len(nodes) and _counts_are(
        item, desiredNumberScheduled=len(nodes), numberReady=ready
    )


def _job(item, pods, _):
    """The tests' Jobs have one pod and no retry."""
    active = any(
        "deletionTimestamp" not in pod["metadata"] and pod["status"]["phase"] in ("Pending", "Running")
        for pod in pods
    )
    return active or has_condition(item, "Failed") or has_condition(item, "Complete")


_CAUGHT_UP = {
    "deployments": _replica_set,
    "replicasets": _replica_set,
    "statefulsets": _stateful_set,
    "daemonsets": _daemon_set,
    "jobs": _job,
}


def _fits(pod, node, pods):
    """Whether the scheduler will change its mind about a pod that it has refused.

    This knows only what the tests' pods ask for. A wrong yes ends in a time-out that names the pod.
    """
    spec, name = pod["spec"], node["metadata"]["name"]
    if any(each.get("operator") == "Exists" and "key" not in each for each in spec.get("tolerations", ())):
        return True
    if node["spec"].get("unschedulable") or any(
        taint["effect"] != "PreferNoSchedule" for taint in node["spec"].get("taints", ())
    ):
        return False
    neighbours = (each for each in pods if each["spec"].get("nodeName") == name)
    used = sum(map(_requests, neighbours), _requests(pod))
    offered = node["status"].get("allocatable", {})
    return spec.get("nodeSelector", {}).items() <= node["metadata"]["labels"].items() and all(
        used[resource] <= _thousandths(offered.get(resource, "0")) for resource in _requests(pod)
    )


def _requests(pod):
    requests = pod["spec"]["containers"][0]["resources"].get("requests", {})
    return Counter({resource: _thousandths(amount) for resource, amount in requests.items()})


def _thousandths(amount):
    return int(parse_quantity(amount) * 1000)
