"""Whether nodes may be removed now, or only later."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from nodeyard.model.disruption import Deferral
from nodeyard.model.plan import Options
from nodeyard.planning.disruption.reasons import VOLUNTARY, Reason
from nodeyard.spec import Rollout, next_closing, next_opening
from nodeyard.state.commands import PAUSE_ROLLOUT

# A Managed pool goes back by these, and any other pool by ROLLED_BACK.
_WAYS_BACK = frozenset({Reason.ROLLED_BACK, Reason.OUTDATED, Reason.RETIRED})
_NEXT_RUN = Deferral("by the next run, since they still had to wait when this one began")


@dataclass(frozen=True)
class Policy:
    rollout: Rollout
    options: Options
    now: float = 0
    paused_by_command: bool = False

    @property
    def pause(self) -> Deferral | None:
        causes = (
            (self.paused_by_command, "`nodeyard resume` is run"),
            (self.rollout.paused, "rollout.paused is unset"),
            (self.options.paused, f"the annotation {PAUSE_ROLLOUT} is removed"),
        )
        ends = " and ".join(end for holds, end in causes if holds)
        return Deferral(f"once {ends}", paused=True, stops_drains=True) if ends else None

    @property
    def closes_at(self) -> float:
        """From when on it puts off what it lets start now."""
        if self.pause or self.options.ignore_schedule:
            return math.inf
        return next_closing(self.rollout.windows, self.now)

    def deferral(
        self,
        reason: Reason,
        *,
        going_back: bool = False,
        held_back_by: str | None = None,
        prerequisites: Sequence[Deferral] = (),
        moves_pods: bool = True,
    ) -> Deferral | None:
        """What a removal for this reason waits for, or None if it may start now.

        `going_back` says that a user has rolled the pool back, or aborted its rollout.
        """
        if going_back and reason in _WAYS_BACK:
            # A pause in the spec is for the change that is being undone, but the command stops anything.
            return self.pause if self.paused_by_command or self.options.paused else None
        if reason not in VOLUNTARY:
            return None
        if held_back_by:
            return Deferral(f"by a run after the hold on pool {held_back_by} is lifted", stops_drains=True)
        if self.pause:
            return self.pause
        asked = self.options.roll or self.options.rollback_to is not None
        if self.rollout.mode == "Manual" and moves_pods and not asked:
            return Deferral("by `nodeyard roll`", stops_drains=True)
        scheduled = None if self.options.ignore_schedule else self._by_schedule(prerequisites)
        return scheduled or (_NEXT_RUN if self.options.began_deferred else None)

    def _by_schedule(self, prerequisites: Sequence[Deferral]) -> Deferral | None:
        last = max(prerequisites, key=lambda each: each.until or math.inf, default=None)
        if last and last.until is None:
            return last
        opening = next_opening(self.rollout.windows, last.until if last and last.until else self.now)
        if not opening:
            return last
        if last:
            when = f"{last.when}, and then in the window that opens on {opening}"
            return replace(last, when=when, until=opening.start)
        return Deferral(f"in the next window, which opens on {opening}", opening.start)
