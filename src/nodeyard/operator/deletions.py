"""Noticing `kubectl delete --cascade=orphan`, which has to act as the annotation `keep-on-delete`.

Its only trace is the finalizer `orphan`, and the garbage collector removes that within moments. The chart's
admission policy holds it in place until the annotation is set. Without that policy, only a watch sees it.
"""

from msgspec.structs import replace

from nodeyard.kube.custom import CustomObject
from nodeyard.operator.requests import KEEP_ON_DELETE, has_finalizer

ORPHAN = "orphan"


class Deletions:
    """What a replica's watch has seen of the WorkerPools that are being deleted. Safe between threads."""

    def __init__(self, *, watched: bool) -> None:
        self._watched = watched
        self._orphaned: dict[str, bool] = {}  # By uid.

    def note(self, item: CustomObject, *, gone: bool) -> None:
        uid = item.metadata.uid
        if gone:
            self._orphaned.pop(uid, None)
        elif _is_leaving(item):
            self._orphaned[uid] = self._orphaned.get(uid) or ORPHAN in item.metadata.finalizers

    def lacks_annotation(self, item: CustomObject) -> bool:
        """Whether the pool is to be orphaned, and the next leader could not tell."""
        orphaned = ORPHAN in item.metadata.finalizers or self._orphaned.get(item.metadata.uid, False)
        return orphaned and _is_leaving(item) and item.metadata.annotations.get(KEEP_ON_DELETE) != "true"

    def as_meant(self, item: CustomObject) -> CustomObject:
        """A listed object as it is to be acted on. Its deletion counts once it is known which kind it is."""
        metadata = item.metadata
        if self.lacks_annotation(item):
            metadata = replace(metadata, annotations={**metadata.annotations, KEEP_ON_DELETE: "true"})
        elif self._watched and _is_leaving(item) and metadata.uid not in self._orphaned:
            metadata = replace(metadata, deletion_timestamp=None)  # The list is ahead of the watch.
        return replace(item, metadata=metadata)


def _is_leaving(item: CustomObject) -> bool:
    return item.kind == "WorkerPool" and item.deleting and has_finalizer(item)
