"""Today's operator, on the objects and pools that the release left, with only the rights of its chart."""

import json
import time

import pytest

from tests.release.permissions import Under
from tests.release.superset import lacking
from tests.release.world import proxy, read, world
from tests.support.operator import API, eventually
from tests.support.yard import tags_of

__all__ = ["proxy", "world"]

NAMESPACE = "released"
SECRETS = "/api/v1/namespaces/default/secrets"
RUNNING = ("managed", "group", "machines", "kept")


@pytest.fixture
def released_pools(world, kubernetes):
    world.restore("operator")
    world.clock.sleep(60)
    world.sandbox.now = time.time
    world.join(kubernetes)
    # Its token has rotated since, which replaces no node.
    secret = {"metadata": {"name": "join"}, "stringData": {"value": "#!/bin/sh\necho second-token\n"}}
    kubernetes.request("POST", SECRETS, secret)
    yield world
    kubernetes.request("DELETE", f"{SECRETS}/join")


@pytest.fixture
def start(released_pools, operator, control_plane, tmp_path):
    """Starts the operator as the released chart does, under its service account."""
    chart = read("operator/chart.yaml")
    control_plane.http.post("/api/v1/namespaces", json={"metadata": {"name": NAMESPACE}})
    manifest = tmp_path / "rbac.json"
    manifest.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": chart["rbac"]}))
    operator.kubectl("apply", "-f", str(manifest))
    token = operator.kubectl("create", "token", "released", f"--namespace={NAMESPACE}").stdout.strip()
    kubeconfig = control_plane.write_kubeconfig(tmp_path / "released.kubeconfig", {"token": token})
    here = [f"--kubeconfig={kubeconfig}", f"--namespace={NAMESPACE}", "--http-address=127.0.0.1:0"]
    yield lambda: operator.start(*chart["args"][1:], *here, "--retry=200ms", "--lease-duration=60s")
    control_plane.http.delete(f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases/nodeyard")


def path_of(item):
    return f"{API}/{item['kind'].lower()}s/{item['metadata']['name']}"


def store(kubernetes, item):
    """Create a recorded object under today's CRDs, and check that they keep all of it."""
    path, strict = path_of(item), {"fieldValidation": "Strict"}
    kept = ("name", "annotations", "finalizers")
    item = {**item, "metadata": {key: value for key, value in item["metadata"].items() if key in kept}}
    made = kubernetes.request("POST", path.rpartition("/")[0], item, **strict)
    stored = kubernetes.request("PUT", f"{path}/status", {**made, "status": item["status"]}, **strict)
    assert not lacking(stored, item)
    assert stored["spec"] == item["spec"]


@pytest.fixture
def within_the_released_policy(released_pools):
    user = Under(released_pools, read("operator/policy.yaml"))
    with user.under():
        yield
    assert not user.denied()


@pytest.mark.usefixtures("within_the_released_policy")
@pytest.mark.slow
def test_the_operator_takes_over_and_then_rolls_and_deletes(start, operator, world, kubernetes):
    yard, objects, before = world.yard, read("operator/objects.yaml"), world.running()
    kubernetes.keep_running("app", 5, {"app": "app"})
    pods = kubernetes.pods().keys()
    for item in objects:
        store(kubernetes, item)
        # So that only today's operator can bring the conditions back.
        kubernetes.request("PATCH", f"{path_of(item)}/status", {"status": {"conditions": None}})

    replica = start()
    operator.settle(*RUNNING)
    for item in objects:
        assert_status_returns(kubernetes, item)
    assert (world.running(), kubernetes.pods().keys()) == (before, pods)

    old = {each for name in RUNNING for each in yard.instance_ids(name)}
    # The Managed pool gets an edit that nodeyard itself rolls out, and not EKS.
    for name in RUNNING:
        edit = (
            {"instanceTypes": ["m5.xlarge"]} if name == "managed" else {"template": {"disk": {"sizeGiB": 77}}}
        )
        kubernetes.request("PATCH", f"{API}/workerpools/{name}", {"spec": edit})
    operator.settle(*RUNNING)
    assert not old & world.running()

    for name in ("group", "kept"):
        operator.delete(name)
        operator.await_gone(name)
    assert not yard.instances("group") and len(yard.instance_ids("paused") & before) == 1
    assert yard.instances("kept") and tags_of(yard.templates("kept")[0])["nodeyard:managed-by"] == "cli"
    assert "forbidden" not in replica.output.lower()


def assert_status_returns(kubernetes, item):
    def status():
        found = kubernetes.request("GET", path_of(item))["status"]
        return "conditions" in found and found

    # The rotated Secret adds a launch template version.
    free = {"message", "lastTransitionTime", "version"}
    assert not lacking(eventually(status), item["status"], free), path_of(item)
