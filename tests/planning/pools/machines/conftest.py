import pytest

from tests.support.machines import Ec2


@pytest.fixture
def ec2(sandbox):
    return Ec2(sandbox)
