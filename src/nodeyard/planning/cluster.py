"""The plan for a cluster: its pools, and the order in which they replace and remove nodes."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial

from nodeyard.errors import NodeyardError, RetryLater
from nodeyard.model.disruption import OtherPools, Phase, Turn
from nodeyard.model.growth import Share
from nodeyard.model.memory import Memory
from nodeyard.model.plan import ClusterPlan, Notice, Options, PoolPlan
from nodeyard.model.questions import Nodes, WholeCluster
from nodeyard.model.snapshot import Answering, Snapshot, evaluate
from nodeyard.model.words import count, some
from nodeyard.planning import health, running_releases, tagging
from nodeyard.planning.autoscale.decision import decide
from nodeyard.planning.disruption.across_pools import failed_changes
from nodeyard.planning.disruption.consolidation import underuse
from nodeyard.planning.draft import Draft
from nodeyard.planning.pool import plan_pool
from nodeyard.spec import Cluster, Pool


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

    plans = _Plans(cluster, pools, snapshot, options, answer)
    plans.plan_alone(chosen)
    plans.share_pending_pods()
    plans.give_turns(rolling_elsewhere, canaries_elsewhere)
    plans.follow_retries()
    plans.follow_earlier_pools()
    plans.prune_last([name for name in chosen if name in pruned])

    notices = []
    if everything := bool(pruned) and set(_existing(snapshot)) == set(pruned):
        message = f"this prunes EVERY pool that cluster {cluster.name} has now: {some(pruned)}"
        notices.append(Notice(message, warning=True))
    if left := [name for name in orphans if name not in pruned and options(name).task == "apply"]:
        notices.append(
            Notice(f"in AWS but not in the spec: pool {some(left)}; --prune drains and removes such pools")
        )
    planned = tuple(plans.by_name[name] for name in chosen)
    return ClusterPlan(cluster.name, cluster.region, snapshot.account, planned, tuple(notices), everything)


class _Plans:
    """Each pool's plan. A pool is planned again whenever another's plan tells it something."""

    def __init__(
        self,
        cluster: Cluster,
        pools: Mapping[str, Pool | None],
        snapshot: Snapshot,
        options: Callable[[str], Options],
        answer: Answering,
    ) -> None:
        self._cluster = cluster
        self._pools = pools
        self._snapshot = snapshot
        self._options = options
        self._answer = answer
        self._others = OtherPools()
        self._shares: dict[str, Share] = {}
        self.by_name: dict[str, PoolPlan] = {}

    def plan_alone(self, names: Collection[str]) -> None:
        """A hold that one of them lifts in this pass no longer holds the others back."""
        self._replan(names, self._others)
        lifting = frozenset(name for name, plan in self.by_name.items() if _lifts_hold(plan, self._snapshot))
        if lifting:
            self._others = replace(self._others, not_held=lifting)
            self._replan(names, self._others)

    def share_pending_pods(self) -> None:
        plans = self.by_name
        if not any(each.growth for each in plans.values()):
            return
        peers = [each.name for each in self._cluster.pools if each.spec.autoscale]
        unchosen = self._plan([name for name in peers if name not in plans], self._others)
        self._shares = _share_pods(plans | unchosen, peers, self._snapshot)
        self._replan([name for name in plans if self._shares.get(name, Share()) != Share()], self._others)

    def give_turns(self, rolling_elsewhere: int, canaries_elsewhere: Collection[str]) -> None:
        """An update that cannot be backed out waits for the other pools' canaries, even in its turn."""
        plans = self.by_name
        turns = max(0, self._cluster.spec.max_concurrent_rollouts - rolling_elsewhere)
        waiting = _queue(plans.values(), self._snapshot)[turns:]
        if canaries := sorted({*canaries_elsewhere, *(name for name in plans if plans[name].awaits_canary)}):
            last = [name for name, plan in plans.items() if plan.irreversible and name not in waiting]
            self._replan(last, replace(self._others, canaries=tuple(canaries)), turn_is_free=False)
        self._replan(waiting, self._others, turn_is_free=False)

    def follow_retries(self) -> None:
        """A pool that is held back goes on in the run that mends the failed one. It needs no turn until then.

        The operator needs no approval, so its pools simply wait for a later pass.
        """
        plans = self.by_name
        retrying = frozenset(name for name, plan in plans.items() if _is_retrying(plan, self._snapshot))
        followers = [
            name
            for name, plan in plans.items()
            if plan.held_back_by in retrying and _can_wait(plan) and self._options(name).manager == "cli"
        ]
        self._replan(followers, replace(self._others, retrying=retrying), turn_is_free=False)

    def follow_earlier_pools(self) -> None:
        """With no soak to wait out, a pool follows in the same run. It needs no turn until then."""
        plans = self.by_name
        planned = (pool for pool in self._cluster.pools if pool.name in plans)
        followers = [pool for pool in planned if _may_follow(pool, self._options(pool.name))]
        rolling = {name for name, plan in plans.items() if _is_rolling(plan)}
        while due := [pool for pool in followers if rolling.intersection(pool.spec.rollout.after)]:
            followers = [pool for pool in followers if pool not in due]
            waiting = [pool.name for pool in due if pool.name not in rolling]
            self._replan(waiting, replace(self._others, rolling=frozenset(rolling)), turn_is_free=False)
            rolling |= {name for name in waiting if _is_rolling(plans[name])}

    def prune_last(self, pruned: Collection[str]) -> None:
        """A pruned pool keeps its nodes until the pools that stay have theirs."""
        cluster, plans = self._cluster, self.by_name
        if leaving := [name for name in pruned if plans[name].nodes]:
            unchosen = [pool.name for pool in cluster.pools if pool.name not in plans]
            self._replan(leaving, _short_pools(cluster, plans, self._plan(unchosen, self._others)))

    def _replan(self, names: Collection[str], others: OtherPools, *, turn_is_free: bool = True) -> None:
        self.by_name.update(self._plan(names, others, turn_is_free=turn_is_free))

    def _plan(
        self, names: Collection[str], others: OtherPools, *, turn_is_free: bool = True
    ) -> dict[str, PoolPlan]:
        def plan(name: str, snapshot: Snapshot) -> PoolPlan:
            options, share = self._options(name), self._shares.get(name)
            draft = Draft(
                self._cluster, name, snapshot, options, turn_is_free=turn_is_free, others=others, share=share
            )
            return _finished(draft, self._pools[name])

        reads = [partial(plan, name) for name in names]
        planned, self._snapshot = evaluate(self._snapshot, self._answer, reads)
        return dict(zip(names, planned, strict=True))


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


def _is_at_work(plan: PoolPlan) -> bool:
    return isinstance(plan.error, RetryLater) or bool(plan.steps or (plan.waits and not plan.stalled))


def _is_retrying(plan: PoolPlan, snapshot: Snapshot) -> bool:
    """One that is held back itself does not count, or two pools could wait for each other."""
    failed = any(own.stored.failed for own in snapshot.pool(plan.name).templates)
    return failed and _is_at_work(plan) and not plan.held_back_by


def _can_wait(plan: PoolPlan) -> bool:
    """Scaling and other work on nodes never wait for another pool's failure to be mended."""
    on_nodes = any(each.nodes or each.subject in ("size", "machines") for each in plan.changes)
    return not (on_nodes or plan.waits) and plan.turn is Turn.NOT_NEEDED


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
        usable = sum(node.ready and not node.marked_for_removal for node in plan.nodes)
        if usable < wanted:
            short.append(f"{pool.name} ({usable} of {count(wanted, 'node')} usable)")
            for_good |= pool.name in finished or not _is_at_work(plan)
    return OtherPools(short=tuple(short), short_for_good=for_good)


def _orphans(cluster: Cluster, snapshot: Snapshot) -> list[str]:
    declared = cluster.declared | {name for pool in cluster.pools for name in pool.names}
    return sorted(name for name in _existing(snapshot) if name not in declared)


def _existing(snapshot: Snapshot) -> list[str]:
    return [name for name, state in snapshot.pools.items() if state.exists]


def _finished(draft: Draft, pool: Pool | None) -> PoolPlan:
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
