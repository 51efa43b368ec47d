"""What must outlive a process, in the form that it takes in a tag or a version description.

A record is written as `name=value name=value`, in the characters that every AWS service allows in a tag.
Fields may be added; none may be renamed or change its meaning.
"""

import re
import textwrap
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Self

from nodeyard.state.digest import digest


@dataclass(frozen=True, kw_only=True)
class Record:
    def encode(self) -> str:
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return " ".join(f"{field.name}={value}" for field, value in values if value != field.default)

    @classmethod
    def decode(cls, text: str | None) -> Self | None:
        if text is None:
            return None
        given = dict(word.partition("=")[::2] for word in text.split())
        kinds = {field.name: int if field.default == 0 else str for field in fields(cls)}
        try:
            return cls(**{name: kind(given[name]) for name, kind in kinds.items() if name in given})
        except ValueError:
            return None


@dataclass(frozen=True, kw_only=True)
class Lineage(Record):
    """Which image a pool runs, so that a later run can keep it."""

    k8s: str = ""
    source: str = ""  # a digest of the line of images that it came from
    image: str = ""
    release: str = ""


@dataclass(frozen=True, kw_only=True)
class Stamp(Lineage):
    """In a template version's description."""

    version: int = 0  # its own number: a copy made by hand repeats the description, but gets another number
    since: int = 0  # every version from this one on has the same fingerprint
    fp: str = ""
    content: str = ""
    secret: int = 0

    def describe(self, summary: str) -> str:
        stamp = f" [nodeyard {self.encode()}]"
        return summary[: 255 - len(stamp)] + stamp

    @classmethod
    def split(cls, description: str) -> tuple[str, Self | None]:
        match = re.fullmatch(r"(.*) \[nodeyard (.*)\]", description)
        return (match[1], cls.decode(match[2])) if match else (description, None)


@dataclass(frozen=True, kw_only=True)
class Baseline(Lineage):
    """On an adopted group: what runs counts as this spec, until the spec changes or `roll` runs."""

    intent: str = ""


@dataclass(frozen=True, kw_only=True)
class Hold(Record):
    """On a template: launch from this version instead of the rejected spec's."""

    rejected: str = ""
    reason: str = ""  # "rollback" or "canary"
    template: str = ""
    version: int = 0
    types: str = ""  # such as m5.large:Spot/m6a.large:OnDemand, if the spec's own may be what failed
    subnets: str = ""  # likewise, the ends of their ids


@dataclass(frozen=True, kw_only=True)
class Surge(Record):
    """On an Auto Scaling group: how much of its desired size is a rollout's.

    It is written before the size changes, and reads true whether or not that change was then made.
    """

    target: int = 0
    extra: int = 0
    returning: str = ""  # an instance about to be terminated with a decrement


@dataclass(frozen=True, kw_only=True)
class Ledger(Record):
    """On a Machines pool's template: how many machines exist, whatever a lagging listing shows."""

    seq: int = 0  # the last launch that is settled
    expected: int = 0
    dead: int = 0  # how many terminated machines were listed then, and so are not part of `expected`
    launched: int = 0  # when machines were last launched
    new: int = 0  # how many of `expected` have yet to be seen in a listing
    newest: int = 0  # the latest launch time that has been seen, by AWS's clock
    tried: int = 0  # when a return to a preferred entry was last tried
    returning: int = 0  # the pool's size, while such a return is going well
    ids: str = ""  # the ends of the ids of the dead, as many as fit

    def after(self, intent: "Intent", launched: int, now: float) -> Self:
        """With this launch settled."""
        return replace(
            self,
            seq=intent.seq,
            expected=self.expected + launched,
            new=self.new + launched,
            launched=int(now) if launched else self.launched,
        )


@dataclass(frozen=True, kw_only=True)
class Intent(Record):
    """On a Machines pool's template: a launch, recorded before it is made. With no type, it is a fleet."""

    seq: int = 0
    template: str = ""
    version: int = 0
    type: str = ""
    subnet: str = ""
    count: int = 0
    spot: int = 0
    price: str = ""
    at: int = 0  # when it was recorded

    @property
    def token(self) -> str:
        """Without the time, so that two processes that plan the same launch make it once."""
        return f"nodeyard-{self.seq}-{digest(replace(self, at=0).encode(), length=32)}"


class PassedOver:
    """On a Machines pool's template: the errors that made the last walk skip entries, for `status`."""

    @staticmethod
    def encode(codes: Mapping[str, Collection[str]]) -> str:
        words = (f"{entry.replace(' ', '/')}={'+'.join(sorted(each))}" for entry, each in codes.items())
        return textwrap.shorten(" ".join(words), 256, placeholder="", break_on_hyphens=False)

    @staticmethod
    def decode(text: str) -> dict[str, list[str]]:
        words = (word.partition("=") for word in text.split())
        return {entry.replace("/", " "): codes.split("+") for entry, _, codes in words}
