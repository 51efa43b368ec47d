"""What is slow to read and seldom changes, such as prices, kept on disk from one run to the next.

It only saves calls. A file that is missing, damaged or cannot be written means that AWS is asked again.
"""

import functools
import logging
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
import platformdirs

from nodeyard.aws.client import Aws
from nodeyard.clock import Clock
from nodeyard.model.operations import Operation
from nodeyard.state.digest import digest

log = logging.getLogger(__name__)

Value = TypeVar("Value")


def default_folder() -> Path | None:
    chosen = os.environ.get("NODEYARD_CACHE_DIR")
    if chosen == "off":
        return None
    try:
        return Path(chosen) if chosen else platformdirs.user_cache_path("nodeyard")
    except RuntimeError:  # A container's user may have no home.
        return None


class _Entry(msgspec.Struct, Generic[Value], array_like=True, frozen=True):
    read_at: float
    value: Value


class Cache:
    """One account in one Region, since each account has its own names for the zones.

    Each endpoint has files of its own, so what a stand-in for AWS says is never taken for AWS's word.
    With no `folder`, values last as long as this object.
    """

    def __init__(
        self, aws: Aws, account: str, folder: Path | None, clock: Clock, *, sandboxed: bool = False
    ) -> None:
        self._aws = aws
        self._account = account
        self._folder = folder
        self._clock = clock
        self._sandboxed = sandboxed
        self._held: dict[tuple[str, str], dict[str, _Entry[Any]]] = {}

    def get(
        self, operation: Operation, name: str, kind: type[Value], read: Callable[[], Value], *, max_age: float
    ) -> Value:
        """What `read` gets through this operation. `kind` is any type that msgspec can keep as JSON."""
        return self.get_each(operation, name, kind, [""], lambda _: {"": read()}, max_age=max_age)[""]

    def get_each(
        self,
        operation: Operation,
        name: str,
        kind: type[Value],
        keys: Sequence[str],
        read: Callable[[Sequence[str]], Mapping[str, Value]],
        *,
        max_age: float,
    ) -> dict[str, Value]:
        """`read` is given the keys that have no fresh value. It must answer them all, and may answer more."""
        now = self._clock.now()

        def fresh(entries: Mapping[str, _Entry[Value]]) -> dict[str, _Entry[Value]]:
            # An entry from the future would never expire, so a clock that was wrong counts as old age.
            return {key: each for key, each in entries.items() if abs(now - each.read_at) < max_age}

        entries = fresh(self._held.get((operation.name, name), {}))
        if not all(key in entries for key in keys):
            path = self._path(operation, name, kind)
            entries |= fresh(_load(path, kind)) if path else {}
            if missing := [key for key in keys if key not in entries]:
                entries |= {key: _Entry(now, value) for key, value in read(missing).items()}
                if path:
                    _store(path, entries)
            self._held[operation.name, name] = entries
        return {key: entries[key].value for key in keys}

    def _path(self, operation: Operation, name: str, kind: Any) -> Path | None:
        if self._folder is None:
            return None
        # The built-in sandbox has a folder of its own, and another port in every run.
        endpoint = "sandbox" if self._sandboxed else self._aws.endpoint(operation)
        source = digest(endpoint, self._account, self._aws.region, name, _layout(kind))
        return self._folder / f"{operation.name}-{self._aws.region}-{source}.json"


@functools.cache
def _layout(kind: Any) -> str:
    """A release that keeps more fields must not read an older file, and take defaults for them."""
    return digest(msgspec.json.schema(kind))


def _load(path: Path, kind: Any) -> dict[str, _Entry[Any]]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, _Entry[kind]])
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        log.debug("not using the cache: %s", error)
        return {}


def _store(path: Path, entries: Mapping[str, _Entry[Any]]) -> None:
    """A reader sees a whole file. Of two writers the last wins, and the other's entries are read again."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            written = Path(scratch) / path.name
            written.write_bytes(msgspec.json.encode(entries))
            written.replace(path)
    except OSError as error:
        log.debug("not keeping the cache: %s", error)
