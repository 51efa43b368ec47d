"""Images that AWS is about to withdraw."""

from datetime import UTC, datetime

import pytest

from tests.support.clock import FakeClock

DAY = 86400
WINDOWS = {"role": "demo-windows-node", "ami": {"family": "Windows2022"}}


@pytest.fixture
def clock():
    """The sandbox's newest images are of the first of this month."""
    return FakeClock(datetime(2026, 1, 15, tzinfo=UTC).timestamp())


@pytest.mark.parametrize("pool_type", ["Managed", "AutoScaling"])
def test_a_windows_pool_is_warned_a_month_ahead_and_can_take_a_newer_image(yard, clock, sandbox, pool_type):
    yard.pool(pool_type, nodes=1, template=WINDOWS)
    yard.apply()
    clock.sleep(70 * DAY)
    assert "private" not in yard.run("plan").out
    clock.sleep(10 * DAY)
    for _ in range(3):
        sandbox.publish_images()
    said = yard.run("plan", "--check").out
    assert "private from about 2026-05-01" in said and "--upgrade-images" in said
    before = yard.instance_ids()
    yard.apply("--upgrade-images")
    assert yard.instance_ids().isdisjoint(before)
    assert "image" not in yard.run("plan", "--check").out


def test_an_image_that_was_made_private_is_explained(yard, sandbox):
    yard.pool(nodes=1, template=WINDOWS)
    yard.apply()
    for _ in range(4):
        sandbox.publish_images()
    assert "makes its Windows images private after four months" in yard.run("plan", status=2).err
    yard.apply("--upgrade-images")


def test_any_image_is_warned_of_a_month_before_its_deprecation(yard, clock):
    yard.pool(template={"ami": {"release": "20251201"}})
    clock.sleep(650 * DAY)
    assert "deprecated" not in yard.run("plan").out
    clock.sleep(10 * DAY)
    assert "is deprecated from 2027-12-01" in yard.run("plan").out
