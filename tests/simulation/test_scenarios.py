"""Scripted scenarios in memory. One that is named for a known fault must show it, and no unknown one."""

import pytest

from tests.simulation.known_faults import KNOWN
from tests.simulation.scenarios import SCENARIOS
from tests.simulation.world import simulation


class Reproduced(Exception):
    pass


def _case(name):
    expected = pytest.mark.xfail(name in KNOWN, reason=name.replace("_", " "), raises=Reproduced, strict=True)
    return pytest.param(name, marks=expected)


@pytest.mark.parametrize("name", [_case(name) for name in SCENARIOS])
def test_scenario(name):
    with simulation() as world:
        SCENARIOS[name](world)
    print("\n".join(world.history))
    assert [str(each) for each in world.findings if not each.known_fault] == []
    if shown := [each for each in world.findings if each.known_fault == name]:
        raise Reproduced(shown[0])
    assert name in KNOWN or not world.findings


def test_each_known_fault_has_a_scenario():
    assert KNOWN.keys() <= SCENARIOS.keys()
