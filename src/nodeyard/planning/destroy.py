"""Destroying a pool, or pruning one that has left the spec."""

from typing import Any

from nodeyard.errors import Unfinished
from nodeyard.model.words import some
from nodeyard.planning import members
from nodeyard.planning.disruption.budget import Budget
from nodeyard.planning.disruption.reasons import Reason
from nodeyard.planning.disruption.retirement import Retirement
from nodeyard.planning.disruption.stage import Stage
from nodeyard.planning.draft import SLOW, Draft
from nodeyard.planning.launch_template import pruning
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.pools.drivers import finish_deletions
from nodeyard.spec import Rollout


def plan(draft: Draft, drivers: list[Driver[Any]], rollout: Rollout) -> None:
    """The templates go last, since they hold what a rerun needs in order to finish."""
    finish_deletions(draft)
    _await_successors(draft, drivers)
    for driver in drivers:
        driver.before_destroy()
    stage = Stage(draft, rollout)
    for driver in drivers:
        retirement = Retirement(draft, stage, driver)
        draft.nodes += [member.report() for member in retirement.members]
        retirement.propose(Reason.DELETED, "remove")
        retirement.proceed(Budget())
    if drivers or draft.steps:
        draft.defer_remaining_steps()
    for own in reversed(draft.state.templates):
        if not drivers:
            pruning.refuse_if_shared(draft, own)
        pruning.delete_template(draft, own)


def _await_successors(draft: Draft, drivers: list[Driver[Any]]) -> None:
    """The pods need somewhere to go. A drain that has begun has passed this test, and goes on."""
    short = draft.others.short or draft.options.successors
    found = [member for driver in drivers for member in members.of(draft, driver.group)] if short else []
    if not found or any(member.draining for member in found):
        return
    draft.wait(f"pool {some(short)} to have all its nodes, before this one is drained", SLOW)
    draft.defer_remaining_steps()
    if draft.others.short_for_good:
        message = f"not pruned while pool {some(short)} is short; mend that or lower its size, and run again"
        draft.mark_stalled(Unfinished(message, reason="SuccessorsNotReady"))
