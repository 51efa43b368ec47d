"""`replace`: another node in the place of one that a user names."""

from typing import Annotated

import typer

from nodeyard.cli import terminal
from nodeyard.cli.commands import changing
from nodeyard.cli.commands.changing import Timeout
from nodeyard.cli.target import Format, Output, PlanTarget, Yes


def replace(
    target: PlanTarget,
    nodes: Annotated[
        list[str],
        typer.Option("--node", metavar="NAME", help="A Node's name or an instance's id. May be repeated."),
    ],
    yes: Yes = False,
    timeout: Timeout = None,
    output: Output = Format.text,
) -> None:
    """Replace a node: launch its successor, then drain and terminate it."""
    spec = target.load()
    from nodeyard.engine import named_nodes

    with target.environment() as environment:
        found = named_nodes.find(spec, nodes, environment, kubernetes=target.uses_kubernetes)
        for each in found:
            if each.terminated:
                terminal.warning(f"{each.name} is terminated already")
        spec = named_nodes.narrow(spec, found)
        if not target.specs or (target.uses_kubernetes and all(each.is_operators for each in found)):
            from nodeyard.cli import delegation

            delegation.replace_nodes(spec, found, environment, yes=yes, output=output)
            return
    options = {"replace": frozenset(each.instance_id for each in found)}
    changing.carry_out(target, spec, options, yes, timeout, output)
