"""Splitting the cases of a costly test between `make test` and `make test-slow`."""

import pytest

from tests.support.yard import POOL_TYPES


def slow(*values):
    """One case of a parametrised test, which runs only in `make test-slow`."""
    return pytest.param(*values, marks=pytest.mark.slow)


def each_type_slow_except(quick):
    """Runs a test on every pool type, of which `make test` takes only this one."""
    cases = [each if each == quick else slow(each) for each in POOL_TYPES]
    return pytest.mark.parametrize("pool_type", cases)
