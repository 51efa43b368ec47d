"""Nested mappings, as in TOML, YAML and EC2's requests."""

from collections.abc import Iterator, Mapping
from typing import Any

Tree = Mapping[str, Any]


def overlay(base: Tree, top: Tree) -> dict[str, Any]:
    """Mappings merge; for anything else, `top` wins."""
    merged = dict(base)
    for key, value in top.items():
        both = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = overlay(base[key], value) if both else value
    return merged


def conflicts(base: Tree, top: Tree) -> Iterator[str]:
    """The dotted paths at which `overlay` would change a value of `base`."""
    for key, value in base.items():
        if isinstance(value, Mapping) and isinstance(top.get(key), Mapping):
            yield from (f"{key}.{path}" for path in conflicts(value, top[key]))
        elif key in top and top[key] != value:
            yield key


def at(tree: Any, *keys: str) -> Any:
    """The value under these keys, or None."""
    for key in keys:
        tree = tree.get(key) if isinstance(tree, Mapping) else None
    return tree


def present(tree: Tree) -> dict[str, Any]:
    """Without the top-level entries that are None or empty. False and 0 stay."""
    return {key: value for key, value in tree.items() if value not in (None, "", [], (), {})}


def ordered(value: Any) -> Any:
    """With sorted keys, so that the order in which a spec was written changes no byte."""
    if isinstance(value, Mapping):
        return {key: ordered(value[key]) for key in sorted(value)}
    return [ordered(item) for item in value] if isinstance(value, list) else value


def walk(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Every value in a tree, containers included, with its path."""
    yield path, value
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from walk(item, f"{path}.{key}")
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from walk(item, f"{path}[{index}]")
