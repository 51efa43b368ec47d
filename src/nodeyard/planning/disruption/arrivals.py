"""Waiting for nodes that are on their way, and saying so when they are not coming."""

from collections.abc import Sequence
from typing import Any

from nodeyard.errors import Unfinished
from nodeyard.model.memory import Timer
from nodeyard.model.resources import LaunchFailure
from nodeyard.model.words import count, some
from nodeyard.planning.draft import SLOW, SOON, Draft
from nodeyard.planning.members import Member, why_unusable
from nodeyard.planning.pools.base import Driver
from nodeyard.spec import Duration

_FAILURE_PATIENCE = 30  # How long a launch failure that AWS reports may last.
_LAUNCH_ALLOWANCE = 120
_DOCTOR = "`nodeyard doctor` looks for the cause"


class Arrivals:
    def __init__(self, draft: Draft, driver: Driver[Any], timeout: Duration) -> None:
        self._draft = draft
        self._driver = driver
        self._timeout = timeout
        self.launch_failure: LaunchFailure | None = None

    def is_late(self, member: Member) -> bool:
        since, timeout = member.instance.launched_at, self._timeout.seconds
        if member.unusable_since > since + timeout:  # It has worked, and gets the time to recover.
            since = member.unusable_since
        return self._draft.now - since > timeout

    def expect(self, staying: Sequence[Member], capacity: int, present: int, *, awaited: bool) -> None:
        """`awaited` says that a replacement cannot go on without these nodes."""
        draft, group = self._draft, self._driver.group
        unready = [member for member in staying if not member.ready and not member.draining]
        starting = [member for member in unready if not self.is_late(member)]
        launching = present < capacity <= group.desired and group.capabilities.uses_auto_scaling
        if starting:
            draft.remember(awaited_nodes=True)
            draft.wait(
                f"{some(starting)} to become Ready{why_unusable(starting)}",
                min(max(SOON, draft.timer(Timer.READY) / 3), SLOW),
            )
        if launching:
            self._await_launch(capacity - present)
        if starting or launching:
            self._expect_progress(sum(member.ready for member in staying))
        elif present >= capacity:
            cordoned = [member for member in staying if member.ready and not member.available]
            self._report(unready, cordoned, awaited=awaited)

    def _await_launch(self, missing: int) -> None:
        draft, driver = self._draft, self._driver
        waited, instances = draft.timer(Timer.LAUNCH), count(missing, "instance")
        self.launch_failure = failure = driver.launch_failure()
        if failure:
            draft.wait(f"{driver} to launch {instances} ({failure.message})", SLOW)
        else:
            draft.wait(f"{driver} to launch {instances}", 5)
        if waited > (_FAILURE_PATIENCE if failure else self._timeout.seconds):
            message = (
                f"{driver} is short of {instances}: {failure.message if failure else 'AWS gives no reason'}"
            )
            reason = "LaunchFailed" if failure and not failure.shortage else "NoCapacity"
            draft.mark_stalled(Unfinished(message, reason=reason))

    def _expect_progress(self, ready: int) -> None:
        """Instances that die while starting are replaced before any one of them is late."""
        if self._draft.timer(Timer.MORE_READY, ready) > self._timeout.seconds + _LAUNCH_ALLOWANCE:
            message = (
                f"new instances keep coming, and none has become Ready within {self._timeout}; {_DOCTOR}"
            )
            self._draft.mark_stalled(Unfinished(message, reason="LaunchFailed"))

    def _report(self, late: Sequence[Member], cordoned: Sequence[Member], *, awaited: bool) -> None:
        draft = self._draft
        if late and (awaited or draft.remembered.awaited_nodes):
            draft.remember(awaited_nodes=True)
            message = f"{some(late)} not Ready after {self._timeout}{why_unusable(late)}; {_DOCTOR}"
            draft.mark_stalled(Unfinished(message, reason="NodesNotReady"))
        elif late:
            draft.warn(f"not Ready: {some(late)}{why_unusable(late)}")
        elif awaited and cordoned:
            message = f"no node can go while {some(cordoned)} is cordoned"
            draft.mark_stalled(Unfinished(message, reason="NodesNotReady"))
