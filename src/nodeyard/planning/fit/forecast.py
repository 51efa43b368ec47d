"""Which pods would have no node once a plan is carried out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from nodeyard.model.plan import ClusterPlan, Notice, PoolPlan
from nodeyard.model.scheduling import ClusterView, NodeShape, PodShape, ShapedPod
from nodeyard.model.words import count, some
from nodeyard.planning import growth
from nodeyard.planning.fit.successors import Successors
from nodeyard.scheduling import moving
from nodeyard.scheduling.cluster import Cluster
from nodeyard.scheduling.moving import Headroom
from nodeyard.scheduling.offers import Offers
from nodeyard.spec import Cluster as ClusterSpec

_MOST_NAMED = 10


def moves_pods(plan: ClusterPlan) -> bool:
    return any(change.pods for pool in plan.pools for change in pool.changes)


def unchecked(plan: ClusterPlan, why: str | None = None) -> ClusterPlan:
    """Pools that lose nodes get no count, which must not pass for none."""
    pools = (replace(pool, pods_unplaced=None) if _leaving(pool) else pool for pool in plan.pools)
    notices = [Notice(f"whether the pods fit on other nodes was not checked: {why}")] if why else []
    return replace(plan, pools=tuple(pools), notices=(*plan.notices, *notices))


def with_fit(spec: ClusterSpec, plan: ClusterPlan, view: ClusterView) -> ClusterPlan:
    """All pools are judged together, since their pods compete for the same room."""
    forecast = _Forecast(spec, plan, view)
    pools = []
    for pool in plan.pools:
        warnings = [Notice(each, warning=True, danger=True) for each in forecast.failures(pool.name)]
        warnings += [Notice(each, warning=True) for each in forecast.doubts(pool.name)]
        unplaced = len(forecast.unplaced[pool.name])
        pools.append(replace(pool, notices=(*pool.notices, *warnings), pods_unplaced=unplaced))
    notices = [Notice(growth.denial(view))] if view.denied else []
    return replace(plan, pools=tuple(pools), notices=(*plan.notices, *notices))


def _leaving(pool: PoolPlan) -> set[str]:
    return {each for change in pool.changes for each in change.instance_ids}


class _Attempt:
    """One way in which the pods may end up."""

    def __init__(self, view: ClusterView, gone: Mapping[str, object], headroom: Iterable[Headroom]) -> None:
        self.cluster = Cluster.of(replace(view, nodes={k: v for k, v in view.nodes.items() if k not in gone}))
        self.headroom = {each.pool: replace(each, added=Counter()) for each in headroom}
        self.left = Counter[PodShape]()

    def hand_over(self, pool: str, successor: NodeShape | None, pods: Counter[PodShape]) -> None:
        """Gives one node's pods to a successor of its own."""
        headroom = self.headroom.get(pool)
        if headroom and headroom.slots > 0 and successor and pods:
            name = headroom.add(self.cluster, successor)
            node = self.cluster.nodes[name]
            for shape in moving.hardest_first(pods):
                if fitting := min(pods[shape], self.cluster.fit(shape, node).pods):
                    self.cluster.place(shape, name, fitting)
                    pods[shape] -= fitting
        self.left.update(pods)

    def finish(self) -> None:
        self.left = moving.move(self.cluster, self.left, list(self.headroom.values()))[1]


class _Forecast:
    def __init__(self, spec: ClusterSpec, plan: ClusterPlan, view: ClusterView) -> None:
        self._view = view
        self._by_instance = {each.instance_id: each for each in view.nodes.values() if each.instance_id}
        self._pool_of = {node.name: pool.name for pool in plan.pools for node in self._nodes(_leaving(pool))}
        self._offers = Offers(view, outdated=self._pool_of)
        self._successors: dict[str, Successors] = {}
        self._headroom = [found for pool in plan.pools if (found := self._headroom_of(pool))]
        self._unknown: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._moving = {name: list(self._pods_to_move(name)) for name in self._pool_of}
        self.unplaced: defaultdict[str, list[ShapedPod]] = defaultdict(list)

        # Pods that shared a node fit on one like it, however tightly, so that is tried first.
        best = self._attempt(node_by_node=True)
        if best.left and (other := self._attempt(node_by_node=False)).left.total() <= best.left.total():
            best = other
        self._best = best
        seen = [pool.name for pool in plan.pools if not pool.error]
        own = {each.instance.id for pool in plan.pools for each in pool.nodes}.union(
            *map(_leaving, plan.pools)
        )
        unseen = growth.UnseenPools(spec, seen, own, view)
        left = Counter({shape: pods for shape, pods in best.left.items() if not unseen.might_take(shape)})
        for pod in (pod for pods in self._moving.values() for pod in pods) if left else ():
            if left[pod.shape]:
                left[pod.shape] -= 1
                self.unplaced[self._pool_of[pod.node]].append(pod)

    def failures(self, pool: str) -> Iterator[str]:
        by_owner: defaultdict[str | None, list[ShapedPod]] = defaultdict(list)
        for pod in self.unplaced[pool]:
            by_owner[pod.owner].append(pod)
        ranked = sorted(by_owner.items(), key=lambda each: (-len(each[1]), each[0]))
        for owner, pods in ranked[:_MOST_NAMED]:
            why = moving.why_nowhere(self._best.cluster, pods[0].shape, list(self._best.headroom.values()))
            yield f"{count(len(pods), 'pod')} of {owner} would fit on no node: {why}"
        if rest := ranked[_MOST_NAMED:]:
            more = count(sum(len(pods) for _, pods in rest), "more pod")
            yield f"{more} would fit on no node, of {some(owner for owner, _ in rest)}"

    def doubts(self, pool: str) -> Iterator[str]:
        if unknown := self._unknown[pool]:
            named = some(f"{owner} has {what}" for owner, what in sorted(unknown))
            yield f"it is unknown whether {count(unknown.total(), 'pod')} would fit on another node: {named}"

    def _nodes(self, instance_ids: Iterable[str]) -> list[NodeShape]:
        return [self._by_instance[each] for each in sorted(instance_ids) if each in self._by_instance]

    def _headroom_of(self, pool: PoolPlan) -> Headroom | None:
        if not (pool.cost_basis and (launches := pool.cost_basis.launches)):
            return None
        now = self._nodes(each.instance.id for each in pool.nodes)
        # A node that has yet to become Ready counts as one that is still to come.
        ready = {each.instance.id for each in pool.nodes if each.ready and not each.marked_for_removal}
        staying, target = self._nodes(ready - _leaving(pool)), pool.target or 0
        if growth.most_nodes(launches.pool, target) <= len(staying):
            return None
        new_group = any(each.subject == "group" and each.instance_ids for each in pool.changes)
        successors = Successors(self._offers, pool.cost_basis, launches, now, new_group=new_group)
        self._successors[pool.name] = successors
        return growth.headroom(launches.pool, successors.nodes, target, staying)

    def _pods_to_move(self, name: str) -> Iterator[ShapedPod]:
        node = self._view.nodes[name]
        for pod in self._view.pods_by_node.get(name, ()):
            if not pod.needs_another_node:
                continue
            if doubts := moving.doubts(pod, node):
                self._unknown[self._pool_of[name]][pod.owner or "", " and ".join(doubts)] += 1
            else:
                yield pod

    def _attempt(self, *, node_by_node: bool) -> _Attempt:
        attempt = _Attempt(self._view, self._pool_of, self._headroom)
        for name, pods in self._moving.items():
            pool = self._pool_of[name]
            successors = self._successors.get(pool) if node_by_node else None
            successor = successors.of(self._view.nodes[name]) if successors else None
            attempt.hand_over(pool, successor, Counter(pod.shape for pod in pods))
        attempt.finish()
        return attempt
