"""`nodeyard estimate`: the nodes that some manifests would need, and their cost."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from nodeyard.cli import terminal
from nodeyard.cli.target import Format, Output, Source
from nodeyard.errors import Problem, SpecError
from nodeyard.model.words import count, money, some

if TYPE_CHECKING:
    from nodeyard.engine.estimate import Estimate, PricedNode

_FLAG = "--workloads"


class Command(TyperCommand):
    """Lets several files follow --workloads, as a shell's wildcard gives them."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for each in args:
            is_another = spelled[-2:-1] == [_FLAG] and (each == "-" or not each.startswith("-"))
            spelled += [_FLAG, each] if is_another else [each]
        return super().parse_args(ctx, spelled)


def estimate(
    source: Source,
    workloads: Annotated[
        list[str],
        typer.Option(
            _FLAG,
            metavar="FILE...",
            help="Manifests: files, folders, or - for standard input.",
            show_default=False,
        ),
    ],
    output: Output = Format.text,
) -> None:
    """Price the nodes that some Deployments, Jobs and other workloads would need."""
    from nodeyard.scheduling import manifests
    from nodeyard.spec.loading import read_files

    if "-" in workloads and "-" in source.specs:
        raise SpecError(Problem("standard input already holds the spec", _FLAG, "put one of them in a file"))
    spec, wanted = source.load(), manifests.read(read_files(*workloads))
    names = list(dict.fromkeys(each.cluster_name for each in spec.pools))
    if len(names) != 1:
        raise SpecError(
            Problem(
                "this command takes the pools of one cluster",
                "--cluster",
                f"the spec has: {some(names) or 'none'}",
            )
        )
    if not wanted.pods:
        hint = "; ".join(wanted.notes) or "give it Pods, Deployments, StatefulSets or Jobs"
        raise SpecError(Problem("these files have no pod that needs a node", _FLAG, hint))
    from nodeyard.engine import estimate as engine
    from nodeyard.engine.reconciler import Reconciler

    cluster = next(each for each in spec.clusters if each.name == names[0])
    with source.environment() as environment:
        found = engine.estimate(Reconciler(cluster, environment), spec.pools, wanted)
    if output is Format.json:
        terminal.show_json(cluster=cluster.name, **_facts(found))
    else:
        terminal.show(_lines(found))


def _market(each: "PricedNode") -> str:
    return "Spot" if each.node.offer.spot else "OnDemand"


def _facts(found: "Estimate") -> dict[str, Any]:
    from nodeyard.model.prices import HOURS_A_MONTH

    return {
        "currency": found.currency,
        "hourly": found.hourly and round(found.hourly, 6),
        "monthly": found.hourly and round(found.hourly * HOURS_A_MONTH, 2),
        "nodes": [
            {
                "pool": each.node.offer.pool,
                "instanceType": each.node.offer.instance_type,
                "capacityType": _market(each),
                "zone": each.node.offer.zone,
                "hourly": each.hourly,
                "pods": sorted(map(str, each.node.pods)),
            }
            for each in found.nodes
        ],
        "unplaced": [{"pod": str(each.pod), "reason": each.reason} for each in found.unplaced],
        "notes": found.notes,
    }


def _lines(found: "Estimate") -> Iterator[terminal.Line]:
    from nodeyard.model.prices import HOURS_A_MONTH

    alike: defaultdict[tuple[str, ...], list[PricedNode]] = defaultdict(list)
    for each in found.nodes:
        offer = each.node.offer
        alike[offer.pool, offer.instance_type, _market(each), offer.zone].append(each)
    rows = [
        [
            *kind,
            str(len(nodes)),
            str(sum(len(each.node.pods) for each in nodes)),
            f"{nodes[0].hourly * len(nodes):.4f}" if nodes[0].hourly else "-",
        ]
        for kind, nodes in alike.items()
    ]
    if rows:
        yield from (
            *terminal.table(["POOL", "TYPE", "MARKET", "ZONE", "NODES", "PODS", "HOURLY"], rows),
            ("", ""),
        )
    for (owner, reason), pods in Counter((each.pod.owner, each.reason) for each in found.unplaced).items():
        yield f"{owner}: no node for {count(pods, 'pod')}: {reason}", "yellow"
    placed = sum(len(each.node.pods) for each in found.nodes)
    pods_text = f"{placed} of {placed + len(found.unplaced)} pods" if found.unplaced else count(placed, "pod")
    summary = f"{count(len(found.nodes), 'node')} for {pods_text}"
    if found.hourly:
        hourly, monthly = (money(found.hourly * hours, found.currency) for hours in (1, HOURS_A_MONTH))
        summary += (
            f": {hourly} an hour, {monthly} a month. These are list prices for instances, without disks"
        )
    yield f"{summary}.", "bold"
    yield from ((f"note: {each}", "dim") for each in found.notes)
