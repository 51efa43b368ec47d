"""Under the operator too, a failure stops the spread. Its passes cover only the pools that are due."""

import pytest

from tests.support.operator import eventually
from tests.support.specs import document


@pytest.mark.slow
def test_a_failed_edit_of_a_shared_template_goes_no_further(operator, yard):
    def template(**spec):
        operator.apply(document("NodeTemplate", "base", {"role": "demo-node", **spec}))

    operator.start()
    template()
    yard.pool("Managed", "a", nodes=1, templateRef="base")
    yard.pool("AutoScaling", "z", nodes=1, templateRef="base", instanceTypes=["m6a.large"])
    operator.apply()
    operator.settle()
    yard.sandbox.inject("die-pending", instance_type="m6a.large")
    template(disk={"sizeGiB": 77})
    assert "canary of pool z" in operator.await_reason("a", "HeldBack", "UpToDate")["message"]
    assert operator.condition("a", "Ready")["status"] == "True"

    yard.edit("a", size={"desired": 2})
    operator.apply()
    eventually(lambda: len(yard.instances("a")) == 2, "the scale-up")
    operator.await_reason("a", "HeldBack", "UpToDate")
    assert not yard.writes("UpdateNodegroupVersion")


@pytest.mark.slow
def test_a_renamed_pool_stays_until_its_successor_has_nodes(operator, yard):
    operator.start()
    yard.pool("Machines", "old", nodes=1)
    operator.apply()
    operator.settle()
    yard.sandbox.inject("capacity", instance_type="m5.large")
    yard.pools["new"] = yard.pools.pop("old")
    operator.apply()
    operator.delete("old")
    assert "waiting for pool new" in operator.await_reason("old", "Deleting")["message"]
    operator.await_reason("new", "NoCapacity")
    assert len(yard.instances("old")) == 1

    yard.edit("new", fallback=[{"instanceType": "m6a.large"}])
    operator.apply()
    operator.await_gone("old")
    assert len(yard.instances("new")) == 1
