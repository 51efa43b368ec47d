"""How planning asks for prices."""

from collections.abc import Iterable

from nodeyard.model.prices import LINUX, Platform, PriceList, Quote, currency_of
from nodeyard.model.questions import OnDemandPrice, Question, SpotPrice
from nodeyard.model.snapshot import Snapshot
from nodeyard.spec import Pool


def platform_of(pool: Pool) -> Platform:
    tenancy = pool.node.placement.tenancy if pool.node.placement else None
    return Platform.of(windows=pool.is_windows, tenancy=tenancy)


def price_questions(names: Iterable[str], *, spot: bool, platform: Platform) -> list[Question[Quote]]:
    kinds = (OnDemandPrice, SpotPrice) if spot else (OnDemandPrice,)
    return [kind(platform.key(name)) for name in names for kind in kinds]


def price_list(
    snapshot: Snapshot,
    region: str,
    instance_types: Iterable[str],
    *,
    spot: bool = False,
    platform: Platform = LINUX,
) -> PriceList:
    """The on-demand prices of these types and, if asked, their spot prices. A failed read is a caveat."""
    names = sorted(set(instance_types))
    snapshot.need(*price_questions(names, spot=spot, platform=platform))
    listed = {name: snapshot.ask(OnDemandPrice(platform.key(name))) for name in names}
    traded = {name: snapshot.ask(SpotPrice(platform.key(name))) for name in names if spot}
    return PriceList(
        currency_of(region),
        {name: quote.price for name, quote in listed.items() if quote.price},
        {name: quote.by_zone for name, quote in traded.items() if quote.by_zone},
        tuple(dict.fromkeys(each.caveat for each in (*listed.values(), *traded.values()) if each.caveat)),
    )
