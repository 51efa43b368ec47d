"""`returnToPreferred`: launch from a better entry first, and then let the rollout retire a worse machine."""

from collections.abc import Sequence

from nodeyard.model.actions import Placement
from nodeyard.model.resources import MachineSet
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Displacement
from nodeyard.planning.pools.machines import launch_failures
from nodeyard.planning.resolve.desired import Desired
from nodeyard.state.records import Ledger

_LEAST_HOLD_OFF = 10  # Even a hold-off of zero must not make a tight loop.


def due(
    draft: Draft, desired: Desired, ledger: Ledger, group: MachineSet, members: Sequence[Member]
) -> tuple[int, int] | None:
    """The entry to move machines away from now, and how many. Only a pool at rest is disturbed."""
    entry, rollout = _worst_entry(desired, members), desired.pool.spec.rollout
    if not entry or desired.hold:
        return None
    hold_off = max(rollout.return_hold_off.seconds, _LEAST_HOLD_OFF)
    going_well = ledger.returning == len(members) and not launch_failures.recent(draft, group)
    if not all(each.ready for each in members) or not (going_well or draft.now - ledger.tried >= hold_off):
        return None
    aged = sum(each.entry == entry and draft.now - each.instance.launched_at >= hold_off for each in members)
    return (entry, min(aged, max(1, rollout.surge(len(members))))) if aged else None


def displacement(
    draft: Draft, desired: Desired, ledger: Ledger, members: Sequence[Member], target: int
) -> Displacement | None:
    """The machines that can go, now that others have been launched from a better entry."""
    spec, entry = desired.pool.spec, _worst_entry(desired, members)
    if not entry or ledger.returning != target:
        return None
    # One that is not Ready in time displaces nothing: it is the surplus, and is removed as such.
    timeout = spec.rollout.ready_timeout.seconds
    hopeful = [each for each in members if each.ready or draft.now - each.instance.launched_at <= timeout]
    worst = [each for each in hopeful if each.entry == entry]
    number = min(len(hopeful) - target, len(hopeful) - len(worst))
    reason = f"it came from entry {entry + 1}, and a preferred one has capacity again"
    return Displacement(worst, number, reason)


def placement(members: Sequence[Member], entry: int) -> Placement:
    """A better machine belongs in the zone of one that it displaces. Those without volumes move first."""
    fallen = sorted((each for each in members if each.entry == entry), key=lambda each: each.has_volumes)
    return Placement(
        tuple(each.zone for each in fallen), frozenset(each.zone for each in fallen if each.has_volumes)
    )


def _worst_entry(desired: Desired, members: Sequence[Member]) -> int:
    """The last entry in use, or 0 if nothing should move. Outdated machines are left to the rollout."""
    if not desired.pool.spec.return_to_preferred or any(each.outdated for each in members):
        return 0
    return max((each.entry or 0 for each in members), default=0)
