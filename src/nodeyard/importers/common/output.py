"""Writes spec documents as a person would: fields in the manual's order, short things on one line."""

import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import yaml

from nodeyard.importers.common.result import is_gap
from nodeyard.spec import NodeTemplateSpec, TargetClusterSpec, WorkerPoolSpec
from nodeyard.spec.base import Model
from nodeyard.spec.scalars import Unquoted, scalar

_ONE_LINE = 72
_SPECS: dict[str, type[Model]] = {
    "TargetCluster": TargetClusterSpec,
    "NodeTemplate": NodeTemplateSpec,
    "WorkerPool": WorkerPoolSpec,
}


def to_yaml(documents: Iterable[Mapping[str, Any]]) -> str:
    """The documents as one text. A None is left out, and so is a field of the spec that is empty."""
    tidy = ({**each, "spec": _ordered(each["spec"], _SPECS[each["kind"]])} for each in documents)
    return yaml.serialize_all(
        [_node(each, depth=0) for each in tidy], Dumper=_Dumper, allow_unicode=True, width=sys.maxsize
    )


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _ordered(spec: Mapping[str, Any], model: type[Model]) -> dict[str, Any]:
    known = [field.alias or name for name, field in model.model_fields.items()]
    fields = {key: spec[key] for key in (*known, *spec) if key in spec}
    if fields.get("template"):
        fields["template"] = _ordered(fields["template"], NodeTemplateSpec)
    return {key: value for key, value in fields.items() if value not in ({}, [], (), None)}


def _node(value: Any, depth: int) -> yaml.Node:
    # A document and its spec always take a line for each field.
    flow = is_gap(value) or (depth > 0 and _fits_a_line(value))
    if isinstance(value, Mapping):
        pairs = [
            (_node(key, 1), _node(child, 0 if (depth, key) == (0, "spec") else 1))
            for key, child in value.items()
            if child is not None
        ]
        return yaml.MappingNode("tag:yaml.org,2002:map", pairs, flow_style=flow)
    if isinstance(value, list | tuple):
        return yaml.SequenceNode("tag:yaml.org,2002:seq", [_node(each, 1) for each in value], flow_style=flow)
    if isinstance(value, str):
        return yaml.ScalarNode("tag:yaml.org,2002:str", str(value), style=_style(value))
    return yaml.representer.SafeRepresenter().represent_data(value)


def _style(text: str) -> str | None:
    if re.search("[\x85\u2028\u2029\u202a-\u202e\u2066-\u2069]", text):
        return '"'  # Escaped, since these break or reorder lines.
    if "\n" in text:
        return "|"
    # kubectl reads y, n and 1e3 as other things than text, too.
    ambiguous = isinstance(scalar(text), Unquoted | None) or re.fullmatch(r"[yYnN]|[-+.\d][\d._eE+-]*", text)
    return '"' if ambiguous else None


def _fits_a_line(value: Any) -> bool:
    if not isinstance(value, Mapping | list | tuple):
        return False
    children = list(value.values() if isinstance(value, Mapping) else value)
    flat = not any(isinstance(each, Mapping | list | tuple) or "\n" in str(each) for each in children)
    return flat and len(str(value).replace("'", "")) <= _ONE_LINE
