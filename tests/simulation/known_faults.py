"""Faults that nodeyard still has, each with a diagnosis that matches nothing else.

Each has a scenario of the same name in scenarios.py. Once the fault is fixed, delete its diagnosis.
"""

from tests.simulation import rules
from tests.simulation.account import GROUP_TAG
from tests.simulation.autoscaler import is_mixed
from tests.simulation.runs import Run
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


@known("undrained")
def rolling_a_spot_mix_makes_aws_replace_a_node(world, event, violation):
    """AWS has just launched an instance in the other market, and removes this one to make room for it."""
    account, name = world.account, event.machine.tags.get(GROUP_TAG)
    mixed = any(
        is_mixed(each) for each in account.scaling_groups(event.pool) if each["AutoScalingGroupName"] == name
    )
    return (
        not event.run
        and mixed
        and any(
            each.spot != event.machine.spot and world.clock.now() - account.launched_at[each.id] <= 1
            for each in account.members(event.pool)
        )
    )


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
    planner = event.run.planner
    seen = planner.listed.intersection(event.run.removed[violation.pool]) & planner.nodes_at_start
    missed = (planner.nodes_at_start - planner.listed).intersection(event.run.removed[violation.pool])
    return missed and len(seen) <= sum(each["nodes"] for each in planner.plan[violation.pool]["changes"])


@known("other old value")
def a_saved_plan_is_applied_over_other_old_values(world, event, violation):
    """Somebody else has written to the pool between the plan and its apply."""
    between = world.writes[event.run.saved_plan.first_write : event.run.first_write]
    return any(pool == violation.pool for _, pool in between)


@known("too few nodes")
def skipping_a_node_cordons_the_next_before_it_is_back(world, event, violation):
    skipping = event.run.pools[event.pool]["rollout"].get("onBlocked") == "Skip"
    members = (event.nodes_before.get(each.id) for each in world.account.members(event.pool))
    return skipping and any(rules.drain_is_overdue(world, node) for node in members)


@known("undrained", "too few nodes", "unapproved removal")
def two_runs_write_to_one_pool_at_once(world, event, violation):
    """A run has written after another did so behind its back, and the dust has not settled yet."""
    for run in world.runs:
        writers = [each for each in world.writers_since(run, violation.pool) if isinstance(each, Run)]
        rival = next((index for index, each in enumerate(writers) if each is not run), len(writers))
        if run in writers[rival:] and world.clock.now() <= max(each.ended_at for each in writers) + 3:
            return True
    return False
