"""Reading Secrets and aws-auth."""

import base64

import pytest

from nodeyard.errors import KubernetesError

CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps"
SECRETS = "/api/v1/namespaces/default/secrets"


@pytest.fixture
def aws_auth(cluster):
    cluster.request("POST", CONFIG_MAPS, {"metadata": {"name": "aws-auth"}})
    yield lambda roles: cluster.request("PATCH", f"{CONFIG_MAPS}/aws-auth", {"data": {"mapRoles": roles}})
    cluster.request("DELETE", f"{CONFIG_MAPS}/aws-auth")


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


def test_without_aws_auth_no_role_is_mapped(kube):
    assert kube.aws_auth_roles() == frozenset()


def test_aws_auth_lists_its_roles(kube, aws_auth):
    assert kube.aws_auth_roles() == frozenset()
    aws_auth("- rolearn: arn:aws:iam::1:role/a\n  groups: [system:nodes]\n- roleARN: arn:aws:iam::1:role/b\n")
    assert kube.aws_auth_roles() == {"arn:aws:iam::1:role/a", "arn:aws:iam::1:role/b"}


@pytest.mark.parametrize("roles", ["- [", "rolearn: a", "3"])
def test_a_broken_aws_auth_does_not_pass_as_empty(kube, aws_auth, roles):
    aws_auth(roles)
    with pytest.raises(KubernetesError, match="not a list of role mappings"):
        kube.aws_auth_roles()
