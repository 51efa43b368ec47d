"""Kubernetes objects as the model's pods and nodes, whether the API or a manifest gives them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from sys import intern
from typing import Any

import msgspec

from nodeyard.model.scheduling import NodeShape, PodShape, ShapedPod
from nodeyard.model.selectors import Taint
from nodeyard.model.well_known import CORDON, instance_id_in
from nodeyard.scheduling.objects import Affinity, CsiNode, DaemonSetObject, Metadata, NodeObject, PodObject
from nodeyard.scheduling.quantities import amounts
from nodeyard.scheduling.shapes import OWN_LABELS, shape_of
from nodeyard.scheduling.volumes import Volumes


class Decoder:
    """Works out each shape once, and gives the same object for all pods that have it."""

    def __init__(self, volumes: Volumes | None = None) -> None:
        self._volumes = volumes or Volumes()
        self._by_spec: dict[bytes, PodShape] = {}
        self._shapes: dict[PodShape, PodShape] = {}

    def pod(self, pod: PodObject) -> ShapedPod:
        metadata, marks = pod.metadata, pod.metadata.annotations
        owner = _owner(metadata)
        stays = marks.mirror is not None or (owner or "").startswith("DaemonSet ")
        if stays:
            # Its affinity names its node, which would give each pod a shape of its own.
            affinity = Affinity(pod_anti_affinity=pod.spec.affinity.pod_anti_affinity)
            pod = PodObject(metadata, msgspec.structs.replace(pod.spec, affinity=affinity), pod.status)
        return ShapedPod(
            namespace=intern(metadata.namespace),
            name=metadata.name,
            shape=self.shape(metadata.namespace, pod),
            node=intern(pod.spec.node_name),
            owner=owner,
            stays=stays,
            terminating=metadata.deletion_timestamp is not None,
            unschedulable=not pod.spec.node_name
            and any(each.reason == "Unschedulable" for each in pod.status.conditions),
            nominated_node=pod.status.nominated_node_name,
            do_not_disrupt="true" in (marks.do_not_disrupt.lower(), marks.karpenter_do_not_disrupt.lower()),
            safe_to_evict=marks.safe_to_evict != "false",
            priority=pod.spec.priority,
            preempts=pod.spec.preemption_policy != "Never",
            uid=metadata.uid,
            created_at=0 if pod.spec.node_name else _seconds(metadata.creation_timestamp),
        )

    def daemon_sets(self, objects: Iterable[DaemonSetObject]) -> tuple[PodShape, ...]:
        staying = (each for each in objects if not each.metadata.deletion_timestamp)
        return tuple(self.shape(each.metadata.namespace, each.spec.template) for each in staying)

    def manifest(self, namespace: str, template: Mapping[str, Any]) -> PodShape:
        """Of a Pod or a pod template as YAML gives it. A mistake in it is a ValueError."""
        try:
            pod = msgspec.convert(_without_nulls(template), PodObject)
        except msgspec.ValidationError as error:
            raise ValueError(str(error)) from error
        shape = self.shape(namespace, pod)
        # A RuntimeClass adds its overhead and its node selector only as the pod is created.
        fields = {"nodeName": pod.spec.node_name, "runtimeClassName": pod.spec.runtime_class_name}
        unknown = tuple(name for name, value in fields.items() if value)
        return replace(shape, unknown=shape.unknown + unknown) if unknown else shape

    def shape(self, namespace: str, pod: PodObject) -> PodShape:
        labels, spec = pod.metadata.labels, msgspec.structs.replace(pod.spec, node_name="")
        if not OWN_LABELS.isdisjoint(labels):
            labels = {key: "" if key in OWN_LABELS else value for key, value in labels.items()}
        key = msgspec.msgpack.encode((namespace, labels, spec))
        if (shape := self._by_spec.get(key)) is None:
            shape = shape_of(namespace, labels, spec, self._volumes)
            shape = self._shapes.setdefault(shape, shape)
            if not shape.volumes:  # A claim's name is one pod's own, so that key would never serve again.
                self._by_spec[key] = shape
        return shape


def node(found: NodeObject, volume_limits: Mapping[str, int] | None = None) -> NodeShape:
    taints = [Taint(each.key, each.effect, each.value) for each in found.spec.taints]
    if found.spec.unschedulable and CORDON not in taints:
        taints.append(CORDON)
    return NodeShape(
        name=intern(found.metadata.name),
        labels={intern(key): intern(value) for key, value in found.metadata.labels.items()},
        allocatable=amounts(found.status.allocatable),
        taints=tuple(each for each in taints if each.effect != "PreferNoSchedule"),
        volume_limits=volume_limits or {},
        capacity=amounts(found.status.capacity),
        instance_id=instance_id_in(found.spec.provider_id),
        ready=any((each.type, each.status) == ("Ready", "True") for each in found.status.conditions),
    )


def volume_limits(found: CsiNode) -> dict[str, int]:
    drivers = found.spec.drivers or ()
    return {each.name: each.allocatable.count for each in drivers if each.allocatable.count is not None}


def _seconds(timestamp: str | None) -> float:
    return datetime.fromisoformat(timestamp).timestamp() if timestamp else 0


def _owner(metadata: Metadata) -> str | None:
    for owner in metadata.owner_references:
        if owner.controller:
            # A Deployment names each of its ReplicaSets after itself and the hash that their pods carry.
            deployment, _, suffix = owner.name.rpartition("-")
            if owner.kind == "ReplicaSet" and suffix == metadata.labels.get("pod-template-hash"):
                return intern(f"Deployment {metadata.namespace}/{deployment}")
            return intern(f"{owner.kind} {metadata.namespace}/{owner.name}")
    return None


def _without_nulls(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return [_without_nulls(each) for each in value] if isinstance(value, list) else value
