"""Waiting for nodes that are on their way, and saying so when they are not coming."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nodeyard.errors import Unfinished
from nodeyard.model.memory import Timer
from nodeyard.model.questions import InstancesWithIds
from nodeyard.model.resources import LaunchAttempt, LaunchFailure
from nodeyard.model.words import count, some
from nodeyard.planning.disruption.rolling import canary
from nodeyard.planning.draft import SLOW, SOON, Draft
from nodeyard.planning.launch_template import outdated
from nodeyard.planning.members import Member, why_unusable
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.resolve.desired import Desired
from nodeyard.spec import Duration

_DOCTOR = "`nodeyard doctor` looks for the cause"
_RECOVERY = 120  # How many seconds a node has to become Ready again, after a restart of kubelet, say.


class Arrivals:
    def __init__(self, draft: Draft, driver: Driver[Any], timeout: Duration) -> None:
        self._draft = draft
        self._driver = driver
        self._timeout = timeout
        self.launch_failure: LaunchFailure | None = None

    def is_late(self, member: Member) -> bool:
        return self._draft.now - member.instance.launched_at > self._timeout.seconds

    def starting(self, staying: Sequence[Member]) -> list[Member]:
        """Those that are not Ready, and that a run waits for."""
        unready = (member for member in staying if not member.ready and not member.draining)
        return [member for member in unready if not self.is_late(member) or self._may_recover(member)]

    def _may_recover(self, member: Member) -> bool:
        since = member.node.not_ready_since if member.node else None
        return since is not None and abs(self._draft.now - since) < min(_RECOVERY, self._timeout.seconds)

    def why_canary_failed(self, new: Sequence[Member], desired: Desired) -> str | None:
        """`new` are the up-to-date members, none of which is Ready."""
        draft, group, ref = self._draft, self._driver.group, desired.main.ref
        if any(map(self.is_late, new)):
            return f"was not Ready within {self._timeout}{why_unusable(new)}"
        asked_for_one = group.template == ref and group.desired > len(group.live) - len(new)
        if not asked_for_one or not (version := draft.version_at(ref)):
            return None
        attempts = [each for each in self._driver.launch_attempts() if each.at >= version.created_at]
        old = {each.id for each in group.live} - {member.id for member in new}
        own = canary.since_last_of(old, attempts)
        if not canary.why_failed(own, new, self._timeout, draft.now):
            return None
        # A group launches old nodes until it is pointed at the new version, and the rollout may have removed
        # them since. Telling those from lost canaries costs a call, so it is left until a verdict is near.
        own = canary.since_last_of(self._outdated_among(canary.lost(own, new), desired), own)
        return canary.why_failed(own, new, self._timeout, draft.now)

    def _outdated_among(self, attempts: Sequence[LaunchAttempt], desired: Desired) -> set[str]:
        """Their instances that EC2 still shows to have been outdated."""
        ids = " ".join(each.instance_id for each in attempts if each.instance_id)
        found = self._draft.ask(InstancesWithIds(ids)) if ids else ()
        # A terminated instance names no subnet, and may have lost its tags. Neither makes it outdated.
        known = (replace(each, subnet_id=min(desired.subnet_ids)) for each in found if each.template)
        return {each.id for each in known if outdated.why(self._draft, desired, each)}

    def expect(self, staying: Sequence[Member], capacity: int, present: int, *, awaited: bool) -> None:
        """`awaited` says that a replacement cannot go on without these nodes."""
        draft, group = self._draft, self._driver.group
        unready = [member for member in staying if not member.ready and not member.draining]
        starting = self.starting(staying)
        launching = present < capacity <= group.desired and group.capabilities.uses_auto_scaling
        if starting:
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
        self.launch_failure = failure = self._last_failure()
        if failure:
            draft.wait(f"{driver} to launch {instances} ({failure.message})", SLOW)
        else:
            draft.wait(f"{driver} to launch {instances}", 5)
        if waited > (canary.FAILURE_PATIENCE if failure else self._timeout.seconds):
            message = (
                f"{driver} is short of {instances}: {failure.message if failure else 'AWS gives no reason'}"
            )
            reason = "LaunchFailed" if failure and not failure.shortage else "NoCapacity"
            draft.mark_stalled(Unfinished(message, reason=reason))

    def _expect_progress(self, ready: int) -> None:
        """Instances that die while starting are replaced before any one of them is late."""
        if self._draft.timer(Timer.MORE_READY, ready) > self._timeout.seconds + canary.LAUNCH_ALLOWANCE:
            failure = self._last_failure()
            why = failure.message if failure else _DOCTOR
            message = f"new instances keep coming, and none has become Ready within {self._timeout}; {why}"
            reason = "NoCapacity" if failure and failure.shortage else "LaunchFailed"
            self._draft.mark_stalled(Unfinished(message, reason=reason))

    def _last_failure(self) -> LaunchFailure | None:
        """Why the group's last launch failed, if it did. That still counts while the group tries again."""
        if "Launch" in self._driver.group.suspended:
            return LaunchFailure("its Launch process is suspended", shortage=True)
        return canary.last_failure(self._driver.launch_attempts()) or self._driver.launch_failure()

    def _report(self, late: Sequence[Member], cordoned: Sequence[Member], *, awaited: bool) -> None:
        draft = self._draft
        if late:
            message = f"{some(late)} not Ready after {self._timeout}{why_unusable(late)}; {_DOCTOR}"
            draft.fault = Unfinished(message, reason="NodesNotReady")
            if awaited:
                draft.mark_stalled(draft.fault)
            else:
                draft.warn(f"not Ready: {some(late)}{why_unusable(late)}")
        elif awaited and cordoned:
            message = f"no node can go while {some(cordoned)} is cordoned"
            draft.mark_stalled(Unfinished(message, reason="NodesNotReady"))
