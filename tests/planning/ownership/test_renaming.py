"""renamedFrom, from the command line."""

from datetime import UTC, datetime

import pytest

from tests.support.edits import NEVER_JOINS
from tests.support.patching import HOUR
from tests.support.tiers import each_type_slow_except, slow
from tests.support.yard import POOL_TYPES


def rename(yard, old="web", new="api", **changes):
    yard.pools[new] = yard.pools.pop(old)
    yard.edit(new, renamedFrom=old, **changes)


@each_type_slow_except("AutoScaling")
def test_pods_move_to_a_successor_of_the_live_size(kube_yard, kubernetes, sandbox, pool_type):
    yard = kube_yard
    yard.sized_from_outside(pool_type)
    kubernetes.keep_running("app", 2, {"app": "app"})
    kubernetes.budget("app", {"app": "app"})
    image = yard.instances()[0]["ImageId"]
    sandbox.publish_images()
    rename(yard)

    shown = yard.apply("--prune").out
    assert "name: web -> api" in shown and "2 nodes replaced" in shown and "pool web" not in shown
    assert [each["ImageId"] for each in yard.instances("api")] == [image, image]
    assert yard.is_gone() and not kubernetes.violations
    assert len(kubernetes.pods()) == 2


@pytest.mark.parametrize("pool_type", ["Machines", *map(slow, POOL_TYPES[:2])])
def test_a_kill_after_each_write_ends_the_same(yard, pool_type):
    yard.sized_from_outside(pool_type, deletionProtection=True)
    rename(yard)
    kills = 0
    while yard.killed_after(2 if kills % 2 else 1, "apply", "--pool", "api") and (kills := kills + 1) < 60:
        assert 2 in (len(yard.instances()), len(yard.instances("api")))
    assert 2 < kills < 60
    yard.apply()
    assert len(yard.instances("api")) == 2 and yard.is_gone()
    assert "deletion protection" in yard.run("destroy", status=1).err


@pytest.mark.slow
def test_a_successor_that_never_joins_costs_no_node_and_can_be_taken_back(kube_yard):
    yard = kube_yard
    yard.sized_from_outside("AutoScaling", nodes=1, rollout={"readyTimeout": "30s"})
    nodes, before = yard.instance_ids(), dict(yard.pools)
    rename(yard, **NEVER_JOINS)
    yard.run("apply", "--prune", status=4)
    assert "pool web, which this was renamed from, keeps running" in yard.run("destroy").out
    assert yard.instance_ids() == nodes and yard.is_gone("api")
    yard.pools = before
    yard.run("plan", "--check")


def test_a_rename_is_no_way_around_protection_or_the_policy(yard, aws):
    yard.sized_from_outside("Machines", deletionProtection=True, rollout={"mode": "Manual"})
    rename(yard, deletionProtection=None)
    assert "set deletionProtection: true on api" in yard.run("apply", status=1).err
    assert yard.is_gone("api")

    yard.edit("api", deletionProtection=True)
    assert "will be replaced by `nodeyard roll`, to change name" in yard.apply("--prune").out
    status = yard.status("api")
    assert (status["phase"], status["ready"], status["outdated"]) == ("Waiting", 2, 2)
    lost = min(yard.instance_ids())
    aws.ec2.terminate_instances(InstanceIds=[lost])
    yard.apply()
    assert len(yard.instance_ids() - {lost}) == 2 and not yard.instances("api")

    yard.run("roll")
    assert len(yard.instances("api")) == 2 and yard.is_gone()


@each_type_slow_except("Machines")
def test_the_old_pool_is_scaled_while_the_rename_waits_for_a_window(yard, pool_type):
    opens = datetime.fromtimestamp(yard.clock.now() + 3 * HOUR, UTC)
    yard.sized_from_outside(
        pool_type, nodes=1, rollout={"windows": [{"start": f"{opens:%H:%M}", "duration": "1h"}]}
    )
    rename(yard)
    assert "in the next window" in yard.apply().out
    yard.run("scale", "--to", 3)
    assert len(yard.instances()) == 3
    yard.edit("api", size={"max": 2})
    yard.apply()
    assert (len(yard.instances()), len(yard.instances("api"))) == (2, 0)
    yard.clock.sleep(3 * HOUR)
    yard.apply()
    assert len(yard.instances("api")) == 2 and yard.is_gone()


@pytest.mark.slow
def test_the_old_group_is_repaired_in_its_own_subnets_while_the_rename_waits(kube_yard, kubernetes):
    yard = kube_yard
    yard.sized_from_outside("AutoScaling", nodes=3, repair={}, rollout={"mode": "Manual"})
    subnets, ill = set(yard.scaling_groups()[0]["VPCZoneIdentifier"].split(",")), min(yard.instance_ids())
    rename(yard, zones=["us-east-1a"])
    kubernetes.kubelet.never_join = lambda machine: machine.id == ill
    kubernetes.sync()
    yard.clock.sleep(HOUR)
    yard.apply()
    assert len(yard.instance_ids() - {ill}) == len(yard.instances()) == 3
    assert set(yard.scaling_groups()[0]["VPCZoneIdentifier"].split(",")) == subnets


def test_mistakes_are_named(yard):
    yard.pool(name="api", renamedFrom="wbe")
    assert "there is no pool wbe to take over from" in yard.run("plan").out
    yard.pool(name="twin", renamedFrom="wbe")
    yard.pool(name="self", renamedFrom="self")
    yard.pool(name="next", renamedFrom="api", adopt={"name": "a"})
    errors = yard.run("validate", status=2).text
    for words in ("is already taken by", "own name", "pool api is still in the spec", "beside renamedFrom"):
        assert words in errors


def test_the_old_name_is_claimed_too(yard):
    yard.sized_from_outside("Machines", nodes=1)
    rename(yard)
    claimed = set()

    def look(operation, error):
        if operation.writes:
            claimed.update(each["LaunchTemplateName"] for each in claims(yard))

    yard.apply(on_call=look)
    assert any("web" in each for each in claimed) and not claims(yard)


def claims(yard):
    found = yard.aws.ec2.describe_launch_templates()["LaunchTemplates"]
    return [each for each in found if each["LaunchTemplateName"].startswith("nodeyard-claim/")]


@pytest.mark.slow
def test_a_pause_follows_the_pool_and_stops_a_rename_midway(yard):
    yard.sized_from_outside("AutoScaling", nodes=1)
    yard.run("pause")
    rename(yard)
    yard.apply()
    assert yard.status("api")["phase"] == "Paused" and not yard.instances("api")
    assert yard.killed_after(1, "resume")
    while not yard.scaling_groups("api"):
        assert yard.killed_after(1)
    yard.run("pause")
    assert "stay beside the new ones" in yard.apply().out
    found = yard.cli("status", "--cluster", "demo", "--region", "us-east-1", *yard.access, "-o", "json").json
    assert [(each["phase"], each["ready"]) for each in found["pools"]] == [("Paused", 1), ("Done", 1)]
    yard.run("resume")
    assert yard.is_gone()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pool_type", "group"), [("Managed", "legacy-managed"), ("AutoScaling", "legacy-template")]
)
def test_an_adopted_pool_is_scaled_protected_and_renamed(yard, pool_type, group):
    yard.pool(pool_type, adopt={"name": group}, size={"desired": None}, deletionProtection=True)
    yard.apply()
    yard.run("scale", "--to", 1)
    assert (
        "1 of 1 Ready, rollout Done"
        in yard.cli("status", "--cluster", "demo", "--region", "us-east-1", *yard.access).out
    )
    spec = yard.pools.pop("web")
    assert "deletion protection" in yard.run("apply", "--prune", status=1).err
    yard.pools["web"] = spec
    rename(yard, adopt=None)
    yard.apply()
    assert len(yard.instances("api")) == 1 and yard.is_gone()
