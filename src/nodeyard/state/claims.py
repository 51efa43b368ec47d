"""A writer's claim, as it is stored: a launch template that can launch nothing, with a fixed name.

Writers of different releases must agree on that name, so neither it nor the subjects below may change.
"""

from dataclasses import dataclass, replace
from typing import Self

from nodeyard.state import codec, tags
from nodeyard.state.codec import Record

HOLDER = "nodeyard:claim"
RENEWED = "nodeyard:claim-renewed"
_NAME_PREFIX = "nodeyard-claim/"
_SHORT_NAME = 8  # Even if every byte has to be escaped, this leaves room for a pool's name.

# What can be claimed. A name follows each of the first two.
POOL = "pool "
GROUP = "group "
SEATS = tuple(f"seat {number}" for number in range(16))


@dataclass(frozen=True, kw_only=True)
class Holder(Record):
    """In a claim's tag: who made it, and for what."""

    id: str = ""  # It is random, and belongs to one run or to one term of an operator.
    lease: str = ""  # A digest of the Lease that an operator holds.
    subject: str = ""  # Such as "pool web".
    name: str = ""  # Who it is, in words.

    def shortened(self) -> Self | None:
        if len(self.name) > _SHORT_NAME:
            return replace(self, name=self.name[:-1])
        return replace(self, subject=self.subject[:-1]) if self.subject else None


@dataclass(frozen=True)
class Claim:
    template_id: str
    holder: Holder
    renewed_at: int  # By the holder's clock.

    @classmethod
    def decode(cls, template_id: str, found: tags.Tags) -> Self:
        renewed = found.get(RENEWED, "")
        return cls(
            template_id, Holder.decode(found.get(HOLDER, "")), int(renewed) if renewed.isdecimal() else 0
        )


def template_name(cluster: str, subject: str) -> str:
    """No pool has a slash in its name, so this is never the name of a pool's template."""
    return _NAME_PREFIX + tags.resource_name(cluster, subject)


def is_template_name(name: str) -> bool:
    return name.startswith(_NAME_PREFIX)


def encode(cluster: str, holder: Holder, now: float) -> dict[str, str]:
    """There is no pool's tag among these, so no release takes the template for a part of a pool."""
    return {tags.CLUSTER: cluster, HOLDER: codec.fit(holder), **renewal(now)}


def renewal(now: float) -> dict[str, str]:
    return {RENEWED: str(int(now))}
