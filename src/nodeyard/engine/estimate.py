"""The nodes that some workloads would need if the pools were empty. It reads AWS, and never Kubernetes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from nodeyard.engine import type_report
from nodeyard.engine.reconciler import Reconciler
from nodeyard.model.choices import Choices
from nodeyard.model.plan import Options
from nodeyard.model.prices import PriceList, currency_of
from nodeyard.model.scheduling import ClusterView
from nodeyard.model.snapshot import Snapshot
from nodeyard.model.words import count, some
from nodeyard.planning.draft import Draft
from nodeyard.scheduling import pools
from nodeyard.scheduling.cluster import Cluster
from nodeyard.scheduling.manifests import Workloads
from nodeyard.scheduling.offers import Offers
from nodeyard.scheduling.packing import NewNode, Unplaced, pack
from nodeyard.scheduling.supply import Supply
from nodeyard.spec import Pool, uses_spot


class PricedNode(NamedTuple):
    node: NewNode
    hourly: float | None


@dataclass(frozen=True)
class Estimate:
    currency: str
    nodes: tuple[PricedNode, ...]
    unplaced: tuple[Unplaced, ...]
    notes: tuple[str, ...]

    @property
    def hourly(self) -> float | None:
        prices = [each.hourly for each in self.nodes]
        return None if None in prices else sum(filter(None, prices))


class _Source(NamedTuple):
    pool: Pool
    supply: Supply
    prices: PriceList


def estimate(reconciler: Reconciler, selected: Sequence[Pool], workloads: Workloads) -> Estimate:
    sources = _read(reconciler, selected, ClusterView(daemon_sets=workloads.daemon_sets))
    packing = pack(workloads.pods, Cluster(), [each.supply for each in sources])
    nodes, notes = list[PricedNode](), list(workloads.notes)
    for source in sources:
        own = [each for each in packing.nodes if each.offer.pool == source.pool.name]
        priced = [
            PricedNode(
                each,
                pools.known_price(
                    source.prices, each.offer.instance_type, each.offer.zone, spot=each.offer.spot
                ),
            )
            for each in pools.in_mix(source.pool, source.supply, own)
        ]
        nodes += sorted(
            priced,
            key=lambda each: (-each.node.offer.hourly, each.node.offer.instance_type, each.node.offer.zone),
        )
        notes += _notes(source, priced)
    return Estimate(
        currency_of(reconciler.cluster.region), tuple(nodes), packing.unplaced, tuple(dict.fromkeys(notes))
    )


def _read(reconciler: Reconciler, selected: Sequence[Pool], view: ClusterView) -> list[_Source]:
    names = reconciler.with_earlier([name for each in selected for name in each.names])
    reads = (partial(_source, reconciler, pool=pool, view=view) for pool in selected)
    return reconciler.observer.evaluate(reconciler.observer.snapshot(names), *reads)


def _source(reconciler: Reconciler, snapshot: Snapshot, pool: Pool, view: ClusterView) -> _Source:
    draft = Draft(reconciler.cluster, pool.name, snapshot, Options(kubernetes=False))
    report = type_report.of(draft, _without_secret(pool), spot=uses_spot(pool))
    # A group launches only from the list that AWS is given.
    choices = (
        each for each in report.choices if report.is_listed(each) or not pool.capabilities.uses_auto_scaling
    )
    weight = pool.spec.autoscale.weight if pool.spec.autoscale else 0
    nodes = Offers(view, report.zone_ids)
    supply = pools.supply(
        pool, Choices(tuple(choices)), report.prices, nodes, pools.room_when_empty(pool), weight
    )
    return _Source(pool, supply, report.prices)


def _without_secret(pool: Pool) -> Pool:
    """Only Kubernetes has it, and user data has no part in the price."""
    source = pool.node.bootstrap.user_data_from
    if not (source and source.secret):
        return pool
    bootstrap = pool.node.bootstrap.model_copy(update={"user_data_from": None})
    return replace(pool, node=pool.node.model_copy(update={"bootstrap": bootstrap}))


def _notes(source: _Source, nodes: Sequence[PricedNode]) -> Iterator[str]:
    pool, offers = source.pool, [each.node.offer for each in nodes]
    if nodes:
        yield from source.prices.caveats
    if unpriced := sorted({each.node.offer.instance_type for each in nodes if each.hourly is None}):
        yield f"no price is known for {some(unpriced)}"
    if guessed := {
        each.instance_type
        for each in offers
        if each.spot and not source.prices.spot_prices(each.instance_type, [each.zone])
    }:
        yield f"spot {some(sorted(guessed))} is counted at the on-demand price"
    if nodes and not pool.spec.autoscale and len({each.instance_type for each in source.supply.offers}) > 1:
        yield f"pool {pool.name} has no autoscale to choose types that suit its pods, so it may cost more"
    if len(nodes) < pool.spec.size.min:
        counted = count(len(nodes), "node")
        yield f"pool {pool.name} has a size.min of {pool.spec.size.min}, but this estimate counts {counted}"
