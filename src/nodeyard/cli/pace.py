"""How far one pool's rollout has come in this run, and how long the rest may take at that pace."""

from dataclasses import dataclass
from typing import Self

from nodeyard.model.disruption import Phase
from nodeyard.model.plan import PoolPlan

_AT_REST = (Phase.WAITING, Phase.PAUSED, Phase.STALLED, Phase.HELD)
_OVERDUE = 2  # A wait of this many times the longest one so far shows that the pace no longer holds.


@dataclass(frozen=True)
class Standing:
    """What one look at a pool has shown."""

    pool: str
    left: int | None  # How many nodes have yet to go. None if the work is put off, or cannot be counted.
    phase: Phase | None = None
    verb: str = "replaced"

    @classmethod
    def of(cls, plan: PoolPlan) -> Self:
        if plan.error or plan.unchecked or plan.deferral or plan.phase is Phase.HELD:
            return cls(plan.key, None, plan.phase)
        going = {each for change in plan.changes for each in change.instance_ids}
        outdated = {node.instance.id for node in plan.nodes if node.outdated}
        replaces = outdated or any(change.nodes and change.verb != "remove" for change in plan.changes)
        left = len((going | outdated) - plan.drained)
        return cls(plan.key, left, plan.phase, "replaced" if replaces else "removed")


class Pace:
    """It counts only the time in which the rollout could move, so a queue or a pause does not slow it."""

    def __init__(self) -> None:
        self.total = self.done = 0
        self.verb = ""
        self.phase: Phase | None = None
        self.is_moving = False
        self._seen_at = 0.0
        self._spent = 0.0  # On the nodes that are done.
        self._since = 0.0  # On the next one, up to the last look.
        self._longest = 0.0

    @property
    def left(self) -> int:
        return self.total - self.done

    @property
    def seconds_a_node(self) -> float | None:
        return self._spent / self.done if self.done and self._spent else None

    def see(self, standing: Standing, now: float) -> None:
        self._since, self._seen_at, self.phase = self._waited(now), now, standing.phase
        self.is_moving = bool(standing.left) and standing.phase not in _AT_REST
        if standing.left is None:
            return
        if standing.left > self.total:
            self.total, self.verb = self.done + standing.left, standing.verb
        # A listing that lags may show a node again, so the count never goes back.
        if standing.left < self.left:
            self.done = self.total - standing.left
            self._spent += self._since
            self._longest, self._since = max(self._longest, self._since), 0

    def seconds_left(self, now: float) -> float | None:
        """None until a node has gone, while the rollout stands still, and once the next node is overdue."""
        pace, waited = self.seconds_a_node, self._waited(now)
        if not (pace and self.is_moving) or waited > _OVERDUE * self._longest:
            return None
        return max(0, pace * self.left - waited) or None

    def _waited(self, now: float) -> float:
        return self._since + (max(0, now - self._seen_at) if self.is_moving else 0)
