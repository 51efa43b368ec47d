"""Printing. Results go to stdout and all else to stderr, and nobody's text can steer the terminal."""

import json
import os
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from nodeyard.errors import Problem, Refused, SpecError

if TYPE_CHECKING:
    from rich.console import Console

FORMAT_VERSION = 1

Line = tuple[str, str]
"""A text, and its style."""

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def show(lines: Iterable[Line], *, stderr: bool = False) -> None:
    stream = sys.stderr if stderr else sys.stdout
    if not stream.isatty():
        stream.write("".join(f"{printable(text)}\n" for text, _ in lines))
        stream.flush()
        return
    printer = console(stderr=stderr)
    for text, style in lines:
        printer.print(printable(text), style=style)


def broken(text: str, width: int, first: str, later: str) -> list[str]:
    """An id or a flag is never split, so that it can be copied."""
    return textwrap.wrap(
        text,
        width,
        initial_indent=first,
        subsequent_indent=later,
        break_long_words=False,
        break_on_hyphens=False,
    )


def screen(stderr: bool = False) -> os.terminal_size | None:
    with suppress(OSError, ValueError):
        size = os.get_terminal_size((sys.stderr if stderr else sys.stdout).fileno())
        return size if size.columns else None
    return None


def _width() -> int:
    size = screen()
    return size.columns if size else sys.maxsize


def wrapped(lines: Iterable[Line], indent: int = 4) -> Iterator[Line]:
    """Broken between words, to fit a terminal. A pipe gets whole lines."""
    width = _width()
    for text, style in lines:
        parts = broken(text, width, "", " " * indent) if len(text) > width else [text]
        yield from ((part, style) for part in parts)


def table(header: list[str], rows: list[list[str]], indent: str = "") -> list[Line]:
    """Columns that are empty in every row are left out."""
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    padded = ([cell.ljust(max(map(len, column))) for cell in column] for column in columns)
    texts = [indent + "  ".join(row).rstrip() for row in zip(*padded, strict=True)]
    return [(text, "" if index else "dim") for index, text in enumerate(texts)]


def fitted_table(
    header: list[str], rows: list[list[str]], foldable: Iterable[str], indent: str
) -> list[Line]:
    """While a terminal is too narrow, a foldable column that is the same in every row is said once, below."""
    width, lines, shared = _width(), table(header, rows, indent), []
    for index, name in ((header.index(name), name) for name in foldable):
        values = {row[index] for row in rows}
        if len(values) == 1 and all(values) and any(len(text) > width for text, _ in lines):
            shared.append(f"{name.lower()}: {values.pop()}")
            rows = [[*row[:index], "", *row[index + 1 :]] for row in rows]
            lines = table(header, rows, indent)
    return lines + [(f"{indent}in every row, {'; '.join(shared)}", "dim")] * bool(shared)


def as_json(**content: Any) -> str:
    return json.dumps({"formatVersion": FORMAT_VERSION, **content}, indent=2)


def show_json(**content: Any) -> None:
    print(as_json(**content))


def error(message: str) -> None:
    show([(f"error: {message}", "red")], stderr=True)


def warning(message: str) -> None:
    show([(f"warning: {message}", "yellow")], stderr=True)


def confirm(question: str) -> None:
    if not sys.stdin or not sys.stdin.isatty():
        raise SpecError(Problem("there is no terminal to ask on, so nothing was changed", hint="pass --yes"))
    print(f"{question} Type yes to go on: ", end="", file=sys.stderr, flush=True)
    answer = ""
    try:
        answer = sys.stdin.readline()
    finally:
        if not answer.endswith("\n"):  # Ctrl-C and Ctrl-D leave the cursor beside the question.
            print(file=sys.stderr)
    if answer.strip().lower() not in ("y", "yes"):
        raise Refused("not approved, so nothing was changed")
