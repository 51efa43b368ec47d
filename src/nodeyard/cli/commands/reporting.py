"""Commands that show a pool's launch templates."""

import json
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from nodeyard.cli import terminal
from nodeyard.cli.commands.changing import UpgradeImages
from nodeyard.cli.target import Format, Output, Target
from nodeyard.cli.terminal import Line
from nodeyard.model.words import count

if TYPE_CHECKING:
    from nodeyard.engine.inspection import HistoryEntry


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
            "createdAt": iso_time(each.version.created_at),
            "description": each.version.summary,
            "byNodeyard": each.version.stamp is not None,
            "release": each.release or None,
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

    if instance_type not in (None, *pool.instance_types) and not pool.requirements:
        raise typer.BadParameter(
            f"pool {pool.name} has {', '.join(pool.instance_types)}", param_hint="--instance-type"
        )
    with target.environment() as environment:
        options = Options(upgrade_images=upgrade_images, kubernetes=target.uses_kubernetes)
        desired = inspection.desired(Reconciler(spec.clusters[0], environment), pool, options)
    if instance_type and not desired.allows(instance_type):
        message = f"pool {pool.name} does not launch {instance_type}; `nodeyard types` lists what it does"
        raise typer.BadParameter(message, param_hint="--instance-type")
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


def _history_lines(entries: list["HistoryEntry"]) -> Iterator[Line]:
    from nodeyard.cli.layout import details

    template = None
    for each in entries:
        version = each.version
        if each.template != template:
            template = each.template
            yield f"launch template {template} ({version.template_id})", "bold"
        marks = [
            *[f"release {each.release}"] * bool(each.release),
            *["in use"] * each.in_use,
            *[count(each.nodes, "node")] * bool(each.nodes),
            *["not made by nodeyard"] * (not version.stamp),
        ]
        made = iso_time(version.created_at)
        title = f"  version {version.number}, {made}: {version.summary or 'no description'}"
        yield title + (f" [{', '.join(marks)}]" if marks else ""), "green" if each.in_use else ""
        yield from details.differences(each.differences, "      ")


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
