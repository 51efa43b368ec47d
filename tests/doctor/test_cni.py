"""A cluster with no CNI, whose nodes register and never become Ready."""

import pytest

from tests.support.machines import keep_out_new_machines

DAEMON_SETS = "/apis/apps/v1/namespaces/kube-system/daemonsets"
NO_CNI = "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady"


@pytest.fixture
def install(kubernetes):
    def create(name):
        pod = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
        spec = {"selector": {"matchLabels": {"app": name}}, "template": pod}
        kubernetes.request("POST", DAEMON_SETS, {"metadata": {"name": name}, "spec": spec})

    yield create
    kubernetes.request("DELETE", DAEMON_SETS)


def add_node_without_network(kubernetes, instance_id):
    kubernetes.add_node("stuck", instance_id, ready=False)
    status = {"conditions": [{"type": "Ready", "status": "False", "message": NO_CNI}]}
    kubernetes.request("PATCH", "/api/v1/nodes/stuck/status", {"status": status})


def cni(yard):
    found = yard.cli("doctor", yard.write(), *yard.access, "-o", "json", status=None).json["findings"]
    (finding,) = (each for each in found if each["check"] == "cni")
    return finding["status"], finding["message"]


def test_the_doctor_looks_for_a_cni(kube_yard, kubernetes, install):
    kube_yard.pool()
    install("kube-proxy")
    assert cni(kube_yard)[0] == "failed"
    install("something")
    assert cni(kube_yard)[0] == "warning"
    add_node_without_network(kubernetes, "i-0123456789abcdef0")
    status, message = cni(kube_yard)
    assert status == "failed" and NO_CNI in message
    install("aws-node")
    assert cni(kube_yard)[0] == "passed"


def test_a_ready_node_proves_a_cni_of_any_name(kube_yard, kubernetes):
    kube_yard.pool()
    kubernetes.add_node("working", "i-0123456789abcdef0")
    assert cni(kube_yard)[0] == "passed"


def test_without_access_to_kubernetes_the_doctor_only_warns(yard, tmp_path):
    yard.pool()
    (tmp_path / "empty").write_text("{}")
    yard.access = ["--kubeconfig", tmp_path / "empty"]
    assert cni(yard)[0] == "warning"


def test_a_join_time_out_quotes_the_node(kube_yard, kubernetes, sandbox):
    kube_yard.pool("Machines", nodes=1, rollout={"readyTimeout": "1m"})
    seeded = {each.id for each in sandbox.machines()}
    keep_out_new_machines(kubernetes, sandbox)

    def register():
        for instance_id in {each.id for each in sandbox.machines()} - seeded:
            seeded.add(instance_id)
            add_node_without_network(kubernetes, instance_id)

    sandbox.watchers.append(register)
    assert f"not Ready after 1m (its Node says: {NO_CNI})" in kube_yard.run("apply", status=4).err
