"""What each pool of a cluster costs a month: now, once its plan is carried out, and at its maximum size."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from nodeyard.model.cost import Cost, CostBasis, Estimate, Launches, RunningCost
from nodeyard.model.plan import ClusterPlan, Notice, PoolPlan
from nodeyard.model.resources import WarmPoolSettings
from nodeyard.model.snapshot import Snapshot
from nodeyard.model.words import some
from nodeyard.planning.cost import nodes
from nodeyard.planning.cost.nodes import Offering, RunningNode, Volume
from nodeyard.planning.cost.rates import Rates, Unpriced
from nodeyard.planning.pools import warm_pools


def with_costs(cluster: ClusterPlan, snapshot: Snapshot, *, forecast: bool) -> ClusterPlan:
    """Each pool gets its running cost and, with `forecast`, its plan's. What is amiss goes in one note."""
    pools = [_Pool(plan, plan.cost_basis, snapshot, forecast) for plan in cluster.pools if plan.cost_basis]
    rates = Rates(
        snapshot,
        cluster.region,
        (offering for each in pools for offering in each.offerings()),
        (volume for each in pools for volume in each.volumes()),
    )
    priced, left_out = {}, []
    for each in pools:
        try:
            priced[each.plan.name] = each.priced(rates)
        except Unpriced:
            left_out.append(each.plan.name)
    caveats = rates.caveats() + ([f"pool {some(left_out)} is left out"] if left_out else [])
    if prepaid := [each.plan.name for each in pools if each.is_prepaid]:
        caveats.append(f"pool {some(prepaid)} is in a prepaid capacity block, but is counted as on-demand")
    return replace(
        cluster,
        pools=tuple(priced.get(plan.name, plan) for plan in cluster.pools),
        cost_note=Notice(f"cost: {'; '.join(caveats)}") if caveats else None,
    )


class _Pool:
    def __init__(self, plan: PoolPlan, basis: CostBasis, snapshot: Snapshot, forecast: bool) -> None:
        self.plan = plan
        self._launches = basis.launches
        self.is_prepaid = bool(basis.launches and basis.launches.pool.capacity_block)
        self._warm_groups = [each for each in basis.state.groups if each.stored.warm_pool]
        is_foreseeable = basis.launches is not None or plan.goal in ("destroy", "prune")
        self._forecast = forecast and is_foreseeable and not plan.error
        self._running = nodes.running(basis, plan.nodes)
        self._fallen_back = [node for node in self._running if node.report.entry]
        self._new_volumes = nodes.volumes_in(basis.launches.data) if basis.launches else ()
        needs_choices = self._forecast or self._fallen_back or self._warm_groups
        self._choices = nodes.choices(basis.launches, snapshot) if basis.launches and needs_choices else []

    def offerings(self) -> Iterator[Offering]:
        yield from (node.offering for node in self._running)
        needed = self._choices if self._forecast else self._choices[:1]
        yield from (offering for choice in needed for offering in choice)

    def volumes(self) -> set[Volume]:
        running = {volume for node in self._running for volume in node.volumes}
        return running.union(self._new_volumes if self._forecast or self._warm_groups else ())

    def priced(self, rates: Rates) -> PoolPlan:
        now = sum(_cost_of(rates, node) for node in self._running)
        now += sum(
            self._warm(rates, each.warm_pool, each.desired, each.maximum) for each in self._warm_groups
        )
        plan = replace(self.plan, running_cost=RunningCost(rates.currency, now, self._extra(rates)))
        if not self._forecast:
            return plan
        after = at_max = Estimate()
        if launches := self._launches:
            staying = self._staying()
            size = max(launches.pool.spec.size.max, plan.target or 0)
            at_max = self._at_size(rates, launches, staying, size)
            after = self._at_size(rates, launches, staying, plan.target or 0)
        return replace(
            plan, cost=Cost(rates.currency, now, after if plan.changes else Estimate.exactly(now), at_max)
        )

    def _warm(self, rates: Rates, warm: WarmPoolSettings | None, nodes: int, most_nodes: int) -> float:
        """Warm instances are not listed, so this goes by how many AWS keeps."""
        if not (warm and self._launches) or warm.deleting:
            return 0
        each = rates.disks(self._new_volumes)
        if warm.state == "Running":
            each += rates.instance(self._choices[0][0], self._launches.zones).expected
        return each * warm.size(nodes, most_nodes)

    def _extra(self, rates: Rates) -> float | None:
        """Each machine from a later entry is compared with the first choice in its own zone."""
        if not (self._launches and self._launches.pool.spec.fallback):
            return None
        try:
            return sum(
                rates.instance(node.offering, zones).expected
                - _one_of(rates, self._launches, self._choices[0], zones).expected
                for node in self._fallen_back
                if (zones := {node.report.instance.zone})
            )
        except Unpriced:
            return None

    def _staying(self) -> list[RunningNode]:
        going = {each for change in self.plan.changes for each in change.instance_ids}
        going |= {each.instance.id for each in self.plan.nodes if each.marked_for_removal}
        if self.plan.goal != "scale":
            going |= {each.instance.id for each in self.plan.nodes if each.outdated}
        return [node for node in self._running if node.report.instance.id not in going]

    def _at_size(self, rates: Rates, launches: Launches, staying: list[RunningNode], size: int) -> Estimate:
        """Nodes that stay go on costing what they do, so an edit that touches no node changes no figure."""
        spec = launches.pool.spec
        if spec.fallback:
            shares = [(size, staying, self._choices)]
        else:
            on_demand = spec.on_demand_share(size)
            shares = [
                (
                    size - on_demand if choice[0].spot else on_demand,
                    [node for node in staying if node.offering.spot == choice[0].spot],
                    [choice],
                )
                for choice in self._choices
            ]
        amount = Estimate.exactly(self._warm(rates, warm_pools.wanted_by(launches.pool), size, spec.size.max))
        for wanted, kept, choices in shares:
            if kept:
                mean = sum(_cost_of(rates, node) for node in kept) / len(kept)
                amount += Estimate.exactly(mean * min(wanted, len(kept)))
            if (new := wanted - len(kept)) > 0:
                each = self._new_node(rates, launches, choices)
                alike = self._spot_successors(rates, launches, choices[0], staying)[:new]
                amount += sum((_spanning(one, [one, each]) for one in alike), each * (new - len(alike)))
        return amount

    def _spot_successors(
        self, rates: Rates, launches: Launches, offerings: Sequence[Offering], staying: list[RunningNode]
    ) -> list[Estimate]:
        """AWS picks a spot node's type and zone, so one that it may pick again is priced as it runs now.

        Otherwise a patch would show a saving, or a rise, that is only today's nodes against the average.
        """
        kept, disks = {node.report.instance.id for node in staying}, rates.disks(self._new_volumes)
        return [
            rates.instance(node.offering, {instance.zone}) + Estimate.exactly(disks)
            for node in self._running
            if (instance := node.report.instance).id not in kept
            and (instance.spot and node.offering in offerings and instance.zone in launches.zones)
        ]

    def _new_node(self, rates: Rates, launches: Launches, choices: Sequence[Sequence[Offering]]) -> Estimate:
        first = _one_of(rates, launches, choices[0], launches.zones)
        every = [first, *_known(rates, [each for choice in choices[1:] for each in choice], launches.zones)]
        return _spanning(first, every) + Estimate.exactly(rates.disks(self._new_volumes))


def _cost_of(rates: Rates, node: RunningNode) -> float:
    instance = node.report.instance
    stopped = instance.state in ("stopping", "stopped")
    return rates.disks(node.volumes) + (
        0 if stopped else rates.instance(node.offering, {instance.zone}).expected
    )


def _one_of(
    rates: Rates, launches: Launches, offerings: Sequence[Offering], zones: Collection[str]
) -> Estimate:
    """The preferred one is the first, unless the pool asks for the cheapest."""
    spec, known = launches.pool.spec, _known(rates, offerings, zones)
    strategy = spec.spot.strategy if offerings[0].spot else spec.mix and spec.mix.on_demand_strategy
    if known and (strategy == "lowest-price" or launches.pool.requirements):
        return _spanning(min(known, key=lambda each: each.expected), known)
    return _spanning(rates.instance(offerings[0], zones), known)


def _known(rates: Rates, offerings: Sequence[Offering], zones: Collection[str]) -> list[Estimate]:
    found = []
    for offering in offerings:
        with suppress(Unpriced):
            found.append(rates.instance(offering, zones))
    return found


def _spanning(preferred: Estimate, every: Sequence[Estimate]) -> Estimate:
    return Estimate(preferred.expected, min(each.low for each in every), max(each.high for each in every))
