"""Leader election. Clocks are never compared between replicas: each times the Lease on its own."""

import secrets
import socket
import threading
import time
from collections.abc import Callable

from nodeyard.clock import Clock
from nodeyard.errors import KubernetesError, Unfinished
from nodeyard.kube.api import NoFreeConnection
from nodeyard.kube.lease import Lease, LeaseObject

_USABLE = 2 / 3  # Of a Lease's duration. The rest lets requests in flight land before a rival starts.


class Term(Clock):
    """One unbroken spell as leader. It lapses by itself unless extended, and never comes back.

    It is also the engine's clock, so that a call which waits for a retry or for its turn is not sent late.
    """

    def __init__(self, deadline: float, monotonic: Callable[[], float] = time.monotonic) -> None:
        self._deadline = deadline
        self._monotonic = monotonic
        self._ended = threading.Event()

    def holds(self) -> bool:
        if self._monotonic() >= self._deadline:
            self.end()
        return not self._ended.is_set()

    def extend(self, deadline: float) -> bool:
        if held := self.holds():
            self._deadline = deadline
        return held

    def end(self) -> None:
        self._ended.set()

    def check(self) -> None:
        if not self.holds():
            raise Unfinished("no longer the leader", reason="Stopped")

    def sleep(self, seconds: float) -> None:
        self._ended.wait(seconds)
        self.check()


class Election:
    def __init__(self, lease: Lease, monotonic: Callable[[], float] = time.monotonic) -> None:
        self.identity = f"{socket.gethostname()}_{secrets.token_hex(4)}"
        self.interval = lease.seconds / 7
        self.term = Term(float("-inf"))
        self._lease = lease
        self._monotonic = monotonic
        self._seen: LeaseObject | None = None
        self._taken_until = self._read_at = float("-inf")
        self._had_connection_at = self._lacked_connection_at = monotonic()

    @property
    def lacks_connections(self) -> bool:
        """Whether it has had no free connection for a whole Lease. A restart cures that, unlike an outage."""
        return self._lacked_connection_at - self._had_connection_at > self._lease.seconds

    @property
    def in_touch(self) -> bool:
        """Whether this replica leads, or could take over."""
        return self._monotonic() - self._read_at < self._lease.seconds

    def stand(self) -> None:
        """Take the Lease or renew it, if that is allowed. To be called every `interval`."""
        found = self._read()
        now = self._read_at = self._monotonic()
        if found and found != self._seen:  # A deleted Lease may have a holder that has not noticed yet.
            self._seen, self._taken_until = found, now
            if found.spec.holder_identity not in ("", self.identity):
                self.term.end()
                self._taken_until += found.spec.lease_duration_seconds
        if now < self._taken_until or not self._lease.write(found, self.identity):
            return
        deadline = now + self._lease.seconds * _USABLE  # From before the request, however long that took.
        if not self.term.extend(deadline):
            self.term = Term(deadline, self._monotonic)

    def _read(self) -> LeaseObject | None:
        try:
            found = self._lease.read()
        except NoFreeConnection:
            self._lacked_connection_at = self._monotonic()
            raise
        except KubernetesError:
            self._had_connection_at = self._monotonic()
            raise
        self._had_connection_at = self._monotonic()
        return found

    def resign(self) -> None:
        """Let a rival start at once. Only for when nothing is being written any more."""
        self.term.end()
        found = self._lease.read()
        if found and found.spec.holder_identity == self.identity:
            self._lease.write(found, "")
