"""Reading Secrets."""

import base64

import pytest

from nodeyard.errors import KubernetesError

SECRETS = "/api/v1/namespaces/default/secrets"


@pytest.fixture
def join_secret(cluster):
    data = {"value": base64.b64encode(b"\x1f\x8b join").decode()}
    cluster.request("POST", SECRETS, {"metadata": {"name": "join"}, "data": data})
    yield
    cluster.request("DELETE", f"{SECRETS}/join")


def test_a_secret_is_read_byte_for_byte(kube, join_secret):
    assert kube.secret("default", "join", "value") == b"\x1f\x8b join"


@pytest.mark.parametrize(
    ("name", "key", "message"),
    [
        ("join", "data", "has no key 'data'; it has: value"),
        ("other", "value", "Secret default/other does not exist"),
        ("join?watch=1", "value", "not a valid Kubernetes name"),
    ],
)
def test_a_secret_that_cannot_be_read_says_why(kube, join_secret, name, key, message):
    with pytest.raises(KubernetesError, match=message):
        kube.secret("default", name, key)
