"""Acting on the interruption queue. A tag on the instance carries a notice to the next pass."""

import logging
import math
import threading
from collections.abc import Callable

from nodeyard.aws import listings
from nodeyard.engine.reconciler import Reconciler
from nodeyard.engine.requeue import Timing
from nodeyard.errors import NodeyardError, RetryLater
from nodeyard.model import operations
from nodeyard.model.actions import Call
from nodeyard.model.resources import Instance
from nodeyard.operator import notices, telemetry
from nodeyard.operator.leadership import Term
from nodeyard.operator.pools import Pools, TrackedPool
from nodeyard.operator.status import Milestone
from nodeyard.state import tags
from nodeyard.state.stored import Stored

log = logging.getLogger(__name__)

_LONG_POLL = 20


class Interruptions:
    """Reads one queue in the background, from `start` until `stop` or the end of the term."""

    def __init__(
        self,
        queue: str,
        reconciler: Reconciler,
        term: Term,
        timing: Timing,
        pools: Callable[[], Pools],
        record: Callable[[str, Milestone], None],
        on_news: Callable[[], None],
    ) -> None:
        self.queue = queue
        self.error: NodeyardError | None = None
        self._reconciler = reconciler
        self._aws = reconciler.observer.aws
        self._term = term
        self._timing = timing
        self._pools = pools
        self._record = record
        self._on_news = on_news
        self._stopped = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._run, name="interruptions", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _run(self) -> None:
        url, failures = "", 0
        while self._term.holds() and not self._stopped.is_set():
            try:
                url = url or self._aws.call(operations.GET_QUEUE_URL, QueueName=self.queue)["QueueUrl"]
                self._receive(url, wait=0 if failures else _LONG_POLL)
                self._set_error(None)
                failures = 0
            except Exception as error:
                message = f"interruption queue {self.queue}: {telemetry.as_failure(error)}"
                log.warning("%s", message)
                self._set_error(NodeyardError(message, reason="QueueUnreadable"))
                self._stopped.wait(self._timing.back_off(failures, longest=4))
                failures += 1

    def _set_error(self, error: NodeyardError | None) -> None:
        """A change is published now, and not only when a pool next has a pass."""
        before, self.error = self.error, error
        if (before is None) != (error is None):
            self._on_news()

    def _receive(self, url: str, wait: int) -> None:
        reply = self._aws.call(
            operations.RECEIVE_MESSAGES,
            QueueUrl=url,
            MaxNumberOfMessages=10,
            WaitTimeSeconds=wait,
            # A spot warning leaves two minutes, so a message that is not handled must come back soon.
            VisibilityTimeout=min(math.ceil(2 * self._timing.retry), 30),
        )
        messages = {each["ReceiptHandle"]: notices.read(each["Body"]) for each in reply.get("Messages", ())}
        # Events carry no tags, and are about every instance in the account.
        instances = listings.instances_with_ids(
            self._aws, {each.instance_id for found in messages.values() for each in found}
        )
        handled: dict[notices.Notice, bool] = {}
        for receipt, found in messages.items():
            for notice in found:
                if notice not in handled:
                    instance = instances.get(notice.instance_id)
                    handled[notice] = instance is None or self._handle(instance, notice.cause)
            if all(handled[notice] for notice in found):
                request = {"QueueUrl": url, "ReceiptHandle": receipt}
                self._reconciler.executor.write(Call(operations.DELETE_MESSAGE, request))

    def _handle(self, instance: Instance, cause: str | None) -> bool:
        """False if the message should come back: its pool is not known yet, or a pass may miss the tag."""
        pool = self._pool_of(instance)
        if (
            pool is None
            or (view := pool.view).request.paused
            or view.request.problems
            or view.request.task != "apply"
        ):
            return True
        if view.plan is None:
            return not isinstance(view.plan_error, RetryLater | None)
        is_news = not instance.dead and not instance.stored.marked_for_removal
        if cause and is_news:
            self._reconciler.shortages.avoid(
                instance.type, instance.zone, spot=instance.spot, why=f"{cause} in {instance.zone}"
            )
            self._reconciler.executor.write(Call.to_store([instance.id], Stored(marked_for_removal=cause)))
            telemetry.INTERRUPTIONS.labels(cause).inc()
            self._record(
                view.request.name, Milestone("Interrupted", f"{cause}: replacing {instance.id}", warning=True)
            )
        pool.wake()
        return not (cause and is_news)

    def _pool_of(self, instance: Instance) -> TrackedPool | None:
        cluster = self._reconciler.cluster
        pool = self._pools().get(tags.owner(instance.tags, cluster.name) or "")
        return pool if pool and pool.view.request.cluster == cluster.resource_name else None
