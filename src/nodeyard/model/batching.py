"""AWS limits how many items one request may name."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Lists of at most `size` items, in order. `itertools.batched` would need Python 3.12."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
