"""Commands that show what is there."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nodeyard.cli import exits, terminal
from nodeyard.cli.changing import UpgradeImages
from nodeyard.cli.target import Format, Output, Target
from nodeyard.cli.terminal import Line
from nodeyard.model.words import count

if TYPE_CHECKING:
    from nodeyard.engine.inspection import HistoryEntry
    from nodeyard.model.plan import NodeReport, PoolPlan


def status(
    target: Target,
    check: Annotated[
        bool,
        typer.Option("--check", help="Exit with 4 if a pool is short, stalled, or held after a failure."),
    ] = False,
    output: Output = Format.text,
) -> None:
    """Show each pool's nodes, with what is outdated and why."""
    spec = target.load()
    from nodeyard.engine.run import Run
    from nodeyard.model.plan import Options

    with target.environment() as environment:
        plan = Run(spec, Options(kubernetes=target.uses_kubernetes, past_updates=True), environment).plan()
    if output is Format.json:
        terminal.show_json(pools=list(map(_pool_json, plan.pools)))
    else:
        terminal.show([line for pool in plan.pools for line in (("", ""), *_pool_lines(pool))][1:])
    exits.on_errors(plan)
    if check:
        exits.on_ailments(plan)


def history(target: Target, output: Output = Format.text) -> None:
    """Show one pool's launch template versions, and how each differs from the one before."""
    spec, pool = target.load_one_pool()
    from nodeyard.cli import plan_json
    from nodeyard.engine import inspection
    from nodeyard.engine.reconciler import Reconciler

    with target.environment() as environment:
        entries = inspection.history(Reconciler(spec.clusters[0], environment), pool)
    if output is Format.text:
        terminal.show(
            _history_lines(entries) if entries else [(f"Pool {pool.name} has no launch template yet.", "")]
        )
        return
    versions = [
        {
            "launchTemplate": {"id": each.version.template_id, "name": each.template},
            "version": each.version.number,
            "createdAt": _time(each.version.created_at),
            "description": each.version.summary,
            "byNodeyard": each.version.stamp is not None,
            "inUse": each.in_use,
            "nodes": each.nodes,
            "fields": plan_json.fields(each.differences),
        }
        for each in entries
    ]
    terminal.show_json(cluster=pool.cluster_name, pool=pool.name, versions=versions)


def render(
    target: Target,
    user_data: Annotated[
        bool, typer.Option("--user-data", help="Print the decoded user data instead.")
    ] = False,
    instance_type: Annotated[
        str | None,
        typer.Option(
            help="With a template for each architecture: this type's. Default: the first.", show_default=False
        ),
    ] = None,
    upgrade_images: UpgradeImages = False,
    output: Annotated[
        Format, typer.Option("--output", "-o", help="json: wrap it in a document with a formatVersion.")
    ] = Format.text,
) -> None:
    """Print the launch template data that one pool's spec gives. Its user data is shown in full."""
    spec, pool = target.load_one_pool()
    from nodeyard import template
    from nodeyard.engine import inspection
    from nodeyard.engine.reconciler import Reconciler
    from nodeyard.model.plan import Options

    if instance_type not in (None, *pool.instance_types):
        raise typer.BadParameter(
            f"pool {pool.name} has {', '.join(pool.instance_types)}", param_hint="--instance-type"
        )
    with target.environment() as environment:
        options = Options(upgrade_images=upgrade_images, kubernetes=target.uses_kubernetes)
        desired = inspection.desired(Reconciler(spec.clusters[0], environment), pool, options)
    wanted_template = desired.template_for(instance_type or "")
    for warning in wanted_template.warnings:
        terminal.warning(warning)
    data = wanted_template.data
    script = template.user_data(data)
    if output is Format.json:
        terminal.show_json(
            **({"userData": script.decode(errors="replace")} if user_data else {"launchTemplateData": data})
        )
    elif not user_data:
        print(json.dumps(data, indent=2))
    elif sys.stdout.isatty():
        terminal.show([(script.decode(errors="replace"), "")])
    else:
        sys.stdout.buffer.write(script)


def _node_json(report: "NodeReport") -> dict[str, Any]:
    instance = report.instance
    return {
        "instanceId": instance.id,
        "node": report.node,
        "group": report.group,
        "instanceType": instance.type,
        "capacityType": "Spot" if instance.spot else "OnDemand",
        "zone": instance.zone,
        "version": report.version,
        "fallbackEntry": None if report.entry is None else report.entry + 1,
        "state": "Draining" if report.draining else "Ready" if report.ready else "NotReady",
        "outdated": report.outdated,
    }


def _pool_json(pool: "PoolPlan") -> dict[str, Any]:
    from nodeyard.cli import plan_json
    from nodeyard.model.verdict import judge

    ref, verdict = pool.template, judge(pool)
    return {
        "cluster": pool.cluster,
        "name": pool.name,
        "type": pool.type,
        "launchTemplate": {"id": ref.id, "version": ref.number} if ref and ref.id else None,
        "desired": pool.target,
        "ready": sum(node.ready for node in pool.nodes),
        "outdated": sum(bool(node.outdated) for node in pool.nodes),
        "phase": pool.phase,
        "pendingChanges": len(pool.changes),
        "nodes": list(map(_node_json, pool.nodes)),
        "notices": plan_json.notices(pool.notices),
        "waitingFor": [wait.reason for wait in pool.waits],
        "error": plan_json.failure(pool.error or verdict.stuck),
        "ailments": list(map(plan_json.failure, verdict.ailments)),
    }


def _pool_lines(pool: "PoolPlan") -> Iterator[Line]:
    facts = _pool_json(pool)
    parts = [f"{facts['ready']} of {pool.target} Ready"] if pool.target is not None else ["unknown"]
    parts += [f"{facts['outdated']} outdated"] if facts["outdated"] else []
    parts += [f"rollout {pool.phase}"] if pool.phase else []
    parts += [f"{count(len(pool.changes), 'change')} to apply"] if pool.changes else []
    yield f"{pool.key} ({pool.type}): {', '.join(parts)}", "bold"
    columns = (
        "instanceId",
        "node",
        "instanceType",
        "capacityType",
        "zone",
        "version",
        "fallbackEntry",
        "state",
        "outdated",
    )
    header = ["INSTANCE", "NODE", "TYPE", "MARKET", "ZONE", "VERSION", "ENTRY", "STATE", "OUTDATED"]
    rows = sorted(
        ([str(node[column] or "") for column in columns] for node in facts["nodes"]), key=lambda row: row[2:]
    )
    yield from terminal.table(header, rows, "  ")
    if len(rows) > 5:
        kinds = Counter(f"{row[2]} {row[3]}" for row in rows)
        yield "  " + ", ".join(f"{number} x {kind}" for kind, number in kinds.items()), "dim"
    yield from ((f"  warning: {notice.message}", "yellow") for notice in pool.notices if notice.warning)
    yield from ((f"  waiting for {wait.reason}", "dim") for wait in pool.waits)
    if error := facts["error"]:
        label = "error" if pool.error else "stuck"
        yield from ((f"  {label}: {line}", "red") for line in error["message"].splitlines())


def _history_lines(entries: list["HistoryEntry"]) -> Iterator[Line]:
    from nodeyard.cli import plan_text

    template = None
    for each in entries:
        version = each.version
        if each.template != template:
            template = each.template
            yield f"launch template {template} ({version.template_id})", "bold"
        marks = [
            *["in use"] * each.in_use,
            *[count(each.nodes, "node")] * bool(each.nodes),
            *["not made by nodeyard"] * (not version.stamp),
        ]
        title = (
            f"  version {version.number}, {_time(version.created_at)}: {version.summary or 'no description'}"
        )
        yield title + (f" [{', '.join(marks)}]" if marks else ""), "green" if each.in_use else ""
        yield from plan_text.differences(each.differences, "      ")


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
