"""What failed one pool's canary reaches no other pool."""

import pytest
import yaml

from tests.support.edits import command, each_type, rolled_by_nodeyard
from tests.support.specs import document

FRAGILE = "m6a.large"
HELD_BACK = "failed the canary of pool"


def two_pools(yard, pool_type, failing="a", failing_type="AutoScaling", nodes=2, **spec):
    """The new nodes of `failing` will die, and those of `m` will not. Returns the instances of `m`."""
    yard.pool(failing_type, failing, nodes=1, instanceTypes=[FRAGILE], **spec)
    yard.pool(pool_type, "m", nodes=nodes, **spec)
    yard.apply()
    yard.sandbox.inject("die-pending", instance_type=FRAGILE)
    return yard.instance_ids("m")


def images(yard):
    return {each["ImageId"] for each in yard.instances("m")}


@pytest.fixture
def shared(yard, monkeypatch):
    """The spec of a NodeTemplate named `base`, which is written with the yard's."""
    spec, write = {"role": "demo-node"}, yard.write

    def write_with_template():
        path = write()
        with yard.file.open("a") as file:
            file.write("---\n" + yaml.safe_dump(document("NodeTemplate", "base", spec)))
        return path

    monkeypatch.setattr(yard, "write", write_with_template)
    return spec


@each_type
def test_a_failed_image_reaches_no_other_pool_until_the_hold_is_lifted(yard, sandbox, pool_type):
    before = two_pools(yard, pool_type)
    image = images(yard)
    sandbox.publish_images()
    said = yard.run("apply", "--upgrade-images", status=1).err
    assert yard.instance_ids("m") == before
    assert f"{HELD_BACK} a" in said
    for flags, status in (((), 1), (("--pool", "m"), 4)):
        assert f"{HELD_BACK} a" in yard.run("apply", "--upgrade-images", *flags, status=status).err
    assert yard.instance_ids("m") == before

    yard.edit("m", size={"desired": 3})
    yard.run("apply", "--upgrade-images", "--pool", "m", status=4)
    assert (len(yard.instances("m")), images(yard)) == (3, image)

    sandbox.clear_faults()
    yard.clock.sleep(3600)
    yard.run("roll", "--pool", "a")
    yard.apply("--upgrade-images")
    assert not images(yard) & image


@rolled_by_nodeyard
@pytest.mark.parametrize("turns", [1, 2])
def test_an_update_that_cannot_be_backed_out_starts_last(yard, sandbox, pool_type, turns):
    yard.cluster["maxConcurrentRollouts"] = turns
    two_pools(yard, "Managed", "z", pool_type)
    sandbox.publish_images()
    yard.run("apply", "--upgrade-images", status=1)
    assert not yard.writes("UpdateNodegroupVersion")


@pytest.mark.parametrize(
    ("fault", "edit"),
    [("fail-update", {}), ("fail-create", {"instanceTypes": ["m5.xlarge"]})],
    ids=["in place", "blue/green"],
)
def test_an_image_whose_nodes_did_not_join_a_node_group_goes_no_further(yard, sandbox, fault, edit):
    for name in ("a", "m"):
        yard.pool("Managed", name, nodes=1)
    yard.apply()
    before, image = yard.instance_ids("m"), images(yard)
    sandbox.publish_images()
    sandbox.inject(fault, code="NodeCreationFailure", times=1)
    yard.edit("a", **edit)
    assert f"{HELD_BACK} a" in yard.run("apply", "--upgrade-images", status=1).err
    assert f"{HELD_BACK} a" in yard.run("apply", "--upgrade-images", "--pool", "m", status=4).err
    assert yard.instance_ids("m") == before

    yard.run("apply", "--upgrade-images", "--pool", "a")
    yard.apply("--upgrade-images")
    assert not images(yard) & image


def test_an_update_that_a_budget_stopped_holds_no_pool_back(yard, sandbox):
    for name in ("a", "m"):
        yard.pool("Managed", name, nodes=1)
    yard.apply()
    before = yard.instance_ids("m")
    sandbox.publish_images()
    sandbox.inject("fail-update", code="PodEvictionFailure", times=1)
    assert HELD_BACK not in yard.run("apply", "--upgrade-images", status=1).err
    assert not yard.instance_ids("m") & before


def test_an_empty_node_group_waits_too(yard, sandbox):
    two_pools(yard, "Managed", "z", nodes=0)
    sandbox.publish_images()
    yard.run("apply", "--upgrade-images", status=1)
    assert not yard.writes("UpdateNodegroupVersion")


@rolled_by_nodeyard
def test_an_empty_pool_goes_back_to_the_image_that_works(yard, sandbox, pool_type):
    two_pools(yard, pool_type, nodes=0)
    working = {each["ImageId"] for each in yard.instances("a")}
    sandbox.publish_images()
    yard.run("apply", "--upgrade-images", status=1)
    yard.edit("m", size={"desired": 1})
    yard.run("apply", "--pool", "m", status=4)
    assert images(yard) == working


def test_no_blue_green_starts_on_a_failed_image(yard, sandbox):
    before = two_pools(yard, "Managed")
    sandbox.publish_images()
    yard.edit("m", instanceTypes=["m5.xlarge"])
    yard.run("apply", "--upgrade-images", status=1)
    assert (yard.instance_ids("m"), len(yard.nodegroups("m"))) == (before, 1)


@each_type
def test_a_failed_edit_of_a_shared_template_starts_nowhere_else(yard, shared, pool_type):
    before = two_pools(yard, pool_type, templateRef="base")
    shared["disk"] = {"sizeGiB": 77}
    yard.run("apply", status=1)
    assert yard.instance_ids("m") == before
    assert "NodeTemplate base" in yard.run("roll", "--pool", "m", status=4).out
    assert (yard.instance_ids("m"), yard.status("m")["phase"]) == (before, "Waiting")

    yard.sandbox.clear_faults()
    shared["disk"] = {"sizeGiB": 78}
    yard.apply()
    assert not before & yard.instance_ids("m")


@each_type
def test_a_failure_of_a_pools_own_edit_stops_no_other(yard, shared, pool_type):
    before = two_pools(yard, pool_type, templateRef="base")
    for name in yard.pools:
        yard.edit(name, **command(f"echo {name}"))
    assert HELD_BACK not in yard.run("apply", status=1).err
    assert not before & yard.instance_ids("m")


def test_a_rollback_stops_no_other_pool(yard, sandbox):
    before = two_pools(yard, "AutoScaling")
    sandbox.clear_faults()
    sandbox.publish_images()
    yard.run("apply", "--upgrade-images", "--pool", "a")
    yard.run("rollback", "--pool", "a")
    yard.run("apply", "--upgrade-images", "--pool", "m")
    assert not before & yard.instance_ids("m")


def test_one_roll_tries_the_held_pool_again_and_then_the_others(yard, sandbox, shared):
    before = two_pools(yard, "Managed", templateRef="base")
    shared["disk"] = {"sizeGiB": 77}
    yard.run("apply", status=1)
    yard.run("roll", status=1)
    assert yard.instance_ids("m") == before
    sandbox.clear_faults()
    yard.run("roll")
    assert not before & yard.instance_ids("m")


def test_a_pool_that_is_held_back_still_needs_consent_for_a_new_spot_share(yard, shared):
    two_pools(yard, "AutoScaling", templateRef="base", mix={"onDemandPercent": 100})
    shared["disk"] = {"sizeGiB": 77}
    yard.run("apply", status=1)
    yard.edit("m", mix={"onDemandPercent": 50})
    assert "--allow-undrained" in yard.run("apply", "--pool", "m", status=1).err
