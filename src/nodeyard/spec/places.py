"""Where in a file a field was set, and how a problem is worded so that it is safe to print."""

import difflib
import functools
import operator
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from nodeyard.errors import Problem
from nodeyard.spec.scalars import plain

Path = tuple[str | int, ...]

POOL_DEFAULTS: Path = ("spec", "poolDefaults")


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shorten(text: str) -> str:
    return text if len(text) <= 80 else f"{text[:77]}..."


def dotted(path: Path) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{shorten(step)}" for step in path)
    return "".join(steps).removeprefix(".")


def folded(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


@functools.lru_cache(maxsize=256)
def closest(word: str, choices: tuple[str, ...], cutoff: float = 0.75) -> str | None:
    """The other choice that a word is a slip for. Sharing some letters with one is not enough."""
    typed = folded(shorten(word))
    others = {folded(choice): choice for choice in choices if choice != word}
    matches = difflib.get_close_matches(typed, others, n=1, cutoff=cutoff) or [
        each
        for each in difflib.get_close_matches(typed, others, cutoff=cutoff - 0.25)
        if sorted(each) == sorted(typed) or _differ_in_one(each, typed) or each.startswith(typed)
    ]
    return others[matches[0]] if matches else None


def _differ_in_one(one: str, other: str) -> bool:
    return len(one) == len(other) and sum(map(operator.ne, one, other)) == 1


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The nearest choice, or else the first few."""
    names = tuple(name for name in dict.fromkeys(choices) if name != word)
    return f"did you mean {match}?" if (match := closest(word, names)) else choose_from(names)


def choose_from(choices: Iterable[str]) -> str:
    names = list(choices)
    return f"choose from {', '.join(names[:12])}{', ...' if names[12:] else ''}" if names else ""


class Lined(dict[str, Any]):
    """A mapping that knows the line of each key, and how deep it nests."""

    __slots__ = ("depth", "lines")
    depth: int
    lines: dict[str, int]


class LinedList(list[Any]):
    """A list that knows the line of each item, and how deep it nests."""

    __slots__ = ("depth", "lines")
    depth: int
    lines: dict[int, int]


@dataclass(frozen=True)
class Document:
    """One YAML document, and where its parts are."""

    typed: Any = field(default=None, repr=False)
    """The content with every scalar but null as the text that was typed."""
    file: str = ""
    line: int | None = None

    @property
    def data(self) -> Any:
        """The content with ordinary numbers and truth values. Keys and dates stay text."""
        return plain(self.typed)

    def find(self, path: Path) -> tuple[int, int | None]:
        """How many steps of the path exist, and the line of the last of them."""
        node, line = self.typed, self.line
        for depth, step in enumerate(path):
            if isinstance(node, Mapping) and isinstance(step, str):
                found = step in node
            else:
                found = isinstance(node, list) and isinstance(step, int) and step < len(node)
            if not found:
                return depth, line
            line = getattr(node, "lines", {}).get(step, line)
            node = node[step]
        return len(path), line

    def get(self, path: Path) -> Any:
        """What was typed at this path, or None."""
        exists = self.find(path)[0] == len(path)
        return functools.reduce(operator.getitem, path, self.typed) if exists else None

    def path_of(self, name: str) -> Path:
        """Split a dotted name. The content decides, since a label's key may itself hold dots."""
        path: list[str | int] = []
        node = self.typed
        while name:
            keys = node if isinstance(node, Mapping) else {}
            ends = [match.start() for match in re.finditer(r"(?<=.)[.\[]|$", name)]
            end = next((end for end in reversed(ends) if name[:end] in keys), ends[0])
            step, name = name[:end], name[end:].removeprefix(".")
            if step not in keys and (index := re.fullmatch(r"\[?(\d+)\]?", step, re.ASCII)):
                path.append(number := int(index[1]))
                node = node[number] if isinstance(node, list) and number < len(node) else None
            else:
                path.append(step)
                node = keys.get(step)
        return tuple(path)

    def problem(self, path: Path | str, message: str, hint: str = "") -> Problem:
        """A problem at the line of this path, or of its nearest parent."""
        steps = self.path_of(path) if isinstance(path, str) else path
        message, name, hint, file = map(printable, (message, dotted(steps), hint, self.file))
        return Problem(message, name, hint, file, self.find(steps)[1])


@dataclass(frozen=True)
class Origin:
    """The documents that a pool or cluster came from."""

    document: Document = Document()
    template: Document | None = None
    cluster: Document | None = None

    merged: Document | None = None
    """All of them as one."""

    def layers(self, path: Path) -> list[tuple[Document, Path]]:
        """Each place that may set a path of the pool, from the one that wins to the one that yields."""
        below: list[tuple[Document, Path]] = []
        if self.cluster and path[:1] == ("spec",):
            below.append((self.cluster, (*POOL_DEFAULTS, *path[1:])))
            if path[1:2] in (("kubernetesVersion",), ("tags",)):
                below.append((self.cluster, path))
        if self.template and path[:2] == ("spec", "template"):
            # The default `template` is laid over the default NodeTemplate, but yields to a pool's own choice.
            default = self.cluster.get((*POOL_DEFAULTS, "templateRef")) if self.cluster else None
            is_default = default == self.template.get(("metadata", "name"))
            below.insert(len(below) if is_default else 0, (self.template, ("spec", *path[2:])))
        return [(self.document, path), *below]

    def locate(self, path: Path) -> tuple[Document, Path]:
        """The document that really set this path, or else the most of it, and the path there."""
        found, fewest = (self.document, path), len(path) - 1
        for document, there in self.layers(path):
            depth = document.find(there)[0]
            lacking = len(there) - depth
            if lacking < fewest and not (document is self.template and depth < 2):
                found, fewest = (document, there), lacking
                if not isinstance(document.get(there[:depth]), Mapping):
                    break  # A list, a scalar or a null replaces all that lies below it.
        return found

    def problem(self, name: str, message: str, hint: str = "") -> Problem:
        """A problem at a dotted name under `spec`."""
        document, path = self.locate((self.merged or self.document).path_of(f"spec.{name}"))
        return document.problem(path, message, hint)
