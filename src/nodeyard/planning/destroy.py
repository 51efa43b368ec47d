"""Destroying a pool, or pruning one that has left the spec."""

from collections.abc import Mapping, Sequence
from typing import Any

from nodeyard.errors import Unfinished
from nodeyard.model.scheduling import ZONE
from nodeyard.model.words import count, some
from nodeyard.planning import members, tagging
from nodeyard.planning.disruption.blue_green.retirement import Retirement
from nodeyard.planning.disruption.budget import Budget
from nodeyard.planning.disruption.reasons import Reason
from nodeyard.planning.disruption.stage import Stage
from nodeyard.planning.draft import SLOW, Draft
from nodeyard.planning.launch_template import pruning
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.pools.drivers import finish_deletions
from nodeyard.spec import Rollout
from nodeyard.state import tags


def plan(draft: Draft, drivers: list[Driver[Any]], rollout: Rollout) -> None:
    """The templates go last, since they hold what a rerun needs in order to finish."""
    finish_deletions(draft)
    if draft.goal == "prune":
        _warn_of_pods_without_a_place(draft, drivers)
    _await_successors(draft, drivers)
    for driver in drivers:
        driver.before_destroy()
    stage = Stage(draft, rollout)
    for driver in drivers:
        retirement = Retirement(draft, stage, driver)
        draft.nodes += [member.report() for member in retirement.members]
        retirement.propose(Reason.DELETED, "remove")
        retirement.proceed(Budget())
    remove_the_rest(draft, drivers)


def remove_the_rest(draft: Draft, drivers: list[Driver[Any]]) -> None:
    """All of a pool but its groups, once those are gone."""
    _let_strays_go(draft, drivers)
    if drivers or draft.steps:
        draft.defer_remaining_steps()
    for own in reversed(draft.state.templates):
        if not drivers:
            pruning.refuse_if_shared(draft, own)
        pruning.delete_template(draft, own)


def _let_strays_go(draft: Draft, drivers: list[Driver[Any]]) -> None:
    """Somebody else launched these. Left with the pool's tags, they would later be pruned as its machines."""
    grouped = {each.id for driver in drivers for each in driver.group.instances}
    strays = [each for each in draft.state.single if not each.dead and each.id not in grouped]
    if strays and draft.state.resources:
        summary = f"remove nodeyard's tags from {some(each.id for each in strays)}, and leave them running"
        change = draft.change("update", "tags", summary, routine=True)
        ours = {key for each in strays for key in each.tags if key.startswith(tags.PREFIX)}
        tagging.write_instances(draft, change, strays, {}, ours)


def _await_successors(draft: Draft, drivers: list[Driver[Any]]) -> None:
    """The pods need somewhere to go."""
    short = draft.others.short or draft.options.successors
    found = [member for driver in drivers for member in members.of(draft, driver.group)] if short else []
    if not found or _has_begun(found):
        return
    draft.wait(f"pool {some(short)} to have all its nodes, before this one is drained", SLOW)
    draft.defer_remaining_steps()
    if draft.others.short_for_good:
        message = f"not pruned while pool {some(short)} is short; mend that or lower its size, and run again"
        draft.mark_stalled(Unfinished(message, reason="SuccessorsNotReady"))


def _has_begun(found: Sequence[Member]) -> bool:
    """This drain cordons every node at once. A cordon on only some is left over from a rollout."""
    joined = [member for member in found if member.node]
    return any(each.drained_by_choice for each in joined) and all(each.draining for each in joined)


def _warn_of_pods_without_a_place(draft: Draft, drivers: list[Driver[Any]]) -> None:
    """Pruning waits for the size that the spec names, which may be too small, or in other zones."""
    found = [member for driver in drivers for member in members.of(draft, driver.group)]
    if not found:
        return
    new = {each.name: each.spec.size for each in draft.cluster.pools if _has_no_instance(draft, each.name)}
    autoscaled = [name for name, size in new.items() if size.desired is None]
    awaited = sum(size.min if size.desired is None else size.desired for size in new.values())
    if autoscaled and awaited < len(found):
        draft.warn(
            f"pruning drains {count(len(found), 'node')} at once, and waits only for size.min of pool "
            f"{some(autoscaled)}; raise that first, or pods that fit nowhere are down until it is scaled up"
        )
    if isinstance(nodes := members.nodes(draft), Mapping):
        own = {member.node.name for member in found if member.node}
        others = (each for each in nodes.values() if each.name not in own and each.ready)
        covered = {each.labels.get(ZONE) for each in others}
        if stranded := sorted({member.zone for member in found if member.has_volumes} - covered):
            draft.warn(
                f"its pods have volumes in {some(stranded)}, where the cluster has no other node yet; "
                "pruning does not wait for one"
            )


def _has_no_instance(draft: Draft, pool: str) -> bool:
    state = draft.snapshot.pool(pool)
    return all(each.dead for each in state.single) and not any(group.live for group in state.groups)
