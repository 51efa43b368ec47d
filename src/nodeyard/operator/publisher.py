"""Every write to the operator's own objects. Each needs the Lease, and none is made without a difference."""

import logging
from collections.abc import Callable, Sequence

from nodeyard.errors import NodeyardError
from nodeyard.kube.custom import CustomObject, CustomObjects
from nodeyard.operator import status, telemetry
from nodeyard.operator.leadership import Term
from nodeyard.operator.requests import FINALIZER, KEEP_ON_DELETE, has_finalizer

log = logging.getLogger(__name__)


class Publisher:
    """A write that fails is logged and sets `behind`, so that one object cannot hold up the others."""

    def __init__(self, objects: CustomObjects, term: Term) -> None:
        self.behind = False
        self._objects = objects
        self._term = term

    def add_finalizer(self, item: CustomObject) -> bool:
        """Whether the object now has the finalizer. One that is being deleted can no longer get it."""
        return has_finalizer(item) or (
            not item.deleting and self._set_finalizers(item, [*item.metadata.finalizers, FINALIZER])
        )

    def remove_finalizer(self, item: CustomObject) -> None:
        if has_finalizer(item):
            self._set_finalizers(item, [each for each in item.metadata.finalizers if each != FINALIZER])

    def keep_on_delete(self, item: CustomObject) -> None:
        self._write(lambda: self._objects.annotate(item, KEEP_ON_DELETE, "true"))

    def report(self, item: CustomObject, new: status.Status, error: NodeyardError | None) -> None:
        if new == item.status:
            return
        for milestone in status.milestones(item.status, new, error):
            self.record(item, milestone)
        try:
            self._term.check()
            self._objects.set_status(item, new)
        except NodeyardError as failure:
            self._failed(failure)

    def record(self, item: CustomObject, milestone: status.Milestone) -> None:
        with telemetry.about(
            **{"pool" if item.kind == "WorkerPool" else "object": item.name}, reason=milestone.reason
        ):
            log.log(logging.WARNING if milestone.warning else logging.INFO, "%s", milestone.message)
        try:
            self._term.check()
            self._objects.record(
                item, milestone.reason, milestone.message, self._term.now(), warning=milestone.warning
            )
        except NodeyardError as failure:
            log.warning("%s", failure)

    def _set_finalizers(self, item: CustomObject, finalizers: Sequence[str]) -> bool:
        return self._write(lambda: self._objects.set_finalizers(item, finalizers))

    def _write(self, attempt: Callable[[], bool]) -> bool:
        try:
            self._term.check()
            if attempt():
                return True
            self.behind = True
        except NodeyardError as failure:
            self._failed(failure)
        return False

    def _failed(self, failure: NodeyardError) -> None:
        log.warning("%s", failure)
        self.behind = True
