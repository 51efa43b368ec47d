"""A group's members as a rollout sees them: which are outdated, and which count as Ready."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nodeyard.planning import members as membership
from nodeyard.planning.disruption.node_health import load_balancers, repair, usability
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.resolve.desired import Desired


def classify_members(
    draft: Draft, desired: Desired, driver: Driver[Any], retiring: Sequence[Member]
) -> list[Member]:
    """The group's members, each with why it is outdated. `retiring` are those of groups that it replaces."""
    found = [_compared(desired, driver, each) for each in membership.of(draft, driver.group)]
    found = usability.check(draft, desired, repair.with_agent_problems(desired.pool.spec, found), retiring)
    if driver.group.capabilities.run_by_eks or not (retiring or any(each.outdated for each in found)):
        return found
    return load_balancers.require_health(draft, desired, driver.group, found)


def _compared(desired: Desired, driver: Driver[Any], member: Member) -> Member:
    text, causes = driver.why_outdated(desired, member) or (None, ())
    return replace(member, outdated=text, outdated_by=causes, entry=desired.entry_of(member.instance))
