"""Whether a change of one pool reaches another.

A NodeTemplate, `poolDefaults` and the same edit in two places all look alike here: a change is a set of
fields with their new values, and it reaches a pool that changes, or has changed, one of them in the same way.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from nodeyard import template
from nodeyard.model.questions import VersionsOf
from nodeyard.model.resources import Version
from nodeyard.planning import differences
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template.versions import launches_alike
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.resolve.desired import Desired, DesiredTemplate
from nodeyard.spec import Pool

Edit = frozenset[tuple[str, object]]
"""It may hold words of secret user data, so it is never shown."""

_SAME_APPLY = 300  # Pools that were made this close together began alike.


def edit_of(old: Version, wanted: DesiredTemplate) -> Edit:
    """What a node would gain and lose, apart from its image."""
    if launches_alike(old, wanted):
        return frozenset()
    fields = differences.in_launch_data(old.data, wanted.data, with_tags=False)
    found: set[tuple[str, object]] = {
        (each.field, each.new) for each in fields if each.field not in ("ImageId", "UserData")
    }
    # No two pools have the same user data, so its words are compared.
    before, after = (
        set(re.split(rb"[\s,\"']+", template.user_data(each))) for each in (old.data, wanted.data)
    )
    found |= {("added", word) for word in after - before} | {("removed", word) for word in before - after}
    # Each image family spells an edit in its own way, but a NodeTemplate's digest is the same for all.
    edited = found or old.data.get("ImageId") == wanted.data.get("ImageId")
    if edited and wanted.shared and not (old.stamp and old.stamp.shared == wanted.shared):
        found.add(("NodeTemplate", wanted.shared))
    return frozenset(found)


def edits_so_far(draft: Draft, desired: Desired, others: Sequence[Version]) -> Edit:
    """Every difference between one of the pool's earlier versions and its spec.

    The `others`, another pool's versions, stand in for the time before this pool's first.
    """
    own = versions_of(draft)
    first = own[0].created_at - (_SAME_APPLY if own[0].number == 1 else 0) if own else draft.now
    past = (*own, *(each for each in others if each.created_at < first))
    return frozenset().union(*(edit_of(each, desired.main) for each in past))


def versions_of(draft: Draft) -> tuple[Version, ...]:
    return draft.ask(VersionsOf(draft.state_template.id)) if draft.state_template else ()


def settings(desired: Desired) -> dict[str, object]:
    """What replaces nodes, and is not in a launch template. The keys are those that a plan shows."""
    return {
        "instanceTypes": set(
            desired.choices.allowed if desired.pool.requirements else desired.pool.instance_types
        ),
        "capacityType": _markets(desired),
        "subnets": set(desired.subnet_ids),
        "role": desired.role_arn,
    }


def settings_behind(desired: Desired, drivers: Iterable[Driver[Any]]) -> set[str]:
    """Those of the settings that the pool's nodes do not meet yet."""
    wanted, found = settings(desired), set()
    for driver in drivers:
        found |= {each.field for each in driver.immutable_changes(desired) if each.field in wanted}
        for each in (each for each in driver.group.live if each.listed):
            met = {
                "instanceTypes": desired.allows(each.type),
                "capacityType": desired.allows_market(each),
                "subnets": each.subnet_id in desired.subnet_ids,
            }
            found |= {name for name, is_met in met.items() if not is_met}
    return found


def _markets(desired: Desired) -> set[str]:
    if entries := desired.pool.spec.fallback:
        return {each.capacity_type for each in entries}
    used = {"OnDemand": desired.market != (0, 0), "Spot": desired.market[1] < 100}
    return {name for name, is_used in used.items() if is_used}


def share_releases(one: Pool, other: Pool) -> bool:
    """Whether their images come out together, as those of one family do for all kinds of hardware."""
    first, second = (
        ami.ssm_parameter
        or ami.id
        or (pool.family, pool.family == "Ubuntu" and (ami.os_version, ami.variant))
        for pool in (one, other)
        for ami in [pool.node.ami]
    )
    return first == second
