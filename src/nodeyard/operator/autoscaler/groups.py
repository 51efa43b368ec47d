"""A pool as the autoscaler sees it, and the size that each of its requests leads to. Pure."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from nodeyard.errors import AwsError, NodeyardError, Problem, Refused, RetryLater, SpecError
from nodeyard.model.actions import Launch
from nodeyard.model.plan import NodeReport, PoolPlan, Scalable
from nodeyard.model.words import count
from nodeyard.operator.pools import AutoscalerRequests, PoolView
from nodeyard.spec import Pool
from nodeyard.state.records import Ledger

_OUT_OF_RESOURCES, _OTHER_ERROR = 1, 99


@dataclass(frozen=True)
class Group:
    """The last plan, with what has been written and launched since laid over it."""

    pool: Pool
    facts: Scalable
    size: int  # What nodeyard launches towards, which is never below `min`.
    asked_for: int | None  # The target that the autoscaler last set, in this term.
    machines: Mapping[str, NodeReport]  # By instance id.
    leaving: frozenset[str]
    coming: int  # Launched, and not among `machines` yet.
    failure: NodeyardError | None  # Why the rest cannot be launched.

    @classmethod
    def of(cls, view: PoolView, asked: AutoscalerRequests, ledgers: Mapping[str, Ledger]) -> Self | None:
        """None unless the pool is on offer."""
        request, plan = view.request, view.plan
        if (
            not (request.pool and request.autoscaled and plan and plan.scalable)
            or request.paused
            or plan.refusals
        ):
            return None
        machines = {node.instance.id: node for node in plan.nodes}
        size = asked.written.size
        return cls(
            request.pool,
            plan.scalable,
            request.within_bounds((plan.target or 0) if size is None else size),
            asked.target,
            machines,
            frozenset(
                key
                for key, node in machines.items()
                if key in asked.written.marked_for_removal or _leaves(node)
            ),
            plan.scalable.unlisted + _launched_since(plan, ledgers),
            _launch_failure(plan, None if view.step_error is asked.despite else view.step_error),
        )

    @property
    def target(self) -> int:
        """The size, less the machines that only `min` asks for, once they fail or are withdrawn.

        The autoscaler holds pods for whatever the target counts. It cannot take the size below `min`, and
        as long as it tries to, it scales no pool at all.
        """
        if self.size > self.pool.spec.size.min or (self.asked_for is None and not self.failure):
            return self.size
        return min(self.size, max(self._existing, self.asked_for or 0))

    @property
    def zones(self) -> list[str]:
        """The zone of each machine that stays."""
        return [node.instance.zone for key, node in self.machines.items() if key not in self.leaving]

    @property
    def _existing(self) -> int:
        return len(self.machines) - len(self.leaving) + self.coming

    def instances(self) -> Iterator[dict[str, Any]]:
        """As the protocol's Instance: each machine, and a placeholder for each that is still to come."""
        for key, node in self.machines.items():
            starting = node.instance.state == "pending"
            state = "DELETING" if key in self.leaving else "CREATING" if starting else "RUNNING"
            yield {"id": f"aws:///{node.instance.zone}/{key}", "status": {"state": state}}
        for slot in range(self._existing - self.coming, self.target):
            error = _error(self.failure) if self.failure and slot >= self._existing else None
            yield {"id": self._placeholder(slot), "status": {"state": "CREATING", "error": error}}

    def has(self, provider_id: str) -> bool:
        return _instance_id(provider_id) in self.machines or provider_id.startswith(self._prefix)

    def increased(self, delta: int) -> Self:
        if delta <= 0:
            raise SpecError(Problem("must be above 0", "delta"))
        if self.target + delta > self.pool.spec.size.max:
            raise self._refusal(f"cannot grow by {delta}: its max is {self.pool.spec.size.max}")
        return self._with_target(self.target + delta)

    def decreased(self, delta: int) -> Self:
        if delta >= 0:
            raise SpecError(Problem("must be below 0", "delta"))
        if self.target + delta < self._existing:
            raise self._refusal(f"cannot shrink by {-delta}: it has {count(self._existing, 'machine')}")
        return self._with_target(self.target + delta)

    def without(self, provider_ids: Collection[str]) -> Self:
        """What is leaving or gone already lowers nothing."""
        for each in provider_ids:
            if not self.has(each) and _instance_id(each) not in self.facts.ended:
                raise SpecError(Problem(f"{each[:200]!r} is not in pool {self.pool.name}", "nodes"))
        named, least = self.named(provider_ids), self.pool.spec.size.min
        going = len(named - self.leaving)
        if self.size - going < least:
            raise self._refusal(f"cannot shrink to {self.size - going}: its min is {least}")
        unmet = {self._placeholder(slot) for slot in range(self._existing, self.target)}
        lowered = self._with_target(self.target - going - len(unmet.intersection(provider_ids)))
        return replace(lowered, leaving=self.leaving | named)

    def named(self, provider_ids: Collection[str]) -> frozenset[str]:
        """The instance ids of the pool's machines among these."""
        return frozenset(map(_instance_id, provider_ids)).intersection(self.machines)

    def _with_target(self, target: int) -> Self:
        return replace(self, size=max(target, self.pool.spec.size.min), asked_for=target)

    @property
    def _prefix(self) -> str:
        return f"nodeyard:///{self.pool.name}/"

    def _placeholder(self, slot: int) -> str:
        """The target is part of the id, so deleting one outdates them all, and a repeat finds none."""
        return f"{self._prefix}{slot + 1}-of-{self.target}"

    def _refusal(self, why: str) -> Refused:
        return Refused(f"pool {self.pool.name}, at size {self.target}, {why}")


def _instance_id(provider_id: str) -> str:
    return provider_id.rpartition("/")[2] if provider_id.startswith("aws://") else ""


def _leaves(node: NodeReport) -> bool:
    return node.draining or node.marked_for_removal is not None


def _launched_since(plan: PoolPlan, ledgers: Mapping[str, Ledger]) -> int:
    """How many machines the plan's own steps have launched. The next plan will list them."""
    launches = (step.action for step in plan.steps if isinstance(step.action, Launch))
    return sum(
        max(0, now.expected - launch.ledger.expected)
        for launch in launches
        if (now := ledgers.get(launch.state_template_id)) and now.seq > launch.ledger.seq
    )


def _launch_failure(plan: PoolPlan, step_error: NodeyardError | None) -> NodeyardError | None:
    if isinstance(step_error, AwsError) and not isinstance(step_error, RetryLater):
        return step_error
    return plan.stalled if plan.stalled and plan.stalled.reason == "LaunchFailed" else None


def _error(failure: NodeyardError) -> dict[str, Any]:
    short = failure.reason in ("NoCapacity", "QuotaExceeded")
    return {
        "code": failure.reason,
        "message": str(failure)[:1024],
        "error_class": _OUT_OF_RESOURCES if short else _OTHER_ERROR,
    }
