"""Windows, pauses and aborts, in the middle of a rollout that another process runs."""

import inspect
import json
from functools import partial

import pytest

from tests.simulation import control
from tests.simulation.scenarios import kill_at_an_eviction, once_before, start
from tests.simulation.specs import NEVER_JOINS, command
from tests.simulation.workloads import Budget, Workload
from tests.simulation.world import simulation
from tests.support.tiers import slow

EDIT = command("echo two")
BLUE_GREEN = {"instanceTypes": ["m5.xlarge"]}
DAY = 24 * 3600

rolling = pytest.mark.parametrize("pool_type", ["AutoScaling", "Machines"])
rolling_or_blue_green = pytest.mark.parametrize(
    ("pool_type", "edit"), [("AutoScaling", EDIT), ("Machines", EDIT), ("Managed", BLUE_GREEN)]
)


def simulated(test):
    """Gives the test a world, in which no rule may be broken. A fixture could not capture its output."""

    def run(**cases):
        with simulation() as world:
            test(world, **cases)
        assert [str(each) for each in world.findings] == []

    run.__signature__ = inspect.signature(partial(test, None))
    return run


def instances(world):
    return {each.id for each in world.account.members("web")}


def cordoned(world):
    return {key for key, node in world.cluster.view().items() if node.cordoned} & instances(world)


def evicted_from(*runs):
    return {each.instance_id for run in runs for each in run.writes if each.call.operation == "evict"}


def phase(world):
    return json.loads(world.run("status", "--check").out)["pools"][0]["phase"]


def assert_at_rest(world, expected_phase):
    assert not cordoned(world)
    assert world.run("plan", "--check").status == 0
    assert phase(world) == expected_phase
    assert world.runs[-1].status == 0


def killed_in_a_drain(world, command="apply"):
    assert world.run(command, before_write=kill_at_an_eviction).killed
    assert cordoned(world)


def beside(world, operation, *args, command="apply"):
    """Runs a command, and starts another when that comes to its first such write."""
    others = []
    first = world.run(command, before_write=once_before(operation, lambda: others.append(world.start(*args))))
    return first, world.finish(others[0])


def open_a_window(world, seconds=600):
    """Gives a function that waits until it has closed."""
    closes_at = world.clock.now() + seconds
    world.spec.edit(**control.window(world.clock.now(), seconds))
    return lambda: world.clock.sleep(closes_at - world.clock.now())


# Windows.


@pytest.mark.parametrize("pool_type", ["Managed", "AutoScaling", slow("Machines")])
@simulated
def test_outside_a_window_an_apply_scales_and_names_the_opening(world, pool_type):
    start(world, pool_type)
    first = instances(world)
    windows = [{"days": ["Tue"], "start": "22:00", "duration": "21600s", "timeZone": "Europe/Berlin"}]
    world.spec.edit(**EDIT, size={"desired": 3}, rollout={"windows": windows})
    run = world.run("apply")
    assert run.status == 0
    assert "in the next window, which opens on Tue 2026-01-06 22:00 Europe/Berlin" in run.err
    assert run.plan["web"]["deferral"]["until"] == "2026-01-06T21:00:00+00:00"
    assert world.run("roll").status == 0
    assert first < instances(world)
    assert_at_rest(world, "Waiting")
    assert json.loads(world.runs[-1].out)["pools"][0]["deferral"] == run.plan["web"]["deferral"]
    assert world.run("roll", "--now").status == 0
    assert not first & instances(world)


@simulated
def test_an_apply_that_began_before_the_window_leaves_the_nodes_to_the_next(world):
    start(world)
    first = instances(world)
    world.spec.edit(**EDIT, size={"desired": 3}, **control.window(world.clock.now() + 120, 600))
    run = world.run(
        "apply", before_write=once_before("UpdateAutoScalingGroup", lambda: world.clock.sleep(125))
    )
    assert (run.status, evicted_from(run)) == (0, set())
    assert first < instances(world) and "by the next run" in run.err


@rolling
@pytest.mark.parametrize("surge", [0, 1, slow(2)])
@simulated
def test_a_closing_window_finishes_the_nodes_in_hand_and_starts_no_other(world, pool_type, surge):
    # With no surge, the node in hand is the one that makes way for the canary.
    nodes, pace = (4, {"maxSurge": surge}) if surge else (3, {"maxSurge": 0, "maxUnavailable": 1})
    start(world, pool_type, nodes, rollout=pace)
    first = instances(world)
    world.spec.edit(**EDIT)
    close = open_a_window(world)
    killed_in_a_drain(world)
    in_hand = cordoned(world)
    close()
    assert world.run("apply").status == 0
    assert first - instances(world) == in_hand
    assert len(instances(world)) == nodes
    assert_at_rest(world, "Waiting")
    world.clock.sleep(DAY - 600)
    world.converge()
    assert not first & instances(world)


@rolling
@pytest.mark.parametrize("has_pods", [False, True])
@simulated
def test_a_successor_that_comes_too_late_is_given_back_only_if_it_is_empty(world, pool_type, has_pods):
    start(world, pool_type, size={"max": 2})
    first = instances(world)
    world.spec.edit(**EDIT)
    close = open_a_window(world)
    while instances(world) == first:
        assert world.run("apply", kill_after=3).killed
    close()
    if has_pods:
        world.cluster.deploy(Workload("late", replicas=3, cpus=0.1))
        world.clock.sleep(10)
    run = world.run("apply")
    assert (run.status, evicted_from(run)) == (0, set())
    assert first <= instances(world) and len(instances(world)) == 2 + has_pods
    assert_at_rest(world, "Waiting")
    assert ("keeps 1 extra node" in world.run("plan").out) == has_pods


@rolling
@pytest.mark.parametrize("paused", [False, slow(True)])
@simulated
def test_a_successor_that_a_second_edit_outdates_is_no_surplus(world, pool_type, paused):
    start(world, pool_type)
    first = instances(world)
    world.spec.edit(**EDIT)
    close = open_a_window(world)
    while instances(world) == first:
        assert world.run("apply", kill_after=3).killed
    close()
    world.cluster.deploy(Workload("late", replicas=3, cpus=0.1))
    world.clock.sleep(10)
    surged = instances(world)
    world.spec.edit(**command("echo three"), rollout={"paused": paused})
    run = world.run("apply")
    assert (run.status, evicted_from(run), instances(world)) == (0, set(), surged)
    assert "keeps 1 extra node" in world.run("plan").out
    world.spec.edit(rollout={"paused": None, "windows": None})
    world.converge()
    assert not surged & instances(world)


@pytest.mark.parametrize("pool_type", ["Managed", "AutoScaling", slow("Machines")])
@simulated
def test_a_pass_that_outlasts_the_window_starts_no_replacement(world, pool_type):
    start(world, pool_type, rollout={"maxSurge": 0, "maxUnavailable": 1} if pool_type != "Managed" else {})
    first = instances(world)
    world.spec.edit(**EDIT)
    close = open_a_window(world, 60)

    def hang():
        close()
        world.clock.sleep(15)

    # This write and the start of the replacement are planned in one pass.
    run = world.run("apply", before_write=once_before("ModifyLaunchTemplate", hang))
    assert (run.status, evicted_from(run), instances(world)) == (0, set(), first)
    assert_at_rest(world, "Waiting")


@rolling
@simulated
def test_a_canary_is_still_judged_after_its_window_has_closed(world, pool_type):
    start(world, pool_type)
    first = instances(world)
    world.spec.edit(**command(NEVER_JOINS))
    open_a_window(world, 60)
    assert world.run("apply").status == 1
    assert instances(world) == first
    assert "canary" in world.account.hold("web")


@simulated
def test_a_blue_green_waits_for_the_next_window_with_both_groups_in_service(world):
    start(world, "Managed", 3)
    first = instances(world)
    world.spec.edit(**BLUE_GREEN)
    close = open_a_window(world)
    killed_in_a_drain(world)
    (in_hand,) = cordoned(world)
    close()
    run = world.run("apply")
    assert run.status == 0 and evicted_from(run) <= {in_hand}
    assert len(instances(world)) == 6
    assert_at_rest(world, "Waiting")
    world.clock.sleep(DAY - 600)
    world.converge()
    assert not first & instances(world)


@pytest.mark.parametrize("pool_type", ["Managed", slow("AutoScaling"), slow("Machines")])
@simulated
def test_expired_nodes_keep_to_the_window_too(world, pool_type):
    start(world, pool_type, 4, maxNodeAge="30d", rollout={"maxSurge": 2})
    first = instances(world)
    world.clock.sleep(30 * DAY)
    close = open_a_window(world)
    killed_in_a_drain(world)
    in_hand = cordoned(world)
    close()
    run = world.run("apply")
    assert run.status == 0 and evicted_from(run) <= in_hand
    assert first - instances(world) == in_hand
    assert_at_rest(world, "Waiting")


@pytest.mark.slow
@pytest.mark.parametrize("writes", range(4, 40, 6))
@simulated
def test_a_mix_keeps_its_share_wherever_the_window_closes(world, writes):
    start(world, nodes=4, mix={"onDemandPercent": 50, "onDemandBase": 0}, rollout={"maxSurge": 2})
    world.spec.edit(**EDIT)
    close = open_a_window(world)
    assert world.run("apply", kill_after=writes).killed
    close()
    assert world.run("apply").status == 0
    assert_at_rest(world, "Waiting")
    world.clock.sleep(DAY - 600)
    world.converge()


# Pauses.


@rolling_or_blue_green
@simulated
def test_a_pause_reaches_a_blocked_drain_in_another_process_and_resume_goes_on(world, pool_type, edit):
    start(world, pool_type, rollout={"onBlocked": "Force"})
    first = instances(world)
    world.cluster.protect(Budget("shop", "shop", min_available=2))
    world.spec.edit(**edit)
    apply, pause = beside(world, "evict", "pause")
    assert (apply.status, pause.status) == (0, 0)
    assert "once `nodeyard resume` is run" in apply.err
    assert not pause.writes, "the holder uncordons"
    assert_at_rest(world, "Paused")

    world.clock.sleep(DAY)
    assert not world.run("roll", "--now").writes
    assert first < instances(world)
    world.cluster.protect(Budget("shop", "shop", min_available=1))
    assert world.run("resume").status == 0
    assert not first & instances(world)
    assert_at_rest(world, "Done")


@rolling
@simulated
def test_a_pause_uncordons_what_a_killed_run_has_left_and_does_not_stop_scaling(world, pool_type):
    start(world, pool_type, 3)
    world.spec.edit(**EDIT)
    killed_in_a_drain(world)
    assert world.run("pause").status == 0
    assert not cordoned(world)
    world.cluster.add_spare_nodes()
    for size in (1, 4):
        world.spec.edit(size={"desired": size})
        assert world.run("apply").status == 0
        assert len(instances(world)) == size
    assert_at_rest(world, "Paused")


@rolling_or_blue_green
@pytest.mark.parametrize(
    ("stop", "shown"), [({"mode": "Manual"}, "Waiting"), slow({"paused": True}, "Paused")], ids=str
)
@simulated
def test_an_edit_of_the_spec_stops_a_rollout_halfway(world, pool_type, edit, stop, shown):
    start(world, pool_type, 3)
    first = instances(world)
    world.spec.edit(**edit)
    killed_in_a_drain(world)
    world.spec.edit(rollout=stop)
    run = world.run("apply")
    assert (run.status, evicted_from(run)) == (0, set())
    assert first <= instances(world)
    assert_at_rest(world, shown)


@simulated
def test_an_update_of_eks_is_said_to_be_unstoppable(world):
    start(world, "Managed")
    world.spec.edit(**EDIT)

    def kill(run, call):
        if call.operation == "UpdateNodegroupVersion":
            run.kill_after = len(run.writes) + 1

    assert world.finish(world.start("apply", before_write=kill)).killed
    pause, abort = (world.finish(world.start(each)) for each in ("pause", "abort"))
    assert (pause.status, abort.status) == (0, 1)
    assert "cannot be stopped" in pause.err and "cannot be stopped" in abort.err
    assert phase(world) == "Rolling"
    assert world.run("apply").status == 0
    assert_at_rest(world, "Paused")


# Aborts.


@rolling_or_blue_green
@pytest.mark.parametrize("running", ["apply", slow("roll")])
@simulated
def test_an_abort_turns_a_running_rollout_round_until_it_is_rolled(world, pool_type, edit, running):
    start(world, pool_type, 3)
    first = instances(world)
    world.spec.edit(**edit)
    run, abort = beside(world, "evict", "abort", command=running)
    assert (run.status, abort.status) == (0, 0)
    assert "its rollout was aborted" in run.err
    assert instances(world) == first
    assert_at_rest(world, "Held")
    assert not world.run("apply").writes
    assert world.run("roll").status == 0
    assert not first & instances(world)


@pytest.mark.parametrize(
    ("pool_type", "edit"),
    [
        ("AutoScaling", {"instanceTypes": ["m6a.large", "m5.xlarge"]}),
        slow("Machines", EDIT),
        ("Machines", {"type": "Managed"}),
        slow("Managed", {"type": "AutoScaling"}),
    ],
)
@simulated
def test_an_abort_ends_a_pause_and_waits_for_no_window(world, pool_type, edit):
    start(world, pool_type, 3, instanceTypes=["m5.large", "m6i.large"])
    before = {(each.instance_type, each.user_data) for each in world.account.members("web")}
    world.spec.edit(**edit)
    close = open_a_window(world)
    while len(evicted_from(*world.runs)) < 2:
        assert world.run("apply", kill_after=3).killed
    world.run("pause")
    close()
    run = world.run("abort")
    assert run.status == 0
    assert any(change["nodes"] for change in run.plan["web"]["changes"]), "the plan shows the way back"
    assert {(each.instance_type, each.user_data) for each in world.account.members("web")} == before
    assert len(instances(world)) == 3
    assert_at_rest(world, "Held")


@simulated
def test_an_abort_changes_nothing_where_it_cannot_go_back(world):
    def refusal():
        run = world.run("abort")
        assert run.status == 1 and not world.account.hold("web")
        return run.err

    start(world, "Machines", rollout={"mode": "Manual"})
    assert "no node is waiting to be replaced" in refusal()
    world.spec.edit(**EDIT)
    assert "this spec has not been applied" in refusal()
    world.spec.edit(capacityType="Spot")
    world.run("apply")
    assert "revert the spec" in refusal()


@simulated
def test_an_abort_calls_off_an_update_of_eks_that_has_not_begun(world):
    start(world, "Managed", rollout={"paused": True})
    first = instances(world)
    world.spec.edit(**EDIT)
    world.run("apply")
    assert world.run("abort").status == 0
    world.spec.edit(rollout={"paused": None})
    assert world.run("apply").status == 0
    assert instances(world) == first
    assert_at_rest(world, "Held")
