"""A clock that moves only when something sleeps on it."""

import threading
import time

from nodeyard.clock import Clock
from nodeyard.threads import Threads


class FakeClock(Clock):
    def __init__(self, start=None):
        self._lock = threading.Lock()
        self._now = time.time() if start is None else start

    def now(self):
        return self._now

    def sleep(self, seconds):
        with self._lock:
            self._now += max(seconds, 0)


class UntimedThreads(Threads):
    """Beside a fake clock, work on a real timer would come at random moments. The simulation covers it."""

    def every(self, seconds, work):
        return lambda: None
