"""The cluster in memory as the engine sees it. kube/'s own code reads its objects and works out the marks."""

from datetime import UTC, datetime

from nodeyard.errors import KubernetesError
from nodeyard.kube import marks, objects, workloads
from nodeyard.kube.interface import ClusterApi

_OWNERS = {"Deployment": "ReplicaSet", "StatefulSet": "StatefulSet", "DaemonSet": "DaemonSet"}


class MemoryApi(ClusterApi):
    certificate = None

    def __init__(self, cluster, server):
        self._cluster, self.server = cluster, server

    def nodes(self):
        return workloads.nodes(map(_node, self._cluster.nodes.values()))

    def pods(self, node_names):
        names, cluster = list(node_names), self._cluster
        found = (self._pod(pod) for pod in cluster.pods.values() if pod.node and pod.node.name in names)
        return workloads.pods_to_move(names, found, map(self._budget, cluster.budgets.values()))

    def mark(self, node_name, *, draining, shielded):
        node, now = self._cluster.nodes.get(node_name), self._cluster.clock.now()
        if node and (patch := marks.patch(_node(node), now, draining=draining, shielded=shielded)):
            annotations = node.annotations | patch["metadata"]["annotations"]
            node.annotations = {key: value for key, value in annotations.items() if value is not None}
            node.cordoned = patch["spec"]["unschedulable"]
            self._cluster.reconcile()

    def evict(self, pod):
        if (found := self._find(pod)) and not self._cluster.may_evict(found):
            return False
        self.delete(pod)
        return True

    def delete(self, pod):
        if found := self._find(pod):
            self._cluster.delete(found)

    def secret(self, namespace, name, key):
        raise KubernetesError(f"Secret {namespace}/{name} does not exist", reason="SecretNotFound")

    def aws_auth_roles(self):
        return frozenset()

    def _find(self, pod):
        found = self._cluster.pods.get(pod.name)
        return found if found and found.uid == pod.uid else None

    def _pod(self, pod):
        owner = _OWNERS.get(pod.workload.kind)
        metadata = objects.Metadata(
            name=pod.name,
            namespace="default",
            uid=pod.uid,
            labels={"app": pod.workload.name},
            owner_references=(objects.Owner(owner, controller=True),) if owner else (),
            creation_timestamp=_stamp(pod.created_at).isoformat(),
            deletion_timestamp=_stamp(pod.deleted_at) if pod.terminating else None,
        )
        return objects.PodObject(
            metadata,
            objects.PodSpec(pod.node.name, tuple(map(objects.Toleration, pod.workload.tolerates))),
            objects.PodStatus(self._cluster.phase(pod), _conditions(self._cluster.is_ready(pod))),
        )

    def _budget(self, budget):
        healthy, wanted = self._cluster.healthy(budget), self._cluster.wanted(budget)
        return objects.Budget(
            objects.Metadata(name=budget.name, namespace="default"),
            objects.BudgetSpec(
                objects.Selector({"app": budget.app}), "AlwaysAllow" if budget.always_allow_unhealthy else ""
            ),
            objects.BudgetStatus(
                disruptions_allowed=max(0, healthy - wanted), current_healthy=healthy, desired_healthy=wanted
            ),
        )


def _node(node):
    provider_id = f"aws:///{node.zone}/{node.instance_id}" if node.instance_id else f"metal://{node.name}"
    return objects.NodeObject(
        objects.Metadata(name=node.name, labels=node.labels, annotations=node.annotations),
        objects.NodeSpec(provider_id=provider_id, unschedulable=node.cordoned),
        objects.NodeStatus(conditions=_conditions(node.ready), node_info=objects.NodeInfo("v1.33.1")),
    )


def _conditions(ready):
    return (objects.Condition("Ready", str(ready)),)


def _stamp(seconds):
    """Kubernetes keeps whole seconds."""
    return datetime.fromtimestamp(int(seconds), UTC)
