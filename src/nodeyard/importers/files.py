"""Imports manifests: finds each document's tool, converts, and reports all that no converter read."""

import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from nodeyard import spec, template
from nodeyard.errors import Problem, SpecError
from nodeyard.importers import capa, eksctl, karpenter, kops, pulumi
from nodeyard.importers.common.assembly import assemble
from nodeyard.importers.common.draft import Draft
from nodeyard.importers.common.flags import Flags
from nodeyard.importers.common.result import Imported, Note, gaps
from nodeyard.importers.common.source import Reading, Source, kind_of
from nodeyard.importers.common.variables import expand
from nodeyard.spec import Document
from nodeyard.spec.places import did_you_mean, dotted


class _Tool(NamedTuple):
    kinds: frozenset[str]
    convert: Callable[[Sequence[Source], Flags], Iterable[Draft]]
    reasons: Mapping[str, str]
    """Why a field of this name is left behind."""


_TOOLS = tuple(_Tool(tool.KINDS, tool.convert, tool.REASONS) for tool in (capa, kops, karpenter, eksctl))
_PULUMI = _Tool(frozenset(), pulumi.convert, pulumi.REASONS)
_OUTPUT = "the imported spec"


def from_documents(documents: Iterable[Document], flags: Flags, environment: Mapping[str, str]) -> Imported:
    sources = [Source(each.typed, (), Reading(each)) for whole in documents for each in _items(whole)]
    SpecError.raise_any(_mistyped_kinds(sources))
    known = expand([each for each in sources if any(kind_of(each) in t.kinds for t in _TOOLS)], environment)
    inputs = [(tool, [each for each in known if kind_of(each) in tool.kinds]) for tool in _TOOLS]
    # In a Pulumi program, ${...} is a reference and not an environment variable.
    inputs.append(
        (_PULUMI, [pulumi.resolved(each, environment) for each in sources if pulumi.is_program(each)])
    )
    drafts = [draft for tool, own in inputs for draft in tool.convert(own, flags)]
    SpecError.raise_any(dict.fromkeys(problem for each in sources for problem in each.reading.problems))

    imported = assemble(drafts, flags)
    for tool, own in inputs:
        for each in own:
            _leave_rest(each, tool.reasons)
    for each in sources:
        if not each.reading.entered and not each.reading.used:
            kind = kind_of(each).strip("/") or "this document"
            why = (
                "is nodeyard's own already" if kind.startswith("nodeyard.dev/") else "does not describe nodes"
            )
            each.note(f"skipped: {kind} {why}")
    notes = list(dict.fromkeys([*(note for each in sources for note in each.reading.notes), *imported.notes]))
    if not drafts:
        raise SpecError(*_nothing_to_import(notes))
    return Imported(imported.documents, notes)


def _items(document: Document) -> Iterator[Document]:
    """The document, or each one in a list such as `kubectl get` prints."""
    items = document.get(("items",)) if str(document.get(("kind",))).endswith("List") else document.typed
    if isinstance(items, list):
        lines = getattr(items, "lines", {})
        yield from (Document(item, document.file, lines.get(index)) for index, item in enumerate(items))
    else:
        yield document


def _mistyped_kinds(sources: list[Source]) -> Iterator[Problem]:
    """Skipping such a document as unrelated would lose a pool."""
    kinds = [kind for tool in _TOOLS for kind in tool.kinds]
    for each in sources:
        group, _, kind = kind_of(each).rpartition("/")
        known = sorted(name.rpartition("/")[2] for name in kinds if name.startswith(f"{group}/"))
        letters = re.sub(r"\W", "", unicodedata.normalize("NFKC", kind)).lower()
        if known and kind not in known and letters in ("", *map(str.lower, known)):
            yield each.reading.document.problem(
                "kind", f"is not a kind of {group}", did_you_mean(letters, known)
            )


def _leave_rest(document: Source, reasons: Mapping[str, str]) -> None:
    if any(document.unread()) and document.reading.entered <= {(), ("metadata",)}:
        document.leave(f"no imported pool uses this {document.raw.get('kind')}")
    # An object's own metadata and status say nothing of its nodes.
    document.use("apiVersion", "kind", "metadata", "status")
    document.leave_rest(reasons=reasons)


def _nothing_to_import(notes: list[Note]) -> Iterator[Problem]:
    yield from (Problem(note.message, note.where) for note in notes[:20] if not note.where.startswith("--"))
    yield Problem(
        "the input has no worker nodes to import",
        hint="import reads Cluster API Provider AWS, kOps, Karpenter, eksctl and Pulumi YAML",
    )


def open_gaps(imported: Imported) -> list[str]:
    """A line for each gap."""
    return [
        f"{each['kind']} {each['metadata']['name']}: {dotted(path)}: {what}"
        for each in imported.documents
        for path, what in gaps(each)
    ]


def validation_problems(text: str) -> tuple[list[Problem], list[Problem]]:
    """The errors and warnings that `validate` has for an imported spec, apart from its gaps."""
    try:
        errors, warnings = [], list(spec.load("-", stdin=io.StringIO(text), checks=[template.check]).warnings)
    except SpecError as error:
        documents = spec.read_documents(text, _OUTPUT)
        places = {(each.find(path)[1], dotted(path)) for each in documents for path, _ in gaps(each.typed)}
        errors, warnings = [each for each in error.problems if (each.line, each.field) not in places], []
    return [replace(each, file=_OUTPUT) for each in errors], [
        replace(each, file=_OUTPUT) for each in warnings
    ]
