"""The settings of an adopted node group for which the spec has no field."""

import pytest

from tests.support import legacy

SETTINGS = {
    "nodeRepairConfig": {"enabled": True, "maxParallelNodesRepairedCount": 2},
    "updateConfig": {"maxUnavailable": 1, "updateStrategy": "MINIMAL"},
    "warmPoolConfig": {"enabled": True, "minSize": 1, "poolState": "STOPPED"},
}


@pytest.fixture(autouse=True)
def adopted(yard):
    legacy.add_nodegroup(yard, "theirs", **SETTINGS)
    yard.pool("Managed", nodes=1, adopt={"name": "theirs"})
    yard.apply()


def settings(yard):
    (group,) = yard.nodegroups()
    return {key: group[key] for key in SETTINGS if key in group}


def test_a_blue_green_carries_them_over(yard):
    said = yard.run("roll").out
    assert "keeps the node repair, update strategy, warm pool of node group theirs" in said
    assert yard.nodegroups()[0]["nodegroupName"] != "theirs"
    assert settings(yard) == SETTINGS


def test_a_new_limit_keeps_the_update_strategy(yard):
    yard.edit(rollout={"maxUnavailable": "50%"})
    yard.apply()
    assert settings(yard)["updateConfig"] == {"maxUnavailablePercentage": 50, "updateStrategy": "MINIMAL"}


def test_what_the_new_group_cannot_have_is_named(yard):
    yard.edit(type="AutoScaling")
    assert "lacks the node repair, update strategy, warm pool of node group theirs" in yard.run("plan").out
    yard.edit(type="Managed", capacityType="Spot")
    assert "lacks the warm pool of node group theirs" in yard.apply().out
    assert settings(yard).keys() == {"nodeRepairConfig", "updateConfig"}
