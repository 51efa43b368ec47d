"""A failure stops the spread, in a cluster with workloads. `spread_rules.py` judges what happens."""

from contextlib import contextmanager

import pytest

from tests.simulation.scenarios import start
from tests.simulation.specs import NEVER_JOINS, command
from tests.simulation.world import simulation
from tests.support.edits import each_type, rolled_by_nodeyard


@contextmanager
def judged():
    with simulation() as made:
        yield made
    print("\n".join(made.history))
    assert [str(each) for each in made.findings if not each.known_fault] == []


@pytest.mark.parametrize(("failing", "other"), [("AutoScaling", "Managed"), ("Machines", "AutoScaling")])
def test_an_image_whose_canary_never_joins_goes_no_further(failing, other):
    with judged() as world:
        world.spec.add(failing, "batch", nodes=1)
        start(world, other)
        before = world.account.members("web")
        world.sandbox.publish_images()
        world.spec.edit("batch", **command(NEVER_JOINS))
        for _ in range(2):
            assert world.run("apply", "--upgrade-images").status == 1
        assert [each.id for each in world.account.members("web")] == [each.id for each in before]


@each_type
def test_a_pool_is_not_pruned_for_nodes_that_never_join(pool_type):
    with judged() as world:
        start(world, pool_type)
        del world.spec.pools["web"]
        world.spec.add(pool_type, "batch", **command(NEVER_JOINS))
        for _ in range(2):
            assert world.run("apply", "--prune").status in (1, 4)
            assert len(world.account.members("web")) == 2
        world.spec.edit("batch", **command("echo mended"))
        world.converge()


def test_no_node_is_drained_while_launch_is_suspended():
    with judged() as world:
        start(world, rollout={"maxSurge": 0, "maxUnavailable": 1})
        world.spec.edit(**command("echo two"))
        name = world.account.scaling_groups("web")[0]["AutoScalingGroupName"]
        launch = {"AutoScalingGroupName": name, "ScalingProcesses": ["Launch"]}
        world.outsider_calls("somebody", "web", "autoscaling", "SuspendProcesses", **launch)
        run = world.run("apply")
        assert run.status == 4
        assert not [each for each in run.writes if each.call.operation == "evict"]
        world.outsider_calls("somebody", "web", "autoscaling", "ResumeProcesses", **launch)
        world.converge()


@rolled_by_nodeyard
@pytest.mark.parametrize("slow_calls", [0, 0.5])
def test_a_dying_canary_is_backed_out_however_slow_the_calls(pool_type, slow_calls):
    with judged() as world:
        start(world, pool_type, rollout={"readyTimeout": "45s"})
        world.clock.sleep(60)
        before = {each.id for each in world.account.members("web")}
        world.spec.edit(**command("echo two"))
        world.inject("die-pending")
        world.slow_calls = slow_calls
        run = world.run("apply")
        assert (run.status, "Client error on launch" in run.err) == (1, True)
        assert before <= world.account.machines.keys()


@pytest.mark.parametrize(("old", "new"), [("Machines", "AutoScaling"), ("AutoScaling", "Machines")])
def test_an_image_that_never_joins_in_a_blue_green_goes_no_further_until_the_spec_is_mended(old, new):
    with judged() as world:
        world.spec.add(old, "batch", nodes=1)
        start(world, "Managed")
        before = {each.id for each in world.account.members("web")}
        world.sandbox.publish_images()
        world.spec.edit("batch", type=new, **command(NEVER_JOINS))
        for _ in range(2):
            assert world.run("apply", "--upgrade-images").status == 4
            assert {each.id for each in world.account.members("web")} == before
        world.spec.edit("batch", type=old, **command("echo mended"))
        assert world.run("apply", "--upgrade-images").status == 0
        assert not {each.id for each in world.account.members("web")} & before


def test_a_node_group_does_not_wait_for_the_canary_of_its_own_blue_green():
    with judged() as world:
        start(world, "Machines", 1)
        world.spec.edit(type="Managed")
        assert world.run("apply", kill_after=3).writes[-1].call.operation == "CreateNodegroup"
        world.clock.sleep(60)
        world.spec.edit(**command("echo two"))
        assert world.run("apply", "--timeout", "10m").status == 0


def test_a_node_group_in_which_no_node_works_is_mended_before_another_pools_canary_is_judged():
    with judged() as world:
        world.spec.add("Managed", "batch", nodes=1, **command(NEVER_JOINS))
        world.spec.add("AutoScaling", "web", nodes=1)
        world.run("apply")
        world.spec.edit("batch", **command("echo mended"))
        world.spec.edit("web", **command(NEVER_JOINS))
        said = world.run("apply").err
        assert said.index("EKS is replacing") < said.index("the first new node")


@rolled_by_nodeyard
def test_an_image_goes_no_further_whose_canary_took_the_place_of_the_only_node(pool_type):
    with judged() as world:
        world.spec.add(pool_type, "batch", nodes=1, rollout={"maxSurge": 0, "maxUnavailable": 1})
        start(world, "Managed")
        before = {each.id for each in world.account.members("web")}
        world.sandbox.publish_images()
        for text in (NEVER_JOINS, NEVER_JOINS, f"{NEVER_JOINS} again"):
            world.spec.edit("batch", **command(text))
            assert "failed the canary of pool batch" in world.run("apply", "--upgrade-images").err
            assert {each.id for each in world.account.members("web")} == before
        world.spec.edit("batch", **command("echo mended"))
        assert world.run("apply", "--pool", "batch").status == 0
        assert world.run("apply", "--upgrade-images").status == 0
        assert not {each.id for each in world.account.members("web")} & before


def fail_an_image_with_no_node_left(world, other="AutoScaling", **spec):
    """The failure of `batch` holds `web` back."""
    world.spec.add("Machines", "batch", nodes=1, rollout={"maxSurge": 0, "maxUnavailable": 1})
    start(world, other, 1, **spec)
    world.sandbox.publish_images()
    world.spec.edit("batch", **command(NEVER_JOINS))
    assert world.run("apply", "--upgrade-images").status != 0


@pytest.mark.parametrize(("other", "mode"), [("Managed", "Automatic"), ("AutoScaling", "Manual")])
def test_a_pool_that_is_held_back_goes_on_in_the_run_that_mends_the_failed_one(other, mode):
    with judged() as world:
        fail_an_image_with_no_node_left(world, other, rollout={"mode": mode})
        world.spec.edit("batch", **command("echo mended"))
        assert world.run("apply", "--upgrade-images").status == 0
        assert world.run("plan", "--check", "--upgrade-images").status == 0


def test_a_pool_that_is_held_back_returns_to_its_image_if_the_failed_one_fails_again():
    with judged() as world:
        fail_an_image_with_no_node_left(world, rollout={"mode": "Manual"})
        world.spec.edit("batch", **command(f"{NEVER_JOINS} again"))
        assert world.run("apply", "--upgrade-images").status != 0
        assert world.account.scaling_groups("web")[0]["LaunchTemplate"]["Version"] == "1"


def test_a_pool_that_is_held_back_grows_without_waiting_for_the_failed_one():
    with judged() as world:
        fail_an_image_with_no_node_left(world)
        world.spec.edit("batch", **command(f"{NEVER_JOINS} again"))
        world.spec.edit(size={"desired": 2})
        began = world.clock.now()
        world.run("apply", "--upgrade-images")
        old, new = sorted(world.account.members("web"), key=lambda each: world.account.launched_at[each.id])
        assert new.image_id == old.image_id
        assert world.account.launched_at[new.id] < began + 30


def test_the_new_group_of_a_shrinking_blue_green_is_mended_while_the_old_one_waits():
    with judged() as world:
        start(world, "Managed", 2)
        world.spec.edit(instanceTypes=["m5.xlarge"], size={"desired": 1}, **command(NEVER_JOINS))
        assert world.run("apply").status == 4
        world.spec.edit(**command("echo mended"))
        world.converge()


@pytest.mark.parametrize("keep", [1, 5])
def test_a_held_pool_does_not_fall_back_to_the_rejected_version_of_another_architecture(keep):
    with judged() as world:
        fallback = [{"instanceType": name} for name in ("m6g.large", "m5.large", "m6g.xlarge")]
        start(world, "Machines", 1, instanceTypes=None, fallback=fallback, template={"keepVersions": keep})
        world.spec.edit(**command(NEVER_JOINS))
        assert world.run("apply").status == 1
        world.inject("capacity", instance_type="m6g.large")
        world.spec.edit(size={"desired": 2})
        world.run("apply")
        assert [each.instance_type for each in world.account.members("web")] == ["m6g.large", "m6g.xlarge"]


def test_an_image_that_a_held_pool_never_tried_goes_on_to_other_pools():
    with judged() as world:
        fallback = [{"instanceType": "m6g.large"}, {"instanceType": "m5.large"}]
        world.spec.add("Machines", "batch", nodes=1, instanceTypes=None, fallback=fallback)
        start(world, "AutoScaling", 1, instanceTypes=["m6g.large"])
        world.spec.edit("batch", **command(NEVER_JOINS))
        assert world.run("apply").status == 1
        world.spec.edit(instanceTypes=["m5.large"])
        world.run("apply")
        assert [each.instance_type for each in world.account.members("web")] == ["m5.large"]
