"""instanceRequirements: what a pool needs of an instance type, instead of the types' names."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from nodeyard.spec.base import Int32, Invalid, Model, Shape
from nodeyard.spec.spellings import AnySpelling, InGiB

Bound = Annotated[Int32, Field(ge=0)]
Category = Annotated[str, Shape(r"[a-z]{1,8}", "the letters that a type starts with", "such as m or inf")]
FamilyPattern = Annotated[
    str, Shape(r"[a-z0-9*-]{1,31}", "what comes before the dot of a type", 'such as m6a or "m7*"')
]
SizePattern = Annotated[
    str, Shape(r"[a-z0-9*-]{1,30}", "what comes after the dot of a type", 'such as 2xlarge or "metal*"')
]
TypePattern = Annotated[
    str, Shape(r"[a-z0-9*.-]{1,62}", "an instance type or a family", 'such as m5.large, m5 or "*-flex"')
]


class Range(Model):
    """Whole numbers from `min` to `max`, both included."""

    min: Bound | None = Field(default=None, description="The minimum.")
    max: Bound | None = Field(default=None, description="The maximum.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min is None and self.max is None:
            raise Invalid("needs min, max or both", "such as {min: 2}")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise Invalid(
                f"min ({self.min}) is above max ({self.max})", "raise max or lower min", field="min"
            )
        return self

    def covers(self, value: float) -> bool:
        return (self.min or 0) <= value and (self.max is None or value <= self.max)

    def __str__(self) -> str:
        if self.min is None or self.max is None:
            return f"at most {self.max}" if self.min is None else f"at least {self.min}"
        return str(self.min) if self.min == self.max else f"{self.min} to {self.max}"


class MemoryRange(Range):
    """Whole numbers of GiB from `min` to `max`, both included."""

    min: Annotated[Bound, InGiB()] | None = Field(
        default=None, description="The minimum, such as 16 or 16Gi."
    )
    max: Annotated[Bound, InGiB()] | None = Field(default=None, description="The maximum.")


class InstanceRequirements(Model):
    """What an instance type must be like. It has to meet every field that is given."""

    vcpus: Range | None = Field(default=None, description="The number of vCPUs.")
    memory_gib: MemoryRange | None = Field(default=None, alias="memoryGiB", description="The memory, in GiB.")
    architectures: tuple[Annotated[Literal["x86_64", "arm64"], AnySpelling()], ...] = Field(
        default=(), description="The processors' architectures. Default: `x86_64`."
    )
    categories: tuple[Category, ...] = Field(
        default=(), description="The letters that a type starts with, such as `c`, `m` and `r`."
    )
    families: tuple[FamilyPattern, ...] = Field(
        default=(), description="Families, such as `m6a`. A `*` stands for any text."
    )
    sizes: tuple[SizePattern, ...] = Field(
        default=(), description="Sizes, such as `2xlarge`. A `*` stands for any text."
    )
    generation: Range | None = Field(
        default=None, description="The number in a family's name. Default: what AWS calls current."
    )
    gpus: Range | None = Field(default=None, description="The number of GPUs. Default: none.")
    local_nvme: bool | None = Field(
        default=None, alias="localNVMe", description="Whether the type has local NVMe disks. Default: either."
    )
    exclude: tuple[TypePattern, ...] = Field(
        default=(), description="Types or families to leave out. A `*` stands for any text."
    )

    @property
    def terms(self) -> dict[str, str]:
        """Each field that is given, in words. The order of a list, which means nothing, does not show."""
        values = {field.alias or name: getattr(self, name) for name, field in type(self).model_fields.items()}
        return {name: _in_words(value) for name, value in values.items() if value not in (None, ())}

    def __str__(self) -> str:
        """Digests are made of this text, so its wording must never change."""
        return "; ".join(f"{name} {words}" for name, words in self.terms.items()) or "any type"


def _in_words(value: object) -> str:
    return ", ".join(sorted(set(value))) if isinstance(value, tuple) else str(value).lower()
