"""Getting a node beside a volume from EKS, whose launches cannot be aimed.

Its group launches into the emptiest zone that has capacity, so it is grown until that zone has had its turn.
"""

from collections.abc import Collection, Sequence

from nodeyard.planning.disruption.rolling.zones import Survey
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member, per_zone

_RETRY_AFTER = 300  # How many seconds the operator waits before it tries a zone again.


def is_fully_grown(survey: Survey, zones: Collection[str], target: int) -> bool:
    """Whether the group would have its node by now, if the zone had had capacity."""
    present = per_zone(survey.members)
    if survey.retiring:
        # At its full size the group may still be in one zone, and every other may get a node first.
        return present.total() >= max(target, len(survey.retiring)) - 1 + len(zones)
    at_rest = sum(survey.shape.counts.values())
    # Ties may all go to other zones, so each of those may first get one node more than the awaited one has.
    level = min(present[each.zone] for each in survey.old) + 1
    # The upper bound keeps a very uneven pool from being evened out at any price.
    extra = min(max(level * len(zones) - at_rest, len(zones)), 2 * len(zones))
    return present.total() >= at_rest + extra


def to_give_back(
    draft: Draft, survey: Survey, zones: Collection[str], target: int, surplus: Sequence[Member]
) -> Member | None:
    """The spare node that makes room for another try, since a shortage may have ended.

    A command stops at its first miss, and the operator leaves some time after each.
    """
    if not (survey.lacking and is_fully_grown(survey, zones, target)):
        return None
    present = per_zone(survey.members)
    misses = [each for each in survey.staying if present[each.zone] > survey.shape.counts.get(each.zone, 0)]
    since = draft.options.began_at or draft.now - _RETRY_AFTER
    if any(each.instance.launched_at >= since for each in misses):
        return None
    ids = {each.id for each in misses}
    return max(
        (each for each in surplus if each.id in ids and not (each.has_volumes or each.protection)),
        key=lambda each: (each.draining, present[each.zone], each.instance.launched_at, each.id),
        default=None,
    )
