"""`nodeyard explain`: why a pending pod has no node, pool by pool."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nodeyard.cli import terminal
from nodeyard.cli.target import Format, Output, Target
from nodeyard.errors import Problem, SpecError

if TYPE_CHECKING:
    from nodeyard.engine.explaining import Explanation


def explain(
    target: Target,
    pod: Annotated[str, typer.Option(metavar="NAMESPACE/NAME", help="The pending pod.", show_default=False)],
    output: Output = Format.text,
) -> None:
    """Say why a pending pod has no node, pool by pool."""
    if len(parts := pod.split("/")) != 2 or not all(parts):
        raise SpecError(Problem(f"{pod!r} is not NAMESPACE/NAME", "--pod", "for example, default/web-0"))
    if not target.uses_kubernetes:
        raise SpecError(Problem("a pod cannot be read without Kubernetes", "--pod", "pass --kubeconfig"))
    spec = target.load()
    if len(spec.clusters) != 1:
        names = ", ".join(each.resource_name for each in spec.clusters) or "none"
        raise SpecError(Problem("this command takes one cluster", "--cluster", f"the spec has: {names}"))
    from nodeyard.engine import explaining
    from nodeyard.engine.reconciler import Reconciler
    from nodeyard.model.plan import Options

    with target.environment() as environment:
        reconciler = Reconciler(spec.clusters[0], environment)
        found = explaining.explain(reconciler, pod, Options(manager=target.manager))
    if output is Format.json:
        terminal.show_json(cluster=spec.clusters[0].name, **_json(found))
    else:
        terminal.show(_lines(found))


def _lines(found: "Explanation") -> Iterator[terminal.Line]:
    from nodeyard.scheduling.moving import in_words
    from nodeyard.scheduling.quantities import text

    pod = found.pod
    if pod.node:
        yield f"pod {pod} has a node: {pod.node}", "bold"
        return
    asked = ", ".join(f"{name} {text(name, amount)}" for name, amount in _requests(found).items())
    yield f"pod {pod} has no node. It requests {asked or 'nothing'}.", "bold"
    if pod.shape.unknown:
        unknown = " and ".join(pod.shape.unknown)
        yield f"warning: it has {unknown}, which nodeyard cannot judge, so it may fit fewer nodes", "yellow"
    if pod.nominated_node:
        yield f"note: the scheduler is preempting pods on {pod.nominated_node} for it", "dim"
    for each in found.pools:
        yield "", ""
        yield f"pool {each.pool}", "bold"
        yield f"  {in_words(each.nodes) or 'it has no nodes'}", ""
        yield from ((f"  {line}", "green" if each.may_grow else "") for line in each.new_node.splitlines())
    if found.other_nodes:
        yield from [("", ""), ("other nodes", "bold"), (f"  {in_words(found.other_nodes)}", "")]
    yield from ((f"note: {each}", "dim") for each in found.notes)


def _requests(found: "Explanation") -> dict[str, int]:
    return {name: amount for name, amount in found.pod.shape.requests if name != "pods"}


def _json(found: "Explanation") -> dict[str, Any]:
    def nodes(reasons: Counter[str]) -> list[dict[str, Any]]:
        return [{"reason": why or None, "nodes": number} for why, number in reasons.most_common()]

    return {
        "pod": str(found.pod),
        "node": found.pod.node or None,
        "unknown": found.pod.shape.unknown,
        "pools": [
            {
                "name": each.pool,
                "nodes": nodes(each.nodes),
                "fits": bool(each.fitting_types),
                "instanceTypes": each.fitting_types,
                "mayGrow": each.may_grow,
                "reason": each.new_node,
            }
            for each in found.pools
        ],
        "otherNodes": nodes(found.other_nodes),
        "notes": found.notes,
    }
