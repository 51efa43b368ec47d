"""`nodeyard status`."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nodeyard.cli import exits, terminal
from nodeyard.cli.commands.reporting import iso_time
from nodeyard.cli.target import Format, Output, Target
from nodeyard.cli.terminal import Line
from nodeyard.errors import Problem, SpecError
from nodeyard.model.words import count, ready_of

if TYPE_CHECKING:
    from nodeyard.model.plan import NodeReport, Plan, PoolPlan

Json = dict[str, Any]

_COLUMNS: dict[str, Callable[[Json], object]] = {
    "INSTANCE": lambda node: node["instanceId"],
    "NODE": lambda node: node["node"],
    "TYPE": lambda node: node["instanceType"],
    "MARKET": lambda node: node["capacityType"],
    "ZONE": lambda node: node["zone"],
    "AGE": lambda node: node["ageSeconds"] is not None and _age(node["ageSeconds"]),
    "RELEASE": lambda node: node["imageRelease"],
    "KUBERNETES": lambda node: node["kubeletVersion"] or node["imageKubernetesVersion"],
    "TEMPLATE VERSION": lambda node: node["version"],
    "ENTRY": lambda node: node["fallbackEntry"],
    "STATE": lambda node: node["state"],
    "OUTDATED": lambda node: node["outdated"],
    "TO BE REPLACED": lambda node: node["due"],
}
_FOLDABLE = ("OUTDATED", "TEMPLATE VERSION", "KUBERNETES", "RELEASE", "ENTRY", "MARKET", "TYPE")


def status(
    target: Target,
    region: Annotated[
        str | None,
        typer.Option(
            help="With --cluster and no SPEC: every pool with that cluster's tag.", show_default=False
        ),
    ] = None,
    check: Annotated[
        bool,
        typer.Option("--check", help="Exit with 4 if a pool is short, stalled, or held after a failure."),
    ] = False,
    output: Output = Format.text,
) -> None:
    """Show each pool's phase and size, and its nodes, with what is outdated or not Ready and why."""
    plan, now = _look(target, region)
    from nodeyard.cli import costs

    if output is Format.json:
        terminal.show_json(
            pools=[_pool_json(pool, now) for pool in plan.pools], notices=costs.notes_json(plan)
        )
    else:
        lines = [line for pool in plan.pools for line in (("", ""), *_pool_lines(pool, now))][1:]
        terminal.show(terminal.wrapped([*lines, *costs.running_total_lines(plan)]))
    exits.on_errors(plan)
    if check:
        exits.on_ailments(plan)


def _look(target: Target, region: str | None) -> tuple["Plan", float]:
    if region is not None and target.specs:
        raise SpecError(Problem("cannot be used with a SPEC, which names its own Region", "--region"))
    if region is not None and not target.clusters:
        raise SpecError(Problem("is needed beside --region", "--cluster", "give the cluster's name in EKS"))
    spec = target.load() if region is None else None
    from nodeyard.engine import discovery
    from nodeyard.engine.run import Run
    from nodeyard.model.plan import Options

    options = Options(
        kubernetes=target.uses_kubernetes, past_updates=True, releases=True, manager=target.manager
    )
    with target.environment() as environment:
        if spec:
            run = Run(spec, options, environment, paused=target.paused_pools)
            plan = run.with_costs(target.plan_of(run), forecast=False)
        else:
            plan = discovery.survey(
                target.clusters or (), region or "", target.pools or (), options, environment
            )
            for notice in (each for cluster in plan.clusters for each in cluster.notices):
                terminal.warning(notice.message)
        return plan, environment.clock.now()


def _node_json(report: "NodeReport", now: float) -> Json:
    instance = report.instance
    return {
        "instanceId": instance.id,
        "node": report.node,
        "group": report.group,
        "instanceType": instance.type,
        "capacityType": "Spot" if instance.spot else "OnDemand",
        "zone": instance.zone,
        "launchedAt": iso_time(instance.launched_at) if instance.listed else None,
        "ageSeconds": max(0, int(now - instance.launched_at)) if instance.listed else None,
        "imageId": instance.image_id or None,
        "imageRelease": report.release,
        "imageKubernetesVersion": report.image_kubernetes,
        "kubeletVersion": report.kubelet_version,
        "version": report.version,
        "fallbackEntry": None if report.entry is None else report.entry + 1,
        "state": "Draining" if report.draining else "Ready" if report.ready else "NotReady",
        "notReadyReason": report.why_not_ready,
        "outdated": report.outdated,
        "due": report.due,
    }


def _pool_json(pool: "PoolPlan", now: float) -> Json:
    from nodeyard.cli import costs, plan_json
    from nodeyard.model.verdict import judge

    ref, verdict = pool.template, judge(pool)
    minimum, maximum = pool.bounds or (None, None)
    return {
        "cluster": pool.cluster,
        "name": pool.name,
        "type": pool.type,
        "managedBy": pool.manager or None,
        "launchTemplate": {"id": ref.id, "version": ref.number} if ref and ref.id else None,
        "min": minimum,
        "max": maximum,
        "desired": pool.target,
        "ready": sum(node.ready for node in pool.nodes),
        "outdated": sum(bool(node.outdated) for node in pool.nodes),
        "phase": pool.phase,
        "deferral": plan_json.deferral(pool.deferral),
        "pendingChanges": len(pool.changes),
        "cost": costs.running_json(pool.running_cost),
        "nodes": [_node_json(each, now) for each in pool.nodes],
        "notices": plan_json.notices(pool.notices),
        "waitingFor": [wait.reason for wait in pool.waits],
        "error": plan_json.failure(pool.error or verdict.stuck),
        "ailments": list(map(plan_json.failure, verdict.ailments)),
    }


def _pool_lines(pool: "PoolPlan", now: float) -> Iterator[Line]:
    from nodeyard.cli import costs
    from nodeyard.model.disruption import Phase

    facts = _pool_json(pool, now)
    parts = [ready_of(facts["ready"], pool.target)] if pool.target is not None else ["unknown"]
    is_new = not (pool.phase or pool.nodes) and any(change.verb == "create" for change in pool.changes)
    parts += ["not created yet"] if is_new else []
    parts += [f"{facts['outdated']} outdated"] if facts["outdated"] else []
    # Beside a shortfall, "Done" would read as if all were well.
    is_short = facts["ready"] < (pool.target or 0)
    parts += [f"rollout {pool.phase}"] if pool.phase and not (is_short and pool.phase is Phase.DONE) else []
    parts += [f"min {facts['min']}", f"max {facts['max']}"] if pool.bounds else []
    parts += [f"{count(len(pool.changes), 'change')} to apply"] if pool.changes else []
    yield f"{pool.key} ({pool.type}): {', '.join(parts)}", "bold"
    yield from _node_lines(facts["nodes"])
    yield from costs.running_lines(pool.running_cost)
    yield from ((f"  warning: {notice.message}", "yellow") for notice in pool.notices if notice.warning)
    if pool.deferral:
        yield f"  nodes will be replaced {pool.deferral.when}", ""
    yield from ((f"  waiting for {wait.reason}", "dim") for wait in pool.waits)
    if error := facts["error"]:
        label = "error" if pool.error else "stuck"
        yield from ((f"  {label}: {line}", "red") for line in error["message"].splitlines())


def _node_lines(nodes: list[Json]) -> Iterator[Line]:
    order = ("instanceType", "capacityType", "zone", "launchedAt", "instanceId")
    nodes = sorted(nodes, key=lambda node: [node[each] or "" for each in order])
    rows = [[str(cell(node) or "") for cell in _COLUMNS.values()] for node in nodes]
    yield from terminal.fitted_table(list(_COLUMNS), rows, _FOLDABLE, "  ")
    if len(rows) > 5:
        kinds = Counter(f"{node['instanceType']} {node['capacityType']}" for node in nodes)
        yield "  " + ", ".join(f"{number} x {kind}" for kind, number in kinds.items()), "dim"
    for node in nodes:
        if why := node["notReadyReason"]:
            yield f"  {node['node'] or node['instanceId']} is not Ready: {why}", "yellow"


def _age(seconds: int) -> str:
    """In the largest unit of which there are at least two."""
    units = (("d", 86400), ("h", 3600), ("m", 60))
    return next((f"{seconds // size}{unit}" for unit, size in units if seconds >= 2 * size), f"{seconds}s")
