"""Calls that arrive together are carried out together, so that their waits for AWS do not add up."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Batches(Generic[Item]):
    """One caller at a time does the work of all who wait. Those who come meanwhile make the next batch."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: list[tuple[Item, Future[None]]] = []
        self._working = False

    def submit(self, item: Item, work: Callable[[Sequence[Item]], Sequence[Exception | None]]) -> None:
        """`work` returns each item's own error, or raises one that applies to them all."""
        outcome: Future[None] = Future()
        with self._changed:
            self._waiting.append((item, outcome))
            self._changed.wait_for(lambda: outcome.done() or not self._working)
            if outcome.done():
                return outcome.result()
            batch, self._waiting, self._working = self._waiting, [], True
        try:
            errors = work([each for each, _ in batch])
        except Exception as error:
            errors = [error] * len(batch)
        with self._changed:
            for (_, waiting), failure in zip(batch, errors, strict=True):
                if failure:
                    waiting.set_exception(failure)
                else:
                    waiting.set_result(None)
            self._working = False
            self._changed.notify_all()
        return outcome.result()
