"""Attaches the CSI volumes of pods to their nodes, one node at a time, as EBS does."""

import math
from collections.abc import Iterator

from ..base import Json
from .api_server import NODES, ApiServer, has_finished

DETACH_SECONDS = 10.0
FORCED_DETACH_SECONDS = 360.0
"""How long Kubernetes waits for a volume whose node went away without unmounting it."""


class Volumes:
    def __init__(self, api: ApiServer) -> None:
        self.detach_seconds = DETACH_SECONDS
        """How long a volume stays attached after its last pod has left the node."""
        self._api = api
        self._known: set[str] = set()
        self._node_of: dict[str, str] = {}
        self._unused_since: dict[str, float] = {}
        self.next_change = math.inf

    def sync(self, nodes: dict[str, Json], pods: list[Json], now: float) -> set[str]:
        """Update the status of these Ready nodes, and return the uids of pods that still lack a volume."""
        wanted = [
            (volume, pod["spec"]["nodeName"], pod["metadata"]["uid"])
            for pod in pods
            if not has_finished(pod)
            for volume in self._volumes_of(pod)
        ]
        self._detach({(volume, node) for volume, node, _ in wanted}, nodes, now)
        lacking = {uid for volume, node, uid in wanted if self._node_of.setdefault(volume, node) != node}
        self._known.update(self._node_of)
        for name, node in nodes.items():
            self._report(name, node["status"])
        return lacking

    def _detach(self, in_use: set[tuple[str, str]], nodes: dict[str, Json], now: float) -> None:
        self._unused_since = {
            volume: self._unused_since.get(volume, now)
            for volume, node in self._node_of.items()
            if (volume, node) not in in_use
        }
        self.next_change = math.inf
        for volume, since in list(self._unused_since.items()):
            due = since + (self.detach_seconds if self._node_of[volume] in nodes else FORCED_DETACH_SECONDS)
            if due <= now:
                del self._node_of[volume], self._unused_since[volume]
            else:
                self.next_change = min(self.next_change, due)

    def _report(self, name: str, status: Json) -> None:
        """Entries that somebody else wrote are kept."""
        attached = sorted(volume for volume, node in self._node_of.items() if node == name)
        wanted = {
            "volumesAttached": [
                *(each for each in status.get("volumesAttached", ()) if each["name"] not in self._known),
                *({"name": volume, "devicePath": ""} for volume in attached),
            ],
            "volumesInUse": [
                *(volume for volume in status.get("volumesInUse", ()) if volume not in self._known),
                *(volume for volume in attached if volume not in self._unused_since),
            ],
        }
        if any(status.get(key, []) != value for key, value in wanted.items()):
            self._api.call("PATCH", f"{NODES}/{name}/status", {"status": wanted})

    def _volumes_of(self, pod: Json) -> Iterator[str]:
        claims = f"/api/v1/namespaces/{pod['metadata']['namespace']}/persistentvolumeclaims"
        for volume in pod["spec"].get("volumes", ()):
            if "persistentVolumeClaim" not in volume:
                continue
            claim = self._api.call("GET", f"{claims}/{volume['persistentVolumeClaim']['claimName']}")
            if bound := claim.get("spec", {}).get("volumeName"):
                found = self._api.call("GET", f"/api/v1/persistentvolumes/{bound}")
                if csi := found.get("spec", {}).get("csi"):
                    yield f"kubernetes.io/csi/{csi['driver']}^{csi['volumeHandle']}"
