"""While a spec is broken, a lost machine is replaced by one like those that have worked."""

import pytest

from tests.operator.test_capacity import FALLBACK
from tests.operator.test_interruptions import INVALID, UNRESOLVED
from tests.support.edits import NEVER_JOINS
from tests.support.operator import eventually, one_pass, settle
from tests.support.tiers import slow
from tests.support.yard import tags_of


def lose(yard, aws, controller, instance):
    """Returns its replacement, once further passes have had their chance to launch too many."""
    before = yard.instance_ids()
    aws.ec2.terminate_instances(InstanceIds=[instance["InstanceId"]])
    eventually(lambda: one_pass(controller) or yard.instance_ids() - before, "a replacement")
    for _ in range(3):
        one_pass(controller)
    (new,) = (each for each in yard.instances() if each["InstanceId"] not in before)
    return new


def kind(instance):
    version = tags_of(instance)["aws:ec2launchtemplate:version"]
    return instance["InstanceType"], instance.get("InstanceLifecycle", "on-demand"), version


def test_the_last_good_fallback_list_is_walked(operator, controller, yard, aws, sandbox):
    yard.pool("Machines", nodes=1, fallback=FALLBACK)
    operator.apply()
    settle(controller)
    yard.edit(fallback=[{"instanceType": "c5.large"}], size={"desired": 3}, **UNRESOLVED)
    operator.apply()
    sandbox.inject("capacity", market="spot")
    assert kind(lose(yard, aws, controller, yard.instances()[0])) == ("m6a.large", "on-demand", "1")
    assert operator.condition("web", "Ready")["reason"] == "InvalidSpec"


@pytest.mark.parametrize(
    "market",
    [{"fallback": FALLBACK}, slow({"fallback": None, "instanceTypes": ["m5.large"], "capacityType": "Spot"})],
)
def test_with_no_good_spec_in_memory_the_machines_are_the_model(operator, controller, yard, aws, market):
    yard.pool("Machines", nodes=2, **market)
    operator.apply()
    settle(controller)
    controller.pools = {}  # As in a new term.
    yard.edit(**INVALID)
    operator.apply()
    assert kind(lose(yard, aws, controller, yard.instances()[0])) == ("m5.large", "spot", "1")


def test_a_version_whose_canary_is_not_ready_is_not_launched(operator, controller, yard, aws):
    yard.pool("Machines", nodes=1)
    operator.apply()
    settle(controller)
    (old,) = yard.instances()
    yard.edit(**NEVER_JOINS)
    operator.apply()
    eventually(lambda: one_pass(controller) or len(yard.instances()) == 2, "the canary")
    (canary,) = (each for each in yard.instances() if each["InstanceId"] != old["InstanceId"])
    yard.edit(**INVALID)
    operator.apply()
    one_pass(controller)

    aws.ec2.terminate_instances(InstanceIds=[canary["InstanceId"]])
    assert kind(lose(yard, aws, controller, old)) == kind(old)
