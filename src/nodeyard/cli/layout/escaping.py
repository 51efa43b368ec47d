"""Anybody's text as GitHub's Markdown, in which it stays text.

A backslash does not keep GitHub from mentioning a user, or linking to an issue or a site, but code does.
So every word that is not plain is set as code.
"""

import html
import re
from collections.abc import Callable, Iterable

from nodeyard.cli.terminal import Line, printable

_WORD = re.compile(r"(\(?)(?:`([^`]+)`|([^ ]+?))([),.;:']{0,4})(?= |$)")
_PLAIN = re.compile(r"(?!www\b|gh-)[^\W_]+([-./'][^\W_]+)*%?|->", re.IGNORECASE)


def prose(text: str) -> str:
    """It must not start a line, where a plain "1." would start a list."""
    return _words(text, code)


def cell(markdown: str) -> str:
    """A table is split at its bars before anything else is parsed, even within code."""
    return markdown.replace("|", r"\|")


def in_html(text: str) -> str:
    return _words(text, lambda word: f"<code>{html.escape(word)}</code>")


def code(text: str) -> str:
    text = _one_line(text) or " "
    ticks, space = "`" * (_most_backticks(text) + 1), " " * ("`" in text)
    return f"{ticks}{space}{text}{space}{ticks}"


def diff_block(lines: Iterable[Line]) -> str:
    body = "\n".join(map(_for_a_diff_block, lines))
    fence = "`" * max(3, _most_backticks(body) + 1)
    return f"{fence}diff\n{body}\n{fence}"


def _for_a_diff_block(line: Line) -> str:
    """GitHub colours a line by its first character. An unchanged line may start with a dash too."""
    text, style = printable(line[0]), line[1]
    return re.sub(r"^( +)([-+])", r"\2\1", text) if style else text


def _words(text: str, as_code: Callable[[str], str]) -> str:
    def one(found: re.Match[str]) -> str:
        before, quoted, word, after = found.groups()
        return before + (word if word and _PLAIN.fullmatch(word) else as_code(quoted or word)) + after

    return _WORD.sub(one, _one_line(text))


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _most_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
