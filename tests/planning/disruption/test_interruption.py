"""Kill a rollout after each of its writes in turn. A rerun must always reach the same end, as safely."""

import itertools

import pytest

from tests.support.edits import NEVER_JOINS, command, drained_by_nodeyard, each_type, rolled_by_nodeyard
from tests.support.tiers import slow

AUTOSCALED = {"min": 2, "max": 3, "desired": None}  # so that only nodeyard's tags can tell surge from size


def edits(pool_type):
    """Each differs from the one before, so that every round has all the nodes to replace."""
    if pool_type == "Managed":
        return itertools.cycle([drained_by_nodeyard(pool_type), {"instanceTypes": ["m5.large"]}])
    return ({"template": {"bootstrap": {"preCommands": [f"echo {round_}"]}}} for round_ in itertools.count())


@pytest.mark.slow
@each_type
def test_a_roll_or_blue_green_killed_after_any_write_is_finished_by_a_rerun(site, pool_type):
    yard = site.yard
    site.start(pool_type, size=AUTOSCALED, template={"keepVersions": 100})
    for writes, edit in enumerate(edits(pool_type), 1):
        site.watch()
        yard.edit(**edit)
        killed = yard.killed_after(writes)
        yard.run("apply")
        assert not site.first & yard.instance_ids(), writes
        assert (site.fewest_serving, site.most_instances) == (2, 4 if pool_type == "Managed" else 3), writes
        assert len(yard.writes("CreateNodegroup")) == len(yard.nodegroups()) == (pool_type == "Managed"), (
            writes
        )
        assert len(yard.versions()) == (1 if pool_type == "Managed" else writes + 1)
        assert len(site.kubernetes.pods()) == 2
        site.assert_at_rest(2)
        if not killed:
            break
    assert writes > 10
    yard.run("plan", "--check")


@rolled_by_nodeyard
@pytest.mark.parametrize("writes", [2, slow(3)])
def test_backing_out_of_a_failed_canary_survives_being_killed_again_and_again(site, pool_type, writes):
    """Two writes are the fewest that make progress: one replays a launch, and one records its outcome."""
    yard = site.yard
    site.start(pool_type, size=AUTOSCALED, rollout={"readyTimeout": "10s"})
    yard.edit(**NEVER_JOINS)
    kills = 0
    while yard.killed_after(writes, status=None):
        kills += 1
        assert kills < 20
    assert kills > 2
    assert (yard.instance_ids(), site.fewest_serving, site.most_instances) == (site.first, 2, 3)
    site.assert_at_rest(2)


@rolled_by_nodeyard
@pytest.mark.slow
def test_a_failed_canary_killed_after_any_write_is_backed_out_of_by_a_rerun(site, pool_type):
    yard = site.yard
    site.start(pool_type, size=AUTOSCALED, rollout={"readyTimeout": "10s"}, template={"keepVersions": 100})
    for writes in itertools.count(1):
        yard.edit(**command(f"echo sandbox:never-join {writes}"))  # a new edit lifts the last round's hold
        killed = yard.killed_after(writes, status=1)
        yard.run("apply", status=1)
        assert "held at launch template version 1" in yard.run("plan").out, writes
        assert (yard.instance_ids(), site.fewest_serving, site.most_instances) == (site.first, 2, 3), writes
        site.assert_at_rest(2)
        if not killed:
            break
    assert writes > 5
