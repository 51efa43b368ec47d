"""Whether a change still starts from the values that its approval showed."""

import math
from collections.abc import Sequence

from nodeyard.model.plan import Change, Difference
from nodeyard.planning.differences import REORDERED

_LOWERED_NODE_BY_NODE = ("size.desired", "size.max")
_ADDED_TO_THEN_REMOVED_FROM = ("taints", "targetGroupARNs")


def conflict(change: Change, approved: Sequence[Change], *, at_start: bool) -> str | None:
    """`approved` are the approved changes of the same kind. Fields that they lack are not judged here."""
    for found in change.differences:
        shown = [each for other in approved for each in other.differences if each.field == found.field]
        if shown and not any(found.old == each.old or _is_half_done(found, each) for each in shown):
            if found.text:
                return f"{found.field} is no longer what the approved plan changes it from"
            now, then = found.old or "(none)", shown[0].old or "(none)"
            return f"{found.field} is {now} now, and the approved plan changes it from {then}"
    # The values alone would not show that the change was made and reverted. Later versions are the run's own.
    if at_start and any(each.after_version not in (None, change.after_version) for each in approved):
        return f"{change.subject} has gained a version since the plan was made"
    return None


def number(value: str | None) -> float:
    """A value that is no number compares as neither lower nor higher."""
    return int(value) if value and value.isdecimal() else math.nan


def _is_half_done(found: Difference, approved: Difference) -> bool:
    """Whether the approved change itself takes this field through the value that it has now."""
    now = number(found.old)
    if found.field in _LOWERED_NODE_BY_NODE:
        return number(approved.new) < now < number(approved.old)
    if found.field in _ADDED_TO_THEN_REMOVED_FROM:
        items, old, new = (
            set(each.split(", ") if each else ()) for each in (found.old, approved.old, approved.new)
        )
        return old & new <= items <= old | new
    if found.field == "launchTemplate.version":  # A join token that rotates adds versions on the way.
        return not (now < number(approved.old) or now > number(found.new) or math.isnan(now))
    return found.old == REORDERED
