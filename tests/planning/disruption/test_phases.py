"""`status` derives a rollout's phase from what exists, so another process gives the same answer."""

import itertools

from tests.support.edits import NEVER_JOINS, command, drained_by_nodeyard, each_type, rolled_by_nodeyard


def phase(yard):
    return yard.status()["phase"]


def phases_during_apply(yard):
    """As another process sees them, before each of the apply's writes."""
    seen = [phase(yard)]

    def look():
        seen.append(phase(yard))
        return True

    yard.run("apply", may_write=look)
    return [each for each, _ in itertools.groupby([*seen, phase(yard)])]


@rolled_by_nodeyard
def test_a_rolling_update(yard, pool_type):
    yard.pool(pool_type)
    yard.apply()
    assert "2 of 2 Ready, rollout Done" in yard.run("status").out
    yard.edit(**command("echo two"))
    assert phases_during_apply(yard) in (
        ["Waiting", "Canary", "Rolling", "Done"],
        ["Waiting", "Rolling", "Done"],
    )


@rolled_by_nodeyard
def test_a_canary_that_fails(site, pool_type):
    yard = site.yard
    site.start(pool_type, rollout={"readyTimeout": "1m"})
    yard.edit(**NEVER_JOINS)
    yard.run("apply", "--timeout", "20s", status=4)
    assert phase(yard) == "Canary"
    yard.clock.sleep(60)
    assert phase(yard) == "Stalled"
    yard.run("apply", status=1)
    assert phase(yard) == "Held"


def test_a_blue_green(yard):
    yard.pool("Machines")
    yard.apply()
    yard.pool("Managed")
    assert phases_during_apply(yard) == ["Waiting", "Rolling", "Done"]


@each_type
def test_manual_mode_waits_and_a_rollback_holds(yard, pool_type):
    yard.pool(pool_type, rollout={"mode": "Manual"})
    yard.apply()
    yard.edit(**command("echo two"))
    yard.apply()
    assert phase(yard) == "Waiting"
    yard.run("roll")
    assert phase(yard) == "Done"
    yard.run("rollback", "--pool", "web")
    assert phase(yard) == "Held"


@each_type
def test_a_blocked_drain_is_stalled(site, pool_type):
    site.start(pool_type, rollout={"drainTimeout": "30s"})
    site.pin()
    site.yard.edit(**drained_by_nodeyard(pool_type))
    site.yard.run("apply", status=4)
    site.yard.clock.sleep(3600)  # The cordon is stamped in real time, which may be ahead of the test's.
    assert phase(site.yard) == "Stalled"


def test_a_group_that_cannot_launch_its_canary_is_stalled(yard, sandbox):
    yard.pool()
    yard.apply()
    yard.edit(**command("echo two"))
    sandbox.inject("capacity")
    yard.run("apply", status=4)
    assert phase(yard) == "Stalled"
