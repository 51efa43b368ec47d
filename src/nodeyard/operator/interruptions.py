"""Acting on the interruption queue.

A notice about a known member of a pool goes straight to its Node. Every call to EC2 comes afterwards, on a
thread of its own: looking up other instances, and the tag that marks one for removal.
"""

import logging
import math
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, Protocol

from nodeyard.aws import listings
from nodeyard.engine.reconciler import Reconciler
from nodeyard.engine.requeue import Timing
from nodeyard.errors import NodeyardError
from nodeyard.model import operations
from nodeyard.model.actions import Call
from nodeyard.model.resources import Instance
from nodeyard.operator import notices, telemetry
from nodeyard.operator.evictions import Evictions
from nodeyard.operator.leadership import Term
from nodeyard.operator.notices import Notice
from nodeyard.operator.pools import Pools
from nodeyard.operator.requests import Catalog
from nodeyard.operator.status import Milestone
from nodeyard.state import tags
from nodeyard.state.annotations import Interruption
from nodeyard.state.stored import Stored

log = logging.getLogger(__name__)

_LONG_POLL = 20
_REMEMBERED = 3600  # For this long, a repeated notice is not announced again.


class Leader(Protocol):
    """What the queue's threads may use of the controller."""

    term: Term
    pools: Pools
    catalog: Catalog

    def record(self, pool: str, milestone: Milestone) -> None: ...


class _Member(NamedTuple):
    pool: str
    instance: Instance
    node_name: str | None = None


class _Message(NamedTuple):
    receipt: str
    notices: list[Notice]
    members: Mapping[str, _Member]  # Those that were known on its arrival, by instance id.
    on_nodes: set[str]  # The ids of those whose Node holds the notice.


class Interruptions:
    """Reads one queue in the background, from `start` until `stop` or the end of the term."""

    def __init__(
        self, queue: str, reconciler: Reconciler, leader: Leader, timing: Timing, on_news: Callable[[], None]
    ) -> None:
        self.queue = queue
        self._reconciler = reconciler
        self._aws = reconciler.observer.aws
        self._leader = leader
        self._timing = timing
        self._on_news = on_news
        self._evictions = Evictions(
            reconciler.observer.kubernetes, leader.term, self._aws.threads, self._may_drain
        )
        self._url = ""
        self._errors: dict[str, NodeyardError | None] = {"receive": None, "record": None}
        self._unrecorded: dict[str, _Message] = {}  # By id, so one that comes back replaces itself.
        self._announced: dict[str, float] = {}
        self._announcing = threading.Lock()
        self._arrived = threading.Event()
        self._stopped = threading.Event()

    @property
    def error(self) -> NodeyardError | None:
        return self._errors["receive"] or self._errors["record"]

    def start(self) -> None:
        self._evictions.start()
        for name, work in (("receive", self._receive), ("record", self._record_all)):
            threading.Thread(target=self._repeat, args=(name, work), name=name, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._evictions.stop()

    def _repeat(self, name: str, work: Callable[[], None]) -> None:
        failures = 0
        while self._leader.term.holds() and not self._stopped.is_set():
            try:
                work()
                self._set_error(name, None)
                failures = 0
            except Exception as error:
                message = f"interruption queue {self.queue}: {telemetry.as_failure(error)}"
                log.warning("%s", message)
                self._set_error(name, NodeyardError(message, reason="QueueUnreadable"))
                self._stopped.wait(self._timing.back_off(failures, longest=4))
                failures += 1

    def _set_error(self, name: str, error: NodeyardError | None) -> None:
        """A change is published now, and not only when a pool next has a pass."""
        before, self._errors[name] = self._errors[name], error
        if (before is None) != (error is None):
            self._on_news()

    # On arrival.

    def _receive(self) -> None:
        self._url = self._url or self._aws.call(operations.GET_QUEUE_URL, QueueName=self.queue)["QueueUrl"]
        reply = self._aws.call(
            operations.RECEIVE_MESSAGES,
            QueueUrl=self._url,
            MaxNumberOfMessages=10,
            WaitTimeSeconds=0 if self._errors["receive"] else _LONG_POLL,
            # A spot warning leaves two minutes, so a message that is not handled must come back soon.
            VisibilityTimeout=min(math.ceil(2 * self._timing.retry), 30),
        )
        received = [(each, notices.read(each["Body"])) for each in reply.get("Messages", ())]
        found = [notice for _, each in received for notice in each]
        members = self._last_known({notice.instance_id for notice in found})
        on_nodes = self._act(found, members)
        for message, each in received:
            self._unrecorded[message["MessageId"]] = _Message(
                message["ReceiptHandle"], each, members, on_nodes
            )
            self._arrived.set()

    def _last_known(self, ids: set[str]) -> dict[str, _Member]:
        return {
            node.instance.id: _Member(name, node.instance, node.node)
            for name, pool in self._leader.pools.items()
            for node in pool.view.members
            if node.instance.id in ids and self._is_of_this_cluster(name)
        }

    def _act(self, found: Iterable[Notice], members: Mapping[str, _Member]) -> set[str]:
        """Returns the ids of the instances whose Node holds the notice."""
        about = [(members[each.instance_id], each.cause) for each in found if each.instance_id in members]
        interrupted = {
            member.instance.id: Interruption(member.pool, cause)
            for member, cause in about
            if cause and not member.instance.dead
        }
        for key, notice in interrupted.items():
            if self._has_alternatives(notice.pool):
                lost = members[key].instance
                self._reconciler.shortages.avoid(lost.type, lost.zone, spot=lost.spot, why=notice.cause)
        try:
            on_nodes = self._evictions.begin(
                interrupted, {key: members[key].node_name for key in interrupted}
            )
        except NodeyardError as error:
            log.warning("%s", error)
            on_nodes = set()
        for member, _ in about:
            self._wake(member.pool)
        for key, notice in interrupted.items():
            self._announce(members[key].instance, notice)
        return on_nodes

    def _announce(self, instance: Instance, notice: Interruption) -> None:
        now = self._leader.term.now()
        with self._announcing:
            self._announced = {key: at for key, at in self._announced.items() if now - at < _REMEMBERED}
            if instance.id in self._announced or instance.stored.marked_for_removal == notice.cause:
                return
            self._announced[instance.id] = now
        later = "" if self._may_drain(notice.pool) else " once the pool is resumed"
        telemetry.INTERRUPTIONS.labels(notice.cause).inc()
        message = f"{notice.cause}: replacing {instance.id}{later}"
        self._leader.record(notice.pool, Milestone("Interrupted", message, warning=True))

    # Afterwards, with EC2.

    def _record_all(self) -> None:
        """One message that fails holds up no other. It comes back from the queue."""
        self._arrived.wait(_LONG_POLL)
        self._arrived.clear()
        messages = [self._unrecorded.pop(key) for key in list(self._unrecorded)]
        # Events carry no tags, and are about every instance in the account.
        unknown = [
            each
            for message in messages
            for each in message.notices
            if each.instance_id not in message.members
        ]
        found = self._look_up({each.instance_id for each in unknown})
        members = {key: each for key, each in found.items() if self._leader.catalog.manages(each.pool)}
        undecided = {key for key in found.keys() - members.keys() if self._is_unread(found[key].pool)}
        on_nodes = self._act(unknown, members)

        def record(message: _Message) -> NodeyardError | None:
            known, noted = {**members, **message.members}, on_nodes | message.on_nodes
            try:
                recorded = [
                    self._tag(known[key], cause, on_node=key in noted)
                    if key in known
                    else key not in undecided
                    for key, cause in message.notices
                ]
                if all(recorded):
                    request = {"QueueUrl": self._url, "ReceiptHandle": message.receipt}
                    self._reconciler.executor.write(Call(operations.DELETE_MESSAGE, request))
            except NodeyardError as error:
                return error
            return None

        if error := next(filter(None, self._aws.threads.in_parallel(record, messages)), None):
            raise error

    def _look_up(self, ids: set[str]) -> dict[str, _Member]:
        return {
            key: _Member(pool, instance)
            for key, instance in listings.instances_with_ids(self._aws, ids).items()
            if (pool := tags.owner(instance.tags, self._reconciler.cluster.name))
            and self._is_of_this_cluster(pool)
        }

    def _tag(self, member: _Member, cause: str | None, *, on_node: bool) -> bool:
        """Whether the notice is recorded. A pass may miss a new tag, so that counts once a read shows it."""
        instance = member.instance
        if not cause or instance.dead or instance.stored.marked_for_removal:
            return True
        if self._may_drain(member.pool):
            self._reconciler.executor.write(Call.to_store([instance.id], Stored(marked_for_removal=cause)))
            if not on_node:
                self._wake(member.pool)
        return on_node

    # What the controller knows of a pool.

    def _is_of_this_cluster(self, pool: str) -> bool:
        request = self._leader.catalog.requests.get(pool)
        return request is not None and request.cluster == self._reconciler.cluster.resource_name

    def _may_drain(self, pool: str) -> bool:
        request = self._leader.catalog.requests.get(pool)
        return request is not None and not request.paused and self._is_of_this_cluster(pool)

    def _has_alternatives(self, name: str) -> bool:
        """With no spec that works, the interrupted instance's type and zone may be all that is known."""
        pool = self._leader.pools.get(name)
        return bool(pool and (pool.last_good or not (pool.view.stopgap or pool.view.request.problems)))

    def _is_unread(self, name: str) -> bool:
        """Whether no pass has yet said who manages it."""
        error = pool.view.plan_error if (pool := self._leader.pools.get(name)) else None
        return pool is not None and not (error and error.reason == "ManagedElsewhere")

    def _wake(self, name: str) -> None:
        if pool := self._leader.pools.get(name):
            pool.wake()
