"""Field-by-field differences, between settings and between versions of launch template data."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

from nodeyard.model.plan import Difference
from nodeyard.state import tags
from nodeyard.template import user_data
from nodeyard.template.readable import decoded

REORDERED = "the same, in another order"
"""The old value of a list whose order AWS does not give back."""

# What EC2 assumes when a field is absent, and may fill in when a version is read.
_DEFAULTS = {
    "DisableApiStop": "false",
    "DisableApiTermination": "false",
    "EbsOptimized": "false",
    "EnclaveOptions.Enabled": "false",
    "Monitoring.Enabled": "false",
    "MetadataOptions.HttpProtocolIpv6": "disabled",
    "MetadataOptions.State": "applied",
}
_ITEM_KEYS = ("DeviceName", "DeviceIndex")
_PLAIN_NAMES = {
    "BlockDeviceMappings": "disks",
    "EnclaveOptions": "enclaves",
    "IamInstanceProfile": "instance profile",
    "ImageId": "image",
    "InstanceType": "instance type",
    "KeyName": "key pair",
    "MetadataOptions": "metadata service",
    "NetworkInterfaces": "network",
    "SecurityGroupIds": "security groups",
    "UserData": "user data",
}


def shown(value: object) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value)) or None
    return None if value is None else str(value)


def between(old: Mapping[str, object], new: Mapping[str, object], prefix: str = "") -> list[Difference]:
    unequal = (key for key in {**new, **old} if old.get(key) != new.get(key))
    pairs = ((key, shown(old.get(key)), shown(new.get(key))) for key in unequal)
    return [Difference(prefix + key, before, after) for key, before, after in pairs if before != after]


def in_launch_data(
    old: Mapping[str, Any], new: Mapping[str, Any], *, secret: bool = True, with_tags: bool = True
) -> list[Difference]:
    """With `secret`, user data is shown only by its size and hash."""
    found = between(_flat(old), _flat(new))
    if with_tags:
        found += between(_launch_tags(old), _launch_tags(new), "tags.")
    before, after = user_data(old), user_data(new)
    if before != after:
        texts = None if secret else _as_texts(before, after)
        if texts:
            found.append(Difference("UserData", *texts, text=True, readable=_readable(*texts)))
        else:
            found.append(Difference("UserData", sealed(before), sealed(after)))
    return found


def summarise(differences: list[Difference], image_move: str = "") -> list[str]:
    """The parts that differ, each in a plain word or two."""
    words = _PLAIN_NAMES | {"ImageId": f"image ({image_move})"} if image_move else _PLAIN_NAMES
    parts = (difference.field.partition(".")[0].partition("[")[0] for difference in differences)
    return list(dict.fromkeys(words.get(part, part) for part in parts))


def sealed(content: bytes) -> str | None:
    return f"{len(content)} bytes, sha256 {hashlib.sha256(content).hexdigest()[:12]}" if content else None


def _as_texts(before: bytes, after: bytes) -> tuple[str | None, str | None] | None:
    try:
        return before.decode() or None, after.decode() or None
    except UnicodeDecodeError:
        return None


def _readable(before: str | None, after: str | None) -> tuple[str | None, str | None] | None:
    """None if nothing is encoded, or if only the encoding differs, which decoding would hide."""
    old, new = (text and decoded(text) for text in (before, after))
    return None if old == new or (old, new) == (before, after) else (old, new)


def _launch_tags(data: Mapping[str, Any]) -> dict[str, str]:
    """Only the instance's tags are compared, since its volumes and interfaces get the same."""
    return {
        tag["Key"]: tag["Value"]
        for specification in data.get("TagSpecifications", ())
        if specification["ResourceType"] == "instance"
        for tag in sorted(specification["Tags"], key=lambda tag: tag["Key"])
        if tag["Key"] != tags.KEYS
    }


def _flat(data: Mapping[str, Any]) -> dict[str, str]:
    leaves = (
        leaf
        for key in sorted(data.keys() - {"UserData", "TagSpecifications"})
        for leaf in _leaves(key, data[key])
    )
    return {path: value for path, value in leaves if _DEFAULTS.get(path) != value}


def _leaves(path: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for key in sorted(value):
            yield from _leaves(f"{path}.{key}", value[key])
    elif isinstance(value, list) and value and isinstance(value[0], Mapping):
        items = sorted(value, key=lambda item: json.dumps(item, sort_keys=True, default=str))
        for index, item in enumerate(items):
            key = next((key for key in _ITEM_KEYS if key in item), None)
            label = item[key] if key else index
            label = f"{item['NetworkCardIndex']}/{label}" if item.get("NetworkCardIndex") else label
            yield from _leaves(f"{path}[{label}]", {name: part for name, part in item.items() if name != key})
    elif (text := shown(sorted(value) if isinstance(value, list) else value)) is not None:
        yield path, text
