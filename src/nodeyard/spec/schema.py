"""The models as schemas: JSON Schema for editors, and the structural subset for CRDs."""

from collections.abc import Callable
from typing import Any

from nodeyard.spec.base import Model
from nodeyard.spec.cluster import ONE_POOL_ONLY, TargetCluster
from nodeyard.spec.node import NodeTemplate
from nodeyard.spec.pool import WorkerPool, WorkerPoolSpec
from nodeyard.spec.spellings import spellings

Schema = dict[str, Any]

KINDS: dict[str, type[Model]] = {model.__name__: model for model in (TargetCluster, NodeTemplate, WorkerPool)}


def outline(model: type[Model]) -> Schema:
    """A model's schema as a plain tree, with no references and one type for each field."""
    schema = model.model_json_schema()
    return _inline(schema, schema.get("$defs", {}))


def as_written(model: type[Model]) -> Schema:
    """The outline of one document by itself. A pool may leave any field to its cluster's `poolDefaults`."""
    schema = outline(model)
    if model is WorkerPool:
        schema["properties"]["spec"] = _part_of_pool(schema["properties"]["spec"])
    return _in_any_spelling(schema)


def json_schema() -> Schema:
    """The JSON Schema of one document of any kind."""
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A document of a nodeyard spec",
        "type": "object",
        "required": ["apiVersion", "kind"],
        "properties": {"kind": {"enum": list(KINDS)}},
        "allOf": [
            {
                "if": {"properties": {"kind": {"const": kind}}, "required": ["kind"]},
                "then": {"$ref": f"#/$defs/{kind}"},
            }
            for kind in KINDS
        ],
        "$defs": {kind: _for_editors(as_written(model)) for kind, model in KINDS.items()},
    }


def structural_schema(model: type[Model]) -> Schema:
    """A model's schema as a CRD may hold it.

    It has no defaults: the API server would write them into each object, where they would override a
    NodeTemplate and count as set by the user.
    """
    return _for_kubernetes(as_written(model))


def _inline(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    node = {key: value for key, value in schema.items() if key not in ("$defs", "title", "propertyNames")}
    if {"type": "null"} in node.get("anyOf", ()):
        return _inline({**node.pop("anyOf")[0], **node}, definitions)
    if "$ref" in node:
        return _inline({**definitions[node.pop("$ref").rpartition("/")[2]], **node}, definitions)
    if by_key := node.pop("patternProperties", None):
        (node["additionalProperties"],) = by_key.values()
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if not isinstance(node.get("default"), str | int):
        node.pop("default", None)
    node = _each_child(node, lambda child: _inline(child, definitions))
    if "template" in node.get("properties", ()):
        node["properties"]["template"] = _overlay(node["properties"]["template"])
    if "poolDefaults" in node.get("properties", ()):
        defaults = _part_of_pool(outline(WorkerPoolSpec), without=ONE_POOL_ONLY)
        node["properties"]["poolDefaults"] = defaults | {
            "description": node["properties"]["poolDefaults"]["description"]
        }
    return node


def _each_child(node: Schema, change: Callable[[Schema], Schema]) -> Schema:
    children = {
        key: change(node[key]) for key in ("items", "additionalProperties") if isinstance(node.get(key), dict)
    }
    if "properties" in node:
        children["properties"] = {name: change(child) for name, child in node["properties"].items()}
    return {**node, **children}


def _in_any_spelling(schema: Schema) -> Schema:
    node = _each_child(schema, _in_any_spelling)
    return node | {"enum": list(spellings(node["enum"]))} if "enum" in node else node


def _overlay(node: Schema) -> Schema:
    """Outside lists, any part of an overlay may be missing or null."""
    if "properties" not in node:
        return node
    fields = {name: {**_overlay(child), "nullable": True} for name, child in node["properties"].items()}
    return {key: value for key, value in node.items() if key != "required"} | {"properties": fields}


def _part_of_pool(spec: Schema, without: tuple[str, ...] = ()) -> Schema:
    """A null unsets a default. That means nothing for a field that is required, or that can have none."""
    part = _overlay(spec)
    for name in spec["required"]:
        part["properties"][name].pop("nullable")
    for name in ONE_POOL_ONLY:
        part["properties"][name] = spec["properties"][name]
    for name in ("labels", "tags"):
        values = part["properties"][name]["additionalProperties"]
        part["properties"][name]["additionalProperties"] = values | {"nullable": True}
    return part | {
        "properties": {name: each for name, each in part["properties"].items() if name not in without}
    }


def _for_editors(schema: Schema) -> Schema:
    node = _each_child(schema, _for_editors)
    node.pop("x-kubernetes-int-or-string", None)
    if node.pop("nullable", False):
        if "anyOf" in node:
            return node | {"anyOf": [*node["anyOf"], {"type": "null"}]}
        node["type"] = [node["type"], "null"]
        if "enum" in node:
            node["enum"] = [*node["enum"], None]
    return node


def _for_kubernetes(schema: Schema) -> Schema:
    node = _each_child(schema, _for_kubernetes)
    node.pop("default", None)
    if isinstance(node.get("additionalProperties"), bool) and node.pop("additionalProperties"):
        node["x-kubernetes-preserve-unknown-fields"] = True
    return node
