"""The verdict on a canary that keeps dying does not depend on when a pass looks."""

from random import Random

import pytest

from nodeyard.sandbox.state import REACTION_SECONDS
from tests.support.edits import command

REASON = "Client.InvalidKMSKey.InvalidState: The key is disabled"


@pytest.fixture
def dying(yard):
    yard.pool(rollout={"readyTimeout": "45s"})
    yard.apply()
    yard.clock.sleep(60)
    yard.edit(**command("echo two"))
    yard.sandbox.inject("die-pending", reason=REASON)
    return yard


def launched_version(yard):
    return yard.scaling_groups()[0]["LaunchTemplate"]["Version"]


def let_aws_retry(yard, seconds):
    for _ in range(seconds):
        yard.clock.sleep(1)


def test_short_runs_come_to_the_verdict_of_a_long_one(dying):
    dying.run("apply", "--timeout", "2s", status=4)
    let_aws_retry(dying, 40)
    assert dying.status()["phase"] == "Stalled"
    assert REASON in dying.run("apply", "--timeout", "20s", status=1).err
    assert launched_version(dying) == "1"
    assert "version 1, because the first new node failed;" in dying.run("plan", status=None).out


def test_a_wait_is_announced_only_after_the_writes_that_cause_it(dying):
    dying.sandbox.clear_faults()
    said = dying.run("apply", on_call=lambda *_: dying.clock.sleep(0.01)).err
    assert said.index("set the size to 3") < said.index("waiting for")


@pytest.mark.parametrize("delay", [0.1, 0.3, 0.5, 0.9, 7])
def test_slow_calls_change_neither_the_verdict_nor_the_reason(dying, delay):
    before, random = dying.instance_ids(), Random(0)

    def take_time(*_):
        """Calls of exactly one length can fall into step with the sandbox's retries for a long time."""
        dying.clock.sleep(delay * random.uniform(0.8, 1.2))

    said = dying.run("apply", status=1, on_call=take_time).err
    assert before <= dying.instance_ids()
    assert REASON in said.partition("the first new node")[2].splitlines()[0]
    assert launched_version(dying) == "1"


def test_the_reason_is_given_although_aws_is_trying_again(yard):
    def look_at_the_next_attempt(operation, error):
        if operation.name == "DescribeAutoScalingGroups":
            yard.clock.sleep(REACTION_SECONDS + 0.1)

    yard.pool(nodes=1, rollout={"readyTimeout": "45s"})
    yard.sandbox.inject("die-pending", reason=REASON)
    said = yard.run("apply", status=4, on_call=look_at_the_next_attempt).err
    assert REASON in said.splitlines()[-1]


def test_an_earlier_attempts_failures_do_not_count_against_the_next(dying):
    dying.run("apply", status=1)
    before = dying.instance_ids()
    dying.sandbox.clear_faults()
    dying.run("roll")
    assert not before & dying.instance_ids()


def test_one_failed_launch_is_no_verdict(dying):
    dying.sandbox.clear_faults()
    dying.sandbox.inject("die-pending", times=1)
    dying.apply()
    assert launched_version(dying) == "2"


def test_a_canary_that_dies_of_a_shortage_is_not_backed_out(dying):
    dying.sandbox.clear_faults()
    dying.sandbox.inject("die-pending", reason="Server.InsufficientInstanceCapacity: None left")
    dying.run("apply", status=4, on_call=lambda *_: dying.clock.sleep(REACTION_SECONDS + 0.1))
    assert launched_version(dying) == "2"
