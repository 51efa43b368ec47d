"""Fills in `${VAR}` and `${VAR:=default}` from the environment.

In a script, `${HOME}` belongs to the node's shell, and this machine's value must not leak into it. So a
script gets only the variables that the manifests also use outside their scripts.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from nodeyard.errors import Problem, SpecError
from nodeyard.importers.common.source import Source
from nodeyard.spec.places import Path
from nodeyard.spec.scalars import scalar

_VARIABLE = re.compile(r"(?P<escape>\$)?\$\{(?P<name>[A-Za-z_]\w*)(?::?[=-](?P<default>[^{}]*))?\}", re.ASCII)
_SCRIPT = re.compile(r".*Commands?(Override)?|userData|content|hooks|annotations")


def expand(documents: Sequence[Source], environment: Mapping[str, str]) -> list[Source]:
    """The documents with their variables filled in. Raises SpecError, naming each one that is not set."""
    known: set[str] = set()
    missing: dict[str, Problem] = {}
    for document, path, found in _uses(documents):
        name = found["name"]
        if not _in_script(path):
            known.add(name)
            if name not in environment and found["default"] is None:
                problem = document.reading.document.problem(path, f"${{{name}}} is not set", f"export {name}")
                missing.setdefault(name, problem)
    SpecError.raise_any(missing.values())
    for document, path, found in _uses(documents):
        if found["name"] not in known and "annotations" not in path:
            replace(document, path=path).note(f"${{{found['name']}}} is left for the node's shell")

    def fill(found: re.Match[str]) -> str:
        if found["escape"]:
            return found[0][1:]
        if found["name"] not in known:
            return found[0]
        return environment.get(found["name"]) or found["default"] or ""

    def filled(text: str) -> str:
        result = _VARIABLE.sub(fill, text)
        return text if result == text else scalar(result) or result

    return [replace(each, raw=rewritten(each.raw, filled)) for each in documents]


def _in_script(path: Path) -> bool:
    return any(_SCRIPT.fullmatch(str(step)) for step in path)


def _uses(documents: Sequence[Source]) -> Iterator[tuple[Source, Path, re.Match[str]]]:
    for document in documents:
        for path, text in _texts(document.raw, ()):
            yield from ((document, path, found) for found in _VARIABLE.finditer(text) if not found["escape"])


def _texts(value: Any, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for key, child in value.items():
            yield (*path, key), key
            yield from _texts(child, (*path, key))
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from _texts(child, (*path, index))


def rewritten(value: Any, change: Callable[[str], Any]) -> Any:
    """The tree with each text changed, keys included."""
    if isinstance(value, dict):
        return {str(change(key)): rewritten(child, change) for key, child in value.items()}
    if isinstance(value, list):
        return [rewritten(child, change) for child in value]
    return change(value) if isinstance(value, str) else value
