"""`nodeyard doctor`: why nodes would not launch or join."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from nodeyard.cli import terminal
from nodeyard.cli.target import Format, Output, Target
from nodeyard.cli.terminal import Line
from nodeyard.errors import NodeyardError, Unfinished
from nodeyard.model.words import count, some

if TYPE_CHECKING:
    from nodeyard.doctor.findings import Finding

_STYLES = {"passed": "green", "warning": "yellow", "failed": "red", "unchecked": "yellow"}


def doctor(
    target: Target,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Also list each check that passed.")
    ] = False,
    output: Output = Format.text,
) -> None:
    """Find why nodes would not launch or join, and change nothing."""
    spec = target.load()
    from nodeyard.doctor.examination import examine
    from nodeyard.model.plan import Options

    options = Options(kubernetes=target.uses_kubernetes)
    with target.environment() as environment:
        findings = [each for cluster in spec.clusters for each in examine(cluster, environment, options)]
    counted = Counter[str](each.status for each in findings)
    if output is Format.json:
        summary = {status: counted[status] for status in _STYLES}
        terminal.show_json(findings=list(map(asdict, findings)), summary=summary)
    else:
        total = ", ".join(f"{status}: {counted[status]}" for status in _STYLES).capitalize()
        terminal.show([*_lines(findings, verbose=verbose), (total, "bold")])
    if counted["failed"] or counted["unchecked"]:
        raise typer.Exit((NodeyardError if counted["failed"] else Unfinished).exit_status)


def _lines(findings: Sequence["Finding"], *, verbose: bool) -> Iterator[Line]:
    for cluster, found in groupby(findings, lambda each: each.cluster):
        yield from _cluster_lines(cluster, list(found), verbose=verbose)


def _cluster_lines(cluster: str, findings: list["Finding"], *, verbose: bool) -> Iterator[Line]:
    """A finding that several pools share is shown once, under all their names."""
    pools_with: dict[Finding, list[str]] = {}
    for each in findings:
        if verbose or each.status != "passed":
            message = each.message.removeprefix(f"pool {each.pool}: ")
            shared = replace(each, message=message, pool=each.pool if verbose else None)
            pools_with.setdefault(shared, []).extend(filter(None, [each.pool]))
    sections: dict[tuple[str, ...], list[Finding]] = {}
    for each, pools in pools_with.items():
        sections.setdefault(tuple(pools), []).append(each)
    width = max((len(each.check) for each in pools_with), default=0)
    for names, found in sections.items():
        keys = some(f"{cluster}/{name}" for name in names)
        yield f"Pool{'s' * (len(names) > 1)} {keys}" if names else f"Cluster {cluster}", "bold"
        for each in found:
            excuse = "could not run: " if each.status == "unchecked" else ""
            label = f"  {each.status:9}  {each.check:{width}}  "
            yield from terminal.wrapped(
                [(f"{label}{excuse}{each.message}", _STYLES[each.status])], len(label)
            )
            if each.fix:  # It stays on one line, since it may be a command to copy.
                yield f"{'':{len(label)}}fix: {each.fix}", ""
        yield "", ""
    troubled = {each.pool for each in findings if each.status != "passed"}
    sound = list(dict.fromkeys(each.pool for each in findings if each.pool and each.pool not in troubled))
    if sound and not verbose:
        yield f"Cluster {cluster}: {count(len(sound), 'pool')} passed every check ({some(sound)}).", "green"


COMMANDS = (doctor,)
