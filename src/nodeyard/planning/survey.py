"""What can be said of a pool with no spec: what it runs, against what it was last told to run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nodeyard.errors import AccessDenied, NodeyardError
from nodeyard.model.questions import LastVersionUpdateOf
from nodeyard.model.resources import Group, TemplateRef
from nodeyard.model.words import count
from nodeyard.planning import health, members
from nodeyard.planning.disruption import obstacles
from nodeyard.planning.disruption.reasons import Reason
from nodeyard.planning.disruption.stage import Candidates, Stage
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template import holds
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.pools.drivers import drivers_of
from nodeyard.spec import Rollout


def plan(draft: Draft) -> None:
    """Time-outs are in the spec, so the default ones decide what is stalled."""
    if not (drivers := drivers_of(draft, None)):
        draft.warn("it has a launch template, but no group")
        return
    stage, newest = Stage(draft, Rollout()), drivers[-1]
    for driver in drivers:
        obstacles.warn(draft, driver)
        driver.await_aws(active=True)
        found = [
            replace(each, outdated=_why_outdated(draft, each) if driver is newest else "its group is older")
            for each in members.of(draft, driver.group)
        ]
        draft.nodes += [member.report() for member in found]
        _note_progress(stage, driver, found, is_replaced=driver is not newest)
        tried_again = driver.group.state == "failed" and driver is not newest
        if not tried_again and (fault := _failure(draft, driver, found)):
            draft.fault = fault
            stage.note_blocked()
    draft.target = max((each.target for each in drivers if each.group.state != "deleting"), default=0)
    if newest.group.capabilities.uses_auto_scaling:
        draft.bounds = newest.group.minimum, newest.group.maximum
    if (lacking := draft.target - sum(node.ready for node in draft.nodes)) > 0 and not draft.waits:
        draft.wait(f"{count(lacking, 'more node')} to be Ready")
    hold = next(iter(holds.stored(draft).values()), None)
    health.report_hold(draft, hold)
    draft.phase = stage.phase(hold)


def _why_outdated(draft: Draft, member: Member) -> str | None:
    """A template's default version is the one that new nodes should have."""
    group, ref = member.group, member.group.shown_source_of(member.instance)
    if _is_behind_eks(group, member):
        return "EKS has a newer version for it"
    own = next((each for each in draft.state.templates if ref and each.id == ref.id), None)
    if not (ref and own) or ref.number == own.default:
        return None
    version, wanted = draft.version_at(ref), draft.version_at(TemplateRef(own.id, str(own.default)))
    if version and wanted and version.stamp and wanted.stamp and version.stamp.fp == wanted.stamp.fp:
        return None
    return f"version {own.default} is in use"


def _is_behind_eks(group: Group, member: Member) -> bool:
    launched_from = member.instance.template
    return bool(group.backing and launched_from and launched_from != group.backing.template)


def _note_progress(stage: Stage, driver: Driver[Any], found: Sequence[Member], *, is_replaced: bool) -> None:
    marked = any(each.drained_by_choice or each.shielded or each.avoided for each in found)
    under_way = is_replaced or marked or driver.is_resized_by_aws or len(found) > driver.target
    proven = is_replaced or driver.group.capabilities.run_by_eks or members.any_proven(found)
    reason = Reason.RETIRED if is_replaced else Reason.OUTDATED
    outdated = [each for each in found if each.outdated]
    stage.deferral(Candidates(driver, reason, outdated, under_way, canary=not proven))
    stage.deferral(Candidates(driver, Reason.SCALE_IN, [each for each in found if each.draining]))


def _failure(draft: Draft, driver: Driver[Any], found: Sequence[Member]) -> NodeyardError | None:
    group = driver.group
    if group.state == "failed":
        return NodeyardError(f"{driver} has failed", reason="CreateFailed")
    if not (group.capabilities.run_by_eks and group.state == "active"):
        return None
    try:
        last = draft.ask(LastVersionUpdateOf(group.name))
    except AccessDenied as error:
        draft.warn(f"the last update of the node group was not checked: {error}")
        return None
    if not (last and last.failed):
        return None
    message = f"EKS's update of {driver} failed: {'; '.join(last.errors) or last.status}"
    draft.warn(message)
    return NodeyardError(message, reason="UpdateFailed") if any(each.outdated for each in found) else None
