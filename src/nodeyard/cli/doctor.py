"""`nodeyard doctor`: why nodes would not launch or join."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING

import typer

from nodeyard.cli import terminal
from nodeyard.cli.target import Format, Output, Target
from nodeyard.cli.terminal import Line
from nodeyard.errors import NodeyardError, Unfinished

if TYPE_CHECKING:
    from nodeyard.doctor.findings import Finding

_STYLES = {"passed": "green", "warning": "yellow", "failed": "red", "unchecked": "yellow"}


def doctor(target: Target, output: Output = Format.text) -> None:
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
        terminal.show([*_lines(findings), (total, "bold")])
    if counted["failed"] or counted["unchecked"]:
        raise typer.Exit((NodeyardError if counted["failed"] else Unfinished).exit_status)


def _lines(findings: Sequence["Finding"]) -> Iterator[Line]:
    width = max((len(each.check) for each in findings), default=0)
    for (cluster, pool), found in groupby(findings, lambda each: (each.cluster, each.pool)):
        yield f"Pool {cluster}/{pool}" if pool else f"Cluster {cluster}", "bold"
        for each in found:
            excuse = "could not run: " if each.status == "unchecked" else ""
            yield f"  {each.status:9}  {each.check:{width}}  {excuse}{each.message}", _STYLES[each.status]
            if each.fix:
                yield f"  {'':9}  {'':{width}}  fix: {each.fix}", ""
        yield "", ""


COMMANDS = (doctor,)
