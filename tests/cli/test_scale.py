"""nodeyard scale."""

import pytest

from nodeyard.state import tags
from tests.support.tiers import each_type_slow_except
from tests.support.yard import POOL_TYPES, tags_of


def request(yard):
    return tags_of(yard.templates()[0]).get(tags.REQUESTED_SIZE)


@pytest.mark.parametrize("pool_type", POOL_TYPES)
def test_it_changes_the_size_and_applies_no_other_edit(yard, pool_type):
    yard.sized_from_outside(pool_type, 0)
    applied = dict(yard.pools)
    yard.edit(template={"disk": {"sizeGiB": 99}}, tags={"new": "tag"})
    shown = yard.run("scale", "--to", 2).out
    assert "size.desired: 0 -> 2" in shown and "cost: $0.00 -> $1" in shown
    assert len(yard.instances()) == 2 and not request(yard)
    yard.run("scale", "--to", 1)
    assert (len(yard.instances()), len(yard.versions())) == (1, 1)
    yard.pools = applied
    yard.run("plan", "--check")


@pytest.mark.parametrize(
    ("applied", "edit"),
    [
        ({}, {"fallback": [{"instanceType": "m6a.large"}], "zones": ["us-east-1c"]}),
        ({}, {"fallback": [{"instanceType": "m5.large", "capacityType": "Spot"}]}),
        ({"instanceTypes": ["m5.large"]}, {"capacityType": "Spot"}),
    ],
)
def test_new_machines_are_like_the_others_whatever_is_not_applied_yet(yard, applied, edit):
    yard.sized_from_outside("Machines", 1, **applied)
    spec = dict(yard.pools)
    yard.edit(**edit)
    yard.run("scale", "--to", 2)
    found = {
        (each["InstanceType"], each.get("InstanceLifecycle"), each["SubnetId"]) for each in yard.instances()
    }
    assert {each[:2] for each in found} == {("m5.large", None)}
    assert "zones" not in edit or len(found) == 1
    yard.pools = spec
    yard.run("plan", "--check")


def test_it_repairs_no_node(kube_yard, kubernetes):
    yard = kube_yard
    yard.sized_from_outside("Machines", 2)
    before = yard.instance_ids()
    kubernetes.kubelet.never_join = lambda machine: machine.id == min(before)
    kubernetes.sync()
    yard.clock.sleep(3600)
    yard.edit(repair={}, rollout={"readyTimeout": "10s"})
    yard.run("scale", "--to", 3, status=4)
    assert before < yard.instance_ids() and len(yard.instances()) == 3


@each_type_slow_except("AutoScaling")
def test_a_scale_down_drains_and_a_later_apply_finishes_it(kube_yard, kubernetes, pool_type):
    yard = kube_yard
    yard.sized_from_outside(pool_type, 2, rollout={"drainTimeout": "10s"})
    kubernetes.keep_running("app", 2, {"app": "app"})
    kubernetes.budget("app", {"app": "app"}, min_available=2)
    yard.run("scale", "--to", 1, status=4)
    assert len(yard.instances()) == 2
    kubernetes.delete_budget("app")
    assert "remove 1 node" in yard.apply().out
    assert len(yard.instances()) == 1 and not request(yard) and not kubernetes.violations


def test_a_request_ends_when_somebody_grows_the_pool(yard, aws):
    yard.sized_from_outside("AutoScaling", 2)
    assert yard.killed_after(1, "scale", "--to", 1) and request(yard)
    name = yard.scaling_groups()[0]["AutoScalingGroupName"]
    aws.autoscaling.set_desired_capacity(AutoScalingGroupName=name, DesiredCapacity=3)
    yard.apply()
    assert len(yard.instances()) == 3 and not request(yard)


@each_type_slow_except("Machines")
@pytest.mark.parametrize("size", [1, 4])
def test_the_run_that_holds_the_pool_takes_the_request_up(yard, pool_type, size):
    yard.sized_from_outside(pool_type, 2)
    yard.edit(template={"disk": {"sizeGiB": 99}})
    asked = []

    def scale_meanwhile(operation, error):
        if not asked and operation.writes and yard.status()["phase"] in ("Canary", "Rolling"):
            asked.append(True)
            assert yard.killed_after(1, "scale", "--to", size)

    yard.apply(on_call=scale_meanwhile)
    assert asked and len(yard.instances()) == size and not request(yard)


def test_what_it_cannot_do_is_refused_before_any_write(yard):
    yard.pool()
    assert "size.desired: pool web: every apply returns to 2" in yard.run("scale", "--to", 1, status=2).err
    yard.edit(size={"desired": None})
    assert "size.max (10)" in yard.run("scale", "--to", 11, status=2).err
    assert "does not exist yet" in yard.run("scale", "--to", 1, status=1).err
    assert not yard.writes()
    yard.sized_from_outside("AutoScaling", 1)
    yard.access = []
    assert (
        "without access to Kubernetes"
        in yard.run("scale", "--to", 0, "--kubeconfig", yard.file, status=1).err
    )
    assert not request(yard)
