"""Faults that nodeyard still has, each with a diagnosis that matches nothing else.

Each has a scenario of the same name in scenarios.py. Once the fault is fixed, delete its diagnosis.
"""

import json

from tests.simulation import rules
from tests.simulation.autoscaler import is_mixed, shares
from tests.simulation.specs import NEVER_JOINS, READY_TIMEOUT

KNOWN = {}


def known(*kinds):
    """The diagnosis is asked only about violations of these kinds."""

    def register(diagnosis):
        KNOWN[diagnosis.__name__] = (kinds, diagnosis)
        return diagnosis

    return register


def diagnose(world, event, violation):
    fitting = (
        name
        for name, (kinds, diagnosis) in KNOWN.items()
        if violation.kind in kinds and diagnosis(world, event, violation)
    )
    return next(fitting, None)


@known("wrong spot share", "wrong size", "not Ready")
def an_apply_exits_0_before_aws_has_reached_the_spot_share(world, event, violation):
    pool = violation.pool
    if violation.kind == "wrong spot share":
        groups, mix = world.account.scaling_groups(pool), event.run.pools[pool]["mix"]
        return all(shares(each) == (mix["onDemandBase"], mix["onDemandPercent"]) for each in groups)
    if not (_is_mixed(world, pool) or rules.spot_share_was_edited(world, pool)):
        return False
    if violation.kind == "wrong size":
        return bool(_corrections(world, pool, seconds=1))
    return violation.instance_id in {each.id for each in _corrections(world, pool, seconds=READY_TIMEOUT)}


def _is_mixed(world, pool):
    return any(map(is_mixed, world.account.scaling_groups(pool)))


def _corrections(world, pool, seconds):
    """The pool's instances that AWS has lately launched of its own accord."""
    account, since = world.account, world.clock.now() - seconds
    unasked_for = (each for each in account.members(pool) if each.id in account.unasked_for)
    return [each for each in unasked_for if account.launched_at[each.id] >= since]


@known("wrong tags")
def an_apply_exits_0_with_old_tags_on_an_unlisted_instance(world, event, violation):
    hiding = any(fault["kind"] in ("lag", "hide") for fault in world.sandbox.list_faults())
    return hiding and violation.instance_id not in event.run.listed


@known("not Ready")
def a_rerun_exits_0_with_nodes_that_never_joined(world, event, violation):
    machine = world.account.machines[violation.instance_id]
    age = world.clock.now() - world.account.launched_at[machine.id]
    return NEVER_JOINS.encode() in machine.user_data and age > READY_TIMEOUT - 1


@known("outdated")
def a_rerun_exits_0_after_a_failed_canary(world, event, violation):
    return "canary" in world.account.hold(violation.pool)


@known("not Ready", "cordoned")
def a_run_that_cannot_reach_kubernetes_exits_0_unchecked(world, event, violation):
    return event.run.reached_kubernetes is False


@known("unapproved removal")
def nodes_added_during_an_apply_are_removed_unapproved(world, event, violation):
    return rules.resized_by_outsiders(world, event.run.planner, violation.pool)


@known("unapproved removal")
def nodes_that_a_listing_missed_are_replaced_unapproved(world, event, violation):
    """It has taken no more than the plan would have said with a whole listing."""
    planner, removed = event.run.planner, event.run.removed[violation.pool]
    ours = {*removed, *(each.id for each in world.account.members(violation.pool))} & planner.nodes_at_start
    approved = sum(each["nodes"] for each in planner.plan[violation.pool]["changes"])
    missed = ours - planner.listed
    return missed and len(ours.intersection(removed)) <= approved + len(missed)


@known("other old value")
def a_saved_plan_is_applied_over_other_old_values(world, event, violation):
    """Somebody else has written to the pool between the plan and its apply."""
    between = world.writes[event.run.saved_plan.first_write : event.run.first_write]
    return any(pool == violation.pool for _, pool in between)


@known("no convergence")
def emptying_a_manual_pool_stops_at_its_deferred_replacement(world, event, violation):
    """With no node left to replace, the change of group is no longer deferred, and was never approved."""

    def emptied(result):
        pool = event.apply.pools.get(result["pool"].partition("/")[2])
        manual = pool and pool["rollout"].get("mode") == "Manual"
        return (
            manual and result["error"]["reason"] == "NotApproved" and "0 nodes" in result["error"]["message"]
        )

    failed = [each for each in json.loads(event.apply.out or "{}").get("results", ()) if each["error"]]
    return failed and all(map(emptied, failed))
