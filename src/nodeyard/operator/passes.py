"""A pass: one bulk read and plan for the pools that are due, whose steps then run on their own."""

import contextvars
import logging
import secrets
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace

from nodeyard.engine.events import Event
from nodeyard.engine.lock.pools import is_queued
from nodeyard.engine.reconciler import Reconciler
from nodeyard.errors import NodeyardError, RetryLater
from nodeyard.model.plan import Options, PoolPlan
from nodeyard.operator import requests, telemetry
from nodeyard.operator.pools import TrackedPool
from nodeyard.operator.status import Milestone

log = logging.getLogger(__name__)


class Passes:
    def __init__(
        self, workers: Executor, record: Callable[[str, Milestone], None], on_done: Callable[[], None]
    ) -> None:
        self._workers = workers
        self._record = record
        self._on_done = on_done
        self._awaited: dict[str, str] = {}  # By pool: the wait for its claim that was last reported.

    def run(self, reconciler: Reconciler, pools: Sequence[TrackedPool], *, periodic: bool) -> None:
        """`pools` are all those of the reconciler's cluster that may be worked on."""
        self._pass_if_due(reconciler, pools, periodic=periodic)
        at_work = {pool.view.request.name for pool in pools if _is_at_work(pool)}
        for name in reconciler.claims.pools():
            if name not in at_work:
                self._awaited.pop(name, None)
                self._workers.submit(reconciler.claims.release, name)

    def _pass_if_due(self, reconciler: Reconciler, pools: Sequence[TrackedPool], *, periodic: bool) -> None:
        now = time.monotonic()
        idle = [pool for pool in pools if not pool.busy]
        chosen = [pool for pool in idle if periodic or pool.woken or now >= pool.requeue.batchable_at]
        if not chosen or not (periodic or any(pool.woken or now >= pool.requeue.due_at for pool in idle)):
            return
        for pool in chosen:
            if pool.woken:
                pool.woken, pool.requeue.retry_at = False, 0
            if not pool.view.current or pool.requeue.take_fresh_start(now):
                reconciler.start_afresh(pool.view.request.name)
        with telemetry.span("pass", pass_id=secrets.token_hex(4)), telemetry.PASS_SECONDS.time():
            self._plan(reconciler, chosen, pools)
        telemetry.PASSES.labels("period" if periodic else "pool").inc()

    def _plan(
        self, reconciler: Reconciler, chosen: Sequence[TrackedPool], pools: Sequence[TrackedPool]
    ) -> None:
        began = time.monotonic()
        epochs = {pool: pool.epoch for pool in chosen}
        options = {pool.view.request.name: _options(pool) for pool in chosen}
        try:
            planned = reconciler.plan(
                lambda name: options.get(name, Options(manager="operator")),
                None if len(chosen) == len(pools) else options.keys(),
                rolling_elsewhere=sum(pool.is_rolling for pool in pools if pool not in epochs),
                canaries_elsewhere=[
                    pool.view.request.name for pool in pools if pool not in epochs and pool.awaits_canary
                ],
            )
        except Exception as error:
            if isinstance(error, NodeyardError) or len(chosen) == 1:
                failure = telemetry.as_failure(error)
                for pool in chosen:
                    _could_not_plan(pool, failure)
            else:  # One pool may have hit a bug of ours. Halving finds it, and spares the others.
                self._plan(reconciler, chosen[::2], pools)
                self._plan(reconciler, chosen[1::2], pools)
            return
        plans = {plan.name: plan for plan in planned.pools}
        for pool, epoch in epochs.items():
            if pool.epoch is epoch:
                self._take(reconciler, pool, plans[pool.view.request.name], began, epoch)

    def _take(
        self, reconciler: Reconciler, pool: TrackedPool, plan: PoolPlan, began: float, epoch: object
    ) -> None:
        if plan.error:
            _could_not_plan(pool, plan.error)
            return
        now = time.monotonic()
        plan = requests.within_consent(pool.view.request, plan)
        if any(each.reason == "NeedsConsent" for each in plan.refusals):
            # The annotation approves this plan's hash, so plan again with that consent.
            pool.view = replace(pool.view, plan=plan, current=False)
            pool.wake()
            return
        pool.view = replace(pool.view, plan=plan, planned_at=began, plan_error=None, current=True)
        if plan.refusals:
            pool.requeue.could_not_plan(now)
        elif not plan.steps:
            pool.view = replace(pool.view, step_error=None)
            pool.requeue.went_well(plan, now)
        elif now >= pool.requeue.retry_at:
            pool.busy = True
            self._workers.submit(contextvars.copy_context().run, self._work, reconciler, pool, plan, epoch)

    def _work(self, reconciler: Reconciler, pool: TrackedPool, plan: PoolPlan, epoch: object) -> None:
        with telemetry.span("steps", pool=plan.name):
            try:
                if not self._is_admitted(reconciler, pool, plan):
                    return
                with pool.writing:
                    reconciler.executor.run(
                        plan, lambda event: self._tell(plan.name, event), lambda: pool.epoch is not epoch
                    )
                pool.view = replace(pool.view, step_error=None)
                pool.requeue.went_well(plan, time.monotonic())
            except Exception as error:
                failure = telemetry.as_failure(error)
                if failure.reason == "Stopped":
                    pool.requeue.look_in(0, time.monotonic())
                else:
                    _report(failure)
                    pool.view = replace(pool.view, step_error=failure)
                    pool.requeue.step_failed(plan, failure, time.monotonic())
            finally:
                pool.busy = False
                self._on_done()

    def _is_admitted(self, reconciler: Reconciler, pool: TrackedPool, plan: PoolPlan) -> bool:
        """Whether the plan was made under the pool's claim. If not, another pass is scheduled."""
        admitted = reconciler.claims.admit(
            plan, reconciler.cluster, lambda event: self._tell(plan.name, event)
        )
        if admitted is None:
            pool.requeue.look_in(0, time.monotonic())
        elif not admitted.steps:
            pool.view = replace(pool.view, plan=admitted, step_error=None)
            pool.requeue.look_in(admitted.waits[0].seconds, time.monotonic())
            if self._awaited.get(plan.name) != (reason := admitted.waits[0].reason):
                self._awaited[plan.name] = reason
                self._record(plan.name, Milestone("AnotherWriter", f"waiting for {reason}"))
        return bool(admitted and admitted.steps)

    def _tell(self, pool: str, event: Event) -> None:
        if event.milestone == "FellBack":
            telemetry.FALLBACKS.labels(pool).inc()
        if event.milestone:
            self._record(pool, Milestone(event.milestone, event.text))
        else:
            log.log(logging.WARNING if event.kind == "warning" else logging.INFO, "%s", event.text)


def _is_at_work(pool: TrackedPool) -> bool:
    """Whether it needs its claim. It keeps that between the steps of a rollout, but not while it is stuck."""
    plan = pool.view.plan
    if pool.busy or not plan or not isinstance(pool.view.plan_error, RetryLater | None) or plan.refusals:
        return pool.busy
    return bool(plan.steps or (plan.waits and not plan.stalled and not is_queued(plan)))


def _options(pool: TrackedPool) -> Options:
    view, request = pool.view, pool.view.request
    needed = requests.consent_needed(request, view.plan) if view.plan else None
    return Options(
        manager="operator",
        task=request.task,
        allow_undrained=needed is not None and needed == request.approved,
        written=pool.asked.written,
        successors=pool.successors,
    )


def _could_not_plan(pool: TrackedPool, error: NodeyardError) -> None:
    with telemetry.about(pool=pool.view.request.name):
        _report(error)
    pool.could_not_plan(error, time.monotonic())


def _report(error: NodeyardError) -> None:
    log.warning("%s", error)
    telemetry.FAILURES.labels(error.reason).inc()
