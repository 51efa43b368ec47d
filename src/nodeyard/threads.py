"""Work done side by side, behind a class so that a simulation can choose the order of events."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

CONCURRENCY = 16


class Threads:
    def in_parallel(
        self,
        work: Callable[[Item], Result],
        items: Iterable[Item],
        on_abort: Callable[[], None] = lambda: None,
    ) -> list[Result]:
        items = list(items)
        if len(items) <= 1:
            return [work(item) for item in items]
        threads = ThreadPoolExecutor(CONCURRENCY)
        try:
            return list(threads.map(work, items))
        except BaseException:
            on_abort()
            raise
        finally:
            threads.shutdown(cancel_futures=True)  # after Ctrl-C, only work that has begun is finished

    def every(self, seconds: float, work: Callable[[], None]) -> Callable[[], None]:
        """Repeats the work in the background, until the function that this returns is called."""
        stopped = threading.Event()

        def repeat() -> None:
            while not stopped.wait(seconds):
                work()

        threading.Thread(target=repeat, daemon=True).start()
        return stopped.set

    def lock(self) -> AbstractContextManager[object]:
        """Any lock that is held during an API call or a sleep must come from here."""
        return threading.Lock()
