"""autoscale: the operator sizes a Machines pool by the pods that need nodes."""

from typing import Annotated, Final

from pydantic import BeforeValidator, Field

from nodeyard.spec.base import Duration, Int32, Model, Shape
from nodeyard.spec.spellings import InGiB

_NEVER: Final = "Never"

Limit = Annotated[Int32, Field(ge=0)]
DurationOrNever = Annotated[
    str,
    Shape(f"{_NEVER}|{Duration.PATTERN}", f"a duration, or {_NEVER}", "such as 5m"),
    BeforeValidator(lambda value: _NEVER if str(value).lower() == _NEVER.lower() else value),
]


class Limits(Model):
    """The most that a pool's nodes may have together."""

    vcpus: Limit | None = Field(default=None, description="The most vCPUs. Default: no limit.")
    memory_gib: Annotated[Limit, InGiB()] | None = Field(
        default=None, alias="memoryGiB", description="The most memory, in GiB. Default: no limit."
    )


class Autoscale(Model):
    """How the operator launches nodes for pending pods, and gives back those that are not needed."""

    consolidate_after: DurationOrNever = Field(
        default="5m",
        description="How long an underused node must keep the same pods before it is removed, or `Never`.",
    )
    limits: Limits = Field(
        default=Limits(),
        description="Limits on the pool's total size, which no launch for pending pods exceeds.",
    )
    weight: int = Field(
        default=0,
        ge=0,
        le=100,
        description="A pending pod goes to the pool with the highest weight that it fits.",
    )

    @property
    def consolidate_after_seconds(self) -> float | None:
        """None if no node is ever given back."""
        return None if self.consolidate_after == _NEVER else Duration(self.consolidate_after).seconds
