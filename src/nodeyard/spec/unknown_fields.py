"""What an unknown field probably is: a slip of the hand, another tool's name, or a misplaced field."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from nodeyard.spec.places import Path, choose_from, closest, dotted, folded
from nodeyard.spec.scalars import plain
from nodeyard.spec.schema import KINDS, Schema, outline
from nodeyard.spec.spellings import spellings

# The end of a field's path, and its names in eksctl, EKS, EC2, Karpenter, kOps, Cluster API and Terraform.
_OTHER_NAMES = {
    "size.min": "minimum minSize minCount minReplicas",
    "size.max": "maximum maxSize maxCount maxReplicas",
    "size.desired": "desiredSize desiredCapacity replicas count",
    "size": "scalingConfig scaling",
    "sizeGiB": "size diskSize volumeSize rootVolumeSize sizeGB",
    "disk.type": "volumeType rootVolumeType",
    "disk.iops": "volumeIOPS",
    "disk.throughput": "volumeThroughput",
    "disk.encrypted": "volumeEncrypted",
    "disk": "rootVolume",
    "volumes": "blockDeviceMappings additionalVolumes",
    "ami.family": "amiFamily",
    "ami.type": "amiType",
    "ami.id": "amiId imageId",
    "ami.release": "releaseVersion version",
    "ami": "amiSelectorTerms image",
    "role": "nodeRole nodeRoleArn instanceRoleARN roleName",
    "instanceProfile": "iamInstanceProfile instanceProfileARN",
    "instanceTypes": "machineType",
    "instanceRequirements": "requirements instanceSelector",
    "vcpus": "cpu cpus",
    "memoryGiB": "memory",
    "architectures": "arch",
    "families": "family",
    "categories": "category",
    "capacityType": "market",
    "autoscale": "autoscaling",
    "maxSurge": "surge",
    "subnets": "subnetIds subnetSelectorTerms",
    "securityGroups": "securityGroupIds securityGroupSelectorTerms",
    "zones": "availabilityZones",
    "labels": "nodeLabels",
    "taints": "nodeTaints",
    "tags": "additionalTags cloudLabels",
    "kubernetesVersion": "version k8sVersion clusterVersion",
    "cluster": "clusterName",
    "templateRef": "nodeClassRef nodeTemplate",
    "keyName": "ssh sshKeyName",
    "metadataService": "metadataOptions",
    "hopLimit": "httpPutResponseHopLimit",
    "instanceStore": "instanceStorePolicy",
    "publicIP": "associatePublicIPAddress",
    "kubeletConfig": "kubelet kubeletExtraConfig",
    "preCommands": "preBootstrapCommands",
    "postCommands": "postBootstrapCommands",
    "maxPods": "maxPodsPerNode",
    "maxNodeAge": "expireAfter maxInstanceLifetime",
    "mix.onDemandBase": "onDemandBaseCapacity",
    "mix.onDemandPercent": "onDemandPercentageAboveBaseCapacity",
    "spot.strategy": "spotAllocationStrategy",
    "spot.maxPrice": "spotMaxPrice spotPrice",
    "rollout": "updateConfig rollingUpdate",
    "repair": "nodeRepairConfig",
}
# So many things have a name or a key that finding one elsewhere says nothing.
_ONLY_IN_PLACE = frozenset({"name", "id", "key", "value", "namespace", "path"})
_JSON_TYPES = {"object": Mapping, "array": list | tuple, "boolean": bool, "integer": int}


@dataclass(frozen=True)
class Place:
    """A field of one kind of document. A 0 in its path stands for any item of a list."""

    kind: str
    path: Path

    @property
    def schema(self) -> Schema:
        return schema_at(outline_of(self.kind), self.path)


@functools.cache
def outline_of(kind: str) -> Schema:
    return outline(KINDS[kind])


def schema_at(schema: Schema, path: Path) -> Schema:
    for step in path:
        schema = (
            schema.get("items", {}) if isinstance(step, int) else schema.get("properties", {}).get(step, {})
        )
    return schema


def hint(kind: str, path: Path, value: Any) -> str:
    """`path` is as it is written in a document of this kind, which may be a pool's NodeTemplate."""
    typed = _place_of(kind, path)
    if not (found := meant(kind, path, value)):
        return choose_from(Place(kind, typed.path[:-1]).schema.get("properties", ()))
    if len(found.path) == 1 < len(path):
        return "it belongs at the top of the document"
    where = dotted(found.path).replace("[0]", "[]")
    if found.kind != kind:
        return f"it belongs in a {found.kind}, as {where}"
    return f"did you mean {found.path[-1] if found.path[:-1] == typed.path[:-1] else where}?"


def meant(kind: str, path: Path, value: Any) -> Place | None:
    typed = _place_of(kind, path)
    name, parent = str(path[-1]), typed.path[:-1]
    siblings = tuple(Place(kind, parent).schema.get("properties", ()))
    alike = closest(name, siblings)
    # A name that differs only at its end is more likely a slip than misplaced, as with instanceType.
    if alike and folded(alike).startswith(folded(name).removesuffix("s")):
        return Place(kind, (*parent, alike))
    if name == "name" and parent in ((), ("spec",)):
        return Place(kind, ("metadata", "name"))
    places = _places_by_name()
    known: str | None = folded(name)
    if not alike and known not in places and len(name) > 4:  # A short word is like too many others.
        known = closest(name, tuple(places), cutoff=0.88)
    found = [each for each in places.get(known or "", ()) if each != typed]
    # One word may mean many things, so the value has to suit too.
    if alike or name.islower():
        found = [each for each in found if _takes(each.schema, value)]
    if alike and not found:
        return Place(kind, (*parent, alike))
    return min(found, key=lambda each: _distance(typed, each, value), default=None)


def _place_of(kind: str, path: Path) -> Place:
    return Place(kind, tuple(0 if isinstance(step, int) else step for step in path))


def _distance(typed: Place, place: Place, value: Any) -> tuple[int, ...]:
    alike = (length for length in range(len(typed.path)) if typed.path[:length] == place.path[:length])
    shared = max(alike) if place.kind == typed.kind else 0
    return (
        not _takes(place.schema, value),
        0 in place.path[shared:],  # People seldom mean an item of a list that they have not begun.
        place.path[0] == "metadata" and len(typed.path) > 1 and typed.path[0] != "metadata",
        place.kind != typed.kind,
        -shared,
        len(place.path),
        place.kind != "WorkerPool",
    )


def _takes(schema: Schema, value: Any) -> bool:
    """Roughly whether the value would suit the field, which tells fields of one name apart."""
    if "enum" in schema:
        return str(value).lower() in map(str.lower, spellings(schema["enum"]))
    if expected := _JSON_TYPES.get(schema.get("type", "")):
        return isinstance(plain(value), expected)
    return not isinstance(value, Mapping | list | tuple)


@functools.cache
def _places_by_name() -> dict[str, list[Place]]:
    found: dict[str, list[Place]] = {}
    for kind in KINDS:
        for path in _paths(outline_of(kind), ()):
            others = (_OTHER_NAMES.get(dotted(path[-length:]), "") for length in (1, 2))
            for name in sorted({str(path[-1]), *" ".join(others).split()} - _ONLY_IN_PLACE):
                found.setdefault(folded(name), []).append(Place(kind, path))
    return found


def _paths(schema: Schema, path: Path) -> Iterator[Path]:
    if "items" in schema:
        yield from _paths(schema["items"], (*path, 0))
    for name, child in schema.get("properties", {}).items():
        yield (*path, name)
        yield from _paths(child, (*path, name))
