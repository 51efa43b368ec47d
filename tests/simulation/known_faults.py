"""Faults that nodeyard still has, each with a diagnosis that matches nothing else.

Each has a scenario of the same name in scenarios.py. Once the fault is fixed, delete its diagnosis.
"""

import json

from tests.simulation import rules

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
