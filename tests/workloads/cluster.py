"""A cluster whose pods are made by the real controllers and placed by the real scheduler."""

from tests.support.control_plane import wait_for
from tests.support.kubernetes import NODES, PODS, Cluster
from tests.workloads.controllers import app_of, has_condition, is_ready, unfinished_work
from tests.workloads.history import History

_APPS = "/apis/apps/v1/namespaces/default"
_PATHS = {
    "deployments": f"{_APPS}/deployments",
    "replicasets": f"{_APPS}/replicasets",
    "statefulsets": f"{_APPS}/statefulsets",
    "daemonsets": f"{_APPS}/daemonsets",
    "jobs": "/apis/batch/v1/namespaces/default/jobs",
}
_CLAIMS = "/api/v1/namespaces/default/persistentvolumeclaims"
_VOLUMES = "/api/v1/persistentvolumes"


class WorkloadCluster(Cluster):
    """Each workload's pods carry its name as their `app` label. `pod` holds options of `_template`."""

    def __init__(self, control_plane):
        super().__init__(control_plane)
        self.history = None
        self._plurals = set()

    def deployment(self, name, replicas, **pod):
        with self._lock:  # The operator's tests sync from another thread.
            self._plurals.add("replicasets")
            self._create("deployments", name, _template(name, **pod), replicas=replicas)

    def replica_set(self, name, replicas, **pod):
        self._create("replicasets", name, _template(name, **pod), replicas=replicas)

    def stateful_set(self, name, replicas, **pod):
        """Each replica has a volume, which any zone can attach."""
        for index in range(replicas):
            self.bind_volume(f"data-{name}-{index}")
        claim = {"metadata": {"name": "data"}, "spec": _claim()}
        spec = {"replicas": replicas, "podManagementPolicy": "Parallel", "volumeClaimTemplates": [claim]}
        self._create("statefulsets", name, _template(name, **pod), **spec)

    def daemon_set(self, name, **pod):
        self._create("daemonsets", name, _template(name, tolerations=[{"operator": "Exists"}], **pod))

    def job(self, name, **pod):
        """It runs until `finish`, and fails if it loses its pod."""
        template = _template(name, restartPolicy="Never", **pod)
        self._create("jobs", name, template, backoffLimit=0, selector=None)

    def bare_pod(self, name, **pod):
        template = _template(name, **pod)
        template["metadata"]["name"] = name
        self.request("POST", PODS, template)
        self.sync()

    def bind_volume(self, name, **spec):
        """Does the work of the CSI driver and of the controller that binds claims."""
        volume = {
            "accessModes": ["ReadWriteOnce"],
            "capacity": {"storage": "1Gi"},
            "csi": {"driver": "ebs.csi.aws.com", "volumeHandle": f"vol-{name}"},
            "claimRef": {"namespace": "default", "name": name},
            **spec,
        }
        self.request("POST", _VOLUMES, {"metadata": {"name": name}, "spec": volume})
        metadata = {"name": name, "annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
        self.request("POST", _CLAIMS, {"metadata": metadata, "spec": _claim(volumeName=name)})
        self.request("PATCH", f"{_CLAIMS}/{name}/status", {"status": {"phase": "Bound"}})

    def finish(self, name):
        for pod in self.pods_of(name):
            status = {"phase": "Succeeded", "conditions": [{"type": "Ready", "status": "False"}]}
            self.request("PATCH", f"{PODS}/{pod['metadata']['name']}/status", {"status": status})
        self.sync()

    def pods_of(self, name):
        return self._list(PODS, labelSelector=f"app={name}")

    def all_ready(self):
        return all(map(is_ready, self._list(PODS)))

    def jobs(self, condition):
        """The names of the Jobs that are `Failed`, or `Complete`."""
        self.sync()
        return [app_of(job) for job in self._list(_PATHS["jobs"]) if has_condition(job, condition)]

    def lift_taint(self, key):
        for node in self._list(NODES):
            taints = [taint for taint in node["spec"].get("taints", ()) if taint["key"] != key]
            self.request("PATCH", f"{NODES}/{node['metadata']['name']}", {"spec": {"taints": taints}})
        self.sync()

    def record(self):
        """Starts `history` afresh."""
        if self.history:
            self.history.close()
        self.history = History(self._http)

    def sync(self):
        """Returns once neither the kubelet nor the control plane has anything left to do at this time."""
        with self._lock:
            while self.kubelet.sync():
                self.settle()

    def settle(self):
        left = []

        def caught_up():
            workloads = {plural: self._list(_PATHS[plural]) for plural in self._plurals}
            left[:] = unfinished_work(workloads, self._list(PODS), self._list(NODES))
            return not left

        # The list is shown as it is when the time runs out.
        wait_for(caught_up, left)
        super().settle()

    def clear(self):
        if self.history:
            self.history.close()

        def emptied():
            # A controller that is behind may create more, so this repeats until it finds nothing.
            paths = [*(path for plural, path in _PATHS.items() if plural in self._plurals), PODS]
            options = {"gracePeriodSeconds": 0, "propagationPolicy": "Background"}
            return not [item for path in paths for item in self.request("DELETE", path, options)["items"]]

        wait_for(emptied, "the workloads to go")
        self.request("DELETE", _CLAIMS)
        self.request("DELETE", _VOLUMES)
        super().clear()

    def _create(self, plural, name, template, **spec):
        labels = {"app": name}
        spec = {"selector": {"matchLabels": labels}, "template": template, **spec}
        with self._lock:
            self._plurals.add(plural)
            self.request("POST", _PATHS[plural], {"metadata": {"name": name, "labels": labels}, "spec": spec})
            self.sync()


def _claim(**spec):
    return {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}, **spec}


def _template(name, *, cpu="100m", gpus=0, ready_after=None, annotations=None, **spec):
    """`ready_after` is in seconds, or "never". `spec` holds more fields of the pod's spec."""
    annotations = dict(annotations or {})
    if ready_after is not None:
        annotations["sandbox.nodeyard.dev/ready-after"] = str(ready_after)
    resources = {"limits": {"cpu": cpu} | ({"nvidia.com/gpu": gpus} if gpus else {})}
    return {
        "metadata": {"labels": {"app": name}, "annotations": annotations},
        "spec": {"containers": [{"name": "app", "image": "app", "resources": resources}], **spec},
    }
