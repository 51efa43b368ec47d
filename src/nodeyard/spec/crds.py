"""The three kinds as CustomResourceDefinitions, generated from the models."""

import re
from dataclasses import dataclass, field

import yaml

from nodeyard.spec.base import API_VERSION
from nodeyard.spec.schema import KINDS, Schema, structural_schema

GROUP, VERSION = API_VERSION.split("/")


def plural(kind: str) -> str:
    return f"{kind.lower()}s"


def _text(description: str) -> Schema:
    return {"type": "string", "description": description}


def _number(description: str) -> Schema:
    return {"type": "integer", "description": description}


def _object(description: str, **properties: Schema) -> Schema:
    return {"type": "object", "description": description, "properties": properties}


def _list(description: str, item: Schema) -> Schema:
    return {"type": "array", "description": description, "items": item}


def _column(name: str, path: str, kind: str = "string", *, wide: bool = False) -> Schema:
    return {"name": name, "type": kind, "jsonPath": path} | ({"priority": 1} if wide else {})


def _condition(name: str, part: str = "status") -> str:
    return f'.status.conditions[?(@.type=="{name}")].{part}'


def _filled(name: str) -> str:
    return f"(has(self.{name}) && size(self.{name}) > 0)"


_CONDITION = _object(
    "One fact about the object.",
    type=_text("What the condition is about."),
    status=_text("True, False or Unknown."),
    reason=_text("A stable name for the cause."),
    message=_text("The cause, in words."),
    observedGeneration=_number("The generation that this was judged for."),
    lastTransitionTime=_text("When the status last changed.") | {"format": "date-time"},
) | {"required": ["type", "status"]}

_COMMON_STATUS = {
    "observedGeneration": _number("The generation that the operator last acted on."),
    "conditions": _list("What holds now.", _CONDITION)
    | {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]},
}

_POOL_STATUS = {
    "cluster": _text("The TargetCluster that the pool belongs to."),
    "launchTemplate": _object(
        "What new nodes are launched from.", id=_text("The template's id."), version=_text("Its version.")
    ),
    "nodes": _object(
        "How many nodes the pool has.",
        desired=_number("How many it should have."),
        total=_number("How many it has."),
        ready=_number("How many are Ready."),
        outdated=_number("How many differ from the spec."),
        draining=_number("How many are being drained."),
    ),
    "fallback": _list(
        "The fallback entries that have nodes.",
        _object(
            "One entry.",
            entry=_number("Its place in the list, from 1."),
            instanceType=_text("Its instance type."),
            capacityType=_text("Its market."),
            nodes=_number("How many nodes came from it."),
        ),
    ),
}


@dataclass(frozen=True)
class _Extras:
    """What a CRD holds beyond its model."""

    columns: tuple[Schema, ...] = ()
    status: dict[str, Schema] = field(default_factory=dict)
    scale: Schema | None = None

    rules: tuple[tuple[str, str, str], ...] = ()
    """A path under `spec`, a CEL rule and its message. Only common mistakes: the operator finds the rest."""


_EXTRAS = {
    "TargetCluster": _Extras(
        columns=(_column("Region", ".spec.region"),),
        rules=(
            ("", "!has(self.selfManaged) || !has(self.eksName)", "give eksName or selfManaged, not both"),
        ),
    ),
    "NodeTemplate": _Extras(
        columns=(_column("Family", ".spec.ami.family"),),
        rules=(("bootstrap.userDataFrom", "!has(self.file)", "the operator reads no files; use secret"),),
    ),
    "WorkerPool": _Extras(
        columns=(
            _column("Type", ".spec.type"),
            _column("Desired", ".status.nodes.desired", "integer"),
            _column("Nodes", ".status.nodes.ready", "integer"),
            _column("Outdated", ".status.nodes.outdated", "integer"),
            _column("Template", ".status.launchTemplate.id", wide=True),
            _column("Version", ".status.launchTemplate.version", wide=True),
        ),
        status=_POOL_STATUS,
        scale={"specReplicasPath": ".spec.size.desired", "statusReplicasPath": ".status.nodes.total"},
        rules=(
            ("size", "self.min <= self.max", "min must not be above max"),
            (
                "size",
                "!has(self.desired) || (self.min <= self.desired && self.desired <= self.max)",
                "desired must be between min and max",
            ),
            (
                "",
                f"{_filled('instanceTypes')} != {_filled('fallback')}",
                "give exactly one of instanceTypes and fallback",
            ),
            ("", f"!{_filled('fallback')} || self.type == 'Machines'", "fallback is only for Machines pools"),
            ("", "!has(self.mix) || !has(self.capacityType)", "give mix or capacityType, not both"),
            ("", "!has(self.mix) || self.type != 'Managed'", "mix is not for Managed pools"),
            (
                "",
                f"!{_filled('targetGroupARNs')} || self.type == 'AutoScaling'",
                "targetGroupARNs is only for AutoScaling pools",
            ),
            ("template.bootstrap.userDataFrom", "!has(self.file)", "the operator reads no files; use secret"),
        ),
    ),
}


def _admit_null(node: Schema) -> None:
    """The API server finds no null in any list of choices, but lets one pass a pattern."""
    if node.get("nullable") and "enum" in node:
        node["pattern"] = f"^({'|'.join(map(re.escape, node.pop('enum')))})$"
    for child in node.get("properties", {}).values():
        _admit_null(child)


def definition(kind: str) -> Schema:
    extras, schema = _EXTRAS[kind], structural_schema(KINDS[kind])
    _admit_null(schema)
    for path, rule, message in extras.rules:
        node = schema
        for name in filter(None, ("spec", *path.split("."))):
            node = node["properties"][name]
        node.setdefault("x-kubernetes-validations", []).append({"rule": rule, "message": message})
    schema["properties"] |= {
        "metadata": {"type": "object"},
        "status": _object("What the operator last saw.", **_COMMON_STATUS, **extras.status),
    }
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}} | ({"scale": extras.scale} if extras.scale else {}),
        "additionalPrinterColumns": [
            *extras.columns,
            _column("Ready", _condition("Ready")),
            _column("Reason", _condition("Ready", "reason")),
            _column("Age", ".metadata.creationTimestamp", "date"),
        ],
        "schema": {"openAPIV3Schema": schema | {"required": ["spec"]}},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural(kind)}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Cluster",
            "names": {
                "kind": kind,
                "plural": plural(kind),
                "singular": kind.lower(),
                "categories": ["nodeyard"],
            },
            "versions": [version],
        },
    }


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def as_yaml() -> str:
    documents = yaml.dump_all(map(definition, KINDS), Dumper=_Dumper, sort_keys=False, width=110)
    return f"# Printed by `nodeyard crds`. Do not edit.\n{documents}"
