"""Carrying out an approved plan: act, look again, and go on until each pool has finished or failed."""

import math
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from nodeyard.engine.approval import Approved
from nodeyard.engine.environment import Environment
from nodeyard.engine.events import Event, Listener
from nodeyard.engine.reconciler import Reconciler
from nodeyard.engine.requeue import Requeue, Timing
from nodeyard.errors import (
    NodeyardError,
    RetryLater,
    Unfinished,
)
from nodeyard.model.plan import Notice, Options, PoolPlan
from nodeyard.model.verdict import judge
from nodeyard.spec import Cluster

_PATIENCE = 300  # How long AWS or Kubernetes may fail on every pass.
_LAG_PATIENCE = 900  # How long AWS may accept a write and not show it.
# Somebody is waiting for a command, so it soon notices that an outage has ended.
_TIMING = Timing(period=math.inf, retry=1, first_poll=1, longest_back_off=5)


@dataclass
class PoolAtWork:
    """A pool that is not finished yet."""

    reconciler: Reconciler
    plan: PoolPlan
    approved: Approved
    requeue: Requeue = field(default_factory=lambda: Requeue(_TIMING))
    shown: set[Notice] = field(default_factory=set)
    repeating_since: float = 0
    failing_since: float | None = None


class Convergence:
    def __init__(
        self,
        pools: Iterable[PoolAtWork],
        reconcilers: Sequence[Reconciler],
        options_of: Callable[[Cluster, str], Options],
        environment: Environment,
        listen: Listener,
        timeout: float | None,
        watch: Callable[[PoolPlan], None],
    ) -> None:
        self._pools = {each.plan.key: each for each in pools}
        self._reconcilers = reconcilers
        self._options_of = options_of
        self._clock = environment.clock
        self._threads = environment.threads
        self._listen = listen
        self._watch = watch
        self._deadline = float("inf") if timeout is None else self._clock.now() + timeout
        self._outcomes: dict[str, NodeyardError | None] = {}
        self._interrupted = threading.Event()

    def run(self) -> dict[str, NodeyardError | None]:
        # A command that only watches the operator at work has no claims of a killed run to wait out.
        only_watches = {each.plan.manager for each in self._pools.values()} == {"operator"}
        try:
            self._converge()
        finally:
            for reconciler in self._reconcilers:
                reconciler.claims.close()
        for reconciler in () if only_watches else self._reconcilers:
            reconciler.claims.sweep(
                partial(self._answers_for, reconciler.cluster), self._deadline, self._listen
            )
        return self._outcomes

    def _answers_for(self, cluster: Cluster, pool: str) -> bool:
        """Whether the run reports this pool as well, or as pruned."""
        failed = self._outcomes.get(f"{cluster.name}/{pool}")
        return not failed and (
            self._options_of(cluster, pool).prune or any(each.name == pool for each in cluster.pools)
        )

    def _converge(self) -> None:
        while self._pools:
            for each in self._pools.values():
                self._watch(each.plan)
            for reconciler in self._reconcilers:
                plans = [each.plan for each in self._pools.values() if each.reconciler is reconciler]
                reconciler.claims.prepare(plans, reconciler.cluster)
            self._threads.in_parallel(self._act, list(self._pools.values()), on_abort=self._interrupted.set)
            due_at = min((each.requeue.due_at for each in self._pools.values()), default=0)
            if (delay := min(due_at, self._deadline) - self._clock.now()) > 0:
                self._clock.sleep(delay)
            self._look_again()  # Reads are in bulk, so every unfinished pool joins the pass.

    def _act(self, pool: PoolAtWork) -> None:
        now = self._clock.now()
        if now < min(pool.requeue.retry_at, self._deadline):
            return
        self._announce(pool)
        if not (plan := self._admit(pool)):
            return
        new = pool.requeue.has_new_steps(plan)
        if new or plan.waits:
            pool.repeating_since = now
        try:
            self._check(pool, new=new)
            if not plan.steps and not plan.waits:
                if plan.changes:
                    raise Unfinished(f"found no way to {plan.changes[0].summary}")
                self._finish(pool, None)
                return
            pool.approved = pool.approved.carrying_out(plan)
            pool.reconciler.executor.run(plan, self._listen, self._interrupted.is_set)
        except NodeyardError as error:
            self._fail(pool, error)
            return
        pool.failing_since = None
        pool.requeue.went_well(plan, self._clock.now())
        # New steps outdate the plan's waits, and the pass that follows at once finds the true ones.
        if plan.waits and not new:
            self._listen(Event("waiting", plan.key, f"waiting for {plan.waits[0].reason}"))

    def _admit(self, pool: PoolAtWork) -> PoolPlan | None:
        """The plan as far as the pool's claim allows it, or None if there is nothing to do in this pass."""
        try:
            admitted = pool.reconciler.claims.admit(pool.plan, pool.reconciler.cluster, self._listen)
        except NodeyardError as error:
            self._fail(pool, error)
            return None
        if admitted:
            pool.plan = admitted
        else:
            pool.requeue.look_in(0, self._clock.now())
        return admitted

    def _announce(self, pool: PoolAtWork) -> None:
        for notice in pool.plan.notices:
            if notice.announced and notice not in pool.shown:
                pool.shown.add(notice)
                self._listen(Event("warning", pool.plan.key, notice.message))

    def _check(self, pool: PoolAtWork, *, new: bool) -> None:
        plan, now = pool.plan, self._clock.now()
        verdict = judge(plan)
        if problem := verdict.blocked or (None if new else verdict.stuck):
            raise problem
        if why := pool.approved.exceeded_by(plan, at_start=False):
            raise Unfinished(
                f"stopped, because {why}; run the command again to see the new plan", reason="NotApproved"
            )
        if now >= self._deadline and (plan.steps or plan.waits):
            what = f"while waiting for {plan.waits[0].reason}" if plan.waits else "with work left"
            raise Unfinished(f"timed out {what}", reason="TimedOut")
        if plan.steps and now - pool.repeating_since > _LAG_PATIENCE:
            raise Unfinished(f"AWS accepts, but does not show, this change: {plan.steps[0].change.summary}")

    def _look_again(self) -> None:
        for reconciler in self._reconcilers:
            if not (pools := [each for each in self._pools.values() if each.reconciler is reconciler]):
                continue
            names = [each.plan.name for each in pools]
            options = partial(self._options_of, reconciler.cluster)
            try:
                plans = {plan.name: plan for plan in reconciler.plan(options, names).pools}
                error = None
            except NodeyardError as failure:
                plans, error = {}, failure
            for each in pools:
                old = each.plan  # A pruned pool leaves the plan with its last resource.
                gone = PoolPlan(cluster=old.cluster, name=old.name, type=old.type, error=error)
                each.plan = replace(plans.get(old.name, gone), qualifier=old.qualifier)

    def _fail(self, pool: PoolAtWork, error: NodeyardError) -> None:
        now = self._clock.now()
        since = pool.failing_since or now
        if isinstance(error, RetryLater) and now - since < _PATIENCE and now < self._deadline:
            pool.failing_since = since
            pool.requeue.step_failed(pool.plan, error, now)
            self._listen(Event("waiting", pool.plan.key, f"trying again: {error}"))
        else:
            self._finish(pool, error)

    def _finish(self, pool: PoolAtWork, error: NodeyardError | None) -> None:
        key = pool.plan.key
        self._outcomes[key] = error
        del self._pools[key]
        pool.reconciler.claims.release(pool.plan.name)
        later = pool.plan.deferral
        done = f"done for now; nodes will be replaced {later.when}" if later else "done"
        self._listen(
            Event("failed", key, str(error), error.reason) if error else Event("finished", key, done)
        )
