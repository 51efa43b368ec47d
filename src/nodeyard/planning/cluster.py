"""The plan for a cluster: its pools, and the order in which they replace and remove nodes."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from nodeyard.errors import NodeyardError, RetryLater
from nodeyard.model.disruption import OtherPools, Phase, Turn
from nodeyard.model.growth import Share
from nodeyard.model.memory import Memory
from nodeyard.model.plan import ClusterPlan, Notice, Options, PoolPlan
from nodeyard.model.questions import Nodes, Question, WholeCluster
from nodeyard.model.snapshot import Snapshot, Unanswered
from nodeyard.model.words import count, some
from nodeyard.planning import health, running_releases, tagging
from nodeyard.planning.autoscale.decision import decide
from nodeyard.planning.disruption.across_pools import failed_changes
from nodeyard.planning.disruption.consolidation import underuse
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
    canaries_elsewhere: Collection[str] = (),
) -> ClusterPlan:
    """`options` are each pool's, by its name. `only` narrows the plan to some pools.

    Each pool is first planned as if it were alone. Those that depend on another are then planned again.
    """
    pools: dict[str, Pool | None] = {pool.name: pool for pool in cluster.pools}
    orphans = [] if cluster.narrowed else _orphans(cluster, snapshot)
    pruned = [name for name in orphans if options(name).prune]
    surveyed = [name for name in orphans if options(name).task == "survey"]
    pools |= dict.fromkeys(pruned + surveyed)
    chosen = [name for name in pools if only is None or name in only]

    shares: dict[str, Share] = {}

    def plan_all(
        names: Collection[str], others: OtherPools, *, turn_is_free: bool = True
    ) -> dict[str, PoolPlan]:
        """Plan each pool until it lacks an answer, fetch all that they lack together, and go round again."""
        nonlocal snapshot
        planned: dict[str, PoolPlan] = {}
        while unplanned := [name for name in names if name not in planned]:
            lacking: set[Question[Any]] = set()
            for name in unplanned:
                draft = Draft(
                    cluster,
                    name,
                    snapshot,
                    options(name),
                    turn_is_free=turn_is_free,
                    others=others,
                    share=shares.get(name),
                )
                try:
                    planned[name] = _plan(draft, pools[name])
                except Unanswered as unanswered:
                    lacking.update(unanswered.questions)
            snapshot = answer(snapshot, lacking) if lacking else snapshot
        return planned

    others = OtherPools()
    plans = plan_all(chosen, others)
    if lifting := frozenset(name for name, plan in plans.items() if _lifts_hold(plan, snapshot)):
        others = replace(others, not_held=lifting)
        plans = plan_all(chosen, others)

    if any(each.growth for each in plans.values()):
        peers = [each.name for each in cluster.pools if each.spec.autoscale]
        shares = _share_pods(
            plans | plan_all([each for each in peers if each not in plans], others), peers, snapshot
        )
        plans |= plan_all([name for name in plans if shares.get(name, Share()) != Share()], others)

    turns = max(0, cluster.spec.max_concurrent_rollouts - rolling_elsewhere)
    waiting = _queue(plans.values(), snapshot)[turns:]
    if canaries := sorted({*canaries_elsewhere, *(name for name in plans if plans[name].awaits_canary)}):
        last = [name for name, plan in plans.items() if plan.irreversible and name not in waiting]
        plans |= plan_all(last, replace(others, canaries=tuple(canaries)), turn_is_free=False)
    plans |= plan_all(waiting, others, turn_is_free=False)

    # With no soak to wait out, a pool follows in the same run. It needs no turn until then.
    followers = [
        pool for pool in cluster.pools if pool.name in plans and _may_follow(pool, options(pool.name))
    ]
    rolling = {name for name, plan in plans.items() if _is_rolling(plan)}
    while due := [pool for pool in followers if rolling.intersection(pool.spec.rollout.after)]:
        followers = [pool for pool in followers if pool not in due]
        waiting = [pool.name for pool in due if pool.name not in rolling]
        plans |= plan_all(waiting, replace(others, rolling=frozenset(rolling)), turn_is_free=False)
        rolling |= {name for name in waiting if _is_rolling(plans[name])}

    if leaving := [name for name in chosen if name in pruned and plans[name].nodes]:
        finished = plan_all([pool.name for pool in cluster.pools if pool.name not in plans], others)
        plans |= plan_all(leaving, _short_pools(cluster, plans, finished))

    notices = []
    if everything := bool(pruned) and set(_existing(snapshot)) == set(pruned):
        message = f"this prunes EVERY pool that cluster {cluster.name} has now: {some(pruned)}"
        notices.append(Notice(message, warning=True))
    if left := [name for name in orphans if name not in pruned and options(name).task == "apply"]:
        notices.append(
            Notice(f"in AWS but not in the spec: pool {some(left)}; --prune drains and removes such pools")
        )
    planned = tuple(plans[name] for name in chosen)
    return ClusterPlan(cluster.name, cluster.region, snapshot.account, planned, tuple(notices), everything)


def _share_pods(plans: Mapping[str, PoolPlan], autoscaled: list[str], snapshot: Snapshot) -> dict[str, Share]:
    able = {name: plan.growth for name, plan in plans.items() if plan.growth and not plan.refusals}
    unplanned = [name for name in autoscaled if name not in able]
    view, nodes = snapshot.ask(WholeCluster()), snapshot.answers.get(Nodes())
    if isinstance(nodes, Mapping):
        view = underuse.with_nodes_given_back(view, nodes.values())
    return decide(view, list(able.values()), snapshot, unplanned)


def _may_follow(pool: Pool, options: Options) -> bool:
    """The operator needs no approval, so its pools simply wait for a later pass."""
    rollout = pool.spec.rollout
    return bool(rollout.after) and not rollout.soak.seconds and options.manager == "cli"


def _is_rolling(plan: PoolPlan) -> bool:
    return plan.turn is not Turn.NOT_NEEDED and not plan.stalled and plan.phase is not Phase.HELD


def _lifts_hold(plan: PoolPlan, snapshot: Snapshot) -> bool:
    holds = (own.stored.hold for own in snapshot.pool(plan.name).templates)
    held = any(hold and hold.after_canary for hold in holds)
    forgets = any((each.verb, each.subject) == ("remove", failed_changes.SUBJECT) for each in plan.changes)
    return (forgets or (held and plan.phase not in (None, Phase.HELD))) and not plan.refusals


def _queue(plans: Iterable[PoolPlan], snapshot: Snapshot) -> list[str]:
    """The pools that need a turn, in the order in which they get one."""
    queue = sorted(
        (plan for plan in plans if plan.turn is not Turn.NOT_NEEDED and not plan.stalled),
        key=lambda plan: (
            plan.irreversible,
            not snapshot.memory.get(plan.name, Memory()).has_turn,
            plan.turn is not Turn.TO_CONTINUE,
            plan.name,
        ),
    )
    return [plan.name for plan in queue]


def _short_pools(
    cluster: Cluster, going: Mapping[str, PoolPlan], finished: Mapping[str, PoolPlan]
) -> OtherPools:
    """The pools that pruning waits for. A rerun cannot tell which ones the first run grew, so all count.

    What an autoscaler has added is left out, since no apply asked for it.
    """
    short, for_good = [], False
    for pool in cluster.pools:
        plan, size = going.get(pool.name) or finished[pool.name], pool.spec.size
        wanted = size.min if size.desired is None else size.desired
        passing = isinstance(plan.error, RetryLater)
        usable = sum(node.ready and not node.marked_for_removal for node in plan.nodes)
        if usable < wanted:
            short.append(f"{pool.name} ({usable} of {count(wanted, 'node')} usable)")
            at_work = passing or bool(plan.steps or (plan.waits and not plan.stalled))
            for_good |= pool.name in finished or not at_work
    return OtherPools(short=tuple(short), short_for_good=for_good)


def _orphans(cluster: Cluster, snapshot: Snapshot) -> list[str]:
    declared = cluster.declared | {name for pool in cluster.pools for name in pool.names}
    return sorted(name for name in _existing(snapshot) if name not in declared)


def _existing(snapshot: Snapshot) -> list[str]:
    return [name for name, state in snapshot.pools.items() if state.exists]


def _plan(draft: Draft, pool: Pool | None) -> PoolPlan:
    pool_type = pool.type if pool else draft.state.type
    try:
        plan_pool(draft, pool)
    except NodeyardError as error:
        plan = health.in_error(draft, pool, error)
    else:
        plan = draft.finish(pool_type)
    hold = next((own.stored.hold for own in draft.state.templates if own.stored.hold), None)
    if draft.options.releases:
        plan = running_releases.added_to(plan, draft)
    bounds = (pool.spec.size.min, pool.spec.size.max) if pool else draft.bounds
    return replace(plan, bounds=bounds, manager=tagging.manager(draft), hold=hold)
