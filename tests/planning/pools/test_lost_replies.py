"""When a reply is lost, a write that is not safe to repeat is not sent again."""

import pytest

from tests.support.edits import command

however_lost = pytest.mark.parametrize("how", ["drop", "error"])


@however_lost
@pytest.mark.parametrize("pool_type", ["AutoScaling", "Managed"])
def test_a_termination_that_lowers_the_desired_size_is_sent_once(yard, sandbox, pool_type, how):
    yard.pool(pool_type, nodes=3)
    yard.apply()
    before = yard.instance_ids()
    sandbox.inject("lost-reply", operation="TerminateInstanceInAutoScalingGroup", how=how, times=1)
    yard.edit(size={"desired": 2})
    yard.apply()
    (call,) = yard.writes("TerminateInstanceInAutoScalingGroup")
    assert call.error == "LostReply"
    assert yard.instance_ids() == before - {call.params["InstanceId"]}


@however_lost
def test_an_update_of_a_node_group_is_started_once(yard, sandbox, how):
    yard.pool("Managed", nodes=1)
    yard.apply()
    sandbox.inject("lost-reply", operation="UpdateNodegroupVersion", how=how, times=1)
    yard.edit(**command("echo two"))
    yard.apply()
    assert [call.error for call in yard.writes("UpdateNodegroupVersion")] == ["LostReply"]


@however_lost
def test_a_write_that_is_safe_to_repeat_is_sent_again_with_its_token(yard, sandbox, how):
    yard.pool(nodes=1)
    yard.apply()
    sandbox.inject("lost-reply", operation="CreateLaunchTemplateVersion", how=how, times=1)
    yard.edit(**command("echo two"))
    yard.apply()
    first, second = yard.writes("CreateLaunchTemplateVersion")
    assert first.params == second.params
    assert len(yard.versions()) == 2
