"""A Managed pool's update in place, in which the sandbox's EKS drains the nodes."""

import pytest

from tests.support.edits import command


def test_eks_moves_each_pod_once_and_within_its_budget(site, cluster, yard):
    site.start("Managed", 2)
    cluster.deployment("web", 3, ready_after=25)
    cluster.daemon_set("logs")
    cluster.budget("web", {"app": "web"}, min_available=2)
    site.record()
    yard.edit(**command("echo two"))
    site.assert_replaced(yard.run("apply"))

    assert yard.writes("UpdateNodegroupVersion")
    web = cluster.history["web"]
    assert (web.lowest_ready, web.evictions, cluster.history["logs"].evictions) == (2, 3, 0)


@pytest.mark.slow
def test_a_budget_that_allows_nothing_fails_the_update_unless_it_is_forced(site, cluster, yard, clock):
    site.start("Managed", 1)
    cluster.deployment("db", 1)
    cluster.budget("db", {"app": "db"}, min_available=1)
    site.record()
    yard.edit(**command("echo two"))
    began = clock.now()

    assert "PodEvictionFailure" in yard.run("apply", status=1).text
    assert clock.now() - began >= 900
    assert cluster.history["db"].lowest_ready == 1
    site.assert_backed_out()

    yard.edit(rollout={"onBlocked": "Force"})
    site.assert_replaced(yard.run("apply"))
    clock.sleep(5)
    assert (cluster.history["db"].ready, cluster.history["db"].evictions) == (1, 0)
