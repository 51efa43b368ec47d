"""A blue/green or an update of EKS whose new nodes did not work.

Neither is backed out, so there is no hold that other pools could see. A tag tells them instead, until a new
node works or the spec changes.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from nodeyard.planning import tagging
from nodeyard.planning.disruption.spread import stamp_of
from nodeyard.planning.draft import Draft
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.resolve import edits, images
from nodeyard.planning.resolve.desired import Desired
from nodeyard.state import tags
from nodeyard.state.records import FailedChange
from nodeyard.state.stored import Stored

SUBJECT = "failed change"


def record(draft: Draft, desired: Desired, drivers: Sequence[Driver[Any]]) -> None:
    """Call it last, when the pool's nodes and the reason for a stall are known."""
    if not (own := draft.state_template):
        return
    stored, failed = own.stored.failed, _has_failed(draft, drivers)
    if not (stored or failed):
        return
    on_trial = _on_trial(draft, desired, drivers)
    if on_trial == stored:
        return
    draft.resume_steps()
    if on_trial and failed:
        change = draft.change("update", SUBJECT, "keep the failed change from other pools", routine=True)
        tagging.write(draft, change, own, Stored(failed=replace(on_trial, at=int(draft.now))).encode())
        draft.stalled = None  # The pool keeps its turn until other pools can see the tag.
    elif stored:
        change = draft.change("remove", SUBJECT, "stop holding other pools back", routine=True)
        tagging.write(draft, change, own, remove=[tags.FAILED])


def _has_failed(draft: Draft, drivers: Sequence[Driver[Any]]) -> bool:
    if not draft.stalled:
        return False
    in_blue_green = len(drivers) > 1 and draft.stalled.reason in ("NodesNotReady", "LaunchFailed")
    return in_blue_green or any(driver.new_nodes_failed for driver in drivers)


def _on_trial(draft: Draft, desired: Desired, drivers: Sequence[Driver[Any]]) -> FailedChange | None:
    """What the spec brings that other pools may share, if old nodes work and no new one does yet."""
    ready = {node.instance.id: node.outdated for node in draft.nodes if node.ready}
    working = [(driver.group, each) for driver in drivers for each in driver.group.live if each.id in ready]
    if not (working and all(ready.values())):
        return None
    group, instance = working[0]
    running = stamp_of(draft, group.source_of(instance), images.chosen_by_eks(group))
    wanted = desired.main
    image = {} if running.is_same_image(wanted.image) else asdict(wanted.image)
    shared = "" if wanted.shared == running.shared else wanted.shared
    rejected = edits.spec_and_image_digest(desired)
    return FailedChange(**image, shared=shared, rejected=rejected) if image or shared else None
