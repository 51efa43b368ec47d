"""Repairs and requests in a blue/green's old group, while the policy keeps that group in service.

The new group holds the successors already, so nothing has to be launched before such a node goes.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nodeyard.errors import Unfinished
from nodeyard.planning.disruption.budget import Budget
from nodeyard.planning.disruption.node_health import repair
from nodeyard.planning.disruption.rolling.arrivals import Arrivals
from nodeyard.planning.disruption.rolling.single_nodes import SingleNodes
from nodeyard.planning.disruption.stage import Stage
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.resolve.desired import Desired


def plan(
    draft: Draft,
    stage: Stage,
    desired: Desired,
    driver: Driver[Any],
    members: Sequence[Member],
    budget: Budget,
    successors: Sequence[Member],
) -> None:
    """The group's other `members` serve again. It keeps its size, so that an abort finds it whole."""
    spec = desired.pool.spec
    marked = [each for each in members if each.marked_for_removal]
    serving = [
        replace(each, outdated="its group is being replaced")
        for each in repair.with_agent_problems(spec, members)
        if not each.marked_for_removal
    ]
    single = SingleNodes(draft, stage, desired, driver, serving, len(serving))
    disruptions = single.propose((), under_way=False)
    going = {each.id for disruption in disruptions for each in disruption.candidates.members}
    lacking = budget.shape.pinned - {each.zone for each in successors if each.available}
    if stranded := [each for each in single.due() if each.has_volumes and each.zone in lacking]:
        draft.mark_stalled(_no_successor(stranded[0]))
        disruptions = []
    cause = disruptions[0].change if disruptions else None
    rest = [each for each in single.members if each.id not in going]
    drains = stage.drain(
        driver,
        [*single.members, *marked],
        disruptions,
        replace(budget, unavailable=0),
        staying=[*successors, *rest],
        cause=cause,
    )
    for member, change in drains.finished:
        driver.remove(change, drains.clearance, member, driver.target, driver.size)
    if cause:
        driver.after_removals(cause)
    Arrivals(draft, driver, spec.rollout.ready_timeout).expect(rest, 0, len(members), awaited=False)
    single.repairs.report()


def _no_successor(member: Member) -> Unfinished:
    message = f"{member} stays, since the new group has no Ready node in {member.zone} for its volumes"
    return Unfinished(message, reason="NodesNotReady")
