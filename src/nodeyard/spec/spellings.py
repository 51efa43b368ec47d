"""Other ways to write a choice or a size. A model holds the usual one, so no digest can tell them apart."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, Final, get_args

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, core_schema

from nodeyard.spec.base import Invalid

# As Karpenter, EKS, EC2, eksctl and Cluster API write them. No pool type is here, since CEL rules compare it.
OTHER_SPELLINGS: Final = {
    "OnDemand": ("on-demand", "ON_DEMAND", "onDemand"),
    "Spot": ("spot", "SPOT"),
    "CapacityBlock": ("capacity-block", "CAPACITY_BLOCK"),
    "NoSchedule": ("NO_SCHEDULE", "no-schedule"),
    "PreferNoSchedule": ("PREFER_NO_SCHEDULE", "prefer-no-schedule"),
    "NoExecute": ("NO_EXECUTE", "no-execute"),
    "x86_64": ("amd64",),
    "arm64": ("aarch64",),
    "AL2023": ("al2023", "AmazonLinux2023"),
    "AL2": ("al2", "AmazonLinux2"),
    "Bottlerocket": ("bottlerocket",),
    "Windows2019": ("windows2019",),
    "Windows2022": ("windows2022",),
    "Windows2025": ("windows2025",),
    "price-capacity-optimized": ("priceCapacityOptimized",),
    "capacity-optimized": ("capacityOptimized",),
    "capacity-optimized-prioritized": ("capacityOptimizedPrioritized",),
    "lowest-price": ("lowestPrice",),
    "Mon": ("Monday",),
    "Tue": ("Tuesday",),
    "Wed": ("Wednesday",),
    "Thu": ("Thursday",),
    "Fri": ("Friday",),
    "Sat": ("Saturday",),
    "Sun": ("Sunday",),
}


def spellings(choices: Iterable[str]) -> dict[str, str]:
    """The choice that each spelling stands for, with the usual spellings first."""
    usual = {choice: choice for choice in choices}
    return usual | {other: choice for choice in usual for other in OTHER_SPELLINGS.get(choice, ())}


class AnySpelling:
    """Lets a Literal be written in its other spellings, and in any letter case."""

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        choices = {text.lower(): choice for text, choice in spellings(get_args(source)).items()}
        return core_schema.no_info_before_validator_function(
            lambda value: choices.get(value.lower(), value) if isinstance(value, str) else value,
            handler(source),
        )


_QUANTITY = re.compile(r"(\d{1,10}(?:\.\d{1,9})?) ?([A-Za-z]{1,3})", re.ASCII)
_GIB_IN = {"Mi": Fraction(1, 1024), "Gi": Fraction(1), "Ti": Fraction(1024)}


class InGiB:
    """Lets a whole number of GiB be written as a quantity, such as 100Gi or 1.5Ti."""

    # A pattern cannot say that 1500Mi is not whole, so the operator reports that.
    PATTERN: Final = r"^(\d{1,10}(\.0{1,9})?( ?GiB?)?|\d{1,10}(\.\d{1,9})? ?[MT]iB?)$"

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_before_validator_function(_gibibytes, handler(source))

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Any:
        bounds = {key: value for key, value in handler(schema).items() if key != "type"}
        either = {"anyOf": [{"type": "integer"}, {"type": "string"}], "x-kubernetes-int-or-string": True}
        return bounds | either | {"pattern": self.PATTERN}


def _gibibytes(value: Any) -> Any:
    if not (isinstance(value, str) and (quantity := _QUANTITY.fullmatch(value))):
        return value
    number, unit = quantity.groups()
    if factor := _GIB_IN.get(unit.removesuffix("B")):
        if (size := Fraction(number) * factor).denominator == 1:
            return int(size)
        below = f"{int(size)}Gi or " if size > 1 else ""
        raise Invalid("must be a whole number of GiB", f"write {below}{int(size) + 1}Gi")
    if (binary := f"{unit[0].upper()}i") in _GIB_IN and unit[1:].lower() in ("", "b"):
        raise Invalid("its unit is ambiguous: it may count in 1000s or in 1024s", f"write {number}{binary}")
    raise Invalid("its unit must be Mi, Gi or Ti", "such as 100Gi")
