"""Reading EKS node groups, for which there is no bulk call."""

from collections.abc import Iterable, Mapping, Sequence

from nodeyard.aws import parsing
from nodeyard.aws.client import Aws, Json
from nodeyard.model import operations
from nodeyard.model.resources import NodeGroup, ScalingGroup, Update


class NodeGroups:
    """The node groups of one cluster, and the updates that this process has seen start on them."""

    def __init__(self, aws: Aws, cluster: str) -> None:
        self._aws = aws
        self._cluster = cluster
        self._watched: dict[str, str] = {}
        self._finished: dict[str, Update] = {}

    def names(self) -> list[str]:
        found = self._aws.items(
            operations.LIST_NODEGROUPS, "nodegroups", clusterName=self._cluster, maxResults=100
        )
        return sorted(found)

    def describe(self, names: Iterable[str]) -> list[Json]:
        def one(name: str) -> Json:
            return self._aws.call(
                operations.DESCRIBE_NODEGROUP, clusterName=self._cluster, nodegroupName=name
            )

        return [reply["nodegroup"] for reply in self._aws.threads.in_parallel(one, names) if reply]

    def read(self, names: Iterable[str]) -> list[tuple[Json, Update | None]]:
        """Reads updates before groups, so that a finished update is never paired with a stale group."""
        names = list(names)
        updates = dict(zip(names, self._aws.threads.in_parallel(self._watched_update, names), strict=True))
        return [(item, updates[item["nodegroupName"]]) for item in self.describe(names)]

    def with_backing_groups(
        self, found: Sequence[tuple[Json, Update | None]], groups: Mapping[str, ScalingGroup]
    ) -> list[NodeGroup]:
        """Adds to each node group its Auto Scaling group, and any update that someone else started."""
        nodegroups = []
        for item, update in found:
            if item["status"] == "UPDATING" and not (update and update.status == "InProgress"):
                update = self._running_update(item["nodegroupName"]) or update
            nodegroups.append(parsing.nodegroup(item, groups.get(parsing.backing_name(item) or ""), update))
        return nodegroups

    def watch(self, name: str, update_id: str) -> None:
        """Tracks an update by id, because a node group is ACTIVE again even after its update fails."""
        self._watched[name] = update_id

    def forget(self, name: str) -> None:
        self._watched.pop(name, None)

    def last_version_update(self, name: str) -> Update | None:
        """EKS lists updates in no documented order, so all are read."""
        found = self._aws.threads.in_parallel(lambda each: self._update(name, each), self._update_ids(name))
        updates = (each for each in found if each and each.kind == "VersionUpdate")
        return max(updates, key=lambda each: each.created_at, default=None)

    def _update_ids(self, name: str) -> list[str]:
        return list(
            self._aws.items(operations.LIST_UPDATES, "updateIds", name=self._cluster, nodegroupName=name)
        )

    def _watched_update(self, name: str) -> Update | None:
        return self._update(name, self._watched[name]) if name in self._watched else None

    def _running_update(self, name: str) -> Update | None:
        for update_id in self._update_ids(name):
            update = self._update(name, update_id)
            if update and update.status == "InProgress":
                self.watch(name, update.id)
                return update
        return None

    def _update(self, name: str, update_id: str) -> Update | None:
        if update_id in self._finished:
            return self._finished[update_id]
        reply = self._aws.call(
            operations.DESCRIBE_UPDATE, name=self._cluster, nodegroupName=name, updateId=update_id
        )
        update = parsing.update(reply["update"]) if reply else None
        if update and update.status != "InProgress":
            self._finished[update_id] = update
        return update
