"""Writes the field tables of docs/reference/spec.md from the models: `python -m tests.spec.reference`."""

from pathlib import Path

from nodeyard.spec.schema import KINDS, outline

PAGE = Path(__file__).parents[2] / "docs/reference/spec.md"
MARK = "<!-- The rest is written from the models by: python -m tests.spec.reference -->\n"
TYPES = {"string": "text", "integer": "number", "boolean": "true or false", "object": "map"}


def type_of(node):
    if "enum" in node:
        return ", ".join(f"`{choice}`" for choice in node["enum"])
    if "items" in node:
        return "list" if "properties" in node["items"] else f"list of {type_of(node['items'])}"
    if "minimum" in node and node.get("maximum", 2**31) < 2**31 - 1:
        return f"{node['minimum']} to {node['maximum']}"
    if "Gi" in node.get("pattern", ""):
        return "GiB"
    return TYPES[node["type"]] if "type" in node else "number or percentage"


def rows(schema, listed, prefix=""):
    """`listed` maps each larger set of fields to where it first appeared, so that it is listed once."""
    for name, node in schema.get("properties", {}).items():
        default = node.get("default", "")
        default = str(default).lower() if isinstance(default, bool) else str(default)
        default = "required" if name in schema.get("required", ()) else default and f"`{default}`"
        inner, path = node.get("items", node), f"{prefix}{name}{'[]' if 'items' in node else ''}"
        fields = inner.get("properties", {})
        first = listed.setdefault(repr(fields), path) if len(fields) > 2 else path
        same = "" if first == path else f" The fields are those of `{first}`."
        yield f"| `{prefix}{name}` | {type_of(node)} | {default} | {node['description']}{same} |\n"
        if not same and name not in ("template", "poolDefaults"):
            yield from rows(inner, listed, f"{path}.")


def page():
    text = PAGE.read_text().partition(MARK)[0] + MARK
    for kind, model in KINDS.items():
        schema = outline(model)
        text += f"\n## {kind}\n\n{schema['description']}\n\n"
        text += "| Field of `spec` | Type | Default | Meaning |\n|---|---|---|---|\n"
        text += "".join(rows(schema["properties"]["spec"], {}))
    return text


if __name__ == "__main__":
    PAGE.write_text(page())
