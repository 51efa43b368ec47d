"""No more is done than was approved, and the plan counts what will happen.

Approval covers the outdated nodes of a pool, so one more of them is fine. It never covers another reason,
other old values, or the same change twice.
"""

import re
from collections import defaultdict
from itertools import takewhile

from tests.simulation import control, specs
from tests.simulation.account import POOLS
from tests.simulation.events import Exited, Wrote
from tests.simulation.rules import Violation, rule


@rule(Wrote, Exited)
def only_approved_work_is_done(world, event):
    """A run with --yes prints its plan as it ends, so it is judged then."""
    run = event.run
    if not run.writes or (approved := run.planner.plan) is None:
        return
    writes = [each for each in run.writes if each.call.operation != "label"]  # That is upkeep.
    for name in POOLS:
        plan = approved.get(name, {"changes": [], "waitingFor": []})
        if not (plan["changes"] or plan["waitingFor"]) and any(each.pool == name for each in writes):
            yield Violation("unapproved write", name, f"{run.name}'s plan had nothing for it")
        if beyond := _removed_beyond(world, run, name, plan["changes"]):
            yield Violation("unapproved removal", name, f"{run.name} removed {beyond} nodes too many")


def _removed_beyond(world, run, name, changes):
    if any((each["action"], each["subject"]) == ("remove", "group") for each in changes):
        return 0  # Whatever is in a group goes with it.
    if control.is_aborted(world, name):
        return 0  # Whoever aborted has approved the way back.
    replacing = any(each["action"] == "replace" for each in changes)
    # A rollout may take back nodes that it has launched itself, such as a failed canary.
    all_count = not replacing and any(isinstance(actor, str) for actor in world.writers_since(run, name))
    removed = {each for each in run.removed[name] if all_count or each in run.planner.nodes_at_start}
    if "repair" in run.pools.get(name, {}):  # The spec has asked for these, whenever they fall due.
        removed -= world.cluster.dead.keys()
    if any(each["afterVersion"] or each["subject"] == "group" for each in changes):
        removed -= _of_a_rollout_for_latecomers(run, name)
    if replacing:
        removed -= _launched_by_stopped_runs(world, run, name)
    removed -= _given_back_as_announced(run, name)
    removed -= _taken_for_the_surge(world, run, name, removed)
    covered = removed & run.outdated if replacing else set()
    most = max(0, sum(each["nodes"] for each in changes) - len(covered))
    most = max(most, sum(each["nodes"] for each in changes if each["action"] == "remove"))
    return max(0, len(removed - covered) - most)


def _of_a_rollout_for_latecomers(run, name):
    """An edit covers the nodes that it outdates on their way up, and the surge that is launched for them."""
    surged = any(each.pool == name and "nodeyard:surge" in str(each.call.params) for each in run.writes)
    late = set(run.removed[name]) - run.planner.nodes_at_start
    covered = {each for each in late if each in run.outdated or (surged and each not in run.removed_nodes)}
    if surged and late & run.outdated and "mix" in run.pools.get(name, {}):
        # One new node may have to go as well, or AWS would restore the spot share without a drain.
        covered.update(sorted(late - covered)[:1])
    return covered


def _given_back_as_announced(run, name):
    """A plan cannot know whether a machine that EC2 does not list has pods, so it says what it will do."""
    notices = str(run.planner.plan.get(name, {}).get("notices"))
    if not (said := re.search(r"keeps (\d+) extra nodes? [a-z ]+, but gives back", notices)):
        return set()
    return set(sorted(set(run.removed[name]) - run.outdated - _evicted_from(run))[: int(said[1])])


def _taken_for_the_surge(world, run, name, removed):
    """Growth up to a surge's recorded size looks just like the late resize of the run that recorded it.

    So as many nodes may be given back, if they came during the run and no pod was evicted from them.
    """
    added = sum(pool == name and writes >= run.first_write for writes, pool in world.growth_within_surge)
    return set(sorted(removed - run.planner.nodes_at_start - _evicted_from(run))[:added])


def _evicted_from(run):
    return {each.instance_id for each in run.writes if each.call.operation == "evict"}


def _launched_by_stopped_runs(world, run, name):
    """The up-to-date nodes of a rollout that this run resumes. It may take those back like its own."""
    earlier = [each for each in world.runs[: world.runs.index(run)] if each.writes]
    stopped = list(takewhile(lambda each: each.status != 0, reversed(earlier)))
    return {
        each
        for each in run.removed[name]
        if each not in run.outdated and any(each not in other.nodes_at_start for other in stopped)
    }


@rule(Exited)
def only_approved_values_are_written(world, event):
    run = event.run
    if not (run.saved_plan and run.plan):
        return
    for name in sorted({each.pool for each in run.writes} & run.plan.keys() & run.saved_plan.plan.keys()):
        approved = _fields(run.saved_plan.plan[name])
        autoscaled = name in run.pools and run.pools[name]["size"].get("desired") is None
        for key, values in _fields(run.plan[name]).items():
            for old, new in values if key in approved else ():
                if autoscaled and key[2] == "size.desired" and old and int(old) < int(new):
                    continue  # Growth starts from wherever the autoscaler has left the pool.
                if autoscaled and key[2] == "size.desired" and not old and _replaces_group(run.plan[name]):
                    continue  # A successor group takes over the size that the autoscaler has left.
                if key[2] == "launchTemplate.version" and (old, "new") in approved[key]:
                    continue  # The version had no number yet when the plan was saved.
                if (old, new) in approved[key] or any(
                    _is_rest_of_shrink(key, old, new, each) for each in approved[key]
                ):
                    continue
                kind = "other new value" if old in dict(approved[key]) else "other old value"
                yield Violation(
                    kind, name, f"{run.name} took {key[2]} from {old} to {new}, not {approved[key]}"
                )


def _replaces_group(plan):
    return any((each["action"], each["subject"]) == ("replace", "group") for each in plan["changes"])


def _fields(plan):
    found = defaultdict(list)
    for change in plan["changes"]:
        for each in change["fields"]:
            found[change["action"], change["subject"], each["field"]].append((each["old"], each["new"]))
    return found


def _is_rest_of_shrink(key, old, new, approved):
    is_size = key[2] in ("size.desired", "size.max") and old and approved[0]
    return is_size and new == approved[1] and int(new) < int(old) < int(approved[0])


@rule(Exited)
def a_saved_plan_is_carried_out_once(world, event):
    run = event.run
    earlier = world.runs[: world.runs.index(run)]
    if run.saved_plan and any(each.saved_plan is run.saved_plan and each.status == 0 for each in earlier):
        for each in run.writes:
            if each.call.operation == "CreateLaunchTemplateVersion" or run.removed[each.pool]:
                yield Violation("same change twice", each.pool, f"{run.name} repeated {run.saved_plan.name}")


@rule(Exited)
def no_more_nodes_are_called_replaced_than_the_pool_keeps(world, event):
    """EKS's own surge is left out, since its update is under way already."""
    for name, plan in (event.run.plan or {}).items():
        if name in event.run.pools and not plan["waitingFor"]:
            most = specs.size_range(event.run.pools[name])[1]
            for change in plan["changes"]:
                if change["action"] == "replace" and change["nodes"] > most:
                    yield Violation("miscounted", name, f"{event.run.name} would {change['summary']}")


@rule(Wrote)
def only_an_edit_or_a_roll_lifts_a_hold(world, event):
    run, pool = event.run, event.pool
    if event.call.operation != "DeleteTags" or not _names_hold(event) or run.command != "apply":
        return
    holders = [
        each
        for each in world.runs
        if any(
            it.pool == pool and it.call.operation == "CreateTags" and _names_hold(it) for it in each.writes
        )
    ]
    since = world.runs[world.runs.index(holders[-1]) :] if holders else []
    if since and all(
        each.command != "roll" and each.pools.get(pool) == run.pools.get(pool) for each in since
    ):
        yield Violation("hold lifted", pool, f"{run.name} has the spec that {holders[-1].name} rejected")


def _names_hold(event):
    return any(tag["Key"] == "nodeyard:hold" for tag in event.call.params.get("Tags", ()))
