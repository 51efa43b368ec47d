"""What the leader knows of each pool, and the way in for other threads."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from nodeyard.errors import NodeyardError, RetryLater
from nodeyard.model.disruption import Turn
from nodeyard.model.plan import PoolPlan, RecentWrites
from nodeyard.operator.orders import Order
from nodeyard.operator.schedule import Schedule, Timing


@dataclass(frozen=True)
class View:
    """A pool as last seen. It is replaced whole, so reading it takes no lock."""

    order: Order

    plan: PoolPlan | None = None
    """The last that could be made, even if later passes have failed."""

    planned_at: float = 0
    """When the reads for `plan` began, on the monotonic clock."""

    current: bool = False
    """Whether a pass has dealt with this very order."""

    plan_error: NodeyardError | None = None
    step_error: NodeyardError | None = None

    @property
    def error(self) -> NodeyardError | None:
        if self.plan_error or not self.plan:
            return self.plan_error
        return next(iter(self.plan.refusals), None) or self.step_error or self.plan.stuck


@dataclass(frozen=True)
class Asked:
    """What the autoscaler has asked of a pool in this term. Only the leader sizes it, so this stays true."""

    written: RecentWrites = field(default_factory=RecentWrites)

    despite: NodeyardError | None = None
    """The failure that stood when it last asked for more, and so is no answer to that."""

    def after(self, order: Order) -> "Asked":
        """What is left of it, once this order has had its way with the size."""
        size = self.written.size
        if size is None or not order.pool:
            return self
        return replace(
            self, written=replace(self.written, size=order.within_bounds(size) if order.autoscaled else None)
        )


class Tracked:
    """One pool. While it is `busy`, a worker owns its view and schedule; otherwise the controller does."""

    def __init__(self, order: Order, timing: Timing, alarm: threading.Event, now: float) -> None:
        self.view = View(order)
        self.schedule = Schedule(timing)
        self.busy = False
        self.woken = True
        self.ordered_at = now
        self.writing = threading.Lock()
        self.asked = Asked()
        self.asking = threading.Lock()  # held while the autoscaler's request is carried out
        self.epoch = object()
        """Replaced when plans made so far must not be carried out."""
        self._alarm = alarm

    def wake(self) -> None:
        """Have a pass look at the pool at once, back-off or not."""
        self.woken = True
        self._alarm.set()

    def replan(self) -> None:
        """Steps in hand stop, and a new pass follows."""
        self.epoch = object()
        self.wake()

    @contextmanager
    def exclusive(self, timeout: float) -> Iterator[None]:
        """Write to the pool from outside a pass. Steps in hand stop, and a new pass follows."""
        self.epoch = object()
        try:
            if not self.writing.acquire(timeout=timeout):
                raise RetryLater(f"pool {self.view.order.name} is in the middle of a step", reason="Busy")
            try:
                yield
            finally:
                self.epoch = object()
                self.writing.release()
        finally:
            self.wake()

    def reorder(self, order: Order, now: float) -> None:
        """A busy pool is only told to stop; it takes the new order once it has."""
        self.epoch = object()
        if not self.busy:
            self.asked = self.asked.after(self.view.order)
            self.view = replace(self.view, order=order, current=False, plan_error=None, step_error=None)
            self.schedule = Schedule(self.schedule.timing)
            self.ordered_at = now

    def could_not_plan(self, error: NodeyardError, now: float) -> None:
        self.view = replace(self.view, plan_error=error, current=True)
        self.schedule.could_not_plan(now)

    @property
    def is_rolling(self) -> bool:
        """Whether it uses up one of the cluster's concurrent rollouts. One in lasting trouble makes way."""
        view = self.view
        going = view.order.pool and not view.order.paused and isinstance(view.error, RetryLater | None)
        return bool(
            going and view.plan and view.plan.turn is not Turn.NOT_NEEDED and view.plan.memory.has_turn
        )


Pools = Mapping[str, Tracked]
"""By name. The controller replaces the mapping and never changes it, so any thread may read one."""
