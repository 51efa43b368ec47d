"""Destroying a pool, or pruning one that has left the spec."""

from typing import Any

from nodeyard.planning.disruption.budget import Budget
from nodeyard.planning.disruption.reasons import Reason
from nodeyard.planning.disruption.retirement import Retirement
from nodeyard.planning.disruption.stage import Stage
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template import pruning
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.pools.drivers import finish_deletions
from nodeyard.spec import Rollout


def plan(draft: Draft, drivers: list[Driver[Any]], rollout: Rollout) -> None:
    """The templates go last, since they hold what a rerun needs in order to finish."""
    finish_deletions(draft)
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
