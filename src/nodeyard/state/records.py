"""The records that must outlive a process. Each is kept in a tag, or in a template version's description."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from nodeyard.state import codec
from nodeyard.state.codec import Record
from nodeyard.state.digest import digest

_INSTANCE_SUFFIX = 4
_SUBNET_SUFFIX = 8
_PREDECESSOR_SUFFIX = 8


@dataclass(frozen=True, kw_only=True)
class ImageChoice(Record):
    """Which image a pool runs, so that a later run can keep it."""

    k8s: str = ""
    source: str = ""  # A digest of the line of images that it came from.
    image: str = ""
    release: str = ""

    def is_same_image(self, other: "ImageChoice") -> bool:
        """Where EKS supplies the image, only its line and release are known."""
        if self.image and other.image:
            return self.image == other.image
        return (self.source, self.release) == (other.source, other.release)


@dataclass(frozen=True, kw_only=True)
class Stamp(ImageChoice):
    """In a template version's description: what the version was made from."""

    version: int = 0  # A copy made by hand repeats the description, but gets another number.
    since: int = 0  # Every version from this one on has the same fingerprint.
    fp: str = ""
    content: str = ""
    secret: bool = False
    shared: str = ""  # A digest of the NodeTemplate that the pool refers to.

    def describe(self, summary: str) -> str:
        frame = " [nodeyard {}]"
        stamp = frame.format(codec.fit(self, codec.MAX_DESCRIPTION - len(frame.format(""))))
        return summary[: codec.MAX_DESCRIPTION - len(stamp)] + stamp

    @classmethod
    def split(cls, description: str) -> tuple[str, Self | None]:
        match = re.fullmatch(r"(.*) \[nodeyard (.*)\]", description)
        return (match[1], cls.decode(match[2])) if match else (description, None)


@dataclass(frozen=True, kw_only=True)
class Baseline(ImageChoice):
    """On an adopted group: what it runs counts as this spec, until the spec changes or `roll` runs."""

    intent: str = ""
    spec: str = ""  # A digest of the spec's own text, whatever it resolves to.


@dataclass(frozen=True, kw_only=True)
class Hold(Record):
    """On a template: launch from this version, for as long as the spec asks for what was rejected."""

    CANARY = "canary"
    ROLLBACK = "rollback"
    ABORT = "abort"
    _MOST_LISTED = 4

    rejected: str = ""
    reason: str = ""
    template: str = ""
    version: int = 0
    types: str = ""  # Such as m5.large:Spot/m6a.large:OnDemand.
    subnets: str = ""  # The ends of their ids.
    spec: str = ""  # A digest of the spec's own text and of its images, whatever its selectors match.
    release: str = ""  # Where EKS supplies the image: the release that a rollback went back to.
    rejected_release: str = ""
    group: str = ""  # After an abort: a digest of the name of a group that stays as it is.
    at: int = 0  # When the rollout was aborted.
    untried: bool = False  # No working node came from this template, so nothing launches from it.

    @property
    def aborted(self) -> bool:
        return self.reason == self.ABORT

    def keeping_group(self, name: str) -> Self:
        return replace(self, group=digest(name, length=8))

    def keeps_group(self, name: str) -> bool:
        return self.group == digest(name, length=8)

    @property
    def after_canary(self) -> bool:
        return self.reason == self.CANARY

    def keeping_to(self, types: Iterable[tuple[str, str]], subnet_ids: Iterable[str]) -> Self:
        """Also keep to these instance types, each with its capacity type, and to these subnets."""
        suffixes = sorted({each[-_SUBNET_SUFFIX:] for each in subnet_ids})[: self._MOST_LISTED]
        return replace(self.with_types(sorted(types)[: self._MOST_LISTED]), subnets="/".join(suffixes))

    def with_types(self, types: Iterable[tuple[str, str]]) -> Self:
        return replace(self, types="/".join(map(":".join, types)))

    @property
    def instance_types(self) -> list[tuple[str, str]]:
        return [each.partition(":")[::2] for each in self.types.split("/") if each]

    def keeps_to(self, subnet_id: str) -> bool:
        return subnet_id[-_SUBNET_SUFFIX:] in self.subnets.split("/")

    def shortened(self) -> Self | None:
        return replace(self, types=self.types.rpartition("/")[0]) if "/" in self.types else None


@dataclass(frozen=True, kw_only=True)
class RequestedSize(Record):
    """On a template or a group: `nodeyard scale` has asked for a size that the pool has yet to reach."""

    to: int = 0
    before: int = 0  # Its size at the time. Any growth beyond both is a later decision.


@dataclass(frozen=True, kw_only=True)
class Pause(Record):
    """On a template or a group: `nodeyard pause` has stopped the pool's rollouts."""

    at: int = 0


@dataclass(frozen=True, kw_only=True)
class FailedChange(ImageChoice):
    """On a template: what a blue/green or an update of EKS brought, whose new nodes did not work."""

    shared: str = ""  # A digest of the NodeTemplate, if the change edited that.
    rejected: str = ""  # A digest of what the spec asked for.
    at: int = field(default=0, compare=False)


@dataclass(frozen=True, kw_only=True)
class Surge(Record):
    """On an Auto Scaling group: how much of its desired size belongs to a rollout.

    The tag is written first, so a crash before resizing is safe.
    """

    target: int = 0
    extra: int = 0
    returning: str = ""  # An instance that is about to be terminated with a decrement.
    since: int = field(default=0, compare=False)  # When the surge began. Earlier launches are not its own.


@dataclass(frozen=True, kw_only=True)
class TypeList(Record):
    """On an Auto Scaling group: what its instance types were chosen by, as digests."""

    requirements: str = ""
    matches: str = ""  # All the types that met them, and those that the group was given.


@dataclass(frozen=True, kw_only=True)
class Zones(Record):
    """On a group, during a rollout: how many nodes each zone should end with."""

    counts: str = ""  # Such as us-east-1a:2/us-east-1b:1.
    pinned: str = ""  # The zones in which pods have volumes.
    subnets: str = ""  # A digest of the pool's subnets, of which the group may have only some for now.
    worked: str = ""  # The ends of the ids of the subnets that had a Ready node when the rollout began.

    @classmethod
    def of(cls, per_zone: Mapping[str, int], pinned: Iterable[str], subnet_ids: Iterable[str]) -> Self:
        """Names are cut to fit here, so that the record equals what is read back."""
        counts = "/".join(f"{zone}:{number}" for zone, number in sorted(per_zone.items()))
        record = cls(counts=counts, pinned="/".join(sorted(pinned)), subnets=_digest_of(subnet_ids))
        return cls.decode(codec.fit(record))

    @property
    def per_zone(self) -> dict[str, int]:
        pairs = (each.partition(":") for each in self.counts.split("/"))
        return {zone: int(number) for zone, _, number in pairs if number.isdecimal()}

    @property
    def pinned_zones(self) -> set[str]:
        return set(filter(None, self.pinned.split("/")))

    def is_for(self, subnet_ids: Iterable[str]) -> bool:
        return self.subnets == _digest_of(subnet_ids)

    def having_worked(self, subnet_ids: Iterable[str]) -> Self:
        suffixes = sorted({each[-_SUBNET_SUFFIX:] for each in subnet_ids})
        return self.decode(codec.fit(replace(self, worked="/".join(suffixes))))

    def has_worked(self, subnet_id: str) -> bool:
        return subnet_id[-_SUBNET_SUFFIX:] in self.worked.split("/")

    def shortened(self) -> Self | None:
        if self.worked:
            return replace(self, worked=self.worked.rpartition("/")[0])
        if self.pinned:
            return replace(self, pinned=self.pinned.rpartition("/")[0])
        return replace(self, counts=self.counts.rpartition("/")[0]) if self.counts else None


def _digest_of(subnet_ids: Iterable[str]) -> str:
    return digest(sorted(subnet_ids), length=8)


@dataclass(frozen=True, kw_only=True)
class Ledger(Record):
    """On a Machines pool's template: how many machines exist, even if EC2 does not list them all yet."""

    _MOST_IDS = 30

    seq: int = 0  # The last launch whose outcome is known.
    expected: int = 0
    dead: int = 0  # How many terminated machines were listed then. They are not part of `expected`.
    launched: int = 0  # When machines were last launched.
    new: int = 0  # How many of `expected` have yet to be seen in a listing.
    newest: int = 0  # The latest launch time that has been seen, by AWS's clock.
    tried: int = 0  # When a return to a preferred entry was last tried.
    returning: int = 0  # The pool's size, while such a return is going well.
    ids: str = ""  # The ends of the terminated machines' ids, as many as fit.

    def after(self, intent: "Intent", launched: int, now: float) -> Self:
        """The ledger once this launch's outcome is known."""
        return replace(
            self,
            seq=intent.seq,
            expected=self.expected + launched,
            new=self.new + launched,
            launched=int(now) if launched else self.launched,
        )

    def with_terminated(self, instance_ids: Collection[str]) -> Self:
        """Earlier ids stay while there is room, since a listing can miss terminated machines too."""
        suffixes = [*sorted(each[-_INSTANCE_SUFFIX:] for each in instance_ids), *self._suffixes]
        return replace(
            self, dead=len(instance_ids), ids="".join(list(dict.fromkeys(suffixes))[: self._MOST_IDS])
        )

    @property
    def names_all_terminated(self) -> bool:
        return self.dead <= len(self._suffixes)

    def knows_terminated(self, instance_id: str) -> bool:
        return instance_id[-_INSTANCE_SUFFIX:] in self._suffixes

    def shortened(self) -> Self | None:
        return replace(self, ids=self.ids[:-_INSTANCE_SUFFIX]) if self.ids else None

    @property
    def _suffixes(self) -> list[str]:
        return re.findall("." * _INSTANCE_SUFFIX, self.ids)


@dataclass(frozen=True, slots=True)
class Succession:
    """In a launch's client token: the machine whose place it takes. EC2 lists the token with the instance."""

    suffix: str  # The end of that machine's id.
    cheaper: bool = False  # It is launched only to save money.

    @classmethod
    def to(cls, instance_id: str, *, cheaper: bool = False) -> Self:
        return cls(instance_id[-_PREDECESSOR_SUFFIX:], cheaper)

    @classmethod
    def in_token(cls, token: str) -> Self | None:
        found = re.fullmatch(r"nodeyard-\d+-\w+-([cr])(\w+)", token)
        return cls(found[2], found[1] == "c") if found else None

    def encode(self) -> str:
        return f"{'c' if self.cheaper else 'r'}{self.suffix}"


@dataclass(frozen=True, kw_only=True)
class Intent(Record):
    """On a Machines pool's template: a launch, recorded before it is made. With no type, it is a fleet."""

    seq: int = 0
    template: str = ""
    version: int = 0
    type: str = ""
    subnet: str = ""
    count: int = 0
    spot: bool = False
    price: str = ""
    at: int = 0  # When it was recorded.
    subnets: str = ""  # The ends of the ids of a fleet's subnets, unless it has all of the pool's.
    succeeds: str = ""  # An encoded Succession.

    def keeping_to(self, subnet_ids: Iterable[str]) -> Self:
        return replace(self, subnets="/".join(sorted(each[-_SUBNET_SUFFIX:] for each in subnet_ids)))

    def keeps_to(self, subnet_id: str) -> bool:
        return subnet_id == self.subnet or subnet_id[-_SUBNET_SUFFIX:] in self.subnets.split("/")

    @property
    def token(self) -> str:
        """It leaves out the time, so that two processes that plan the same launch make it once."""
        token = f"nodeyard-{self.seq}-{digest(replace(self, at=0).encode(), length=32)}"
        return f"{token}-{self.succeeds}" if self.succeeds else token


@dataclass(frozen=True, kw_only=True)
class PassedOver(Record):
    """On a Machines pool's template: the errors for which the last launch skipped each fallback entry."""

    errors: Mapping[str, Collection[str]] = field(default_factory=dict)

    def encode(self) -> str:
        return codec.join(
            {entry.replace(" ", "/"): "+".join(sorted(errors)) for entry, errors in self.errors.items()}
        )

    @classmethod
    def decode(cls, text: str) -> Self:
        found = codec.split(text).items()
        return cls(errors={entry.replace("/", " "): errors.split("+") for entry, errors in found})

    def shortened(self) -> Self | None:
        return replace(self, errors=dict(list(self.errors.items())[:-1])) if self.errors else None


@dataclass(frozen=True, kw_only=True)
class OldestVersions(Record):
    """On a template: what the last prune left, which saves listing its versions on every plan."""

    _MOST_SPARED = 30

    spared: tuple[int, ...] = ()  # Versions that were in use, and older than some that were deleted.
    first: int = 1  # The first of the rest.

    @classmethod
    def after_deleting(cls, deleted: Collection[int], left: Collection[int]) -> Self:
        spared = sorted(number for number in left if number < max(deleted))
        if len(spared) >= cls._MOST_SPARED:
            return cls(first=spared[0])
        return cls(spared=tuple(spared), first=min(set(left) - set(spared)))

    def encode(self) -> str:
        return " ".join(map(str, (*self.spared, self.first)))

    @classmethod
    def decode(cls, text: str) -> Self:
        *spared, first = [int(word) for word in text.split() if word.isdecimal()] or [1]
        return cls(spared=tuple(spared), first=first)


@dataclass(frozen=True, kw_only=True)
class SharedRole(Record):
    """On a template: a role whose access entry must outlive the node group that is being deleted."""

    entry_type: str = ""
    arn: str = ""

    def encode(self) -> str:
        return f"{self.entry_type} {self.arn}"

    @classmethod
    def decode(cls, text: str) -> Self:
        entry_type, _, rest = text.partition(" ")
        return cls(entry_type=entry_type, arn=rest.partition(" ")[0])
