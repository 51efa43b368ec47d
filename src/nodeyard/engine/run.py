"""A command's run: one plan for all its clusters, and the start of the work that was approved."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from nodeyard.engine import costs, fit, names
from nodeyard.engine.approval import Approval, Approved
from nodeyard.engine.control import take_unclaimed
from nodeyard.engine.convergence import Convergence, PoolAtWork
from nodeyard.engine.environment import Environment
from nodeyard.engine.events import Listener
from nodeyard.engine.reconciler import Reconciler
from nodeyard.engine.shortages import Shortages
from nodeyard.errors import (
    CredentialsError,
    NodeyardError,
    Problem,
    Refused,
    SpecError,
)
from nodeyard.model.plan import ClusterPlan, Options, Plan, PoolPlan
from nodeyard.model.verdict import judge
from nodeyard.planning.disruption import abort
from nodeyard.spec import Cluster, Spec


@dataclass(frozen=True)
class Result:
    """How each pool ended, by its key: with an error, or with None."""

    outcomes: dict[str, NodeyardError | None]

    @property
    def errors(self) -> dict[str, NodeyardError]:
        return {key: error for key, error in self.outcomes.items() if error}

    @property
    def problems(self) -> list[Problem]:
        """What AWS has shown to be wrong with the spec, in all its pools."""
        errors = (error for error in self.errors.values() if isinstance(error, SpecError))
        return Problem.once_each(problem for error in errors for problem in error.problems)

    @property
    def exit_status(self) -> int:
        statuses = {error.exit_status for error in self.errors.values()}
        return next((status for status in (2, 1, 4) if status in statuses), 0)


class Run:
    def __init__(
        self, spec: Spec, options: Options, environment: Environment, paused: Collection[str] = ()
    ) -> None:
        """`paused` are the pools whose WorkerPool has the annotation that pauses its rollouts."""
        self.options = replace(options, began_at=environment.clock.now())
        self.clock = environment.clock
        self.threads = environment.threads
        self._environment = environment
        # These go by a TargetCluster's own name, since clusters in two Regions may share a name in EKS.
        self._clusters = {each.resource_name: each for each in spec.clusters}
        self._reconcilers: dict[str, Reconciler] = {}
        self._unreached: dict[str, NodeyardError] = {}
        self._own_options: dict[tuple[str, str], Options] = {}
        shortages: dict[object, Shortages] = {}
        for cluster in spec.clusters:
            place = (cluster.region, cluster.spec.assume_role_arn)
            for pool in paused:
                self.amend(cluster, pool, paused=True)
            shared = shortages.setdefault(place, Shortages(self.clock, self.threads))
            with self._on_its_own(cluster):
                self._reconcilers[cluster.resource_name] = Reconciler(cluster, environment, shared)

    @property
    def reconcilers(self) -> list[Reconciler]:
        return [each for name, each in self._reconcilers.items() if name not in self._unreached]

    def options_of(self, cluster: Cluster, pool: str) -> Options:
        return self._own_options.get((cluster.resource_name, pool), self.options)

    def amend(self, cluster: Cluster, pool: str, **options: Any) -> None:
        """Set options for one pool, from its next plan on."""
        self._own_options[cluster.resource_name, pool] = replace(self.options_of(cluster, pool), **options)

    def plan(self) -> Plan:
        """A pool that cannot be planned carries its error, so that the others can go on."""
        planned = {}
        for reconciler in self.reconcilers:
            reconciler.start_afresh()  # Time spent at a prompt must not count against a time-out.
            with self._on_its_own(reconciler.cluster):
                options = partial(self.options_of, reconciler.cluster)
                planned[reconciler.cluster.resource_name] = reconciler.plan(options)
        clusters = {
            name: planned.get(name) or _in_error(each, self._unreached[name])
            for name, each in self._clusters.items()
        }
        return Plan(_with_unique_keys(clusters), self.options)

    def plan_to_show(self, plan_of: "Callable[[Run], Plan]" = plan) -> Plan:
        """The plan with what a pass does without: its cost, the pods that would have no node, and names."""
        with ExitStack() as stack:
            for each in self.reconcilers:
                stack.enter_context(each.observer.kubernetes.listing_pods_once())
            return self.with_names(self.with_fit(self.with_costs(plan_of(self))))

    def with_names(self, plan: Plan) -> Plan:
        clusters = (
            cluster if name in self._unreached else names.named(self._reconcilers[name].observer, cluster)
            for name, cluster in zip(self._clusters, plan.clusters, strict=True)
        )
        return replace(plan, clusters=tuple(clusters))

    def with_fit(self, plan: Plan) -> Plan:
        clusters = (
            cluster
            if name in self._unreached
            else fit.checked(self._reconcilers[name], cluster, self.options)
            for name, cluster in zip(self._clusters, plan.clusters, strict=True)
        )
        return replace(plan, clusters=tuple(clusters))

    def with_costs(self, plan: Plan, *, forecast: bool = True) -> Plan:
        """The plan with what its pools cost now and, with `forecast`, what they would cost after it.

        A plan that changes nothing has no forecast, and neither has one that only lets a pool go.
        """
        if forecast and (not plan.changes or self.options.task == "detach"):
            return plan
        clusters = (
            cluster
            if name in self._unreached
            else costs.priced(self._reconcilers[name].observer, cluster, forecast=forecast)
            for name, cluster in zip(self._clusters, plan.clusters, strict=True)
        )
        return replace(plan, clusters=tuple(clusters))

    @contextmanager
    def _on_its_own(self, cluster: Cluster) -> Iterator[None]:
        """A cluster that cannot be read is left out of the run, and its pools carry the error."""
        try:
            yield
        except CredentialsError:
            raise  # They may be wrong for the other clusters too, whose specs need not name an account.
        except NodeyardError as error:
            if len(self._clusters) == 1 or not cluster.pools:
                raise
            self._unreached[cluster.resource_name] = error

    def apply(
        self,
        plan: Plan,
        approval: Approval,
        listen: Listener = lambda _: None,
        timeout: float | None = None,
        watch: Callable[[PoolPlan], None] = lambda _: None,
    ) -> Result:
        """`plan` must be fresh. Nothing is written if it goes beyond `approval`.

        `watch` is shown each unfinished pool's plan on every pass.
        """
        clusters = dict(zip(self._clusters, plan.clusters, strict=True))
        pools = [
            PoolAtWork(
                reconciler,
                pool,
                approval.get(pool.key, Approved(pool.goal, ())).beginning_with(
                    pool, self.clock.now(), reconciler.cluster
                ),
                shown=set(pool.notices),
            )
            for reconciler in self.reconcilers
            for pool in clusters[reconciler.cluster.resource_name].pools
        ]
        beyond = (
            f"{each.plan.key}: {why}"
            for each in pools
            if (why := each.approved.exceeded_by(each.plan, at_start=True))
        )
        if lines := list(beyond):
            raise Refused(
                "\n".join(["the work goes beyond the approved plan, so nothing was changed", *lines]),
                reason="NotApproved",
            )
        for each in pools:
            if each.plan.deferral and not each.approved.has_rollout:
                self.amend(each.reconciler.cluster, each.plan.name, began_deferred=True)
        for each in pools:  # The run that has to see an abort may be holding the claim.
            steps = [step for step in each.plan.steps if step.change.subject == abort.SUBJECT]
            take_unclaimed(each.reconciler, steps)
        due = [each for each in pools if not each.plan.settled or judge(each.plan).failure]
        unreached = {pool.key: pool.error for name in self._unreached for pool in clusters[name].pools}
        convergence = Convergence(
            due, self.reconcilers, self.options_of, self._environment, listen, timeout, watch
        )
        outcomes = convergence.run() | unreached
        return Result(dict(sorted(outcomes.items())))


def _in_error(cluster: Cluster, error: NodeyardError) -> ClusterPlan:
    pools = (
        PoolPlan(cluster=cluster.name, name=each.name, type=each.type, error=error) for each in cluster.pools
    )
    return ClusterPlan(cluster.name, cluster.region, cluster.spec.account_id or "unknown", tuple(pools))


def _with_unique_keys(clusters: Mapping[str, ClusterPlan]) -> tuple[ClusterPlan, ...]:
    """Approvals and outcomes go by key, so of two pools with one key, one would hide the other."""
    uses = Counter(pool.key for cluster in clusters.values() for pool in cluster.pools)

    def qualified(name: str, cluster: ClusterPlan) -> ClusterPlan:
        pools = (replace(pool, qualifier=name) if uses[pool.key] > 1 else pool for pool in cluster.pools)
        return replace(cluster, pools=tuple(pools))

    return tuple(qualified(name, cluster) for name, cluster in clusters.items())
