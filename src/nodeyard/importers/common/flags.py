"""What the user gives on the command line, for what the manifests do not say."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from nodeyard.errors import Problem, SpecError
from nodeyard.importers.common.result import Note, spec_name


def _last(values: list[str]) -> str:
    return values[-1]


def _count(values: list[str]) -> int:
    if not (values[-1].isascii() and values[-1].isdigit() and len(values[-1]) < 10):
        raise SpecError(Problem("must be a whole number, or POOL=NUMBER", "--min and --max"))
    return int(values[-1])


def _words(values: list[str]) -> list[str]:
    return list(dict.fromkeys(word.strip() for each in values for word in each.split(",") if word.strip()))


POOL_FLAGS: dict[str, tuple[str, Callable[[list[str]], Any]]] = {
    "--role": ("template.role", _last),
    "--min": ("size.min", _count),
    "--max": ("size.max", _count),
    "--instance-type": ("instanceTypes", _words),
    "--subnet": ("subnets", lambda values: [{"id": each} for each in _words(values)]),
    "--ami": ("template.ami.id", _last),
    "--user-data": ("template.bootstrap.userDataFrom.file", _last),
}
"""The field of a pool that each flag fills, and how."""


@dataclass(frozen=True)
class Flags:
    cluster: str | None = None
    region: str | None = None
    vpc_id: str | None = None
    adopt: bool = False
    allow_cloudformation: bool = False
    for_pools: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Each flag's values: `VALUE` for any pool that needs one, or `POOL=VALUE`."""
    _taken: set[tuple[str, str]] = field(default_factory=set, init=False)

    def take(self, flag: str, pool: str) -> Any:
        """The flag's value for this pool, or None."""
        given = [(each, *_split(each)) for each in self.for_pools.get(flag, ())]
        own = [(each, value) for each, name, value in given if name and spec_name(name) == pool]
        chosen = own or [(each, value) for each, name, value in given if not name]
        self._taken.update((flag, each) for each, _ in chosen)
        return POOL_FLAGS[flag][1]([value for _, value in chosen]) if chosen else None

    def unused(self) -> Iterator[Note]:
        for flag, values in self.for_pools.items():
            for value in values:
                if (flag, value) not in self._taken:
                    yield Note(
                        f"{flag} {value}", "not used: it fills only what a pool's manifest omits", "note"
                    )


def _split(given: str) -> tuple[str, str]:
    """Split POOL=VALUE. An `=` after a colon or a slash is part of an ARN or a path."""
    name, equals, value = given.partition("=")
    return (name, value) if equals and not set(name) & set(":/") else ("", given)
