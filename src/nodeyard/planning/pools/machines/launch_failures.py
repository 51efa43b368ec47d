"""Machines that EC2 accepted and then terminated. A shortage is skipped, and any other cause backs off."""

from collections.abc import Collection

from nodeyard.errors import Unfinished
from nodeyard.model.resources import Instance, MachineSet, TemplateRef
from nodeyard.planning.draft import SLOW, Draft

_SHORTAGES = ("Server.InsufficientInstanceCapacity", "Server.SpotInstance")
_ORDINARY_ENDS = ("Client.InstanceInitiatedShutdown", "Client.UserInitiatedShutdown", "Server.ScheduledStop")
_RECENT = 600  # This lets a launch get past several zones that each take a machine back.
_LISTED_FOR = 3600
_ONE_WALK = 10  # Launches this close together count as one attempt.
_FIRST_PAUSE, _LONGEST_PAUSE = 30, 600
_ATTEMPTS_TO_GIVE_UP = 3


def recent(draft: Draft, group: MachineSet) -> list[Instance]:
    """The machines that were launched lately, and that nobody asked EC2 to terminate."""
    return [each for each in _lost(group) if draft.now - each.launched_at < _RECENT]


def taken_back(draft: Draft, group: MachineSet) -> tuple[Instance, ...]:
    return tuple(each for each in recent(draft, group) if each.state_reason.startswith(_SHORTAGES))


def back_off(draft: Draft, group: MachineSet, refs: Collection[TemplateRef], *, by_fleet: bool) -> bool:
    """Whether the next launch from these versions has to wait. Each failure in a row doubles the pause."""
    failed = _failed_since_last_success(draft, group, refs, by_fleet=by_fleet)
    if not failed:
        return False
    last, attempts = failed[0], 1
    for each in failed:
        attempts += each.launched_at - last.launched_at > _ONE_WALK
        last = each
    message = f"{last.id} died while starting: {last.state_reason}"
    draft.warn(message)
    left = last.launched_at + min(_FIRST_PAUSE * 2 ** (attempts - 1), _LONGEST_PAUSE) - draft.now
    if left <= 0:
        return False
    draft.wait(f"the next launch, since {message}", min(left, SLOW))
    if attempts >= _ATTEMPTS_TO_GIVE_UP:
        message += (
            f"; {attempts} launches in a row have failed, and the next may be made in {left:.0f} seconds"
        )
        draft.mark_stalled(Unfinished(message, reason="LaunchFailed"))
    return True


def _failed_since_last_success(
    draft: Draft, group: MachineSet, refs: Collection[TemplateRef], *, by_fleet: bool
) -> list[Instance]:
    """Oldest first. A new template version may have mended the cause, so only its own machines count."""
    success = max((each.launched_at for each in group.live if each.state == "running"), default=0)
    since = max(success - _ONE_WALK, draft.now - _LISTED_FOR)
    failed = [
        each
        for each in _lost(group)
        if each.launched_at >= since and not each.state_reason.startswith(_SHORTAGES)
    ]
    if by_fleet:  # A fleet has no next entry to try.
        failed += [each for each in taken_back(draft, group) if each.launched_at >= since]
    return sorted((each for each in failed if each.template in refs), key=lambda each: each.launched_at)


def _lost(group: MachineSet) -> list[Instance]:
    return [
        each
        for each in group.instances
        if each.dead and each.state_reason and not each.state_reason.startswith(_ORDINARY_ENDS)
    ]
