"""Whether a pool is well. Exit statuses, `status`, the operator's conditions and its metrics all ask here."""

from dataclasses import dataclass

from nodeyard.errors import NodeyardError, RetryLater, Unfinished
from nodeyard.model.disruption import Phase
from nodeyard.model.plan import PoolPlan
from nodeyard.model.words import count


@dataclass(frozen=True)
class Verdict:
    blocked: NodeyardError | None
    """Why nothing can be done for the pool: it cannot be planned, or its changes are refused."""

    stuck: NodeyardError | None
    """Why going on will not make the pool well."""

    ailments: tuple[NodeyardError, ...]
    """All that is wrong with it now, the most telling first, even if work under way may mend that."""

    @property
    def failure(self) -> NodeyardError | None:
        """What an apply ends with."""
        return self.blocked or self.stuck


def judge(plan: PoolPlan) -> Verdict:
    shortfall = _shortfall(plan)
    at_rest = not (plan.changes or plan.waits)
    found = (plan.error, plan.stalled, plan.fault, _stalled_rollout(plan), _unchecked(plan), shortfall)
    return Verdict(
        blocked=plan.error or next(iter(plan.refusals), None),
        stuck=plan.stalled or ((plan.fault or shortfall) if at_rest else None),
        ailments=tuple(filter(None, found)),
    )


def _shortfall(plan: PoolPlan) -> NodeyardError | None:
    ready, target = sum(node.ready for node in plan.nodes), plan.target or 0
    if ready >= target:
        return None
    return Unfinished(f"{ready} of {count(target, 'node')} Ready", reason="WaitingForNodes")


def _stalled_rollout(plan: PoolPlan) -> NodeyardError | None:
    """A new process starts its time-outs afresh, but the phase already shows that they have run out."""
    if plan.phase is not Phase.STALLED or plan.stalled:
        return None
    waiting = "".join(f", waiting for {wait.reason}" for wait in plan.waits[:1])
    return Unfinished(f"its rollout is stalled{waiting}", reason="RolloutStalled")


def _unchecked(plan: PoolPlan) -> NodeyardError | None:
    if not plan.unchecked:
        return None
    return RetryLater(f"readiness was not checked: {plan.unchecked}", reason=plan.unchecked.reason)
