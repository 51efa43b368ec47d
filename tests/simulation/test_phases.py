"""The phase that `status` gives, while another process is at work or after it has stopped."""

import json

from tests.simulation.scenarios import once_before, start
from tests.simulation.specs import command
from tests.simulation.workloads import Budget
from tests.simulation.world import simulation


def phase(world):
    return json.loads(world.finish(world.start("status")).out)["pools"][0]["phase"]


def test_a_roll_shows_in_manual_mode_too():
    with simulation() as world:
        start(world, rollout={"mode": "Manual"})
        world.spec.edit(**command("echo two"))
        world.cluster.protect(Budget("shop", "shop", min_available=2))
        seen = [phase(world)]
        assert (
            world.run("roll", before_write=once_before("evict", lambda: seen.append(phase(world)))).status
            == 4
        )
        assert [*seen, phase(world)] == ["Waiting", "Rolling", "Stalled"]


def test_an_edit_that_also_shrinks_the_pool_has_not_begun():
    with simulation() as world:
        start(world, nodes=3)
        world.spec.edit(**command("echo two"), size={"desired": 2})
        assert phase(world) == "Waiting"


def test_a_blocked_scale_in_is_stalled():
    with simulation() as world:
        start(world)
        world.spec.edit(size={"desired": 0})
        assert world.run("apply").status == 4
        assert phase(world) == "Stalled"


def test_a_blue_green_whose_new_group_has_failed_is_stalled():
    with simulation() as world:
        start(world, "Managed")
        world.spec.edit(instanceTypes=["m6a.large"])
        world.inject("fail-create")
        assert world.run("apply").status == 1
        assert phase(world) == "Stalled"


def test_a_failed_group_that_waits_for_roll_beside_its_successor_stalls_nothing():
    with simulation() as world:
        world.spec.add("Managed", nodes=2, rollout={"mode": "Manual"})
        world.inject("fail-create")
        assert world.run("apply").status == 1
        world.stop_faults()
        world.clock.sleep(60)
        world.converge()
        assert (len(world.account.nodegroups("web")), phase(world)) == (2, "Waiting")
        assert world.findings == []
        assert world.run("roll").status == 0
        world.converge()
        assert (len(world.account.nodegroups("web")), phase(world)) == (1, "Done")


def test_a_pool_that_does_not_exist_has_no_phase():
    with simulation() as world:
        world.spec.add("AutoScaling")
        assert phase(world) is None
