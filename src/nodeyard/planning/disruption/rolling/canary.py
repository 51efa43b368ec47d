"""Whether a canary's launches have failed, by the group's own record of them.

A pass may see no instance, or the next one starting. The record reads the same either way.
"""

from collections.abc import Collection, Sequence
from itertools import takewhile

from nodeyard.model.resources import LaunchAttempt, LaunchFailure
from nodeyard.planning.members import Member
from nodeyard.spec import Duration

FAILURE_PATIENCE = 30  # How long a launch failure that AWS reports may last.
LAUNCH_ALLOWANCE = 120  # How long after `readyTimeout` a group may go on replacing instances.
_ENOUGH_FAILURES = 5  # The record is short, and quick retries may push the first failure out of it.


def last_failure(attempts: Sequence[LaunchAttempt]) -> LaunchFailure | None:
    """Why the last launch that has ended failed, if it did."""
    return next((each.failure for each in reversed(attempts) if each.ended), None)


def since_last_of(old: Collection[str], attempts: Sequence[LaunchAttempt]) -> list[LaunchAttempt]:
    """What came before the last old node is another rollout's, or the pool's own start."""
    return list(takewhile(lambda each: each.instance_id not in old, reversed(attempts)))[::-1]


def lost(attempts: Sequence[LaunchAttempt], new: Sequence[Member]) -> list[LaunchAttempt]:
    """The launches that succeeded, and whose instances are gone."""
    present = {member.id for member in new}
    return [each for each in attempts if each.ended and not each.failure and each.instance_id not in present]


def why_failed(
    attempts: Sequence[LaunchAttempt], new: Sequence[Member], timeout: Duration, now: float
) -> str | None:
    """`attempts` are this canary's, oldest first. `new` are those of their instances that still exist."""
    last = last_failure(attempts)
    if last and last.shortage:
        return None
    failed = [each for each in attempts if each.failure and not each.failure.shortage]
    lasting = len(failed) > 1 and now - failed[0].at > FAILURE_PATIENCE
    if last and (lasting or len(failed) >= _ENOUGH_FAILURES):
        return f"could not be launched ({last.message})"
    gone = lost(attempts, new)
    if len(gone) > 1 and now - gone[0].at > timeout.seconds + LAUNCH_ALLOWANCE:
        return f"was not Ready within {timeout}, although new instances keep coming"
    return None
