"""Who owns a Machines pool's size, and which machines go when it shrinks."""

from collections import Counter

import pytest

from tests.support.edits import command
from tests.support.machines import ON_DEMAND_A, SPOT_A, SPOT_B, THREE, ZONES, keep_out_new_machines


def resize(yard, nodes):
    yard.edit(size={"desired": nodes})
    return yard.apply()


def test_without_desired_the_size_moves_only_to_stay_within_its_bounds(yard, ec2):
    yard.pool("Machines", size={"min": 1, "desired": None})
    yard.apply()
    assert len(ec2.live()) == 1
    resize(yard, 3)
    yard.edit(size={"desired": None, "min": 2, "max": 5})
    yard.run("plan", "--check")
    for bounds, size in (({"min": 4}, 4), ({"min": 0, "max": 2}, 2)):
        yard.edit(size=bounds)
        yard.apply()
        assert len(ec2.live()) == size


@pytest.mark.parametrize(
    ("priority", "left"),
    [({}, {SPOT_A: 1, SPOT_B: 1}), ({"deletionPriority": 9}, {SPOT_B: 1, ON_DEMAND_A: 1})],
)
def test_scale_in_takes_the_last_entries_first_unless_told_otherwise(yard, sandbox, ec2, priority, left):
    for name in ("m6a.large", "m5.large"):
        sandbox.inject("capacity", market="spot", instance_type=name, available=1)
    yard.pool("Machines", nodes=3, fallback=[THREE[0] | priority, *THREE[1:]])
    yard.apply()
    resize(yard, 2)
    assert ec2.kinds() == left


@pytest.mark.parametrize("order", ["Oldest", "Newest", "Random"])
def test_scale_in_keeps_zones_even_and_then_goes_by_age(yard, clock, ec2, order):
    yard.pool("Machines", nodes=3, scaleInOrder=order)
    yard.apply()
    old = yard.instance_ids()
    clock.sleep(60)
    resize(yard, 6)
    resize(yard, 3)
    assert ec2.zones() == Counter(ZONES)
    if order != "Random":
        assert len(yard.instance_ids() & old) == (3 if order == "Newest" else 0)


def test_a_machine_that_is_not_ready_goes_before_any_other(kube_yard, kubernetes, sandbox, clock, ec2):
    kube_yard.pool("Machines", nodes=1)
    kube_yard.apply()
    ready = kube_yard.instance_ids()
    clock.sleep(60)
    keep_out_new_machines(kubernetes, sandbox)
    kube_yard.edit(size={"desired": 2})
    kube_yard.apply("--timeout", "20s", status=4)
    resize(kube_yard, 1)
    assert (kube_yard.instance_ids(), len(ec2.ever())) == (ready, 2)


def test_a_roll_keeps_zones_even(yard, clock, ec2):
    yard.pool("Machines", nodes=3)
    yard.apply()
    yard.edit(**command("echo two"))
    yard.apply()
    assert ec2.zones() == Counter(ZONES)
