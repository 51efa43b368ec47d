"""The real control plane, with as much of the cluster in memory's interface as the scenarios use."""

import math

from nodeyard.kube import access
from nodeyard.sandbox.kubelet import Kubelet
from tests.simulation.workloads import NodeView
from tests.support.kubernetes import BUDGETS, NODES, PODS


class RealCluster:
    def __init__(self, kubernetes, sandbox):
        self._kubernetes = kubernetes
        self.harm = []
        self.dead = {}
        kubernetes.kubelet = Kubelet(sandbox, kubeconfig=kubernetes.kubeconfig, cluster="demo")
        kubernetes.kubelet.ignored = {machine.id for machine in sandbox.machines()}
        self.api = access.from_kubeconfig(kubernetes.kubeconfig)

    def close(self):
        self.api.close()
        self._kubernetes.kubelet.close()

    def deploy(self, workload):
        assert workload.kind == "Deployment"
        self._kubernetes.keep_running(workload.name, workload.replicas, {"app": workload.name})

    def protect(self, budget):
        if budget.name in self.margins():
            self._kubernetes.delete_budget(budget.name)
        self._kubernetes.budget(budget.name, {"app": budget.app}, budget.min_available)

    def view(self):
        pods = self._list(PODS)
        return {
            node["spec"]["providerID"].rpartition("/")[2]: NodeView(
                any((c["type"], c["status"]) == ("Ready", "True") for c in node["status"]["conditions"]),
                node["spec"].get("unschedulable", False),
                node["metadata"]["labels"],
                node["metadata"]["annotations"],
                tuple(
                    pod["metadata"]["name"]
                    for pod in pods
                    if pod["spec"].get("nodeName") == node["metadata"]["name"]
                ),
                taint_keys=tuple(each["key"] for each in node["spec"].get("taints", ())),
            )
            for node in self._list(NODES)
        }

    def margins(self):
        return {
            each["metadata"]["name"]: each["status"]["currentHealthy"] - each["status"]["desiredHealthy"]
            for each in self._list(BUDGETS)
        }

    def next_change(self):
        return math.inf

    def sync(self, machines):
        self._kubernetes.sync()

    def _list(self, path):
        return self._kubernetes.request("GET", path)["items"]
