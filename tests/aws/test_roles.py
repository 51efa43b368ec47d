"""An assumed role is renewed before it expires, and waiting for it holds up no one else."""

import base64
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from nodeyard.aws.client import Aws
from nodeyard.aws.session import default_session
from nodeyard.errors import AccessDenied
from nodeyard.model.operations import ASSUME_ROLE, GET_CALLER_IDENTITY

ROLE = "arn:aws:iam::210987654321:role/nodeyard"


@pytest.fixture(scope="module")
def session():
    return default_session()


def account_of(client):
    return client.call(GET_CALLER_IDENTITY)["Account"]


def test_a_role_is_renewed_in_its_last_quarter_of_an_hour_and_each_renewal_is_counted(
    session, sandbox, clock
):
    counted, keys = [], []
    client = Aws(session, "us-east-1", clock, role_arn=ROLE, on_call=lambda call, _: counted.append(call))
    for minutes, assumed in ((0, 1), (44, 1), (2, 2), (1, 2), (600, 3)):
        clock.sleep(minutes * 60)
        assert account_of(client) == "210987654321"
        assert counted.count(ASSUME_ROLE) == assumed
        keys.append(signing_key(client))
    assert len(set(keys)) == 3
    assert len(counted) == len(sandbox.calls)


def signing_key(client):
    url = base64.urlsafe_b64decode(client.eks_token("demo").removeprefix("k8s-aws-v1.") + "==").decode()
    return re.search(r"X-Amz-Credential=(\w+)", url)[1]


@pytest.mark.parametrize("renewal", [False, True], ids=["at first", "at a renewal"])
def test_a_refused_role_is_explained_and_asked_for_again(session, sandbox, clock, renewal):
    client = Aws(session, "us-east-1", clock, role_arn=ROLE)
    if renewal:
        account_of(client)
        clock.sleep(3600)
    sandbox.inject("error", operation="AssumeRole", code="AccessDenied", status=403, times=1)
    with pytest.raises(AccessDenied, match=f"sts:AssumeRole denied.*{ROLE}"):
        account_of(client)
    assert account_of(client) == "210987654321"


def test_another_region_is_served_while_a_role_is_being_assumed(session, sandbox, clock):
    elsewhere, served = Aws(session, "eu-west-1", clock), []
    with ThreadPoolExecutor() as threads:

        def call_elsewhere(operation, _error):
            if operation is ASSUME_ROLE:
                served.append(threads.submit(account_of, elsewhere).result(timeout=60))

        account_of(Aws(session, "us-east-1", clock, role_arn=ROLE, on_call=call_elsewhere))
    assert served == ["123456789012"]
