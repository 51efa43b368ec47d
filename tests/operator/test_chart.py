"""The CRDs and the chart, as the API server takes them."""

import json
import subprocess
from functools import partial
from pathlib import Path

import pytest
import yaml

from nodeyard.spec import starter_spec
from tests.support.operator import CHART, NAMESPACE, SECRETS_NAMESPACE, eventually
from tests.support.programs import program
from tests.support.specs import document, merged

POOL = {"type": "AutoScaling", "size": {"min": 1, "max": 3}, "instanceTypes": ["m5.large"]}
RELEASED = Path(__file__).with_name("released_chart")  # Commit 431450a, without its CRDs. Never edit it.
FROM_FILE = {"bootstrap": {"userDataFrom": {"file": "/etc/passwd"}}}


def test_the_chart_holds_the_current_crds(yard):
    printed = yard.cli("crds").out
    assert (CHART / "crds" / "nodeyard.yaml").read_text() == printed, (
        "run: nodeyard crds > charts/nodeyard/crds/nodeyard.yaml"
    )


def test_the_examples_are_valid_resources(operator):
    texts = [path.read_text() for path in sorted((Path(CHART).parents[1] / "examples").glob("*.yaml"))]
    for text in (starter_spec(), *texts):
        operator.apply(*yaml.safe_load_all(text.replace("file: ", "secret: {namespace: a, name: b} # ")))


def test_the_api_server_refuses_common_mistakes(operator):
    mistakes = {
        "min must not be above max": {"size": {"min": 4}},
        "desired must be between": {"size": {"desired": 4}},
        "exactly one of instanceTypes and fallback": {
            "type": "Machines",
            "fallback": [{"instanceType": "m5.large"}],
        },
        "only for Machines": {"instanceTypes": None, "fallback": [{"instanceType": "m5.large"}]},
        "mix or capacityType": {"mix": {}, "capacityType": "Spot"},
        "not for Managed": {"mix": {}, "type": "Managed"},
        "reads no files": {"template": FROM_FILE},
        "instanceTypes[0]": {"instanceTypes": ["M5 large"]},
        "instanceType: field not declared": {"instanceType": "m5.large"},
    }
    for message, change in mistakes.items():
        assert message in operator.try_apply(document("WorkerPool", "web", merged(POOL, change))).text
    assert "reads no files" in operator.try_apply(document("NodeTemplate", "base", FROM_FILE)).text


def test_a_null_that_unsets_a_template_field_is_kept(operator):
    template = {"keyName": None, "ami": {"family": None}}
    operator.apply(document("WorkerPool", "web", {**POOL, "template": template}))
    assert operator.get()["spec"]["template"] == template


def test_kubectl_explains_fields_and_scales_within_bounds(operator):
    operator.apply(document("WorkerPool", "web", POOL))
    operator.kubectl("scale", "workerpool", "web", "--replicas=3")
    assert operator.get()["spec"]["size"]["desired"] == 3
    assert (
        "between min and max"
        in operator.kubectl("scale", "workerpool", "web", "--replicas=4", check=False).stderr
    )
    assert "The fewest nodes" in operator.kubectl("explain", "workerpool.spec.size").stdout


def is_allowed(cluster, account, verb, resource, namespace="", **more):
    attributes = {"verb": verb, "resource": resource, "namespace": namespace, **more}
    spec = {"user": f"system:serviceaccount:{NAMESPACE}:{account}", "resourceAttributes": attributes}
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    return cluster.request("POST", path, {"spec": spec})["status"]["allowed"]


def test_the_service_account_has_few_rights(release, bare_kubernetes):
    may = partial(is_allowed, bare_kubernetes, "nodeyard")
    assert may("get", "secrets", SECRETS_NAMESPACE)
    assert not may("list", "secrets", SECRETS_NAMESPACE)
    assert not may("get", "secrets", NAMESPACE)
    assert not may("delete", "nodes")
    assert not may("create", "pods", NAMESPACE)
    assert not may("delete", "workerpools", group="nodeyard.dev")


@pytest.mark.slow
def test_the_released_chart_upgrades_with_its_own_values(release, bare_kubernetes):
    """With --reuse-values, Helm gives the new templates none of the new chart's defaults."""

    def helm(*arguments):
        return release.run("helm", *arguments, f"--namespace={NAMESPACE}").stdout

    def secrets(*entries):
        return "--set-json=secrets=" + json.dumps(
            [{"namespace": SECRETS_NAMESPACE, **each} for each in entries]
        )

    may_read = partial(is_allowed, bare_kubernetes, "old", "get", "secrets", SECRETS_NAMESPACE)
    values = "--set=image.repository=x,replicaCount=3,serviceAccount.create=false"
    helm("install", "old", RELEASED, values, secrets({"names": ["one"]}))
    try:
        notes = helm(
            "upgrade", "old", CHART, "--reuse-values", secrets({"names": ["one"]}, {"names": ["two"]})
        )
        assert "nodeyard crds |" in notes and "ignored them: replicaCount\n" in notes
        eventually(lambda: may_read(name="two"), "the second entry's Secret")
        assert may_read(name="one") and not may_read(name="three")

        reused = helm("get", "manifest", "old")
        assert "\nkind: ServiceAccount" in reused, "the account that the pods run as must stay"
        assert "ignored them: replicaCount\n" in helm("upgrade", "old", CHART, "--reset-then-reuse-values")
        assert helm("get", "manifest", "old") == reused
    finally:
        helm("uninstall", "old")


def test_the_pod_meets_the_restricted_security_standard(release, bare_kubernetes):
    pod = merged(release.pod, {"metadata": {"name": "operator"}})
    assert bare_kubernetes.request("POST", f"/api/v1/namespaces/{NAMESPACE}/pods", pod, dryRun="All")


@pytest.mark.parametrize(("version", "rendered"), [("1.29.9-eks-1a2b", False), ("1.30.0-eks-1a2b", True)])
def test_a_chart_rendered_without_a_cluster_guards_orphans(version, rendered):
    flags = ["--set=image.repository=nodeyard", f"--kube-version={version}"]
    text = subprocess.check_output([program("helm"), "template", "nodeyard", CHART, *flags], text=True)
    assert ("kind: ValidatingAdmissionPolicy" in text) is rendered


def test_the_autoscaler_service_is_off_by_default_and_needs_certificates(release, bare_kubernetes):
    def render(*values):
        settings = ",".join(["image.repository=nodeyard", *values])
        return release.run("helm", "template", "nodeyard", str(CHART), f"--set={settings}", check=False)

    assert "autoscaler" not in render().stdout
    assert "set autoscaler.tlsSecret" in render("autoscaler.enabled=true").stderr

    text = render("autoscaler.enabled=true", "autoscaler.tlsSecret=certs").stdout
    objects = (each for each in yaml.safe_load_all(text) if each)
    found = {each["kind"]: each for each in objects if each["metadata"]["name"] != "nodeyard-metrics"}
    pod = merged(found["Deployment"]["spec"]["template"], {"metadata": {"name": "operator"}})
    service = merged(found["Service"], {"metadata": {"namespace": None}})
    for plural, item in (("pods", pod), ("services", service)):
        bare_kubernetes.request("POST", f"/api/v1/namespaces/{NAMESPACE}/{plural}", item, dryRun="All")
    (container,), (port,) = pod["spec"]["containers"], service["spec"]["ports"]
    assert {"name": port["targetPort"], "containerPort": port["port"]} in container["ports"]
    assert f"--autoscaler-address=:{port['port']}" in container["args"]
    assert f"--autoscaler-tls={container['volumeMounts'][0]['mountPath']}" in container["args"]
    assert pod["spec"]["volumes"][0]["secret"]["secretName"] == "certs"


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--period=0"], 2, "--period: must be a duration above 0"),
        (["--lease-duration=soon"], 2, "--lease-duration"),
        (["--http-address=8080"], 2, "must be HOST:PORT"),
        (["--context=prod"], 2, "needs --kubeconfig"),
        (["--autoscaler-address=:8086"], 2, "needs --autoscaler-tls"),
        (["--autoscaler-address=0.0.0.0:8086"], 2, "needs --autoscaler-tls"),
        (["--autoscaler-tls=certs"], 2, "needs --autoscaler-address"),
        (["--autoscaler-address=:8086", "--autoscaler-tls=missing"], 2, "missing/tls.key"),
        ([], 1, "pass --kubeconfig"),
    ],
)
def test_bad_flags_are_named(yard, flags, status, message):
    assert message in yard.cli("operator", *flags, status=status).err
