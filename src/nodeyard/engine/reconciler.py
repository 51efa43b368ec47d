"""One cluster's passes, and the little that a process remembers between them. None of it has to survive."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from nodeyard.engine.environment import Environment
from nodeyard.engine.executor import Executor
from nodeyard.engine.lock.pools import PoolClaims
from nodeyard.engine.observer import Observer
from nodeyard.engine.shortages import Shortages
from nodeyard.model.memory import Memory, Timer
from nodeyard.model.plan import ClusterPlan, Options, PoolPlan
from nodeyard.planning.cluster import plan_cluster
from nodeyard.spec import Cluster, Pool


class Reconciler:
    def __init__(
        self, cluster: Cluster, environment: Environment, shortages: Shortages | None = None
    ) -> None:
        self.cluster = cluster
        """May be replaced between passes, by a spec with the same name, Region and account."""
        self.observer = Observer(cluster, environment)
        self.shortages = shortages or Shortages(environment.clock, environment.threads)
        self.claims = PoolClaims(self.observer.aws, environment, cluster.name)
        self.executor = Executor(self.observer, environment, self.shortages, self.claims)
        self._memory: dict[str, Memory] = {}
        self._stopgap_memory: dict[str, Memory] = {}

    def plan(
        self,
        options: Callable[[str], Options],
        only: Collection[str] | None = None,
        *,
        rolling_elsewhere: int = 0,
        canaries_elsewhere: Collection[str] = (),
        is_awaited: Callable[[str], bool] = lambda _: True,
    ) -> ClusterPlan:
        """Look and plan, and change nothing. Calls may overlap.

        `rolling_elsewhere` and `canaries_elsewhere` are about the pools outside `only`. Nothing is remembered
        of a pool for which `is_awaited` is false by then.
        """
        if only is None and self.cluster.narrowed:
            only = [pool.name for pool in self.cluster.pools]
        pruning = only is not None and not {pool.name for pool in self.cluster.pools}.issuperset(only)
        # Pruning depends on how all the other pools are.
        read = None if pruning or only is None else self.with_earlier(only)
        self.executor.begin_pass()
        number = self.executor.decisions.begin_read()
        snapshot = replace(
            self.observer.snapshot(read),
            memory=dict(self._memory),
            ledgers=dict(self.executor.ledgers),
            shortages=self.shortages.known(),
            number=number,
        )
        plan = plan_cluster(
            self.cluster, snapshot, options, self.observer.answer, only, rolling_elsewhere, canaries_elsewhere
        )
        for pool in (each for each in plan.pools if is_awaited(each.name)):
            self._memory[pool.name] = pool.memory
            if not (pool.error or pool.refusals):
                self._stopgap_memory.pop(pool.name, None)
            if pool.settled:
                self.executor.forget(pool.name)
        return plan

    def with_earlier(self, names: Collection[str]) -> set[str]:
        """These pools, those that they come after or share pending pods with, and any earlier names."""
        pools = [each for each in self.cluster.pools if each.name in names]
        if any(each.spec.autoscale for each in pools):
            pools += (each for each in self.cluster.pools if each.spec.autoscale)
        return {*names, *(name for pool in pools for each in (pool, *pool.earlier) for name in each.names)}

    def plan_stopgaps(self, pools: Sequence[Pool], options: Options) -> tuple[PoolPlan, ...]:
        """Plan only the replacement of lost and interrupted nodes, for pools that `plan` cannot serve."""
        cluster = replace(self.cluster, pools=tuple(pools), narrowed=True)
        snapshot = replace(
            self.observer.snapshot([pool.name for pool in pools]),
            memory=dict(self._stopgap_memory),
            ledgers=dict(self.executor.ledgers),
        )
        plan = plan_cluster(
            cluster, snapshot, lambda _: replace(options, task="stopgap"), self.observer.answer
        )
        self._stopgap_memory |= {pool.name: pool.memory for pool in plan.pools}
        return plan.pools

    def start_afresh(self, pool: str | None = None) -> None:
        """Do as a new process would: restart the time-outs, and try a failed EKS update again."""
        for name in [pool] if pool else list(self._memory):
            if (old := self._memory.pop(name, None)) and old.joined:
                # When a Node was deleted is no time-out, and nothing but this process knows it.
                deleted = {key: at for key, at in old.started.items() if key[0] is Timer.UNHEALTHY}
                self._memory[name] = Memory(joined=old.joined, started=deleted)
            self._stopgap_memory.pop(name, None)
            self.executor.forget(name)
