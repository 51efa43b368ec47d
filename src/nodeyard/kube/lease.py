"""One Lease, read and then written on condition that nobody else has written it in between."""

import math
from datetime import UTC, datetime
from urllib.parse import quote

import httpx2 as httpx

from nodeyard.kube.api import Api
from nodeyard.kube.cluster import Kubernetes
from nodeyard.kube.objects import ApiModel, Metadata


class LeaseSpec(ApiModel, frozen=True):
    holder_identity: str = ""
    lease_duration_seconds: int = 0


class LeaseObject(ApiModel, frozen=True):
    metadata: Metadata
    spec: LeaseSpec = LeaseSpec()


class Lease:
    def __init__(self, kubernetes: Kubernetes, namespace: str, name: str, seconds: float) -> None:
        self.seconds = seconds
        self._name = name
        # A request that hangs must leave time for another.
        self._api = Api(kubernetes.connection, httpx.Timeout(seconds / 3))
        self._collection = f"/apis/coordination.k8s.io/v1/namespaces/{quote(namespace, safe='')}/leases"
        self._path = f"{self._collection}/{quote(name, safe='')}"

    def read(self) -> LeaseObject | None:
        return self._api.get(f"read Lease {self._name}", self._path, LeaseObject)

    def write(self, seen: LeaseObject | None, holder: str) -> bool:
        """Returns False if the Lease has changed since `seen`. An empty holder releases it."""
        action = f"write Lease {self._name}"
        spec = {
            "holderIdentity": holder,
            "leaseDurationSeconds": math.ceil(self.seconds),
            "renewTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),  # A fraction is required.
        }
        if seen is None:
            return self._api.try_write(
                action, "POST", self._collection, {"metadata": {"name": self._name}, "spec": spec}
            )
        metadata = {"resourceVersion": seen.metadata.resource_version}
        return self._api.try_write(action, "PATCH", self._path, {"metadata": metadata, "spec": spec})
