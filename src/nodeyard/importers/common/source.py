"""A place in another tool's document. Reading a value marks it as used, and unused ones are reported."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from nodeyard.errors import Problem
from nodeyard.importers.common.result import Note
from nodeyard.spec import Document
from nodeyard.spec.places import Path, did_you_mean, dotted
from nodeyard.spec.scalars import plain, scalar

T = TypeVar("T")

NO_COUNTERPART = "nodeyard has no such setting"


@dataclass
class Reading:
    """What has been read of one document, and what there is to say about it."""

    document: Document = field(default_factory=Document)
    used: set[Path] = field(default_factory=set)
    entered: set[Path] = field(default_factory=set)
    notes: list[Note] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class Source:
    """A value that may be absent. Reading an absent or malformed value gives the default."""

    raw: Any = None
    """Reading this does not mark the value as used."""
    path: Path = ()
    reading: Reading = field(default_factory=Reading)

    def __bool__(self) -> bool:
        return self.raw is not None

    def __getitem__(self, names: str) -> "Source":
        """The field at a dotted name. Of alternatives, `a|b`, the first that is present."""
        found = []
        for name in names.split("|"):
            source = self
            for key in name.split("."):
                source = source.key(key)
            found.append(source)
        return next(filter(None, found), found[0])

    def __iter__(self) -> Iterator["Source"]:
        self.reading.entered.add(self.path)
        for index, item in enumerate(self._expect(list, "a list") or ()):
            yield replace(self, raw=item, path=(*self.path, index))

    def key(self, key: str) -> "Source":
        self.reading.entered.add(self.path)
        return replace(self, raw=(self._expect(dict, "a mapping") or {}).get(key), path=(*self.path, key))

    def entries(self) -> list[tuple[str, "Source"]]:
        self.reading.entered.add(self.path)
        return [(key, self.key(key)) for key in self._expect(dict, "a mapping") or ()]

    def text(self, default: str = "") -> str:
        self.use()
        value = self._expect(str, "text")
        return default if value is None else str(value)

    def number(self, default: int | None = None) -> int | None:
        value = self._scalar(int, "a whole number")
        return default if value is None else int(value)

    def flag(self, default: bool | None = None) -> bool | None:
        value = self._scalar(bool, "true or false")
        return default if value is None else bool(value)

    def choice(self, choices: Mapping[str, T]) -> T | None:
        """What the table has for this word, in any letter case."""
        word = self.text()
        found = [meaning for name, meaning in choices.items() if name.lower() == word.lower()]
        if word and not found:
            self.refuse("is not a known value", did_you_mean(word, choices))
        return found[0] if found else None

    def texts(self) -> list[str]:
        return [each.text() for each in self if each]

    def text_map(self) -> dict[str, str]:
        return {key: value.text() for key, value in self.entries()}

    def tree(self) -> dict[str, Any]:
        """A mapping that passes through as it is."""
        self.use()
        return dict(plain(self._expect(dict, "a mapping") or {}))

    def use(self, *names: str) -> None:
        """Mark this value, or the named fields of it, as needing no report."""
        self.reading.used.update([self[name].path for name in names] or [self.path])

    def leave(self, reason: str) -> None:
        """Report this as left behind, if it is there."""
        self.use()
        if self:
            self.reading.notes.append(Note(self.where, reason))

    def note(self, message: str) -> None:
        self.reading.notes.append(Note(self.where, message, "note"))

    def refuse(self, message: str, hint: str = "") -> None:
        self.reading.problems.append(self.reading.document.problem(self.path, message, hint))

    @property
    def where(self) -> str:
        document = self.reading.document
        place = f"{document.file}:{document.find(self.path)[1]}"
        return f"{place}: {dotted(self.path)}" if self.path else place

    def unread(self) -> Iterator["Source"]:
        """The largest parts that nothing has read."""
        if not self or self.path in self.reading.used:
            return
        if self.path not in self.reading.entered or isinstance(self.raw, str):
            yield self
            return
        for step, value in self.raw.items() if isinstance(self.raw, dict) else enumerate(self.raw):
            yield from replace(self, raw=value, path=(*self.path, step)).unread()

    def leave_rest(self, reason: str = NO_COUNTERPART, reasons: Mapping[str, str] | None = None) -> None:
        """Report all that is unread, with the reason for its field's name if there is one."""
        for each in list(self.unread()):
            each.leave((reasons or {}).get(str(each.path[-1]) if each.path else "", reason))

    def leave_cluster_settings(self) -> None:
        """List a cluster document's unread fields in one note, since they do not describe nodes."""
        if names := [dotted(each.path[len(self.path) :]) for each in self.unread() if each != self]:
            self.note(f"not imported, as nodeyard manages only the nodes: {', '.join(names)}")
        self.use()

    def _expect(self, kind: type, what: str) -> Any:
        if self and not isinstance(self.raw, kind):
            self.refuse(f"must be {what}")
            return None
        return self.raw

    def _scalar(self, kind: type, what: str) -> Any:
        self.use()
        value = plain(scalar(self.raw)) if isinstance(self.raw, str) else self.raw
        if value is not None and type(value) is not kind:
            self.refuse(f"must be {what}")
            return None
        return value


def kind_of(document: Source) -> str:
    """Such as `cluster.x-k8s.io/Cluster`. A kind's name alone is ambiguous."""
    raw = document.raw if isinstance(document.raw, dict) else {}
    return f"{str(raw.get('apiVersion', '')).rpartition('/')[0]}/{raw.get('kind') or ''}"


def name_of(document: Source) -> str:
    name = document["metadata.name"]
    if document and not name.text():
        name.refuse("is required")
    return name.text()
