"""Pools in a capacity block: nothing before its start, and a drain before its end."""

import pytest

from nodeyard import spec
from nodeyard.engine.environment import Environment
from nodeyard.engine.reconciler import Reconciler
from nodeyard.engine.requeue import Requeue, Timing
from nodeyard.model.plan import Options
from tests.support.blocks import DAY, buy
from tests.support.tiers import each_type_slow_except, slow

LEAD = {"Managed": 55 * 60, "AutoScaling": 45 * 60, "Machines": 45 * 60}


def sleep_until(yard, moment):
    yard.clock.sleep(moment - yard.clock.now())


def blocks_of(yard):
    return [each.get("CapacityReservationId") for each in yard.instances()]


def block_id(fields):
    return fields["template"]["capacityReservation"]["id"]


def operators_plan(yard, **options):
    cluster = spec.load(yard.write()).clusters[0]
    reconciler = Reconciler(cluster, Environment(clock=yard.clock))
    return reconciler.plan(lambda _: Options(kubernetes=False, **options)).pools[0]


@each_type_slow_except("AutoScaling")
def test_nodes_are_drained_before_the_end_and_none_is_launched_again(site, pool_type):
    yard = site.yard
    fields, end = buy(yard)
    site.start(pool_type, budget=False, size={"min": 2}, instanceTypes=["m5.large"], **fields)
    assert blocks_of(yard) == [block_id(fields)] * 2

    sleep_until(yard, end - LEAD[pool_type] - 60)
    assert "only the operator drains them unattended" in yard.run("plan", "--check").out
    yard.clock.sleep(60)
    known = len(yard.sandbox.machines())
    assert "capacity block ending" in yard.apply().out
    yard.clock.sleep(5)
    assert not yard.instance_ids() and not site.kubernetes.violations
    assert len(yard.sandbox.machines()) == known
    assert yard.clock.now() < end - LEAD[pool_type] + 10 * 60
    assert all(each["MaxSize"] == (pool_type == "Managed") for each in yard.scaling_groups())

    sleep_until(yard, end + DAY)
    assert "ended at" in yard.run("plan", "--check").out
    fields, _ = buy(yard)
    yard.edit(**fields)
    yard.apply()
    assert blocks_of(yard) == [block_id(fields)] * 2


@each_type_slow_except("Machines")
def test_a_pool_waits_for_its_block_and_moves_to_the_next_only_once_that_starts(yard, pool_type):
    first, end = buy(yard, starts_in=DAY, days=3)
    yard.pool(pool_type, nodes=1, **first)
    assert "no node is launched before that; run `nodeyard apply` again then" in yard.apply().out
    assert not yard.instance_ids()
    yard.clock.sleep(DAY)
    yard.apply()
    assert blocks_of(yard) == [block_id(first)]

    second, _ = buy(yard, starts_in=DAY, days=3)
    yard.edit(**second)
    assert f"once capacity block {block_id(second)} (m5.large in us-east-1a) starts" in yard.apply().out
    assert blocks_of(yard) == [block_id(first)]
    yard.clock.sleep(DAY)
    yard.apply()
    assert blocks_of(yard) == [block_id(second)] and yard.clock.now() < end


@each_type_slow_except("Managed")
def test_nodes_leave_the_old_block_in_time_although_the_next_has_not_started(yard, pool_type):
    first, end = buy(yard)
    yard.pool(pool_type, nodes=1, **first)
    yard.apply()
    yard.edit(**buy(yard, starts_in=2 * DAY)[0])
    yard.apply()
    sleep_until(yard, end - LEAD[pool_type])
    yard.apply()
    yard.clock.sleep(60)
    assert not yard.instance_ids()


def test_the_operator_wakes_for_the_drain_and_launches_nothing_when_the_spec_is_broken(yard):
    fields, end = buy(yard)
    yard.pool("Machines", nodes=1, **fields)
    yard.apply()
    requeue = Requeue(Timing(period=10 * DAY, retry=5))
    requeue.went_well(operators_plan(yard), yard.clock.now())
    assert requeue.due_at == pytest.approx(end - LEAD["Machines"], abs=1)

    sleep_until(yard, requeue.due_at + 1)
    assert [each.verb for each in operators_plan(yard, task="stopgap").changes] == ["remove"]
    sleep_until(yard, end)
    assert not operators_plan(yard, task="stopgap").changes


def test_the_plan_names_a_wrong_type_a_full_block_and_a_denied_read(yard):
    fields, _ = buy(yard, count=1)
    yard.pool(nodes=1, **fields)
    yard.edit(template={"capacityReservation": {"type": None}})
    assert "is of type CapacityBlock, unlike the spec's" in yard.run("plan", status=None).text
    yard.edit(**fields)
    assert "failed: 0" in yard.run("doctor", "--no-kubernetes").out
    assert "is in a prepaid capacity block" in yard.apply().out
    yard.edit(template={"disk": {"sizeGiB": 80}})
    assert "too few for the successors; set rollout.maxSurge to 0" in yard.run("plan").out
    yard.edit(rollout={"maxSurge": 0, "maxUnavailable": 1})
    assert "too few" not in yard.apply().out

    yard.sandbox.inject("error", operation="DescribeCapacityReservations", code="UnauthorizedOperation")
    assert "ends; grant ec2:DescribeCapacityReservations" in yard.run("plan", "--check").out


@pytest.mark.parametrize("paused", [True, slow(False)])
def test_the_old_group_of_a_blue_green_leaves_its_block_in_time(site, paused):
    yard = site.yard
    fields, end = buy(yard)
    site.start("AutoScaling", 1, budget=False, **fields)
    site.kubernetes.kubelet.never_join = lambda machine: machine.id not in site.first
    yard.edit(type="Machines", template={"capacityReservation": None}, rollout={"readyTimeout": "48h"})
    yard.run("apply", "--timeout", "5s", status=4)
    yard.edit(rollout={"paused": paused})
    sleep_until(yard, end - LEAD["AutoScaling"] + 1)
    assert "its capacity block is ending" in yard.run("apply", "--timeout", "30s", status=4).out
    assert not site.first & yard.instance_ids() and not site.kubernetes.violations


@each_type_slow_except("Machines")
def test_a_rename_that_is_put_off_launches_nothing_into_a_block_that_ends(yard, pool_type):
    fields, end = buy(yard)
    yard.pool(pool_type, nodes=1, rollout={"paused": True}, **fields)
    yard.apply()
    old, known = yard.instance_ids(), len(yard.sandbox.machines())
    yard.pools["new"] = yard.pools.pop("web") | {"renamedFrom": "web"}
    sleep_until(yard, end - LEAD[pool_type] + 1)
    yard.apply()
    assert not old & yard.instance_ids() and len(yard.sandbox.machines()) == known


def test_scale_does_not_grow_a_pool_before_its_block_starts(yard):
    yard.pool(size={"min": 1, "desired": None}, **buy(yard, starts_in=DAY)[0])
    yard.apply()
    said = yard.run("scale", "--pool", "web", "--to", "2", "--timeout", "10s", status=None).text
    assert "so the pool cannot grow" in said and yard.scaling_groups()[0]["MaxSize"] == 0
