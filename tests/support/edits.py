"""Edits and marks that tests of rollouts share."""

import pytest

from tests.support.yard import POOL_TYPES

each_type = pytest.mark.parametrize("pool_type", POOL_TYPES)
rolled_by_nodeyard = pytest.mark.parametrize("pool_type", ["AutoScaling", "Machines"])


def command(text):
    """An edit that outdates every node."""
    return {"template": {"bootstrap": {"preCommands": [text]}}}


NEVER_JOINS = command("echo sandbox:never-join")


def drained_by_nodeyard(pool_type):
    """An edit for which nodeyard itself replaces the nodes: on a Managed pool, by blue/green."""
    return {"instanceTypes": ["m5.xlarge"]} if pool_type == "Managed" else command("echo two")
