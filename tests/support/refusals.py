"""Asserting that AWS refuses a plain boto3 call."""

from contextlib import contextmanager

import pytest
from botocore.exceptions import ClientError


@contextmanager
def refused(code, saying="", status=None):
    with pytest.raises(ClientError) as caught:
        yield
    response = caught.value.response
    assert response["Error"]["Code"] == code, response["Error"]
    assert saying in response["Error"]["Message"]
    assert status in (None, response["ResponseMetadata"]["HTTPStatusCode"])
