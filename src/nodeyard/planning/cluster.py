"""The plan for a cluster: its pools, and the limit on how many of them replace nodes at once."""

from collections.abc import Callable, Collection
from typing import Any

from nodeyard.errors import NodeyardError
from nodeyard.model.disruption import Turn
from nodeyard.model.memory import Memory
from nodeyard.model.plan import ClusterPlan, Notice, Options, PoolPlan
from nodeyard.model.questions import Question
from nodeyard.model.snapshot import Snapshot, Unanswered
from nodeyard.model.words import some
from nodeyard.planning.draft import Draft
from nodeyard.planning.pool import plan_pool
from nodeyard.spec import Cluster, Pool

Answering = Callable[[Snapshot, set[Question[Any]]], Snapshot]
"""Gives the snapshot again, with these questions answered."""


def plan_cluster(
    cluster: Cluster,
    snapshot: Snapshot,
    options: Callable[[str], Options],
    answer: Answering,
    only: Collection[str] | None = None,
    rolling_elsewhere: int = 0,
) -> ClusterPlan:
    """`options` are each pool's, by its name. `only` narrows the plan to some pools."""
    pools: dict[str, Pool | None] = {pool.name: pool for pool in cluster.pools}
    orphans = [] if cluster.narrowed else _orphans(cluster, snapshot)
    pools |= {name: None for name in orphans if options(name).prune}
    pools = {name: pool for name, pool in pools.items() if only is None or name in only}

    def plan_all(names: Collection[str], *, turn_is_free: bool) -> dict[str, PoolPlan]:
        """Plan each pool until it lacks an answer, fetch all that they lack together, and go round again."""
        nonlocal snapshot
        planned: dict[str, PoolPlan] = {}
        while unplanned := [name for name in names if name not in planned]:
            lacking: set[Question[Any]] = set()
            for name in unplanned:
                try:
                    planned[name] = _plan(
                        Draft(cluster, name, snapshot, options(name), turn_is_free=turn_is_free), pools[name]
                    )
                except Unanswered as unanswered:
                    lacking.update(unanswered.questions)
            snapshot = answer(snapshot, lacking) if lacking else snapshot
        return planned

    plans = plan_all(pools, turn_is_free=True)
    queue = sorted(
        (plan for plan in plans.values() if plan.turn is not Turn.NOT_NEEDED and not plan.stuck),
        key=lambda plan: (
            not snapshot.memory.get(plan.name, Memory()).has_turn,
            plan.turn is not Turn.TO_CONTINUE,
            plan.name,
        ),
    )
    turns = max(0, cluster.spec.max_concurrent_rollouts - rolling_elsewhere)
    plans |= plan_all([plan.name for plan in queue[turns:]], turn_is_free=False)

    notices = []
    if left := [name for name in orphans if not options(name).prune and options(name).task == "apply"]:
        notices.append(
            Notice(f"in AWS but not in the spec: pool {some(left)}; --prune drains and removes such pools")
        )
    return ClusterPlan(
        cluster.name, cluster.region, snapshot.account, tuple(plans[name] for name in pools), tuple(notices)
    )


def _orphans(cluster: Cluster, snapshot: Snapshot) -> list[str]:
    declared = cluster.declared | {pool.name for pool in cluster.pools}
    return sorted(
        name
        for name, state in snapshot.pools.items()
        if name not in declared and (state.templates or state.groups)
    )


def _plan(draft: Draft, pool: Pool | None) -> PoolPlan:
    pool_type = pool.type if pool else draft.state.type
    try:
        plan_pool(draft, pool)
    except NodeyardError as error:
        return PoolPlan(
            cluster=draft.cluster.name, name=draft.name, type=pool_type, error=error, memory=draft.remembered
        )
    return draft.finish(pool_type)
