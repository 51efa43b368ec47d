"""The IAM policies that the release printed allow every call that today's code makes for the same specs."""

import pytest

from tests.release.permissions import Under
from tests.release.world import read


def test_the_read_only_policy_allows_every_report(world):
    world.restore("settled")
    reader = Under(world, read("settled/policies.yaml")["read-only"])
    reader.run("plan", "--upgrade-images")
    reader.run("status")
    for pool in ("managed", "mixed", "fallback"):
        reader.run("history", "--pool", pool)
        reader.run("render", "--pool", pool)
    assert not reader.denied()


def test_the_policy_allows_a_saved_plan_and_all_that_may_follow(world):
    world.restore("edited")
    user = Under(world, read("edited/policy.yaml"))
    user.run("apply", "--plan", world.saved_plan())
    for pool in ("managed", "machines"):
        user.run("rollback", "--yes", "--pool", pool)
    user.run("detach", "--yes", "--pool", "new-managed")
    user.run("destroy", "--yes")
    assert not user.denied()


@pytest.mark.slow
def test_the_policy_allows_new_images_for_every_kind_of_pool(world):
    world.restore("settled")
    world.sandbox.publish_images()
    user = Under(world, read("settled/policies.yaml")["full"])
    user.run("apply", "--yes", "--upgrade-images")
    user.run("roll", "--yes")
    user.run("destroy", "--yes")
    assert not user.denied()
