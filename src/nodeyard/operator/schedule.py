"""When to look at a pool again. No I/O, and the time is an argument."""

import math
from dataclasses import dataclass, field

from nodeyard.engine.executor import identity
from nodeyard.errors import NoCapacity, NodeyardError, QuotaExceeded, RetryLater
from nodeyard.model.actions import Call
from nodeyard.model.plan import PoolPlan

_FIRST_POLL = 0.25
_COSTLY = ("UpdateFailed", "CreateFailed")  # each new attempt makes EKS launch nodes


@dataclass(frozen=True)
class Timing:
    period: float
    retry: float

    def back_off(self, failures: int, first: int = 1, longest: int = 60) -> float:
        """Doubles with each earlier failure. The bounds are in units of `retry`."""
        return self.retry * min(first << min(failures, 16), longest)

    def fresh_start(self, reason: str, earlier: int) -> float:
        """By default, an hour up to a day where that costs nodes, else ten minutes up to an hour."""
        return self.back_off(earlier, 720, 17_280) if reason in _COSTLY else self.back_off(earlier, 120, 720)


@dataclass
class Schedule:
    timing: Timing

    due_at: float = 0
    """When a pass has to start for this pool."""

    ripe_at: float = 0
    """From when it joins a pass that starts anyway, so that waiting pools share their reads."""

    held_until: float = 0
    """After a step has failed: no step is taken before this."""

    _poll: float = _FIRST_POLL
    _last_steps: list[object] = field(default_factory=list)
    _failures: int = 0
    _fresh_starts: int = 0
    _fresh_start: tuple[str, float] = ("", math.inf)

    def went_well(self, plan: PoolPlan, now: float) -> None:
        """All its steps were taken. The same steps as last time are no reason to hurry."""
        steps: list[object] = [
            identity(step.action) if isinstance(step.action, Call) else step.action for step in plan.steps
        ]
        self._failures, self.held_until = 0, 0
        self._note(plan.stuck, now)
        if not steps and not plan.waits:
            self._poll, self._last_steps = _FIRST_POLL, []
            self._fresh_starts *= not plan.settled
            self.look_in(math.inf, now)
        elif steps and steps != self._last_steps:
            self._poll, self._last_steps = _FIRST_POLL, steps
            self.look_in(0, now)
        else:
            slowly = min(self.timing.period, 6 * self.timing.retry)
            delay = min(
                self._poll,
                slowly if plan.stuck else min((wait.seconds for wait in plan.waits), default=slowly),
            )
            self._poll = delay * 1.5
            self.look_in(delay, now)

    def could_not_plan(self, now: float) -> None:
        self._back_off(self.timing.back_off(self._failures), now)

    def step_failed(self, plan: PoolPlan, error: NodeyardError, now: float) -> None:
        # A shortage must not hold up a drain: a spot instance has only two minutes.
        urgent = isinstance(error, NoCapacity | QuotaExceeded) and any(node.draining for node in plan.nodes)
        self._back_off(self.timing.back_off(0 if urgent else self._failures), now)
        self.held_until = self.due_at
        if trouble := plan.stuck or (None if isinstance(error, RetryLater) else error):
            self._note(trouble, now)

    def look_in(self, delay: float, now: float) -> None:
        self.due_at, self.ripe_at = now + delay, now + delay / 2

    def take_fresh_start(self, now: float) -> bool:
        """Whether the pool has been in trouble for long enough to try again from the beginning."""
        if now < self._fresh_start[1]:
            return False
        self._fresh_starts += 1
        self._note(None, now)
        return True

    def _back_off(self, delay: float, now: float) -> None:
        self._failures += 1
        self.due_at = self.ripe_at = now + delay

    def _note(self, trouble: NodeyardError | None, now: float) -> None:
        if trouble is None:
            self._fresh_start = ("", math.inf)
        elif trouble.reason != self._fresh_start[0]:
            self._fresh_start = (
                trouble.reason,
                now + self.timing.fresh_start(trouble.reason, self._fresh_starts),
            )
