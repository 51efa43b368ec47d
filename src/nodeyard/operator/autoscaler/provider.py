"""The protocol's methods. Reads make no AWS call; a write is a tag, which the next pass acts on."""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from nodeyard.engine.reconciler import Reconciler
from nodeyard.errors import NodeyardError, RetryLater
from nodeyard.model.actions import Call
from nodeyard.model.plan import RecentWrites
from nodeyard.model.words import some
from nodeyard.operator import telemetry
from nodeyard.operator.autoscaler import template_node
from nodeyard.operator.autoscaler.batches import Batches
from nodeyard.operator.autoscaler.groups import Group
from nodeyard.operator.controller import Controller
from nodeyard.operator.pools import TrackedPool
from nodeyard.operator.requests import PoolRequest
from nodeyard.operator.status import Milestone
from nodeyard.state.stored import SCALED_DOWN, Stored

log = logging.getLogger(__name__)

Reply = dict[str, Any]

_GPU_LABEL = "k8s.amazonaws.com/accelerator"  # The same as under the autoscaler's AWS provider.
_STEP_PATIENCE = 3  # The autoscaler waits 5 seconds for an answer.
_START_PATIENCE = 30  # A pool that has had no pass holds up the others only for this long.


class NotOffered(NodeyardError):
    """The request names no pool that the autoscaler may size."""


class Provider:
    """Lives for one term."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._starting_until = time.monotonic() + _START_PATIENCE
        self._deletions: dict[str, Batches[list[str]]] = {}
        controller.on_new_request.append(self._announce_leaving)
        self.methods: dict[str, Callable[[Any], Reply]] = {
            "NodeGroups": lambda _: {"groups": list(map(_summary, self._groups()))},
            "NodeGroupForNode": self._group_for_node,
            "NodeGroupTargetSize": lambda message: {"size": self._group(message.id).target},
            "NodeGroupNodes": lambda message: {"instances": list(self._group(message.id).instances())},
            "NodeGroupTemplateNodeInfo": self._template,
            "NodeGroupIncreaseSize": self._increase,
            "NodeGroupDecreaseTargetSize": self._decrease,
            "NodeGroupDeleteNodes": self._delete,
            "GPULabel": lambda _: {"label": _GPU_LABEL},
            "GetAvailableGPUTypes": lambda _: {},
            "Refresh": lambda _: {},
            "Cleanup": lambda _: {},
        }

    def check_ready(self) -> None:
        """A pool that a new leader has not read yet must not look like one that is gone."""
        controller = self._controller
        controller.term.check()
        if time.monotonic() < self._starting_until or not controller.has_listed:
            if not controller.has_listed or any(
                pool.view.request.autoscaled and not (pool.view.current or pool.view.request.paused)
                for pool in controller.pools.values()
            ):
                raise RetryLater("the operator is still reading its pools")
            self._starting_until = 0

    def _group_for_node(self, message: Any) -> Reply:
        found = (group for group in self._groups() if group.has(message.node.provider_id))
        return {"group": next(map(_summary, found), {})}

    def _template(self, message: Any) -> Reply:
        group = self._group(message.id)
        node = template_node.describe(group.pool, group.facts, group.zones)
        return {"node": node, "node_before_1_35": node}

    def _increase(self, message: Any) -> Reply:
        """It does not wait for running steps. At worst they launch too few, or terminate a drained node."""
        pool = self._pool(message.id)
        with pool.asking:
            group = self._group(message.id)
            despite = pool.view.step_error
            self._resize(pool, group, group.increased(message.delta))
            pool.asked = replace(pool.asked, despite=despite)
            pool.replan()
        return {}

    def _decrease(self, message: Any) -> Reply:
        pool = self._pool(message.id)
        with pool.exclusive(_STEP_PATIENCE), pool.asking:
            group = self._group(message.id)
            self._resize(pool, group, group.decreased(message.delta))
        return {}

    def _delete(self, message: Any) -> Reply:
        """The autoscaler makes a call for each node, all at once. One by one, the last would time out."""
        pool = self._pool(message.id)
        provider_ids = [node.provider_id for node in message.nodes]
        batches = self._deletions.setdefault(message.id, Batches())
        batches.submit(provider_ids, lambda calls: self._delete_together(pool, calls))
        return {}

    def _delete_together(self, pool: TrackedPool, calls: Sequence[list[str]]) -> list[NodeyardError | None]:
        """A call that is refused leaves the others alone."""
        with pool.exclusive(_STEP_PATIENCE), pool.asking:
            before = after = self._group(pool.view.request.name)
            machines: set[str] = set()
            errors: list[NodeyardError | None] = []
            for provider_ids in calls:
                try:
                    after = after.without(provider_ids)
                except NodeyardError as error:
                    errors.append(error)
                else:
                    errors.append(None)
                    machines |= after.named(provider_ids)
            # The machines are tagged before the size is lowered, or after a crash a pass would pick others.
            self._mark_for_removal(pool, after, machines)
            self._resize(pool, before, after)
        return errors

    def _mark_for_removal(self, pool: TrackedPool, group: Group, machines: set[str]) -> None:
        marked = pool.asked.written.marked_for_removal.intersection(group.machines)
        if new := sorted(
            each for each in machines - marked if not group.machines[each].instance.stored.marked_for_removal
        ):
            self._tag(pool, new, Stored(marked_for_removal=SCALED_DOWN))
            # From here on the size holds even if its own write fails, which the next pass makes good.
            written = RecentWrites(group.size, marked | machines)
            pool.asked = replace(pool.asked, written=written, target=group.asked_for)
            with telemetry.about(pool=group.pool.name):
                log.info("the autoscaler gave up %s", some(new))

    def _resize(self, pool: TrackedPool, before: Group, after: Group) -> None:
        written = pool.asked.written
        if after.size != before.size:
            self._tag(pool, [after.facts.state_template_id], Stored(size=after.size))
            written = replace(written, size=after.size)
            with telemetry.about(pool=after.pool.name):
                log.info("the autoscaler set the size from %d to %d", before.size, after.size)
        pool.asked = replace(pool.asked, written=written, target=after.asked_for)

    def _tag(self, pool: TrackedPool, resources: Collection[str], stored: Stored) -> None:
        reconciler = self._reconciler(pool.view.request)
        if not reconciler:
            raise RetryLater("the operator is not signed in to AWS")
        reconciler.executor.write(Call.to_store(resources, stored))

    def _announce_leaving(self, old: PoolRequest, new: PoolRequest) -> None:
        if old.autoscaled and new.pool and (desired := new.pool.spec.size.desired) is not None:
            message = f"size.desired is {desired}, so the pool has left the autoscaler; unset it to go back"
            self._controller.record(new.name, Milestone("LeftAutoscaler", message))

    def _groups(self) -> list[Group]:
        return [group for pool in self._controller.pools.values() if (group := self._seen(pool))]

    def _group(self, name: str) -> Group:
        if group := self._seen(self._pool(name)):
            return group
        raise _not_offered(name)

    def _pool(self, name: str) -> TrackedPool:
        pool = self._controller.pools.get(name)
        if pool and pool.view.request.autoscaled:
            return pool
        raise _not_offered(name)

    def _seen(self, pool: TrackedPool) -> Group | None:
        view = pool.view
        reconciler = self._reconciler(view.request)
        return Group.of(view, pool.asked, reconciler.executor.ledgers if reconciler else {})

    def _reconciler(self, request: PoolRequest) -> Reconciler | None:
        connection = self._controller.connections.get(request.cluster or "")
        return connection.reconciler if connection else None


def _summary(group: Group) -> Reply:
    pool, size = group.pool, group.pool.spec.size
    debug = f"WorkerPool {pool.name} ({size.min}:{size.max})"
    return {"id": pool.name, "min_size": size.min, "max_size": size.max, "debug": debug}


def _not_offered(name: str) -> NotOffered:
    return NotOffered(f"{name[:100]!r} is not a working Machines pool without size.desired")
