"""Waiting for nodes that are on their way, and saying so when they are not coming."""

import re
from collections.abc import Sequence
from typing import Any

from nodeyard.errors import Unfinished
from nodeyard.model.words import count, some
from nodeyard.planning.draft import SLOW, SOON, Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver
from nodeyard.spec import Duration

_SHORTAGE = re.compile(r"capacity|limit|quota|price|free addresses|Availability Zone", re.IGNORECASE)
_FAILURE_PATIENCE = 30  # how long a launch failure that AWS reports may last
_LAUNCH_ALLOWANCE = 120
_DOCTOR = "`nodeyard doctor` looks for the cause"


class Arrivals:
    def __init__(self, draft: Draft, driver: Driver[Any], timeout: Duration) -> None:
        self._draft = draft
        self._driver = driver
        self._timeout = timeout

    def is_late(self, member: Member) -> bool:
        return self._draft.now - member.instance.launched_at > self._timeout.seconds

    def expect(self, staying: Sequence[Member], capacity: int, present: int, *, stalled: bool) -> None:
        """`stalled` says that other work cannot go on without them."""
        draft, driver = self._draft, self._driver
        unready = [member for member in staying if not member.ready and not member.draining]
        starting = [member for member in unready if not self.is_late(member)]
        launching = present < capacity and driver.launches_itself and driver.group.desired >= capacity
        if starting:
            draft.wait(f"{some(starting)} to become Ready", min(max(SOON, draft.timer("ready") / 3), SLOW))
        if launching:
            self._await_launch(capacity - present)
        if starting or launching:
            self._expect_progress(sum(member.ready for member in staying))
        elif present >= capacity:
            self._report(
                unready, [each for each in staying if each.ready and not each.available], stalled=stalled
            )

    def _await_launch(self, missing: int) -> None:
        draft, waited, why = self._draft, self._draft.timer("launch"), self._driver.why_short()
        instances = count(missing, "instance")
        draft.wait(f"{self._driver} to launch {instances}" + (f" ({why})" if why else ""), SLOW if why else 5)
        if waited > (_FAILURE_PATIENCE if why else self._timeout.seconds):
            message = f"{self._driver} is short of {instances}: {why or 'AWS gives no reason'}"
            reason = "LaunchFailed" if why and not _SHORTAGE.search(why) else "NoCapacity"
            draft.give_up(Unfinished(message, reason=reason))

    def _expect_progress(self, ready: int) -> None:
        """Instances that die young and are replaced are never late themselves."""
        if self._draft.timer(f"beyond {ready} ready") > self._timeout.seconds + _LAUNCH_ALLOWANCE:
            message = (
                f"new instances keep coming, and none has become Ready within {self._timeout}; {_DOCTOR}"
            )
            self._draft.give_up(Unfinished(message, reason="LaunchFailed"))

    def _report(self, late: Sequence[Member], cordoned: Sequence[Member], *, stalled: bool) -> None:
        draft = self._draft
        if late and (stalled or draft.elapsed("ready") is not None):
            draft.timer("ready")
            message = f"{some(late)} not Ready after {self._timeout}; {_DOCTOR}"
            draft.give_up(Unfinished(message, reason="NodesNotReady"))
        elif late:
            draft.warn(f"not Ready: {some(late)}")
        elif stalled and cordoned:
            message = f"no node can go while {some(cordoned)} is cordoned"
            draft.give_up(Unfinished(message, reason="NodesNotReady"))
