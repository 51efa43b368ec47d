"""The tag `sandbox:id`, with which a client chooses a new resource's id. AWS has nothing like it.

A spec names subnets, images and keys by the ids that they have in a real account. A client can put such a
resource in the sandbox only if it can say what the id is to be.
"""

import re
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

from .base import Json, refuse_if
from .state import Region, Request, Tags

TAG = "sandbox:id"

_MOTO_GENERATORS = {
    "CreateVpc": "moto.ec2.models.vpcs.random_vpc_id",
    "CreateSubnet": "moto.ec2.models.subnets.random_subnet_id",
    "CreateSecurityGroup": "moto.ec2.models.security_groups.random_security_group_id",
    "CreateKey": "moto.kms.models.generate_key_id",
    "CreateTargetGroup": "moto.elbv2.models.make_arn_for_target_group",
}


def take(region: Region, tags: Tags, prefix: str, in_use: Container[str]) -> str:
    """Remove the chosen id from a new resource's tags and return it. Without one, make up an id."""
    chosen = tags.pop(TAG, None) or region.new_id(prefix)
    refuse_if(not re.fullmatch(f"{prefix}-[0-9a-f]+", chosen), "InvalidID", f"The ID '{chosen}' is not valid")
    refuse_if(chosen in in_use, "InvalidID", f"The ID '{chosen}' is in use")
    return chosen


def requested(request: Request) -> str | None:
    """The id that a request to moto chooses, if it chooses one."""
    if request.operation not in _MOTO_GENERATORS:
        return None
    holders = (request.params, *request.params.get("TagSpecifications", ()))
    tags = (tag for holder in holders for tag in holder.get("Tags", ()) if _is_id(tag))
    return next((tag.get("Value", tag.get("TagValue")) for tag in tags), None)


@contextmanager
def imposed_on_moto(request: Request) -> Iterator[Request]:
    """Make moto use the chosen id, and give the request without the tag."""
    if chosen := requested(request):
        with patch(_MOTO_GENERATORS[request.operation], return_value=chosen):
            yield replace(request, params=_without_id(request.params))
    else:
        yield request


def _is_id(tag: Json) -> bool:
    return TAG in (tag.get("Key"), tag.get("TagKey"))  # KMS has its own names for a tag's parts.


def _without_id(holder: Json) -> Json:
    lists = {
        "Tags": [tag for tag in holder.get("Tags", ()) if not _is_id(tag)],
        "TagSpecifications": [
            each for each in map(_without_id, holder.get("TagSpecifications", ())) if "Tags" in each
        ],
    }
    return {key: value for key, value in (holder | lists).items() if value != []}
