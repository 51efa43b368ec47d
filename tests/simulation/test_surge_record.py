"""The record of a surge stays true when a run stops between writing it and acting on it."""

from tests.simulation.scenarios import start
from tests.simulation.specs import command
from tests.simulation.test_spread import judged


def kill_once_an_instance_is_named(run, call):
    if "returning=" in str(call.params):
        run.kill_after = len(run.writes) + 1


def test_replacing_the_instance_that_was_to_end_the_surge_is_not_taken_for_a_scale_up():
    with judged() as world:
        start(world, size={"max": 4, "desired": None, "min": 2})
        world.spec.edit(**command("echo two"))
        assert world.run("apply", before_write=kill_once_an_instance_is_named).killed
        world.spec.edit(**command("echo three"))
        assert world.run("apply").status == 0
        assert len(world.account.members("web")) == 2
