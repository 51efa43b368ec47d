"""A rollout that is turned back while a launch is due still keeps each zone's count."""

import pytest

from tests.simulation.scenarios import once_before
from tests.simulation.test_shape import roll, start_in, watched, zones


@pytest.mark.parametrize("letters", ["abc", "bc"])
def test_an_abort_turns_a_launch_that_is_due_to_the_zone_that_now_needs_it(letters):
    with watched() as world:
        start_in(world, "group", letters)
        before, aborts = zones(world), []

        def abort():
            world.inject("capacity")  # This keeps the next successor's launch due.
            aborts.append(world.start("abort"))
            world.clock.wait(lambda: world.account.hold("web"))

        abort_once = once_before("TerminateInstanceInAutoScalingGroup", abort)

        def before_write(run, call):
            if aborts and "LaunchTemplate" in run.writes[-1].call.params:
                world.stop_faults()  # The group launches as soon as it points at the earlier version.
                world.clock.wait(lambda: len(world.account.members("web")) > len(letters))
            abort_once(run, call)

        assert roll(world, before_write=before_write).status == 0
        assert world.finish(aborts[0]).status == 0
        assert zones(world) == before
