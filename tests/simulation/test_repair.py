"""Single nodes are replaced beside zones, markets, rollouts and outages. The rules watch every step."""

import json

import pytest

from tests.simulation.scenarios import once_before, start
from tests.simulation.specs import REPAIR_AFTER, command
from tests.simulation.test_control import killed_in_a_drain
from tests.simulation.test_shape import BASE, HALF, PACES, start_in, watched, with_volumes, zones
from tests.simulation.workloads import Budget, Workload

REPAIR = {"after": f"{REPAIR_AFTER}s", "maxUnhealthy": 1}


def ids(world, pool="web"):
    return {each.id for each in world.account.members(pool)}


def let_die(world, *instance_ids):
    world.bad_nights["web"] = (world.spec.pools["web"], world.runs[-1])
    for each in instance_ids:
        world.cluster.kill(each)
    world.clock.sleep(REPAIR_AFTER + 1)


def with_database(world, pool_type, nodes):
    """Returns the instance that holds the only volume."""
    start(world, pool_type, nodes, repair=REPAIR)
    world.cluster.deploy(Workload("db", "StatefulSet", 1))
    world.cluster.protect(Budget("db", "db", max_unavailable=1))
    world.clock.sleep(10)
    return world.cluster.pods["db-0"].node.instance_id


@pytest.mark.parametrize("dies", [True, pytest.param(False, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("pool_type", "nodes", "seed"),
    [("AutoScaling", 3, 0), ("Machines", 3, 0), *(("Managed", 2 + n % 2, n) for n in range(6))],
)
def test_the_successor_comes_in_the_zone_of_the_volume(pool_type, nodes, seed, dies):
    with watched(seed) as world:
        old, before = with_database(world, pool_type, nodes), zones(world)
        others = ids(world) - {old}
        if dies:
            let_die(world, old)
        assert world.run(*(["apply"] if dies else ["replace", "--node", old])).status == 0
        world.clock.sleep(30)
        assert old not in ids(world) and others < ids(world) and zones(world) == before
        assert world.cluster.serving() == {"db": 1, "shop": nodes}


def test_a_node_group_grows_until_the_zone_of_the_volume_wins_no_matter_how_ties_fall():
    with watched() as world:
        start_in(world, "Managed", "a", repair=REPAIR)
        with_volumes(world)
        world.stop_faults()  # Every tie now goes to another zone.
        let_die(world, *ids(world))
        assert world.run("apply").status == 0
        assert zones(world) == {"us-east-1a": 1}


def test_a_node_group_tries_the_zone_of_the_volume_once_in_each_apply_and_grows_no_further():
    with watched() as world:
        dead, before = with_database(world, "Managed", 3), zones(world)
        world.inject("capacity", zone=world.account.machines[dead].zone)
        let_die(world, dead)
        assert "EKS puts its nodes elsewhere" in world.run("apply").err
        grown = ids(world)
        assert world.run("status", "--check").status == 4
        assert "EKS puts its nodes elsewhere" in world.run("apply").err
        assert len(ids(world) - grown) == len(grown - ids(world)) == 1

        world.stop_faults()
        assert world.run("apply").status == 0
        assert dead not in ids(world) and zones(world) == before


@pytest.mark.parametrize(("mix", "nodes", "spot"), [(BASE, 1, False), (BASE, 3, False), (HALF, 2, True)])
def test_a_mix_keeps_its_share_and_its_healthy_nodes(mix, nodes, spot):
    with watched() as world:
        start(world, nodes=nodes, mix=mix, repair=REPAIR, rollout={"mode": "Manual"} if nodes > 1 else {})
        dead = next(each.id for each in world.account.members("web") if each.spot == spot)
        healthy = ids(world) - {dead}
        let_die(world, dead)
        assert world.run("apply").status == 0
        assert dead not in ids(world) and healthy < ids(world)


def test_an_outage_of_another_pool_stops_repair_but_not_replace():
    with watched() as world:
        world.spec.add("Machines", "batch")
        start(world, nodes=3, repair=REPAIR)
        before, dead = ids(world), min(ids(world))
        let_die(world, dead, *ids(world, "batch"))
        assert "3 of the cluster's 5 nodes are unhealthy" in world.run("apply").err
        assert ids(world) == before

        assert world.run("replace", "--node", dead).status == 0
        assert ids(world) & before == before - {dead}


def test_a_repair_that_has_its_successor_is_finished_in_an_outage():
    with watched(excused=["repair_stops_above_its_limit"]) as world:
        start(world, nodes=3, repair=REPAIR)
        *others, dead = (each.id for each in world.account.members("web"))
        let_die(world, dead)
        world.run("apply", "--timeout", "2s")
        let_die(world, *others)
        assert world.run("apply", "--timeout", "1m").status == 4
        assert ids(world) & {*others, dead} == {*others}


def test_a_node_that_recovers_stays_and_no_other_is_drained():
    with watched() as world:
        start(world, nodes=2, repair=REPAIR)
        before, dead = ids(world), max(ids(world))
        let_die(world, dead)
        world.run("apply", "--timeout", "2s")
        world.clock.sleep(30)
        world.cluster.revive(dead)
        assert world.run("apply").status == 0
        assert ids(world) == before and not world.cluster.moves["shop"]


def test_a_new_node_that_dies_in_mid_rollout_is_repaired_and_the_rollout_goes_on():
    with watched() as world:
        start(world, nodes=4, repair=REPAIR)
        old = ids(world)
        world.spec.edit(**command("echo two"))

        def before_write(run, call):
            ready = [each for each in ids(world) - old if each in world.cluster.view()]
            if call.operation.startswith("Terminate") and len(ready) == 2 and not world.cluster.dead:
                world.cluster.kill(min(ready))

        world.run("apply", before_write=before_write)
        world.clock.sleep(REPAIR_AFTER)
        run = world.run("apply")
        assert run.status == 0 and "Unhealthy" in json.dumps(run.plan)
        assert not ids(world) & {*old, *world.cluster.dead}


@pytest.mark.parametrize("pool_type", ["Machines", "AutoScaling"])
def test_a_dead_node_is_not_taken_for_the_failed_successor_of_an_older_one(pool_type):
    with watched() as world:
        start(world, pool_type, 1, repair=REPAIR | {"maxUnhealthy": 2}, rollout={"maxSurge": 2})
        (oldest,) = ids(world)
        world.spec.edit(size={"min": 0, "max": 3, "desired": 3})
        world.run("apply")
        first = ids(world)
        world.cluster.joins_fail = True
        world.cluster.kill(oldest, delete_node=True)
        let_die(world, min(first - {oldest}))
        world.run("apply", "--timeout", "5s")
        failed = ids(world) - first
        world.clock.sleep(3 * REPAIR_AFTER)
        world.run("apply", "--timeout", "20s")
        assert len(failed) == 2 and ids(world) & (first | failed) == first


def test_successors_that_join_and_then_die_back_off():
    with watched() as world:
        start(world, nodes=2, repair=REPAIR)
        first, statuses = ids(world), []
        for _ in range(3):
            world.cluster.kill(min(ids(world) - first or first))
            world.clock.sleep(REPAIR_AFTER + 1)
            statuses.append((run := world.run("apply")).status)
            if run.status:
                break
        assert statuses[0] == 0 and "new nodes keep failing" in run.err


@pytest.mark.parametrize("pool_type", ["Managed", "AutoScaling", "Machines"])
def test_a_paused_pool_is_repaired_and_its_outdated_nodes_stay(pool_type):
    with watched(excused=["success_means_well"]) as world:
        start(world, pool_type, 3, repair=REPAIR)
        dead, *others = sorted(ids(world))
        world.spec.edit(rollout={"paused": True}, **command("echo two"))
        let_die(world, dead)
        assert world.run("apply").status == 0
        assert ids(world) & {dead, *others} == {*others} and len(ids(world)) == 3


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
def test_a_node_group_with_a_volume_on_every_node_outlives_their_age(seed):
    with watched(seed) as world:
        start(world, "Managed", 3, maxNodeAge="1h")
        world.cluster.deploy(Workload("db", "StatefulSet", 3))
        first, before = ids(world), zones(world)
        world.clock.sleep(3600)
        assert world.run("apply").status == 0
        world.clock.sleep(30)
        assert not first & ids(world) and zones(world) == before
        assert world.cluster.serving() == {"db": 3, "shop": 3}


@pytest.mark.parametrize(
    ("old_type", "new_type"),
    [("Managed", "Machines"), pytest.param("Machines", "AutoScaling", marks=pytest.mark.slow)],
)
def test_the_old_group_of_a_paused_blue_green_loses_its_dead_and_requested_nodes(old_type, new_type):
    with watched(excused=["paused_pools_are_not_drained"]) as world:
        start(world, old_type, 3, repair=REPAIR)
        dead, requested, other = old = sorted(ids(world))
        world.spec.edit(type=new_type)
        killed_in_a_drain(world)
        world.run("pause")
        let_die(world, dead)
        assert world.run("apply").status == 0
        assert world.run("replace", "--node", requested).status == 0
        world.clock.sleep(30)
        assert ids(world).intersection(old) == {other} and world.cluster.serving() == {"shop": 3}


def test_expired_nodes_outlive_an_outage_in_which_no_successor_works():
    with watched() as world:
        world.spec.add("AutoScaling", nodes=2, maxNodeAge="1h")
        world.run("apply")
        first = ids(world)
        world.clock.sleep(3600)
        world.cluster.joins_fail = True
        for each in first:
            world.cluster.kill(each)
        assert world.run("apply").status == 4
        assert first < ids(world)
        assert "`nodeyard pause` stops that" in world.run("abort").err


def test_an_update_of_eks_mends_a_group_that_cannot_launch_a_successor():
    with watched() as world:
        start(world, "Managed", 2, repair=REPAIR)
        first = ids(world)
        world.inject("capacity", code="InvalidAMIID.NotFound")
        let_die(world, min(first))
        world.spec.edit(**command("echo two"))
        run = world.run("apply", before_write=once_before("UpdateNodegroupVersion", world.stop_faults))
        assert run.status == 0
        assert not first & ids(world) and len(ids(world)) == 2


@pytest.mark.parametrize(
    ("pool_type", "loss"),
    [
        ("Machines", "silent"),
        ("AutoScaling", "deleted"),
        ("AutoScaling", "made way"),
        pytest.param("AutoScaling", "silent", marks=pytest.mark.slow),
        pytest.param("Machines", "deleted", marks=pytest.mark.slow),
        pytest.param("Machines", "made way", marks=pytest.mark.slow),
    ],
)
def test_a_failed_canary_does_not_cost_the_pool_a_zone_in_which_no_node_works(pool_type, loss):
    with watched() as world:
        pace = PACES["no surge" if loss == "made way" else "one by one"]
        start_in(world, pool_type, "abc", repair=REPAIR, rollout=pace)
        with_volumes(world, 3)
        before = zones(world)
        if loss != "made way":
            world.cluster.kill(min(ids(world)), delete_node=loss == "deleted")
            let_die(world)
        world.spec.edit(**command("echo sandbox:never-join"))
        assert "the pool is held" in world.run("apply").err
        world.clock.sleep(600)
        assert zones(world) == before and not ids(world).intersection(world.cluster.dead)
        assert world.cluster.serving()["db"] == 3
