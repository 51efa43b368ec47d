"""A plan in a terminal: the table, the details, and then, beside the prompt, the dangers and the verdict."""

import os
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import zip_longest

from nodeyard.cli import costs, terminal
from nodeyard.cli.layout import creation, details, remarks, summary
from nodeyard.cli.terminal import Line
from nodeyard.model.plan import Change, Plan

_BLANK: Line = ("", "")
_HEADER = ("POOL", "CHANGE", "NODES", "PODS", "COST/MONTH")
_NARROWEST_CHANGE = 20


def show(plan: Plan, *, verbose: bool, stderr: bool = False, unsaid: Collection[str] = ()) -> None:
    """`unsaid` are the remarks that the command is about to end with, as its errors."""
    terminal.show(lines(plan, verbose=verbose, screen=terminal.screen(stderr), unsaid=unsaid), stderr=stderr)


def lines(
    plan: Plan, *, verbose: bool = False, screen: os.terminal_size | None = None, unsaid: Collection[str] = ()
) -> list[Line]:
    """With no `screen`, as in a pipe, no line is broken or repeated, so that each can be searched for."""
    width = screen.columns if screen else None
    own: dict[str, list[Line]] = {}
    head: list[Line] = [(summary.title(cluster), "bold") for cluster in plan.clusters]
    notes: list[Line] = []
    failures: list[Line] = []
    dangers: list[Line] = []
    for each in remarks.of(plan):
        if each.message in unsaid:
            continue
        said = f"{each.kind}: {each.message}"
        line = said + each.about(sys.maxsize if verbose else None), each.style
        if each.noun == "cluster":
            (notes if each.kind == "note" else head).append(line)
        elif each.kind in remarks.GRAVE:
            (dangers if each.kind == "danger" else failures).append(line)
        elif len(each.names) == 1:
            own.setdefault(each.names[0], []).append((said, each.style))
        else:
            notes.append(line)

    rows = summary.rows(plan)
    table = _table(rows, width)
    middle: list[Line] = []
    for section in details.sections(plan, rows, verbose=verbose):
        if body := section.body + own.get(section.pool, []):
            middle += [_BLANK, *_wrapped([(section.heading, "bold")], width), *_wrapped(body, width, "  ")]
    notes += [*abridgement(plan.changes, verbose), *costs.notes(plan)]
    middle += [_BLANK, *_wrapped(notes, width)]
    verdict = summary.verdict(plan), "bold"
    end = list(_wrapped([*costs.plan_total(plan), *failures, *dangers, verdict], width))
    if screen and table and len(table) + len(end) < screen.lines < len(table) + len(middle) + len(end):
        middle += [*[_BLANK] * bool(notes), *table, _BLANK]  # It has scrolled out of view.
    return [*_wrapped(head, width), *([_BLANK, *table] if table else []), *middle, *end]


def abridgement(changes: Iterable[Change], verbose: bool) -> list[Line]:
    if verbose or not any(map(creation.is_abridged, changes)):
        return []
    return [("note: --verbose shows every field of what is created", "dim")]


def _table(rows: Sequence[summary.Row], width: int | None) -> list[Line]:
    """Where it is too wide, each list in a cell goes downwards, and then so does what happens."""
    cells = [[row.name, row.what, row.nodes, row.pods, costs.difference(row.pool.cost)] for row in rows]
    stacked = [[[terminal.printable(cell).replace("\n", " ")] for cell in row] for row in cells]
    if width and _room_for_change(stacked, width) < max((len(row.what) for row in rows), default=0):
        for row in stacked:
            row[2], row[3] = row[2][0].split(", "), row[3][0].split(", ")
        room = max(_NARROWEST_CHANGE, _room_for_change(stacked, width))
        for row in stacked:
            row[1] = terminal.broken(row[1][0], room, "", "  ")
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
        yield from ((part, style) for part in terminal.broken(text.lstrip(" "), width, own, f"{own}  "))
