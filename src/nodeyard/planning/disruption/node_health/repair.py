"""Which of a group's nodes do not work, and which of those are to be replaced now.

No attempt is counted anywhere. A failed node stays until its successor works, and EC2 lists a terminated one
for an hour, so the instances themselves tell how long the trouble has lasted.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nodeyard.errors import Unfinished
from nodeyard.model.memory import Timer
from nodeyard.model.words import count, some
from nodeyard.model.workloads import Node
from nodeyard.planning import members as membership
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver
from nodeyard.spec import WorkerPoolSpec

_LONGEST_BACK_OFF = 3600
_FEWEST_IN_AN_OUTAGE = 3
_STARTING = 120  # Every new Node is NotReady for a moment, which is no sign of an outage.


@dataclass(frozen=True)
class _Failure:
    member: Member
    why: str
    since: float

    def __str__(self) -> str:
        return f"{self.member}: {self.why}"


def with_agent_problems(spec: WorkerPoolSpec, members: Sequence[Member]) -> list[Member]:
    """Under `repair`, a node counts as Ready only while EKS's node monitoring agent finds nothing wrong."""
    return [
        replace(each, ready=False, unusable=some(each.node.agent_problems))
        if spec.repair and each.ready and each.node and each.node.agent_problems
        else each
        for each in members
    ]


class Repairs:
    """One pass over the active group. Call `report` after its other work is planned."""

    def __init__(
        self, draft: Draft, spec: WorkerPoolSpec, driver: Driver[Any], serving: Sequence[Member], target: int
    ) -> None:
        self._draft = draft
        self._spec = spec
        self._serving = serving
        self._target = target
        self._successors = membership.beyond(serving, target)
        self._put_off: list[tuple[_Failure, float]] = []
        self._stopped: str | None = None

        self.due: list[Member] = []
        """Those to replace now, each with why and since when."""

        if not (spec.repair and target and serving and (nodes := self._readable_nodes(driver)) is not None):
            return
        self._after, self._limit = spec.repair.after.seconds, spec.repair.most_unhealthy(target)
        known = draft.remembered.joined
        joined = (each.id for each in serving if each.node or each.id in known)
        draft.remember(joined=draft.memory.joined.union(joined))
        self._failures = sorted(filter(None, map(self._failure, serving)), key=lambda each: each.since)
        timed = [(each, self._due_at(each)) for each in self._failures]
        due = [each for each, at in timed if at <= draft.now]
        self._put_off = [(each, at) for each, at in timed if at > draft.now]
        if self._unhealthy() and (why := self._too_many() or self._outage(nodes)):
            self._stopped, due = why, self._begun(due)
        self.due = [replace(each.member, due=each.why, unhealthy_since=each.since) for each in due]

    def report(self) -> None:
        """Say why an unhealthy node is left as it is."""
        draft = self._draft
        if self._stopped:
            message = f"repair has stopped, since an outage is not a bad node: {self._stopped}"
            self._explain(Unfinished(message, reason="RepairStopped"))
            return
        for failure, at in self._put_off:
            draft.look_again_at(at)
            if not self._has_had_time_to_start(failure.member):
                continue
            when = f"in {count(int((at - draft.now) // 60) + 1, 'minute')}"
            if at > self._first_due_at(failure):
                message = f"new nodes keep failing ({failure}), so repair tries another only {when}"
                hint = "`nodeyard doctor` looks for the cause"
                self._explain(Unfinished(f"{message}; {hint}", reason="RepairBackingOff"))
            else:
                draft.notice(f"{failure}; unless it recovers, it is due for repair {when}")

    def _explain(self, trouble: Unfinished) -> None:
        """Report the trouble as the pool's fault, in place of the vaguer one that nodes are not Ready."""
        draft = self._draft
        draft.warn(str(trouble))
        draft.fault = trouble
        if draft.stalled and draft.stalled.reason == "NodesNotReady":
            draft.stalled = trouble

    def _readable_nodes(self, driver: Driver[Any]) -> Mapping[str, Node] | None:
        """The cluster's Nodes, or None if EKS does the repairs or Kubernetes cannot be read."""
        if driver.is_repaired_by_aws:
            self._draft.warn("`repair` does nothing while EKS's own node repair is on for the node group")
            return None
        nodes = membership.nodes(self._draft)
        return nodes if isinstance(nodes, Mapping) else None

    def _failure(self, member: Member) -> _Failure | None:
        draft, launched = self._draft, member.instance.launched_at
        if member.node and not member.node.problems:
            return None
        problems = member.node.problems if member.node else ()
        if times := [each.since for each in problems if each.since is not None]:
            since = max(min(times), launched)
        elif member.id in draft.remembered.joined:
            since = draft.now - draft.timer(Timer.UNHEALTHY, member.id)
        else:
            since = launched  # A deleted Node leaves no time behind.
        return _Failure(member, some(problems) or "it has no Node", since)

    def _has_had_time_to_start(self, member: Member) -> bool:
        """A Node that has stopped reporting was there before, however young it is."""
        age = self._draft.now - member.instance.launched_at
        return age > self._spec.rollout.ready_timeout.seconds or bool(member.node and member.node.unreachable)

    def _first_due_at(self, failure: _Failure) -> float:
        started = failure.member.instance.launched_at + self._spec.rollout.ready_timeout.seconds
        return max(failure.since + self._after, started)

    def _due_at(self, failure: _Failure) -> float:
        """When this failed node is to be replaced.

        A successor that fails is kept for as long as the trouble had lasted when it was launched, so each
        retry doubles the pause.
        """
        launched = failure.member.instance.launched_at
        working = (each.instance.launched_at for each in self._serving if each.ready)
        last_success = max(working, default=0)
        troubles = [each.since for each in self._failures]
        troubles += [each.launched_at for each in self._draft.state.terminated]
        began = min((at for at in troubles if last_success < at < launched), default=launched)
        return max(self._first_due_at(failure), launched + min(launched - began, _LONGEST_BACK_OFF))

    def _unhealthy(self) -> list[_Failure]:
        """A successor that has failed stands in the place of another node, so it is not counted again."""
        extra = {each.id for each in self._successors}
        found = [each for each in self._failures if self._has_had_time_to_start(each.member)]
        return [each for each in found if each.member.id not in extra] or found[:1]

    def _too_many(self) -> str | None:
        if len(unhealthy := self._unhealthy()) <= self._limit:
            return None
        return (
            f"{len(unhealthy)} of the pool's {count(self._target, 'node')} are unhealthy, and "
            f"repair.maxUnhealthy allows {self._limit} ({some(unhealthy, 3)}); mend the cause, "
            "or replace nodes with `nodeyard replace`"
        )

    def _outage(self, nodes: Mapping[str, Node]) -> str | None:
        def is_unwell(node: Node) -> bool:
            lasting = (self._draft.now - (each.since or 0) > _STARTING for each in node.problems)
            return node.unreachable or any(lasting)

        absent = sum(each.member.node is None for each in self._unhealthy())
        unwell, size = sum(map(is_unwell, nodes.values())) + absent, len(nodes) + absent
        if unwell < _FEWEST_IN_AN_OUTAGE or unwell * 3 <= size:
            return None
        return f"{unwell} of the cluster's {count(size, 'node')} are unhealthy, which is more than a third"

    def _begun(self, due: Sequence[_Failure]) -> list[_Failure]:
        """The failures whose successors were launched before repair stopped. These repairs are finished."""
        extra = {each.id for each in self._successors}
        launched = max((each.instance.launched_at for each in self._successors), default=0)
        earlier = [each for each in due if each.since <= launched and each.member.id not in extra]
        return earlier[: len(extra)] if len(earlier) <= self._limit else []
