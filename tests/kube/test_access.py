"""Signing in, and what is said when it fails."""

import base64
import json
import sys
import traceback
from datetime import datetime

import boto3
import pytest

from nodeyard.clock import Clock
from nodeyard.errors import KubernetesError
from nodeyard.kube.access import from_eks, from_kubeconfig, in_cluster
from nodeyard.model.workloads import Pod
from tests.support.control_plane import Authority, free_ports, write_kubeconfig

SECRET = "do-not-show-this"
ADMIN = "CN=tester,O=system:masters"

# Prints the next of the prepared answers, in the version that it was asked for.
PLUGIN = """
import json, os, pathlib
file = pathlib.Path(os.environ["ANSWERS"])
status, *rest = json.loads(file.read_text())
file.write_text(json.dumps(rest))
print(json.dumps({**json.loads(os.environ["KUBERNETES_EXEC_INFO"]), "status": status}))
"""


@pytest.fixture(autouse=True)
def one_node(cluster):
    cluster.add_node("a", "i-0a")


@pytest.fixture
def sign_in(control_plane, tmp_path):
    return lambda user, **options: from_kubeconfig(
        control_plane.write_kubeconfig(tmp_path / "config", user), **options
    )


def works(kube):
    return list(kube.nodes()) == ["i-0a"]


def failure(call):
    with pytest.raises(KubernetesError) as caught:
        call()
    assert SECRET not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


def plugin(version="v1", script=PLUGIN, **fields):
    exec_ = {"apiVersion": f"client.authentication.k8s.io/{version}", "command": sys.executable}
    return {"exec": {**exec_, "args": ["-S", "-c", script], **fields}}


def answering(folder, *answers, version="v1"):
    (folder / "answers").write_text(json.dumps(answers))
    return plugin(version, env=[{"name": "ANSWERS", "value": str(folder / "answers")}])


def eks_token(cluster_name):
    """Signs a URL as `aws eks get-token` does. Nothing is sent."""
    sts = boto3.Session("dummy", "dummy", region_name="us-east-1").client(
        "sts", endpoint_url="http://127.0.0.1"
    )

    def name_the_cluster(request, **_):
        request.headers["x-k8s-aws-id"] = cluster_name

    sts.meta.events.register("before-sign.sts.GetCallerIdentity", name_the_cluster)
    url = sts.generate_presigned_url("get_caller_identity", ExpiresIn=60, HttpMethod="GET")
    return "k8s-aws-v1." + base64.urlsafe_b64encode(url.encode()).decode().rstrip("=")


def test_an_eks_token_is_asked_for_at_every_request(control_plane, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    token = eks_token("demo")
    kube = from_eks(control_plane.url, control_plane.certificate_base64, lambda: token)
    assert works(kube)
    assert (kube.server, kube.certificate) == (control_plane.url, control_plane.authority.certificate)

    token = eks_token("staging")
    assert "access entry" in failure(kube.nodes)


def test_a_client_certificate_signs_in_from_files_or_from_data(control_plane, sign_in, tmp_path):
    files = dict(zip(("client-certificate", "client-key"), control_plane.authority.issue(ADMIN), strict=True))
    for name, pem in files.items():
        (tmp_path / name).write_bytes(pem)
    assert works(sign_in({name: name for name in files}))
    assert works(sign_in({f"{name}-data": base64.b64encode(pem).decode() for name, pem in files.items()}))


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_a_plugin_runs_again_only_when_its_token_is_rejected(control_plane, sign_in, tmp_path, version):
    assert works(
        sign_in(answering(tmp_path, {"token": "stale"}, {"token": control_plane.token}, version=version))
    )


def test_a_plugin_runs_again_when_its_credential_expires(control_plane, sign_in, tmp_path):
    class SetClock(Clock):
        time = "2030-01-01T00:00:00Z"

        def now(self):
            return datetime.fromisoformat(self.time).timestamp()

    def identity(subject):
        certificate, key = control_plane.authority.issue(subject)
        return {"clientCertificateData": certificate.decode(), "clientKeyData": key.decode()}

    first = {**identity(ADMIN), "expirationTimestamp": "2030-01-01T00:15:00Z"}
    kube = sign_in(answering(tmp_path, first, identity("CN=successor")), clock=(clock := SetClock()))
    assert works(kube)
    clock.time = "2030-01-01T00:14:50Z"
    assert 'User "successor" cannot list' in failure(kube.nodes)


def test_a_service_account_token_is_followed_as_it_rotates(control_plane, tmp_path, monkeypatch):
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    assert "not running in a pod" in failure(lambda: in_cluster(tmp_path))

    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", control_plane.url.rpartition(":")[2])
    (tmp_path / "ca.crt").write_bytes(control_plane.authority.certificate)
    (tmp_path / "namespace").write_text("operators\n")
    (tmp_path / "token").write_text(SECRET)
    kube = in_cluster(tmp_path)
    assert "HTTP 401" in failure(kube.nodes)

    (tmp_path / "token").write_text(control_plane.token + "\n")
    assert works(kube)
    assert kube.namespace == "operators"


def test_a_missing_right_is_never_taken_for_an_absence_or_a_budget(control_plane):
    certificate, key = control_plane.authority.issue("CN=guest")
    user = {"client-certificate-data": certificate, "client-key-data": key}
    path = control_plane.kubeconfig.with_name("guest.kubeconfig")
    kube = from_kubeconfig(
        control_plane.write_kubeconfig(
            path, {name: base64.b64encode(pem).decode() for name, pem in user.items()}
        )
    )
    pod = Pod("default", "web", "1", "a", True, None, ())
    for call in (
        kube.daemon_sets,
        lambda: kube.workloads(["Deployment default/web"]),
        lambda: kube.pods(["a"]),
        lambda: kube.evict(pod),
        lambda: kube.delete(pod),
        lambda: kube.mark("a", draining=True, shielded=False),
    ):
        assert 'User "guest" cannot' in failure(call)


@pytest.mark.parametrize(
    ("user", "message"),
    [
        ({"token": SECRET}, "the cluster does not know them"),
        ({"token": f"{SECRET}\nmore"}, "characters that no token has"),
        ({"token": [SECRET]}, "user 'test': Expected `str`"),
        ({"tokenFile": "absent"}, "absent: No such file"),
        ({"client-key-data": base64.b64encode(SECRET.encode()).decode()}, "client certificate and key"),
        ({"username": "me", "password": SECRET}, "'username' is not supported"),
        ({"token": SECRET, "as": "viewer"}, "'as' is not supported"),
        (plugin("v1alpha1"), "use v1 or v1beta1"),
        (plugin(command="./absent", installHint="Install it."), "No such file or directory. Install it."),
        (plugin(script=f"import sys; print({SECRET!r}); sys.exit('log in first')"), "status 1. log in first"),
        (plugin(script=f"print({SECRET!r})"), "did not print an ExecCredential"),
    ],
)
def test_a_bad_user_is_explained_without_its_secret(sign_in, user, message):
    assert message in failure(lambda: sign_in(user).nodes())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "No such file"),
        ("", "Expected `object`"),
        (f"users:\n- token: {SECRET}: [", "not valid YAML at line 2"),
        ("kind: Config", "no current-context"),
        ("current-context: a\ncontexts: [{name: b}]", "no context 'a'; it has: b"),
        ("current-context: a\ncontexts: [{name: a, context: {cluster: c}}]", "no cluster 'c'"),
    ],
)
def test_a_bad_kubeconfig_never_falls_back_to_another(control_plane, tmp_path, monkeypatch, text, message):
    monkeypatch.setenv("KUBECONFIG", str(control_plane.kubeconfig))
    if text is not None:
        (tmp_path / "config").write_text(text)
    assert message in failure(lambda: from_kubeconfig(tmp_path / "config"))


def test_a_named_context_is_used_instead_of_the_current_one(control_plane, tmp_path):
    text = control_plane.kubeconfig.read_text().replace("current-context: test", "current-context: other")
    (tmp_path / "config").write_text(text)
    assert works(from_kubeconfig(tmp_path / "config", "test"))


def test_a_server_is_trusted_only_by_its_own_authority(control_plane, tmp_path):
    def connect(**settings):
        cluster = {"server": control_plane.url, **settings}
        return from_kubeconfig(write_kubeconfig(tmp_path / "config", cluster, {"token": control_plane.token}))

    (tmp_path / "right").write_bytes(control_plane.authority.certificate)
    (tmp_path / "wrong").write_bytes(Authority().certificate)
    assert works(connect(**{"certificate-authority": "right"}))
    assert works(connect(**{"insecure-skip-tls-verify": True}))
    assert "certificate verify failed" in failure(connect(**{"certificate-authority": "wrong"}).nodes)
    assert "certificate verify failed" in failure(connect().nodes)
    assert "is not PEM" in failure(lambda: connect(**{"certificate-authority": "config"}))
    assert "https://host" in failure(lambda: connect(server="127.0.0.1"))


def test_a_server_that_is_down_is_named(control_plane):
    url = f"https://127.0.0.1:{free_ports(1)[0]}"
    kube = from_eks(url, control_plane.certificate_base64, lambda: SECRET)
    assert f"could not list nodes: no answer from {url}" in failure(kube.nodes)


def test_a_client_outlives_a_restart_of_the_api_server(control_plane, kube):
    assert works(kube)
    control_plane.restart_api_server()
    assert works(kube)
