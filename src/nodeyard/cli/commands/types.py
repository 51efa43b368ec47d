"""`nodeyard types`: the instance types that a pool may launch, in its order, with prices."""

from typing import TYPE_CHECKING, Any

from nodeyard.cli import terminal
from nodeyard.cli.target import Format, Output, Target
from nodeyard.model.words import count

if TYPE_CHECKING:
    from nodeyard.engine.type_report import TypeReport
    from nodeyard.model.choices import Choice


def types(target: Target, output: Output = Format.text) -> None:
    """List the instance types that one pool may launch, in its order, with prices."""
    spec, pool = target.load_one_pool()
    from nodeyard.engine import type_report
    from nodeyard.engine.reconciler import Reconciler
    from nodeyard.model.plan import Options

    with target.environment() as environment:
        options = Options(kubernetes=target.uses_kubernetes)
        report = type_report.read(Reconciler(spec.clusters[0], environment), pool, options)
    rows = [_facts(report, each) for each in report.choices]
    if output is Format.json:
        terminal.show_json(
            cluster=pool.cluster_name,
            pool=pool.name,
            currency=report.prices.currency,
            types=rows,
            notes=report.notes,
        )
        return
    header = [
        "ENTRY",
        "MARKET",
        "TYPE",
        "ARCH",
        "VCPUS",
        "MEMORY",
        "GPUS",
        "PODS",
        "ON-DEMAND",
        "SPOT",
        "ZONES",
    ]
    summary = (
        f"{count(len({each.name for each in report.choices}), 'type')}. "
        f"Prices are list prices in {report.prices.currency} an hour; spot is the mean of the zones."
    )
    table = terminal.table(header, [_cells(each, report) for each in rows])
    terminal.show([*table, ("", ""), (summary, ""), *((f"note: {each}", "dim") for each in report.notes)])


def _facts(report: "TypeReport", choice: "Choice") -> dict[str, Any]:
    kind, spot = choice.kind, report.prices.hourly(choice.name, spot=True, zones=choice.zones)
    market = "Spot" if choice.spot else "OnDemand"
    return {
        "instanceType": kind.name,
        "vcpus": kind.vcpus,
        "memoryMiB": kind.memory_mib,
        "onDemandHourly": report.prices.hourly(kind.name),
        "spotHourly": spot and round(spot, 6),
        "architecture": kind.architecture,
        "gpus": kind.gpus,
        "maxPods": choice.max_pods if report.knows_max_pods else None,
        "zones": sorted(choice.zones),
        "fallbackEntry": None if choice.entry is None else choice.entry + 1,
        "capacityType": None if choice.entry is None else market,
        "listed": report.is_listed(choice),
    }


def _cells(facts: dict[str, Any], report: "TypeReport") -> list[str]:
    def price(hourly: float | None) -> str:
        return f"{hourly:.4f}" if hourly else "-"

    in_all = len(facts["zones"]) == len(report.zones)
    return [
        str(facts["fallbackEntry"] or ""),
        facts["capacityType"] or "",
        facts["instanceType"] + ("" if facts["listed"] else " *"),
        facts["architecture"],
        str(facts["vcpus"]),
        f"{facts['memoryMiB'] / 1024:g} GiB",
        str(facts["gpus"] or ""),
        str(facts["maxPods"] or ""),
        price(facts["onDemandHourly"]),
        price(facts["spotHourly"]),
        "all" if in_all else ", ".join(facts["zones"]) or "none",
    ]
