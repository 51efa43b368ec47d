"""Upgrades and rollbacks of an EKS control plane, which move it by one minor version."""

from ..base import Json, operation, refuse_if
from ..ec2.catalog import minor, public
from ..state import OPERATION_SECONDS, Cluster, Region
from . import clusters
from .clusters import invalid_if

_ROLLBACK_SECONDS = 7 * 24 * 3600


def _check_upgrade(region: Region, cluster: Cluster, version: str) -> None:
    newest = max(minor(each) for _, each in public(region).releases)
    invalid_if(minor(version) > newest, f"unsupported Kubernetes version {version}")
    current = cluster.view["version"]
    behind = [name for name, each in cluster.nodegroups.items() if each.view["version"] != current]
    invalid_if(
        behind,
        f"Nodegroups {', '.join(behind)} must be updated to match cluster version {current} "
        "before updating cluster version",
    )


def _check_rollback(region: Region, cluster: Cluster, force: bool) -> None:
    last = next(reversed(cluster.updates.values()), None)
    invalid_if(
        not last or last["type"] != "VersionUpdate" or region.now > last["createdAt"] + _ROLLBACK_SECONDS,
        "A cluster can be rolled back only within 7 days of an upgrade.",
    )
    current = cluster.view["version"]
    ahead = [name for name, each in cluster.nodegroups.items() if each.view["version"] == current]
    refuse_if(
        ahead and not force,
        "InvalidStateException",
        f"Nodegroups {', '.join(ahead)} would be newer than the cluster after the rollback.",
    )


def _start(region: Region, params: Json) -> Json:
    cluster, version = clusters.find(region, params["name"]), params["version"]
    current, status = cluster.view["version"], cluster.view["status"]
    refuse_if(status != "ACTIVE", "ResourceInUseException", f"The cluster cannot be updated: it is {status}.")
    kinds = {f"1.{minor(current) + 1}": "VersionUpdate", f"1.{minor(current) - 1}": "VersionRollback"}
    invalid_if(
        version not in kinds, f"Unsupported Kubernetes minor version update from {current} to {version}"
    )
    if kinds[version] == "VersionUpdate":
        _check_upgrade(region, cluster, version)
    else:
        _check_rollback(region, cluster, params.get("force", False))
    update: Json = {
        "id": region.new_uuid(),
        "status": "InProgress",
        "type": kinds[version],
        "params": [{"type": "Version", "value": version}, {"type": "PlatformVersion", "value": "eks.1"}],
        "createdAt": region.now,
        "errors": [],
    }
    cluster.updates[update["id"]] = update
    cluster.view["status"] = "UPDATING"
    region.after(OPERATION_SECONDS, _finish, cluster, update, version)
    return update


def _finish(region: Region, cluster: Cluster, update: Json, version: str) -> None:
    update["status"] = "Successful"
    cluster.view |= {"version": version, "status": "ACTIVE"}


@operation("eks")
def update_cluster_version(region: Region, params: Json) -> Json:
    update = clusters.once_per_token(region, "UpdateClusterVersion", params, lambda: _start(region, params))
    return {"update": update}
