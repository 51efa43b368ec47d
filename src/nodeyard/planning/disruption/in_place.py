"""EKS's update in place, in which EKS drains and replaces a node group's nodes itself."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nodeyard.errors import NodeyardError
from nodeyard.model.plan import Change
from nodeyard.model.words import count
from nodeyard.planning import members as membership
from nodeyard.planning.disruption.reasons import Reason
from nodeyard.planning.disruption.stage import Candidates, Stage
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.resolve import edits
from nodeyard.planning.resolve.desired import Desired

CANNOT_BE_STOPPED = (
    "EKS is replacing the nodes in place, and that cannot be stopped; the pause holds back only later updates"
)


def plan(
    draft: Draft, stage: Stage, desired: Desired, driver: Driver[Any], members: Sequence[Member]
) -> None:
    if not driver.group.capabilities.run_by_eks:
        return
    if draft.paused and driver.is_resized_by_aws:
        draft.warn(CANNOT_BE_STOPPED, announced=True)
    if desired.hold and desired.hold.group and not driver.is_resized_by_aws:
        return  # An abort keeps the group as it is.
    removed = {name for change in draft.changes if change.verb == "remove" for name in change.instance_ids}
    leaving = removed.intersection(member.id for member in members)  # The rest are a retiring group's.
    outdated = [member for member in members if member.outdated and member.id not in leaving]
    updating = driver.group.state == "updating"
    updated = driver.already_updated(desired)
    # The plan shows the nodes that are due already.
    counted = [member for member in outdated if not member.due and member.id not in updated]
    candidates = Candidates(driver, Reason.OUTDATED, outdated, under_way=updating, counted=counted)
    if stage.report_deferral(candidates) or draft.held_back_by or draft.prerequisites:
        return
    if not (update := driver.update_in_place(desired)):
        return
    # The run that saw the update fail reports what EKS said about it.
    if not (updating or driver.new_nodes_failed) and _would_repeat_failure(draft, desired):
        message = (
            "the new nodes of EKS's last update did not work, so it is not repeated; `nodeyard doctor` "
            "looks for the cause; then mend the spec, await a newer image, or try again with `nodeyard roll`"
        )
        draft.fault = NodeyardError(message, reason="CanaryFailed")
        draft.warn(message)
        stage.note_blocked()
        return
    if draft.options.past_updates and not updating and (failure := driver.why_last_update_failed(desired)):
        draft.fault = failure  # It is no stall, since the next apply tries again.
        draft.warn(f"{failure}; an apply tries it again")
        stage.note_blocked()
    if outdated and not leaving:
        _excuse_unready_nodes(draft)
    summary = f"replace {count(len(counted), 'outdated node')} in {driver}" if counted else f"update {driver}"
    details = (*membership.reasons(counted), update.method) if outdated else ()
    disruption = stage.propose(candidates, Change("replace", "nodes", summary, update.differences, details))
    # EKS starts only on a group at rest, with no node on its way in or out.
    repairing = any(step.change.verb == "replace" and step.change.subject == "nodes" for step in draft.steps)
    # A group that cannot launch from its present version is mended only by the update.
    cannot_launch = draft.stalled is not None and draft.stalled.reason == "LaunchFailed"
    at_rest = not ((draft.waits and not cannot_launch) or leaving or repairing)
    if disruption and (updating or at_rest) and (clearance := stage.hand_to_eks(disruption)):
        update.start(disruption.change, clearance)


def report_new_nodes(draft: Draft, desired: Desired, driver: Driver[Any]) -> None:
    """Call it last. EKS's new nodes are not shown as outdated, but prove nothing until its update ends."""
    if updated := driver.already_updated(desired):
        draft.nodes = [
            replace(each, outdated=None, outdated_by=()) if each.instance.id in updated else each
            for each in draft.nodes
        ]


def _excuse_unready_nodes(draft: Draft) -> None:
    """The update replaces every node, so one that is not Ready says nothing against the present spec.

    Nor may it end the run, which may first have to wait for another update of the group, or for its turn.
    """
    if draft.stalled and draft.stalled.reason == "NodesNotReady":
        draft.stalled = None
    if draft.fault and draft.fault.reason == "NodesNotReady":
        draft.fault = None


def _would_repeat_failure(draft: Draft, desired: Desired) -> bool:
    """Whether this very update has already failed on a pool that goes first.

    Such a pool runs unattended and is there to meet bad images, so it tries each image only once.
    """
    failed = draft.state_template and draft.state_template.stored.failed
    if not (failed and desired.pool.goes_first) or draft.options.roll or desired.hold:
        return False
    return failed.is_same_image(desired.main.image) and failed.rejected == edits.spec_and_image_digest(
        desired
    )
