"""A blue/green, an update of EKS, or a rollout with no old node left, whose new nodes did not work.

None is backed out, so there is no hold that other pools could see. A tag tells them instead, until a new
node works or the spec changes.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from nodeyard.model.questions import VersionsOf
from nodeyard.planning import tagging
from nodeyard.planning.disruption.across_pools.spread import stamp_of
from nodeyard.planning.draft import Draft
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.resolve import edits, images
from nodeyard.planning.resolve.desired import Desired
from nodeyard.state import tags
from nodeyard.state.records import FailedChange, Stamp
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
    if not (trouble := draft.stalled or draft.fault):
        return False
    gets_no_hold = len(drivers) > 1 or not any(node.ready for node in draft.nodes)
    nodes_failed = trouble.reason in ("NodesNotReady", "LaunchFailed")
    return (gets_no_hold and nodes_failed) or any(driver.new_nodes_failed for driver in drivers)


def _on_trial(draft: Draft, desired: Desired, drivers: Sequence[Driver[Any]]) -> FailedChange | None:
    """What the spec brings that other pools may share, if no new node works yet."""
    ready = {node.instance.id: node.outdated for node in draft.nodes if node.ready}
    working = [(driver.group, each) for driver in drivers for each in driver.group.live if each.id in ready]
    if not all(ready.values()):
        return None
    if not working:
        return _brought_by_newest_version(draft, desired) if draft.target and not desired.hold else None
    group, instance = working[0]
    return _brought(desired, stamp_of(draft, group.source_of(instance), images.chosen_by_eks(group)))


def _brought_by_newest_version(draft: Draft, desired: Desired) -> FailedChange | None:
    """With no working node to compare with, the version before stands for what worked."""
    if not (own := draft.state_template):
        return None
    if (stored := own.stored.failed) and stored.source and stored.is_same_image(desired.main.image):
        return stored  # A further edit does not clear the image.
    earlier = (each.stamp for each in reversed(draft.ask(VersionsOf(own.id))) if each.stamp)
    before = next((each for each in earlier if each.fp != desired.main.fingerprint), None)
    return _brought(desired, before) if before else None


def _brought(desired: Desired, running: Stamp) -> FailedChange | None:
    wanted = desired.main
    image = {} if running.is_same_image(wanted.image) else asdict(wanted.image)
    shared = "" if wanted.shared == running.shared else wanted.shared
    rejected = edits.spec_and_image_digest(desired)
    return FailedChange(**image, shared=shared, rejected=rejected) if image or shared else None
