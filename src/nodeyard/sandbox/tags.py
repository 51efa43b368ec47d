"""The rules for tags, which EC2, Auto Scaling and EKS share."""

from collections.abc import Iterable, Mapping

from .base import Json, refuse_if
from .state import Tags

_CODES = {
    "ec2": ("InvalidParameterValue", "TagLimitExceeded"),
    "autoscaling": ("ValidationError", "LimitExceeded"),
    "eks": ("InvalidParameterException", "InvalidParameterException"),
}


def as_map(tags: Iterable[Json] | None) -> Tags:
    return {tag.get("Key", ""): tag.get("Value", "") for tag in tags or ()}


def as_list(tags: Tags) -> list[Json]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def of(resource: Json) -> Tags:
    return as_map(resource.get("Tags"))


def check(new: Mapping[str, str], existing: Iterable[str] = (), service: str = "ec2") -> None:
    invalid, _ = _CODES[service]
    for key, value in new.items():
        reserved = key.lower().startswith("aws:") or (service == "eks" and value.lower().startswith("aws:"))
        refuse_if(reserved, invalid, f"Tag '{key}': the prefix 'aws:' is reserved for internal use")
        refuse_if(not 1 <= len(key) <= 128, invalid, f"Tag key '{key}' must have 1 to 128 characters")
        refuse_if(len(value) > 256, invalid, f"The value of tag '{key}' exceeds 256 characters")
    check_count({*new, *existing}, service)


def check_count(keys: Iterable[str], service: str = "ec2") -> None:
    counted = sum(not key.startswith("aws:") for key in keys)
    refuse_if(counted > 50, _CODES[service][1], "The maximum number of tags for a resource, 50, is exceeded.")


def specified(specifications: Iterable[Json] | None, *allowed: str) -> dict[str, Tags]:
    """Check EC2's TagSpecifications, and return their tags by resource type."""
    found: dict[str, Tags] = {}
    for specification in specifications or ():
        kind, tags = specification.get("ResourceType", ""), of(specification)
        code = "InvalidParameterValue"
        refuse_if(
            kind not in allowed, code, f"'{kind}' is not a valid taggable resource type for this operation."
        )
        refuse_if(kind in found, code, f"The resource type '{kind}' is specified more than once.")
        refuse_if(not tags, code, "Tag specification must have at least one tag")
        refuse_if(len(tags) < len(specification["Tags"]), code, "Duplicate tag key specified.")
        check(tags)
        found[kind] = tags
    return found
