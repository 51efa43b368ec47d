"""Keeps a world in memory, or in a folder that several processes share.

On disk the world is one file: a snapshot, followed by a journal of every change since. Changes are
deterministic, so a process catches up by replaying what others have appended, and a request costs one small
write however large the world is. A record that a kill cut short was never acknowledged, so it is dropped.
"""

import fcntl
import os
import pickle
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from . import pickles
from .default_account import fresh_world
from .state import World

_T = TypeVar("_T")
# Change this only when states written earlier can no longer be read.
_MAGIC = b"nodeyard sandbox 3\n"
_HEADER = len(_MAGIC) + 16
_LENGTH = struct.Struct("!Q")
_RECORDS_PER_SNAPSHOT = 1_000
_KEPT_CALLS = 50_000


class StateError(Exception):
    """The state folder holds something that this version cannot read."""


class Store:
    """A world in memory."""

    def __init__(self, world: World | None = None) -> None:
        self._lock = threading.RLock()
        self._world = world

    @contextmanager
    def locked(self) -> Iterator[World]:
        with self._lock:
            self._world = self._world or fresh_world()
            yield self._world

    def apply(self, world: World, now: float, change: Callable[..., _T], *args: Any) -> _T:
        """Advance the locked world to `now`, and run `change(world, *args)`."""
        world.advance(now)
        return change(world, *args)

    def reset(self) -> None:
        with self._lock:
            self._world = None

    def compact(self) -> None:
        """Fold the journal into the snapshot, so that the next process starts quickly."""


def _framed(value: object) -> bytes:
    data = pickle.dumps(value)
    return _LENGTH.pack(len(data)) + data


def _next_record(file: BinaryIO) -> bytes | None:
    prefix = file.read(_LENGTH.size)
    if len(prefix) < _LENGTH.size:
        return None
    (length,) = _LENGTH.unpack(prefix)
    data = file.read(length)
    return data if len(data) == length else None


class FolderStore(Store):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder, self._path = folder, folder / "state"
        self._header = b""
        self._offset = self._records = 0

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._lock, (self._folder / "lock").open("wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    @contextmanager
    def locked(self) -> Iterator[World]:
        with self._exclusive():
            world = self._catch_up() if self._path.exists() else self._write(fresh_world())
            yield world
            if self._records >= _RECORDS_PER_SNAPSHOT:
                self._write(world)

    def _catch_up(self) -> World:
        with self._path.open("r+b") as file:
            try:
                world = self._replay(file)
            # Unpickling a file that something else wrote can raise any exception.
            except Exception as error:
                self._world = None
                raise StateError(
                    f"cannot read the state in {self._folder} ({error}); run `nodeyard sandbox reset`"
                ) from error
            if file.tell() > self._offset:
                file.truncate(self._offset)
        return world

    def _replay(self, file: BinaryIO) -> World:
        header, world = file.read(_HEADER), self._world
        if not header.startswith(_MAGIC):
            raise ValueError("another version wrote it")
        if header != self._header or world is None:
            world = self._world = pickles.loads(_next_record(file) or b"")
            self._header, self._offset, self._records = header, file.tell(), 0
        file.seek(self._offset)
        while record := _next_record(file):
            now, change, args = pickles.loads(record)
            super().apply(world, now, change, *args)
            self._offset, self._records = file.tell(), self._records + 1
        return world

    def apply(self, world: World, now: float, change: Callable[..., _T], *args: Any) -> _T:
        record = _framed((now, change, args))
        try:
            result = super().apply(world, now, change, *args)
            with self._path.open("ab") as file:
                file.write(record)
        except BaseException:
            # The world in memory may hold a change that the file lacks, so the file is read again.
            self._world = None
            raise
        self._offset, self._records = self._offset + len(record), self._records + 1
        return result

    def _write(self, world: World) -> World:
        del world.calls[:-_KEPT_CALLS]
        header = _MAGIC + os.urandom(16)
        content = header + _framed(world)
        draft = self._path.with_suffix(".new")
        draft.write_bytes(content)
        draft.replace(self._path)
        self._world, self._header, self._offset, self._records = world, header, len(content), 0
        return world

    def reset(self) -> None:
        with self._exclusive():
            self._path.unlink(missing_ok=True)
            self._world = None

    def compact(self) -> None:
        if self._world and self._records and self._path.exists():
            with self.locked() as world:
                self._write(world)
