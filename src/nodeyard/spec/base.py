"""What the three kinds share: the base model, the scalar types, selectors and metadata."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Final, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    model_validator,
)
from pydantic.alias_generators import to_camel
from pydantic_core import CoreSchema, core_schema

API_VERSION: Final = "nodeyard.dev/v1alpha1"


class Invalid(ValueError):
    """A validator's refusal. `field` names the culprit when a whole object is being checked."""

    def __init__(self, message: str, hint: str = "", *, field: str = "") -> None:
        super().__init__(message)
        self.hint = hint
        self.field = field


class Model(BaseModel):
    """A part of a spec. Python uses snake_case names and YAML uses their aliases."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=to_camel,
        populate_by_name=True,
        hide_input_in_errors=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _null_means_omitted(cls, data: Any) -> Any:
        if not isinstance(data, Mapping) or None not in data.values():
            return data
        known = {field.alias for field in cls.model_fields.values()}
        return {key: value for key, value in data.items() if value is not None or key not in known}

    def given(self) -> list[str]:
        """The YAML names of the fields that were set, unless to false or to nothing."""
        return [
            field.alias or name
            for name, field in type(self).model_fields.items()
            if name in self.model_fields_set and getattr(self, name) not in (None, False, (), {})
        ]


class Shape:
    """Text that must match a pattern, and the words in which a mismatch is explained."""

    def __init__(self, pattern: str, what: str, hint: str = "") -> None:
        self.pattern = re.compile(pattern, re.ASCII)
        self.what = what
        self.hint = hint

    def check(self, text: str) -> str:
        if not self.pattern.fullmatch(text):
            raise Invalid(f"must be {self.what}", self.hint)
        return text

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_after_validator_function(self.check, handler(source))

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Any:
        return {**handler(schema), "pattern": f"^({self.pattern.pattern})$"}


class Duration(str):
    """A length of time, written as in Go and Kubernetes (90s, 15m, 1h30m), or in days of 24 hours (30d)."""

    PATTERN: Final = r"0|(\d{1,9}(\.\d{1,9})?(ms|s|m|h|d)){1,4}"
    _SHAPE = Shape(PATTERN, "a duration", "such as 90s, 15m or 1h30m")
    _UNITS: Final = {"ms": 0.001, "s": 1.0, "m": 60.0, "h": 3600.0, "d": 86400.0}

    def __new__(cls, text: str) -> Self:
        return super().__new__(cls, cls._SHAPE.check(text))

    @property
    def seconds(self) -> float:
        return sum(float(count) * self._UNITS[unit] for count, unit in re.findall(r"([\d.]+)(\D+)", self))

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_after_validator_function(cls, handler(Annotated[str, cls._SHAPE]))


def _user_tag_key(key: str) -> str:
    for prefix, owner in (("aws:", "AWS"), ("nodeyard:", "nodeyard")):
        if key.lower().startswith(prefix):
            raise Invalid(f"tag keys that start with {prefix} are reserved for {owner}", "use another key")
    return key


def _tag_characters(text: str) -> str:
    # EC2 takes more, but the same tags go on EKS and IAM resources, which do not.
    if not re.fullmatch(r"[\w +=.:/@-]*", text):
        raise Invalid("a tag may hold only letters, digits, spaces and + - = . _ : / @", "remove the others")
    return text


DNS_NAME = r"[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*"


def resource_id(prefix: str) -> Shape:
    return Shape(f"{prefix}-[0-9a-f]{{1,32}}", f"an id such as {prefix}-0123456789abcdef0")


Int32 = Annotated[int, Field(le=2**31 - 1)]
Text = Annotated[str, Field(min_length=1)]
Line = Annotated[str, Shape(r"[^\x00-\x1f\x7f]{1,255}", "one line of 1 to 255 characters")]
SoughtValue = Annotated[str, Shape(r"[^\x00-\x1f\x7f]{0,255}", "one line of up to 255 characters")]
Name = Annotated[
    str,
    Field(max_length=63),
    Shape(
        DNS_NAME,
        "lower-case letters, digits, '-' or '.', with a letter or digit at each end",
        "such as general-arm",
    ),
]
KubernetesVersion = Annotated[str, Shape(r"1\.[1-9]\d{1,2}", "a minor version", 'such as "1.33"')]
TagKey = Annotated[
    str, Field(min_length=1, max_length=128), AfterValidator(_tag_characters), AfterValidator(_user_tag_key)
]
TagValue = Annotated[str, Field(max_length=256), AfterValidator(_tag_characters)]
Tags = Mapping[TagKey, TagValue]


class Selector(Model):
    """One way to find resources in the cluster's VPC. Give one of id, name and tags."""

    id: Line | None = Field(default=None, description="The resource's id.")
    name: Line | None = Field(default=None, description="A security group's name, or a subnet's Name tag.")
    tags: Mapping[Line, SoughtValue] = Field(
        default={}, description='Tags that the resource must all carry. "*" stands for any value.'
    )

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(map(bool, (self.id, self.name, self.tags))) != 1:
            raise Invalid("needs exactly one of id, name and tags", "write one list item for each")
        return self


def selects(prefix: str) -> AfterValidator:
    """Holds a selector's id to one kind of resource."""
    shape = resource_id(prefix)

    def check(selector: Selector) -> Selector:
        if selector.id and not shape.pattern.fullmatch(selector.id):
            raise Invalid(f"must be {shape.what}", field="id")
        return selector

    return AfterValidator(check)


class Metadata(Model):
    """A document's name, and ordinary Kubernetes metadata."""

    name: Name = Field(description="The name by which other documents and commands refer to this one.")
    labels: Mapping[str, str] = Field(default={}, description="Labels of this document, not of nodes.")
    annotations: Mapping[str, str] = Field(default={}, description="Annotations of this document.")
