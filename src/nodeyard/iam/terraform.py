"""Policies as Terraform."""

import json
import re
import textwrap
from collections.abc import Sequence

from nodeyard.iam.statements import Document


def policies(name: str, documents: Sequence[Document]) -> str:
    return "\n".join(
        f'resource "aws_iam_policy" "{_label(name)}_{number}" {{\n'
        f'  name = "{name[:120]}-{number}"\n\n  policy = {_encoded(document)}\n}}\n'
        for number, document in enumerate(documents, 1)
    )


def key_policy(name: str, document: Document) -> str:
    """A local, to list in the `source_policy_documents` of the key's own policy."""
    return f"locals {{\n  {_label(name)}_key_policy = {_encoded(document)}\n}}\n"


def _label(name: str) -> str:
    return name.replace(".", "_")


def _encoded(document: Document) -> str:
    """JSON is an expression of Terraform's too, once nothing in it can start a template."""
    text = re.sub(r"([$%])\{", r"\1\1{", json.dumps(document, indent=2, ensure_ascii=False))
    return f"jsonencode({textwrap.indent(text, '  ').lstrip()})"
