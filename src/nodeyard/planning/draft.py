"""A pool's plan while it is being written."""

from collections.abc import Iterable
from typing import Any, Literal

from nodeyard.errors import NodeyardError
from nodeyard.model.actions import Action, Call
from nodeyard.model.operations import Operation
from nodeyard.model.plan import (
    Change,
    Difference,
    NodeReport,
    Notice,
    Options,
    PoolPlan,
    Scalable,
    Step,
    Verb,
    Wait,
)
from nodeyard.model.questions import Answer, Question
from nodeyard.model.resources import TemplateRef
from nodeyard.model.snapshot import Snapshot
from nodeyard.spec import Cluster

SOON = 2.0
SLOW = 15.0  # for what takes AWS minutes


class Draft:
    """Planning runs from top to bottom on every pass, and records every change that it finds.

    Steps are recorded only up to the first `pause`: what follows needs a result that is not there yet.
    """

    def __init__(
        self, cluster: Cluster, name: str, snapshot: Snapshot, options: Options, may_roll: bool
    ) -> None:
        self.cluster = cluster
        self.name = name
        self.snapshot = snapshot
        self.options = options
        self.now = snapshot.now
        self.state = snapshot.pool(name)
        self.paused = False
        self.changes: list[Change] = []
        self.steps: list[Step] = []
        self.waits: list[Wait] = []
        self.goal = ""
        self.template: TemplateRef | None = None
        self.target: int | None = None
        self.nodes: list[NodeReport] = []
        self.scalable: Scalable | None = None
        self.stuck: NodeyardError | None = None
        self._may_roll = may_roll
        self._rollout: Literal["none", "due", "under way"] = "none"
        self._notices: list[Notice] = []
        self._refusals: list[NodeyardError] = []
        self._started = snapshot.timers.get(name, {})
        self._timers: set[str] = set()

    def ask(self, question: Question[Answer]) -> Answer:
        return self.snapshot.ask(question)

    def change(
        self, verb: Verb, subject: str, summary: str, differences: Iterable[Difference] = (), **more: Any
    ) -> Change:
        change = Change(verb, subject, summary, tuple(differences), **more)
        self.changes.append(change)
        return change

    def do(self, change: Change, text: str, action: Action, milestone: str = "") -> None:
        if not self.paused:
            self.steps.append(Step(change, text, action, milestone))

    def call(
        self, change: Change, text: str, operation: Operation, milestone: str = "", /, **params: Any
    ) -> None:
        self.do(change, text, Call(operation, params), milestone)

    def pause(self) -> None:
        self.paused = True

    def wait(self, reason: str, seconds: float = SOON) -> None:
        self.waits.append(Wait(reason, seconds))

    def notice(self, message: str) -> None:
        self._notices.append(Notice(message))

    def warn(self, message: str) -> None:
        self._notices.append(Notice(message, warning=True))

    def refuse(self, error: NodeyardError) -> None:
        """Show the changes, but make none of them."""
        self._refusals.append(error)

    def give_up(self, error: NodeyardError) -> None:
        """Say why waiting longer is unlikely to help. The steps are still taken."""
        self.stuck = self.stuck or error

    def timer(self, key: str) -> float:
        """Start a timer or keep it running, and read it. One that a pass does not keep is dropped."""
        self._timers.add(key)
        return self.elapsed(key) or 0

    def elapsed(self, key: str) -> float | None:
        """Read a timer that the last pass kept, without keeping it."""
        return self.now - self._started[key] if key in self._started else None

    def take_turn(self, under_way: bool) -> bool:
        """Ask to replace nodes, which only so many pools of a cluster may do at once."""
        under_way = under_way or self.elapsed("turn") is not None or self._rollout == "under way"
        if self._may_roll:
            self.timer("turn")
        elif self._rollout == "none":
            self.wait("another pool's rollout to finish (maxConcurrentRollouts)", SLOW)
        self._rollout = "under way" if under_way else "due"
        return self._may_roll

    def finish(self, pool_type: str) -> PoolPlan:
        blocked = bool(self._refusals and self.changes)
        return PoolPlan(
            cluster=self.cluster.name,
            name=self.name,
            type=pool_type,
            goal=self.goal,
            changes=tuple(self.changes),
            notices=tuple(dict.fromkeys(self._notices)),
            steps=() if blocked else tuple(self.steps),
            waits=() if blocked else tuple(self.waits),
            refusals=tuple({str(error): error for error in self._refusals}.values()) if blocked else (),
            stuck=None if blocked else self.stuck,
            template=self.template,
            target=self.target,
            scalable=self.scalable,
            nodes=tuple(self.nodes),
            rollout="none" if blocked else self._rollout,
            timers=frozenset() if blocked else frozenset(self._timers),
        )
