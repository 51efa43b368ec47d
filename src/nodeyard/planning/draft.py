"""A pool's plan while it is being written."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from nodeyard.errors import NodeyardError
from nodeyard.model.actions import Action, Call
from nodeyard.model.cost import CostBasis, Launches
from nodeyard.model.disruption import Deferral, OtherPools, Phase, Turn
from nodeyard.model.growth import Growth, Share
from nodeyard.model.memory import Memory, Timer
from nodeyard.model.operations import DELETE_GROUP, DELETE_NODEGROUP, Operation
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
from nodeyard.model.questions import Answer, Question, VersionsOf
from nodeyard.model.resources import LaunchTemplate, ScalingGroup, TemplateRef, Version
from nodeyard.model.snapshot import Snapshot
from nodeyard.spec import Cluster
from nodeyard.state import tags
from nodeyard.state.records import Hold

SOON = 2.0
SLOW = 15.0  # For what takes AWS minutes.

ADD_LABELS = "give the nodes nodeyard's own labels"
"""One note stands for all the steps of this upkeep."""


class Draft:
    """Planning runs from top to bottom on every pass, and records every change that it finds.

    Once a step has to finish before the next can be worked out, only changes are recorded, and no more steps.
    """

    def __init__(
        self,
        cluster: Cluster,
        name: str,
        snapshot: Snapshot,
        options: Options,
        *,
        turn_is_free: bool = False,
        others: OtherPools | None = None,
        share: Share | None = None,
    ) -> None:
        self.cluster = cluster
        self.name = name
        self.snapshot = snapshot
        self.options = options
        self.turn_is_free = turn_is_free
        self.others = others or OtherPools()
        self.share = share or Share()  # Its part in the decision about pending pods, once that is made.
        self.now = snapshot.now
        self.state = snapshot.pool(name)
        self.remembered = snapshot.memory.get(name, Memory())
        """What the last pass remembered. `memory` is what this one leaves for the next."""

        self.memory = Memory()
        self.changes: list[Change] = []
        self.steps: list[Step] = []
        self.waits: list[Wait] = []
        self.goal = ""
        self.goal_before_release: str | None = None
        self.intent = ""  # A digest of what new nodes are like.
        self.template: TemplateRef | None = None
        self.target: int | None = None
        self.bounds: tuple[int, int] | None = None
        self.requested_size: int | None = None
        self.nodes: list[NodeReport] = []
        self.drained: set[str] = set()
        self.launches: Launches | None = None
        self.scalable: Scalable | None = None
        self.growth: Growth | None = None
        self.stalled: NodeyardError | None = None
        self.fault: NodeyardError | None = None
        self.unchecked: NodeyardError | None = None
        self.phase: Phase | None = None
        self.turn = Turn.NOT_NEEDED
        self.irreversible = False
        self.held_back_by: str | None = None  # The pool whose canary has failed of the same change.
        self.undoing: Hold | None = None  # The hold in force, if a rollback or an abort has asked for it.
        self.paused = False
        self.expires_at = math.inf
        self.prerequisites: list[Deferral] = []  # What the policy makes a rollout wait for, such as a soak.
        self.deferral: Deferral | None = None  # What the policy has put a replacement off for.
        earlier = cluster.earlier_names.get(name)
        self.earlier_name = earlier if earlier and snapshot.pool(earlier).exists else None
        """The name under which it has resources left, after a rename."""

        self._changes_in = math.inf
        self._deferring = False
        self._notices: list[Notice] = []
        self._refusals: list[NodeyardError] = []
        self._started: dict[tuple[Timer, str | int], float] = {}

    def about(self, name: str) -> "Draft":
        """The same plan, seen from the resources that carry another name."""
        return _OtherName(self, name)

    def ask(self, question: Question[Answer]) -> Answer:
        return self.snapshot.ask(question)

    @property
    def state_template(self) -> LaunchTemplate | None:
        """The pool's first launch template, whose tags hold what no group can."""
        return self.state.template(tags.resource_name(self.cluster.name, self.name))

    def version_at(self, ref: TemplateRef | None) -> Version | None:
        """The version that a group or an instance names, if it still exists."""
        if ref is None:
            return None
        for own in self.state.templates:
            if own.id == ref.id and ref.version in ("$Latest", str(own.newest.number)):
                return own.newest
        return next((each for each in self.ask(VersionsOf(ref.id)) if each.number == ref.number), None)

    def cost_basis(self) -> CostBasis:
        """It asks nothing, so it has only the versions that this pass has read."""
        sources = {group.template.id for group in self.state.groups if group.template}
        sources |= {own.id for own in self.state.templates}
        listed = (self.snapshot.answers.get(VersionsOf(each)) for each in sources)
        newest = tuple(own.newest for own in self.state.templates)
        versions = (newest, *(each for each in listed if isinstance(each, tuple)))
        return CostBasis(self.state, versions, self.launches)

    def change(
        self, verb: Verb, subject: str, summary: str, differences: Iterable[Difference] = (), **more: Any
    ) -> Change:
        change = Change(verb, subject, summary, tuple(differences), **more)
        self.changes.append(change)
        return change

    def upkeep(self, subject: str, summary: str) -> Change:
        """For steps that nobody asked for and that touch no node. The plan notes them, and counts nothing.

        The summary names no resource, so that a plan can say it once for all its pools.
        """
        if not self._refusals:
            self.notice(f"upkeep, which needs no approval: {summary}")
        return self.bookkeeping(subject, summary)

    def bookkeeping(self, subject: str, summary: str) -> Change:
        """Upkeep of nodeyard's own records. It changes nothing that runs, so the plan does not note it."""
        return Change("update", subject, summary, routine=True)

    def do(self, change: Change, text: str, action: Action, milestone: str = "") -> None:
        if self._deferring:
            return
        if isinstance(action, Call):
            self._check_size(action)
            action = self._guarded(action)
        self.steps.append(Step(change, text, action, milestone))

    def _check_size(self, call: Call) -> None:
        """Given a lower size, AWS would choose nodes and terminate them, past the disruption stage."""
        if (limit := call.size_limit) is None:
            return
        for group in (each for own in self.state.groups for each in (own, own.backing) if each):
            if group.name == call.group and limit < min(group.desired, len(group.live)):
                raise ValueError(
                    f"{call.operation} would make AWS terminate instances of {group.name} undrained"
                )

    def _guarded(self, call: Call) -> Call:
        """Have the group read again before a call that deletes it, or that a launch could pass."""
        limit = call.size_limit
        for own in self.state.groups:
            group = own if isinstance(own, ScalingGroup) else own.backing
            # An instance that is still starting may die and be replaced within seconds.
            if group and any(
                each.id == call.decremented_id and each.state == "pending" for each in group.live
            ):
                return replace(call, planned_on=group)
            if group and call.group in (own.name, group.name):
                deletes = call.operation in (DELETE_GROUP, DELETE_NODEGROUP)
                if deletes or (limit is not None and limit < group.maximum):
                    return replace(call, planned_on=group)
        return call

    def call(
        self, change: Change, text: str, operation: Operation, milestone: str = "", /, **params: Any
    ) -> None:
        self.do(change, text, Call(operation, params), milestone)

    def amend(self, call: Call, /, **params: Any) -> None:
        """Give other values to a call that is planned already, where a second call would come too late."""
        amended = replace(call, params={**call.params, **params})
        self.steps[:] = [
            replace(each, action=amended) if each.action is call else each for each in self.steps
        ]

    def defer_remaining_steps(self) -> None:
        """What follows needs the result of an earlier step, so it is left to a later pass."""
        self._deferring = True

    def resume_steps(self) -> None:
        """What follows needs the result of no earlier step."""
        self._deferring = False

    def wait(self, reason: str, seconds: float = SOON) -> None:
        self.waits.append(Wait(reason, seconds))

    def look_again_at(self, time: float) -> None:
        """Work falls due then. Unlike a wait, this keeps no command from ending."""
        if time > self.now:
            self._changes_in = min(self._changes_in, time - self.now)

    def notice(self, message: str, *, standing: bool = False) -> None:
        self._notices.append(Notice(message, standing=standing))

    def warn(self, message: str, *, announced: bool = False, event: str = "") -> None:
        self._notices.append(Notice(message, True, announced=announced, event=event))

    def refuse(self, error: NodeyardError) -> None:
        """Show the changes, but make none of them."""
        self._refusals.append(error)

    def mark_stalled(self, error: NodeyardError) -> None:
        """Say why waiting longer is unlikely to help. The steps are still taken."""
        self.stalled = self.stalled or error

    def timer(self, timer: Timer, subject: str | int = "") -> float:
        """Start a timer or keep it running, and read it. One that a pass does not keep is dropped."""
        self._started[timer, subject] = self.remembered.started.get((timer, subject), self.now)
        return self.elapsed(timer, subject)

    def elapsed(self, timer: Timer, subject: str | int = "") -> float:
        """Read a timer without keeping it."""
        return self.now - self.remembered.started.get((timer, subject), self.now)

    def remember(self, **facts: Any) -> None:
        self.memory = replace(self.memory, **facts)

    def finish(self, pool_type: str) -> PoolPlan:
        plan = PoolPlan(
            cluster=self.cluster.name,
            name=self.name,
            type=pool_type,
            earlier_name=self.earlier_name,
            goal=self.goal,
            goal_before_release=self.goal_before_release,
            changes=tuple(self.changes),
            notices=tuple(dict.fromkeys(self._notices)),
            template=self.template,
            target=self.target,
            requested_size=self.requested_size,
            scalable=self.scalable,
            growth=self.growth,
            nodes=tuple(self.nodes),
            drained=frozenset(self.drained),
            cost_basis=self.cost_basis(),
            phase=self.phase,
            held_back_by=self.held_back_by,
            deferral=self.deferral,
            paused=self.paused,
            aborted=bool(self.undoing and self.undoing.aborted),
            changes_in=self._changes_in,
            expires_at=self.expires_at,
            fault=self.fault,
            unchecked=self.unchecked,
        )
        if self._refusals and self.changes:
            return replace(plan, refusals=tuple({str(error): error for error in self._refusals}.values()))
        return replace(
            plan,
            steps=() if self._refusals else tuple(self.steps),  # A refusal covers upkeep too.
            waits=tuple(self.waits),
            stalled=self.stalled,
            turn=self.turn,
            irreversible=self.irreversible,
            memory=replace(self.memory, started=self._started),
        )


class _OtherName(Draft):
    """It has a name and a state of its own, in slots, and shares every other attribute with its draft."""

    __slots__ = ("name", "state")

    def __init__(self, draft: Draft, name: str) -> None:
        self.__dict__ = draft.__dict__
        self.name = name
        self.state = draft.snapshot.pool(name)
