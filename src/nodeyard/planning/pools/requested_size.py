"""The size that `nodeyard scale` has asked for. It is a tag, so that whoever holds the pool can act on it."""

from collections.abc import Sequence
from typing import Any

from nodeyard.model import operations
from nodeyard.model.plan import Change
from nodeyard.model.resources import LaunchTemplate
from nodeyard.planning import tagging
from nodeyard.planning.draft import Draft
from nodeyard.planning.pools.base import Driver
from nodeyard.spec import Size
from nodeyard.state import tags
from nodeyard.state.records import RequestedSize
from nodeyard.state.stored import Stored


def _places(draft: Draft) -> list[tagging.Resource]:
    return [*draft.state.templates, *draft.state.groups]


def holders(draft: Draft) -> list[tagging.Resource]:
    return [each for each in _places(draft) if each.stored.requested_size]


def record(draft: Draft, request: RequestedSize) -> None:
    """On the first template, or on the group of an adopted pool that has none."""
    change = draft.change("update", "size", f"ask for a size of {request.to}")
    for holder in holders(draft) or _places(draft)[:1]:
        tagging.write(draft, change, holder, Stored(requested_size=request).encode())


def forget(draft: Draft, change: Change, holder: tagging.Resource) -> None:
    if isinstance(holder, LaunchTemplate):  # Given a value, EC2 spares a request that has come in since.
        tag = {"Key": tags.REQUESTED_SIZE, "Value": holder.tags[tags.REQUESTED_SIZE]}
        draft.call(change, "", operations.DELETE_TAGS, Resources=[holder.id], Tags=[tag])
    else:
        tagging.write(draft, change, holder, remove=[tags.REQUESTED_SIZE])


def honour(draft: Draft, size: Size, drivers: Sequence[Driver[Any]], live: int) -> int:
    """The size to go to from `live`. A request ends once it is met, or when somebody has grown the pool."""
    if not (found := holders(draft)) or not (request := found[0].stored.requested_size):
        return live
    wanted = min(max(request.to, size.min), size.max)
    is_known = not any(each.is_resized_by_aws for each in drivers)
    is_void = size.desired is not None or (is_known and live > max(wanted, request.before))
    if is_void or (is_known and [each.target for each in drivers] == [wanted]):
        change = draft.bookkeeping("size", f"forget that `nodeyard scale` asked for {request.to}")
        for holder in found:
            forget(draft, change, holder)
    if is_void:
        return live
    draft.requested_size = wanted
    return wanted
