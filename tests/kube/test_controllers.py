"""Reading workloads and DaemonSets from a real API server, where no controller acts on them."""

import base64
from contextlib import closing

import pytest

from nodeyard.kube.access import from_kubeconfig
from nodeyard.model.selectors import Requirement, Toleration
from nodeyard.model.workloads import DaemonSet, Workload
from tests.support.control_plane import wait_for

APPS = "/apis/apps/v1/namespaces/default"
RBAC = "/apis/rbac.authorization.k8s.io/v1"
WEB = "Deployment default/web"


@pytest.fixture
def create(cluster):
    made = []

    def create(collection, name, **fields):
        cluster.request("POST", collection, {"metadata": {"name": name}, **fields})
        made.append(f"{collection}/{name}")

    yield create
    for path in made:
        cluster.request("DELETE", path)


def controller(placement=None, **spec):
    pod = {"containers": [{"name": "app", "image": "app"}], **(placement or {})}
    template = {"metadata": {"labels": {"app": "a"}}, "spec": pod}
    return {"selector": {"matchLabels": {"app": "a"}}, "template": template, **spec}


@pytest.fixture
def web(cluster, create):
    """Five replicas are wanted. Each pod has a ReplicaSet of its own name, as in a rolling update."""
    create(f"{APPS}/deployments", "web", spec=controller(replicas=5))
    cluster.run_pod("web-old", "a", {"pod-template-hash": "old"})
    cluster.run_pod("web-new", "b", {"pod-template-hash": "new"}, ready=False)
    cluster.run_pod("web-other", "b")


def test_a_deployments_pods_are_counted_across_its_replica_sets(kube, web):
    found = kube.workloads([WEB, "StatefulSet default/gone"])
    assert found[WEB] == Workload(WEB, 5, {"web-old": "a"}, "pod web-new is not Ready on b")
    assert found["StatefulSet default/gone"].desired == 0


def test_without_the_right_to_list_deployments_their_size_is_guessed(
    cluster, control_plane, create, web, tmp_path
):
    create(
        f"{RBAC}/clusterroles",
        "pods-only",
        rules=[{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}],
    )
    create(
        f"{RBAC}/clusterrolebindings",
        "pods-only",
        roleRef={"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "pods-only"},
        subjects=[{"apiGroup": "rbac.authorization.k8s.io", "kind": "User", "name": "limited"}],
    )
    certificate, key = (
        base64.b64encode(each).decode() for each in control_plane.authority.issue("CN=limited")
    )
    user = {"client-certificate-data": certificate, "client-key-data": key}
    review = {"spec": {"user": "limited", "resourceAttributes": {"verb": "list", "resource": "pods"}}}
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    wait_for(lambda: cluster.request("POST", path, review)["status"]["allowed"], "the binding")
    with closing(from_kubeconfig(control_plane.write_kubeconfig(tmp_path / "config", user))) as limited:
        found = limited.workloads([WEB])[WEB]
    assert (found.desired, found.desired_is_guessed, found.ready) == (2, True, {"web-old": "a"})


def test_a_daemon_sets_selector_and_affinity_both_apply(kube, create):
    terms = [
        {"matchExpressions": [{"key": "gpu", "operator": "Exists"}]},
        {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["a"]}]},
    ]
    placement = {
        "nodeSelector": {"os": "linux"},
        "affinity": {
            "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
        },
        "tolerations": [{"operator": "Exists"}],
    }
    create(f"{APPS}/daemonsets", "agent", spec=controller(placement))
    term = (Requirement("os", "In", ("linux",)), Requirement("gpu", "Exists"))
    assert kube.daemon_sets() == {"default/agent": DaemonSet((term,), (Toleration(operator="Exists"),))}
