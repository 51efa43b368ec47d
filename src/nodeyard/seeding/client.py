"""A client that can reach only a sandbox on this machine.

It is given a port, never a URL. It signs with made-up keys, and reads no profile, endpoint or proxy.
"""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from nodeyard.errors import AwsError, NodeyardError

Json = dict[str, Any]

ID_TAG = "sandbox:id"
"""The sandbox gives a new resource the id in this tag."""

_CONFIG = Config(retries={"mode": "standard", "total_max_attempts": 5}, proxies={})
_NOT_FOUND = frozenset(
    {
        "AWS.SimpleQueueService.NonExistentQueue",
        "InvalidCapacityReservationId.NotFound",
        "InvalidKeyPair.NotFound",
        "InvalidLaunchTemplateName.NotFoundException",
        "InvalidPlacementGroup.Unknown",
        "NoSuchEntity",
        "NotFoundException",
        "ParameterNotFound",
        "ResourceNotFoundException",
        "TargetGroupNotFound",
    }
)


class WouldWrite(Exception):
    """A client that may only read was asked to write."""


@cache
def _session() -> botocore.session.Session:
    # Each entry is a setting's key in a file, its environment variable, its default and its type.
    nothing = (None, None, os.devnull, None)
    return botocore.session.Session(
        {"profile": (None, None, None, None), "config_file": nothing, "credentials_file": nothing}
    )


def is_real_region(region: str) -> bool:
    session = _session()
    return any(
        region in session.get_available_regions("ec2", each) for each in session.get_available_partitions()
    )


@dataclass(frozen=True)
class Client:
    """One account and Region of the sandbox. Without an account, it is the sandbox's default one."""

    port: int
    region: str
    account: str | None = None
    read_only: bool = False
    _services: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    def read(self, service: str, method: str, /, **params: Any) -> Json:
        """The reply, which is empty if what was asked for does not exist."""
        try:
            return self._call(service, method, params)
        except AwsError as error:
            if error.code in _NOT_FOUND:
                return {}
            raise

    def items(self, service: str, method: str, key: str, /, **params: Any) -> Iterator[Json]:
        while True:
            page = self._call(service, method, params)
            yield from page.get(key, ())
            if not page.get("NextToken"):
                return
            params["NextToken"] = page["NextToken"]

    def write(self, service: str, method: str, /, **params: Any) -> Json:
        if self.read_only:
            raise WouldWrite
        return self._call(service, method, params)

    def _call(self, service: str, method: str, params: Json) -> Json:
        if service not in self._services:
            create: Any = _session().create_client
            self._services[service] = create(
                service,
                self.region,
                endpoint_url=f"http://127.0.0.1:{self.port:d}",
                aws_access_key_id=self.account or "sandbox",  # The sandbox takes 12 digits for an account id.
                aws_secret_access_key="sandbox",
                config=_CONFIG,
            )
        try:
            reply: Json = getattr(self._services[service], method)(**params)
        except ClientError as error:
            code, message = error.response["Error"].get("Code", ""), error.response["Error"].get("Message")
            raise AwsError(f"{error.operation_name} failed: {code}: {message}", code=code) from error
        except BotoCoreError as error:
            raise NodeyardError(f"the sandbox could not be asked: {error}") from error
        return reply


def tag_list(tags: Mapping[str, str]) -> list[Json]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def tag_specifications(resource_type: str, tags: Mapping[str, str]) -> list[Json]:
    return [{"ResourceType": resource_type, "Tags": tag_list(tags)}]


def tags_of(resource: Json) -> dict[str, str]:
    return {tag["Key"]: tag.get("Value", "") for tag in resource.get("Tags", ())}


def filters(wanted: Mapping[str, list[str]]) -> list[Json]:
    return [{"Name": name, "Values": values} for name, values in wanted.items()]
