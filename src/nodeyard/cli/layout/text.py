"""A plan in a terminal: the table, the details, and then, beside the prompt, the dangers and the verdict."""

import os
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest

from nodeyard.cli import costs, terminal
from nodeyard.cli.layout import creation, details, remarks, summary
from nodeyard.cli.layout.remarks import GRAVE, Remark
from nodeyard.cli.terminal import Line
from nodeyard.model.plan import Change, Plan

_BLANK: Line = ("", "")
_HEADER = ("POOL", "CHANGE", "NODES", "PODS", "COST/MONTH")
_NARROWEST_CHANGE = 20


def show(plan: Plan, *, verbose: bool, stderr: bool = False) -> None:
    terminal.show(lines(plan, verbose=verbose, width=_width(stderr)), stderr=stderr)


def lines(plan: Plan, *, verbose: bool = False, width: int | None = None) -> Iterator[Line]:
    """With no `width`, as in a pipe, no line is broken, so that each can be searched for."""
    own: dict[str, list[Remark]] = {}
    head, notes, grave = [], [], []
    for each in remarks.of(plan):
        if each.noun == "cluster" and each.kind != "note":
            head.append(each)
        elif each.kind in GRAVE:
            grave.append(each)
        elif each.noun == "pool" and len(each.names) == 1:
            own.setdefault(each.names[0], []).append(each)
        else:
            notes.append(each)

    def said(found: Iterable[Remark]) -> list[Line]:
        most = sys.maxsize if verbose else None
        return [(f"{each.kind}: {each.message}{each.about(most)}", each.style) for each in found]

    titles = [(summary.title(cluster), "bold") for cluster in plan.clusters]
    yield from _wrapped([*titles, *said(head)], width)
    if table := _table(summary.rows(plan), width):
        yield from (_BLANK, *table)
    for heading, body in _sections(plan, own, verbose):
        yield _BLANK
        yield from _wrapped([(heading, "bold")], width)
        yield from _wrapped(body, width, "  ")
    yield _BLANK
    yield from _wrapped([*said(notes), *abridgement(plan.changes, verbose), *costs.notes(plan)], width)
    yield from _wrapped(
        [*costs.plan_total(plan), *said(reversed(grave)), (summary.verdict(plan), "bold")], width
    )


def abridgement(changes: Iterable[Change], verbose: bool) -> list[Line]:
    if verbose or not any(map(creation.is_abridged, changes)):
        return []
    return [("note: --verbose shows every field of what is created", "dim")]


def _sections(plan: Plan, own: dict[str, list[Remark]], verbose: bool) -> Iterator[tuple[str, list[Line]]]:
    for cluster in plan.clusters:
        for pool in cluster.pools:
            name = summary.name_of(plan, pool)
            body = list(details.of_pool(cluster, pool, verbose=verbose))
            body += [(f"{each.kind}: {each.message}", each.style) for each in own.get(name, ())]
            if body:
                yield f"pool {name} ({pool.type})", body
        where = f" of cluster {cluster.name}" if len(plan.clusters) > 1 else ""
        yield from ((f"shared by {pools}{where}", body) for pools, body in details.shared(cluster).items())


def _table(rows: Sequence[summary.Row], width: int | None) -> list[Line]:
    """Where it is too wide, each list in a cell goes downwards, and then so does what happens."""
    cells = [[row.name, row.what, row.nodes, row.pods, costs.difference(row.pool.cost)] for row in rows]
    stacked = [[[terminal.printable(cell).replace("\n", " ")] for cell in row] for row in cells]
    if width and _room_for_change(stacked, width) < max((len(row.what) for row in rows), default=0):
        for row in stacked:
            row[2], row[3] = row[2][0].split(", "), row[3][0].split(", ")
        room = max(_NARROWEST_CHANGE, _room_for_change(stacked, width))
        for row in stacked:
            row[1] = _broken(row[1][0], room, "", "  ")
    parts = [
        (list(part), "red" if row.alarming else "")
        for row, each in zip(rows, stacked, strict=True)
        for part in zip_longest(*each, fillvalue="")
    ]
    if not parts:
        return []
    header, *body = terminal.table(list(_HEADER), [part for part, _ in parts])
    return [header, *((text, style) for (text, _), (_, style) in zip(body, parts, strict=True))]


def _room_for_change(rows: list[list[list[str]]], width: int) -> int:
    for column, heading in enumerate(_HEADER):
        widest = max((len(part) for row in rows for part in row[column]), default=0)
        if widest and heading != "CHANGE":
            width -= max(widest, len(heading)) + 2
    return width


def _wrapped(found: Iterable[Line], width: int | None, indent: str = "") -> Iterator[Line]:
    """A line of a diff stays whole, since its spaces matter."""
    for text, style in found:
        if not width or len(indent + text) <= width or text.startswith(details.DIFF_INDENT):
            yield indent + text, style
            continue
        own = indent + " " * (len(text) - len(text.lstrip(" ")))
        yield from ((part, style) for part in _broken(text.lstrip(" "), width, own, f"{own}  "))


def _broken(text: str, width: int, first: str, later: str) -> list[str]:
    """An id or a flag is never split, so that it can be copied."""
    return textwrap.wrap(
        text,
        width,
        initial_indent=first,
        subsequent_indent=later,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _width(stderr: bool) -> int | None:
    with suppress(OSError, ValueError):
        return os.get_terminal_size((sys.stderr if stderr else sys.stdout).fileno()).columns or None
    return None
