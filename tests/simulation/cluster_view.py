"""The cluster in memory as the scheduling model reads it. It has CPU, labels, taints and zones."""

from nodeyard.model.scheduling import CPU, PODS, ZONE, ClusterView, NodeShape, PodShape, ShapedPod
from nodeyard.model.selectors import Requirement, Taint, Toleration
from nodeyard.model.well_known import CORDON

_NOT_READY = Taint("node.kubernetes.io/not-ready", "NoSchedule")
_ENDLESS = 10**6


def of(cluster):
    daemon_sets = (each for each in cluster.workloads.values() if each.kind == "DaemonSet")
    return ClusterView(
        {name: _node(node) for name, node in cluster.nodes.items()},
        tuple(_pod(pod, cluster._volumes.get(pod.name)) for pod in cluster.pods.values()),
        tuple(map(_shape, daemon_sets)),
    )


def _node(node):
    taints = [
        Taint(each.key, each.effect, each.value) for each in node.taints if each.effect != "PreferNoSchedule"
    ]
    return NodeShape(
        node.name,
        {ZONE: node.zone, **node.labels},
        {CPU: int(min(node.cpus, _ENDLESS) * 1000), PODS: _ENDLESS},
        (*taints, *[CORDON] * node.cordoned, *[_NOT_READY] * (not node.ready)),
        instance_id=node.instance_id or "",
        ready=node.ready,
    )


def _pod(pod, volume_zone):
    workload = pod.workload
    return ShapedPod(
        "default",
        pod.name,
        _shape(workload, volume_zone),
        node=pod.node.name if pod.node else "",
        owner=None if workload.kind == "Pod" else f"{workload.kind} default/{workload.name}",
        stays=workload.kind == "DaemonSet",
        terminating=pod.terminating,
        unschedulable=not pod.node,
        do_not_disrupt=any("do-not-disrupt" in key for key, _ in workload.annotations),
        safe_to_evict=not any("safe-to-evict" in key for key, _ in workload.annotations),
        uid=pod.uid,
        created_at=pod.created_at,
    )


def _shape(workload, volume_zone=None):
    tolerated = [""] if workload.kind == "DaemonSet" else workload.tolerates
    return PodShape(
        labels=(("app", workload.name),),
        requests=tuple(each for each in ((CPU, int(workload.cpus * 1000)), (PODS, 1)) if each[1]),
        node_terms=(tuple(Requirement(key, "In", (value,)) for key, value in workload.selects),),
        tolerations=tuple(Toleration(key, operator="Exists") for key in tolerated),
        volume_terms=(((Requirement(ZONE, "In", (volume_zone,)),),),) if volume_zone else (),
        unknown=("resourceClaims",) * workload.unknown,
    )
