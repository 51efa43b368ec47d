"""`nodeyard sandbox seed` and `sandbox upgrade`, and the hint that leads to the first of them."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING

import typer

from nodeyard.cli import terminal
from nodeyard.cli.commands import sandbox
from nodeyard.cli.target import Format, Output, Source, without_aws_settings
from nodeyard.clock import Clock
from nodeyard.errors import NodeyardError, Problem, SpecError

if TYPE_CHECKING:
    from nodeyard.seeding import Created
    from nodeyard.spec import Spec


def seed(source: Source, port: sandbox.Port = None, output: Output = Format.text) -> None:
    """Create in the sandbox what the spec names and the sandbox lacks."""
    spec = _load(source)
    from nodeyard import seeding

    with _reached(port) as served:
        outcome = seeding.seed(spec, source.sandbox_accounts(), served, _clock(source))
    if output is Format.json:
        terminal.show_json(
            created=list(map(asdict, outcome.created)), problems=list(map(str, outcome.problems))
        )
    elif outcome.created or not outcome.problems:
        terminal.show(list(_lines(outcome.created)) or [("The sandbox has all that the spec names.", "")])
    for warning in outcome.warnings:
        terminal.warning(str(warning))
    for problem in outcome.problems:
        terminal.error(str(problem))
    if outcome.problems:
        raise typer.Exit(NodeyardError.exit_status)


def upgrade(source: Source, port: sandbox.Port = None) -> None:
    """Upgrade the control plane of each of the spec's EKS clusters in the sandbox by one minor version."""
    spec = _load(source)
    from nodeyard import seeding

    clusters = [cluster for cluster in spec.clusters if not cluster.spec.self_managed]
    if not clusters:
        raise SpecError(Problem("the spec has no EKS cluster to upgrade"))
    with _reached(port) as served:
        for cluster in clusters:
            old, new = seeding.upgrade(cluster, source.sandbox_accounts(), served, _clock(source))
            terminal.show([(f"Upgraded cluster {cluster.name} from Kubernetes {old} to {new}.", "")])


def suggest_seed(source: Source, spec: "Spec", status: int) -> None:
    """After a `--sandbox` command has failed, name `seed` if that would create something.

    A missing resource shows as bad input or as a refusal. The error's code cannot say more, since Auto
    Scaling and EKS each have one code for every invalid request. So the spec is checked against the sandbox.
    """
    if status not in (SpecError.exit_status, NodeyardError.exit_status):
        return
    from nodeyard import seeding

    with suppress(NodeyardError), without_aws_settings(), sandbox.served_copy() as port:
        if seeding.lacks_anything(spec, source.sandbox_accounts(), port, _clock(source)):
            narrowing = {"--cluster": source.clusters, "--pool": source.pools}
            flags = [
                word for flag, names in narrowing.items() for name in names or () for word in (flag, name)
            ]
            command = shlex.join(["nodeyard", "sandbox", "seed", *source.specs, *flags])
            hint = f"hint: the sandbox lacks things that this spec names; to create them, run: {command}"
            terminal.show([(hint, "bold")], stderr=True)


def _load(source: Source) -> "Spec":
    spec = source.load()
    source.context.obj.pop("sandboxed", None)  # These commands need no hint that leads to themselves.
    return spec


@contextmanager
def _reached(port: int | None) -> Iterator[int]:
    """The port of the sandbox to act on. The persistent one is served for as long as it is needed."""
    if served := sandbox.served_port(port):
        yield served
    else:
        with without_aws_settings(), sandbox.local_sandbox() as url:
            yield sandbox.port_of(url)


def _clock(source: Source) -> Clock:
    clock: Clock = source.context.obj.get("environment", {}).get("clock") or Clock()
    return clock


def _lines(created: list["Created"]) -> Iterator[terminal.Line]:
    for (account, region), found in groupby(created, lambda each: (each.account, each.region)):
        yield f"Created in account {account}, {region}:", "bold"
        for each in found:
            yield f"  {each.kind} {each.name}" + (f" ({each.detail})" if each.detail else ""), ""
