"""The pause that `nodeyard pause` stores in AWS, where every process that plans the pool finds it."""

from nodeyard.errors import Refused
from nodeyard.model.plan import Change
from nodeyard.planning import tagging
from nodeyard.planning.draft import Draft
from nodeyard.state import tags
from nodeyard.state.records import Pause
from nodeyard.state.stored import Stored


def _holders(draft: Draft) -> list[tagging.Resource]:
    """The resources that carry the pause, including those under the pool's earlier name."""
    earlier = draft.snapshot.pool(draft.earlier_name).resources if draft.earlier_name else ()
    return [each for each in (*draft.state.resources, *earlier) if each.stored.pause]


def is_stored(draft: Draft) -> bool:
    return bool(_holders(draft))


def store(draft: Draft) -> None:
    """An adopted group has no template of nodeyard's at first, so it carries the pause itself."""
    if not (holder := draft.state_template or next(iter(draft.state.resources), None)):
        raise Refused("it does not exist yet, so there is nothing to pause", reason="NothingToPause")
    if not is_stored(draft):
        change = draft.change("update", "pause", "pause its rollouts")
        tagging.write(draft, change, holder, Stored(pause=Pause(at=int(draft.now))).encode())


def lift(draft: Draft, cause: Change | None = None) -> None:
    if holders := _holders(draft):
        change = cause or draft.change("update", "pause", "resume its rollouts")
        for each in holders:
            tagging.write(draft, change, each, remove=[tags.PAUSED])
