import pytest

from nodeyard.clock import Clock
from tests.support.operator import controller, operator, release

__all__ = ["controller", "operator", "release"]


@pytest.fixture
def clock():
    """The operator is another process, so the sandbox has to keep real time."""
    return Clock()
