"""A pool whose spec cannot be applied still loses nodes. This replaces those, and changes nothing else.

It goes by what runs, so it needs no valid spec and no approval.
"""

from typing import Any

from nodeyard.model.plan import Change
from nodeyard.model.words import count, some
from nodeyard.planning import blocks
from nodeyard.planning import members as membership
from nodeyard.planning.disruption import held
from nodeyard.planning.disruption.budget import Budget
from nodeyard.planning.disruption.reasons import MARKED_NODES, Reason
from nodeyard.planning.disruption.stage import Candidates, Stage
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver
from nodeyard.spec import Pool


def plan(draft: Draft, drivers: list[Driver[Any]], last_good: Pool) -> None:
    """`last_good` is the spec that last worked, or else a stand-in with only the drain settings."""
    groups = [(driver, membership.of(draft, driver.group)) for driver in drivers]
    draft.nodes += [member.report() for _, members in groups for member in members]
    held.plan(draft, Stage(draft, last_good.spec.rollout), drivers)
    # In a blue/green, only the spec says which group is meant to stay.
    if len(groups) == 1 and drivers[0].group.state == "active" and not drivers[0].is_resized_by_aws:
        _replace_losses(draft, *groups[0], last_good)


def _replace_losses(draft: Draft, driver: Driver[Any], members: list[Member], last_good: Pool) -> None:
    stage, target = Stage(draft, last_good.spec.rollout), driver.target
    draft.target = target
    driver.await_aws(active=True)
    if not (interrupted := [member for member in members if member.interrupted]):
        if not blocks.is_ending(draft, last_good.capacity_block):
            driver.replace_lost(last_good, members, 0, None)
        return

    names = some(f"{each}: {each.marked_for_removal}" for each in interrupted)
    summary = f"remove {count(len(interrupted), 'node')}"
    change = Change("remove", MARKED_NODES, summary, details=(names,), routine=True)
    disruption = stage.propose(Candidates(driver, Reason.INTERRUPTED, interrupted), change)
    assert disruption, "no policy puts off an interruption"
    change = disruption.change
    # The other members are left out, so that they keep the marks of a rollout that has stopped midway.
    drains = stage.drain(driver, interrupted, [disruption], Budget(target=target), cause=change)
    if any(blocks.is_ending(draft, each.instance.capacity_block) for each in interrupted):
        return  # A successor would go into the same block, so the drained nodes are left for EC2 to end.
    extra = driver.replace_lost(last_good, members, len(interrupted), change)
    for gone, (member, _) in enumerate(drains.finished, 1):
        driver.remove(change, drains.clearance, member, target, target + min(extra, len(interrupted) - gone))
    driver.after_removals(change)
