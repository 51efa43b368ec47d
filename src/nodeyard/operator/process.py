"""One replica: it stands for election, leads when it wins, and stops cleanly on a signal."""

import logging
import queue
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial

from nodeyard.engine.environment import Environment
from nodeyard.engine.requeue import Timing
from nodeyard.errors import KubernetesError
from nodeyard.kube.cluster import Kubernetes
from nodeyard.kube.custom import CustomObjects
from nodeyard.kube.lease import Lease
from nodeyard.operator import endpoints, telemetry
from nodeyard.operator.controller import Controller
from nodeyard.operator.deletions import Deletions
from nodeyard.operator.leadership import Election
from nodeyard.operator.requests import watched_fields
from nodeyard.spec.schema import KINDS

log = logging.getLogger(__name__)

LEASE = "nodeyard"
_HUNG_AFTER = 900  # Longer than a round takes even when every call times out.
_STOP_PATIENCE = 20

Service = Callable[[Controller], AbstractContextManager[object]]
"""Something that only the leader runs. It is entered when a term begins, and left when that ends."""


@dataclass(frozen=True)
class Settings:
    namespace: str
    http_address: tuple[str, int]
    lease_seconds: float
    timing: Timing


def run(
    kubernetes: Kubernetes, environment: Environment, settings: Settings, services: Sequence[Service] = ()
) -> None:
    """Until SIGTERM or SIGINT."""
    _Replica(kubernetes, replace(environment, kubernetes=kubernetes), settings, services).run()


class _Replica:
    def __init__(
        self,
        kubernetes: Kubernetes,
        environment: Environment,
        settings: Settings,
        services: Sequence[Service],
    ) -> None:
        self._environment = environment
        self._settings = settings
        self._services = services
        self._objects = CustomObjects(kubernetes)
        self._election = Election(Lease(kubernetes, settings.namespace, LEASE, settings.lease_seconds))
        self._controller: Controller | None = None
        self._deletions = Deletions(watched=True)
        self._alarm = threading.Event()
        self._stopping = threading.Event()
        self._exits: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()  # Safe in a signal handler.

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._exits.put(None))
        telemetry.LEADER.set_function(lambda: self._election.term.holds())
        probes = {"/healthz": self._is_alive, "/readyz": lambda: self._election.in_touch}
        with endpoints.serving(self._settings.http_address, probes) as port:
            with telemetry.about(identity=self._election.identity, port=str(port)):
                log.info("started")
            for kind in KINDS:
                self._start(partial(self._watch, kind))
            standing, leading = self._start(self._stand), self._start(self._lead)
            failure = self._await_exit()
            self._stop(standing, leading)
        if failure:
            raise failure

    def _await_exit(self) -> Exception | None:
        """Any thread may get a signal, but its handler runs only when this one wakes."""
        while True:
            with suppress(queue.Empty):
                return self._exits.get(timeout=0.2)

    def _start(self, work: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self._exits.put(telemetry.as_failure(error))

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def _stop(self, standing: threading.Thread, leading: threading.Thread) -> None:
        self._stopping.set()
        self._election.term.end()
        standing.join()
        self._election.term.end()  # Its last renewal may have begun another.
        leading.join(_STOP_PATIENCE)
        try:
            if not leading.is_alive():
                self._election.resign()
        except KubernetesError as error:
            log.warning("%s", error)
        log.info("stopped")

    def _is_alive(self) -> bool:
        controller = self._controller
        return not self._election.lacks_connections and (
            not controller
            or time.monotonic() - controller.last_round < self._settings.timing.period + _HUNG_AFTER
        )

    def _stand(self) -> None:
        while not self._stopping.is_set():
            try:
                self._election.stand()
            except KubernetesError as error:
                log.warning("%s", error)
            self._stopping.wait(self._election.interval)

    def _lead(self) -> None:
        while not self._stopping.wait(0.1):
            if not (term := self._election.term).holds():
                continue
            log.info("leading")
            self._controller = Controller(
                self._objects, self._environment, term, self._settings.timing, self._alarm, self._deletions
            )
            with ExitStack() as stack:
                for service in self._services:
                    stack.enter_context(service(self._controller))
                self._controller.run()
            self._controller = None
            log.info("no longer leading")

    def _watch(self, kind: str) -> None:
        while not self._stopping.is_set():
            seen: dict[str, object] = {}
            try:
                for item, gone in self._objects.watch(kind):
                    self._deletions.note(item, gone=gone)
                    before = seen.pop(item.metadata.uid, None)
                    if not gone:
                        seen[item.metadata.uid] = watched_fields(item)
                    if gone or before != watched_fields(item):
                        self._alarm.set()
            except Exception as error:
                log.warning("%s", telemetry.as_failure(error))
            self._stopping.wait(min(1, self._settings.timing.retry))
