"""Aborting a rollout: a hold at what ran before it. Any later pass does the going back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from nodeyard.errors import Refused
from nodeyard.model.resources import Group, LaunchTemplate, TemplateRef
from nodeyard.planning import members as membership
from nodeyard.planning import tagging
from nodeyard.planning.disruption import pauses
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template import holds, outdated, versions
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.resolve import edits
from nodeyard.planning.resolve.desired import UNMADE, Desired
from nodeyard.state import annotations, tags
from nodeyard.state.records import Hold
from nodeyard.state.stored import Stored

SUBJECT = "abort"

Tagged = TypeVar("Tagged", Group, LaunchTemplate)


def begin(draft: Draft, desired: Desired, drivers: Sequence[Driver[Any]], *, renamed: bool) -> None:
    """Write the hold, and let the rest of this pass see it. Until AWS shows it, each pass does so again."""
    if renamed:
        raise _cannot_abort(
            "the pool is moving to a new name, which no hold can undo; `nodeyard pause` stops it"
        )
    hold = holds.stored(draft).get(desired.main.name)
    if hold and edits.asks_for_rejected(draft, desired, hold):
        if not hold.aborted:
            raise _nothing_to_abort(f"the pool is held at version {hold.version} already")
        return
    found = _at_what_ran_before(draft, _as_rolled_out(draft, desired), drivers)
    first = found[min(found)]
    kept = kept_group(first, drivers)
    where = f"keep {kept} as it is" if kept else f"go back to launch template version {first.version}"
    change = draft.change("update", SUBJECT, f"abort the rollout, and {where}")
    written = {name: Stored(hold=each).encode() for name, each in found.items()}
    for own in reversed(draft.state.templates):  # The hold counts once the first template has it.
        tagging.write(draft, change, own, written.get(own.name))
    pauses.lift(draft, change)  # It comes last, so that the rollout cannot go on in between.
    draft.state = replace(
        draft.state,
        templates=tuple(_unpaused(own, written.get(own.name, {})) for own in draft.state.templates),
        groups=tuple(_unpaused(each, {}) if each.stored.pause else each for each in draft.state.groups),
    )


def kept_group(hold: Hold | None, drivers: Sequence[Driver[Any]]) -> Driver[Any] | None:
    """The group that an abort has gone back to, where a version of the template would not be enough."""
    return next((each for each in drivers if hold and hold.keeps_group(each.group.name)), None)


def came_too_late(draft: Draft, drivers: Sequence[Driver[Any]]) -> bool:
    """Whether the group or the version that an abort went back to can no longer serve.

    An abort takes no claim, so another run may have deleted either at the same moment.
    """
    if any(each.aborted and _was_pruned(draft, each, drivers) for each in holds.stored(draft).values()):
        return True
    hold = draft.state_template.stored.hold if draft.state_template else None
    if not (hold and hold.group):
        return False
    kept = kept_group(hold, drivers)
    return not kept or not _can_serve(kept, drivers)


def _was_pruned(draft: Draft, hold: Hold, drivers: Sequence[Driver[Any]]) -> bool:
    """nodeyard deletes no version that is in use. If someone else has, the abort still stands."""
    ref, groups = TemplateRef(hold.template, str(hold.version)), [each.group for each in drivers]
    used = {group.template for group in groups}
    used.update(group.source_of(each) for group in groups for each in group.live)
    return ref not in used and draft.version_at(ref) is None


def _can_serve(driver: Driver[Any], drivers: Sequence[Driver[Any]]) -> bool:
    emptied = len(drivers) > 1 and driver.target > 0 and not driver.group.live
    return driver.group.state not in ("deleting", "failed") and not emptied


def _as_rolled_out(draft: Draft, desired: Desired) -> Desired:
    """The spec with the template versions that were made for it. One that was never applied is refused.

    A hold lasts only while the spec asks for what it rejects, so it has to be made from that spec.
    """
    found = versions.reconcile(Draft(draft.cluster, draft.name, draft.snapshot, draft.options), desired)
    if any(each.ref.version == UNMADE for each in found.templates):
        raise _nothing_to_abort(
            "this spec has not been applied; give the spec that is being rolled out, or use `nodeyard pause`"
        )
    return found


def _at_what_ran_before(draft: Draft, desired: Desired, drivers: Sequence[Driver[Any]]) -> dict[str, Hold]:
    if updating := next((each for each in drivers if each.is_resized_by_aws), None):
        raise _cannot_abort(
            f"EKS is updating {updating} in place, and that cannot be stopped; "
            "`nodeyard rollback` goes back once it has ended"
        )
    usable = [each for each in drivers if _can_serve(each, drivers)]
    retired = next((each for each in usable if each.immutable_changes(desired)), None)
    driver = retired or next(iter(usable), None)
    members = membership.of(draft, driver.group) if driver else []
    old = [each for each in members if driver and (retired or driver.why_outdated(desired, each))]
    if not driver or not (old or retired):
        raise _nothing_to_abort(_why_nothing(draft, desired, members))
    if not (retired or driver.group.capabilities.run_by_eks):
        return _at_earlier_nodes(draft, desired, members, max(each.instance.launched_at for each in old))
    launched = [replace(each.instance, template=driver.group.source_of(each.instance)) for each in old]
    found = _for_abort(draft, holds.at_working_nodes(draft, desired, launched))
    return {name: each.keeping_to((), ()).keeping_group(driver.group.name) for name, each in found.items()}


def _why_nothing(draft: Draft, desired: Desired, members: Sequence[Member]) -> str:
    """Why there is no rollout to abort, and how to stop nodes that are leaving for another reason."""
    age = desired.pool.spec.max_node_age
    if age and any(draft.now - each.instance.launched_at >= age.seconds for each in members):
        return "its nodes go for maxNodeAge, so there is nothing to go back to; `nodeyard pause` stops that"
    if any(
        each.instance.stored.replace or (each.node and each.node.replacement_requested) for each in members
    ):
        return (
            f"to call off `nodeyard replace`, delete the instance's tag {tags.REPLACE}, "
            f"or the Node's annotation {annotations.REPLACE}"
        )
    return "no node is waiting to be replaced; `nodeyard rollback` undoes a rollout"


def _at_earlier_nodes(
    draft: Draft, desired: Desired, members: Sequence[Member], until: float
) -> dict[str, Hold]:
    """Nodes from before the rollout count even if they are up to date, so that their types are kept."""
    earlier = [each.instance for each in members if each.instance.launched_at <= until]
    later = [each.instance for each in members if each.instance.launched_at > until]
    why = None
    for rejected in ((), later):  # The first keeps to as little as it can.
        found = _for_abort(draft, holds.at_working_nodes(draft, desired, earlier, rejected))
        pinned = holds.pin(draft, desired, found)
        if not (why := next(filter(None, (outdated.why_misplaced(pinned, each) for each in earlier)), None)):
            return found
    raise _cannot_abort(
        f"a hold cannot bring back the old nodes, as {why}; run `nodeyard pause`, revert the spec, and resume"
    )


def _for_abort(draft: Draft, found: Mapping[str, Hold]) -> dict[str, Hold]:
    return {name: replace(each, reason=Hold.ABORT, at=int(draft.now)) for name, each in found.items()}


def _unpaused(resource: Tagged, more: tags.Tags) -> Tagged:
    kept = {key: value for key, value in resource.tags.items() if key != tags.PAUSED}
    return replace(resource, tags={**kept, **more})


def _nothing_to_abort(why: str) -> Refused:
    return Refused(f"there is no rollout to abort: {why}", reason="NothingToAbort")


def _cannot_abort(why: str) -> Refused:
    return Refused(why, reason="CannotAbort")
