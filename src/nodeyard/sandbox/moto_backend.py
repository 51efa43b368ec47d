"""Forwards to moto the requests for networks, IAM, SQS, EventBridge, KMS and target groups.

moto has one global state in each process, is slow to start, and cannot be saved. So each world keeps the
writes that it has forwarded, and caches the answers to its reads. Only a write or an uncached read starts
moto, which is first brought to that world's state by replaying the writes.
"""

import hashlib
import json
import os
import re
import threading
from functools import cache
from typing import Any
from urllib.parse import quote

from botocore.parsers import create_parser
from botocore.serialize import create_serializer

from . import chosen_ids
from .base import Json, Refusal, not_implemented
from .state import MotoWrite, Region, Request, World, is_read, partition_of
from .wire.protocols import operation_model

_FORWARDED = {
    "ec2": r".*(Vpc|Subnet|SecurityGroup|Route|Gateway|Address|KeyPair|NetworkAcl|DhcpOptions|PrefixList"
    r"|AvailabilityZones|Regions|AccountAttributes|EbsEncryptionByDefault).*",
    "elbv2": r".*(TargetGroup|LoadBalancer|Listener|Tags).*",
    "events": r".*(Rule|Target|Tag|EventBus|PutEvents).*",
    "iam": ".*",
    "kms": ".*",
    "sqs": ".*",
}
_AWS_POLICY = re.compile(r"arn:[\w-]+:iam::aws:policy/(?:.*/)?(.+)")


def covers(service: str, operation: str) -> bool:
    return service in _FORWARDED and re.fullmatch(_FORWARDED[service], operation) is not None


def ask(region: Region, service: str, operation: str, /, **params: Any) -> Json:
    """Have moto answer a request. The result may be shared, and must not be changed."""
    world, request = region.world, Request(service, operation, params, region.name)
    answers = world.moto_answers.setdefault(service, {})
    key = f"{region.account} {region.name} {operation} {params}"
    answer = answers.get(key)
    if answer is None:
        answer, changed = _MOTO.send(world, region.account, request)
        if changed:
            answers.clear()
        # SQS answers are not cached, because a queue changes as time passes.
        elif service != "sqs":
            answers[key] = answer
    if isinstance(answer, Refusal):
        raise Refusal(*answer.args)
    return answer


class _Moto:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._applied: list[str] = []

    def send(self, world: World, account: str, request: Request) -> tuple[Json | Refusal, bool]:
        """Return moto's answer, and whether the request changed its state."""
        with self._lock:
            self._catch_up(world.moto_writes)
            # Queues follow real time and may replay differently, so each service seeds its ids separately.
            earlier = sum(write.request.service == request.service for write in world.moto_writes)
            seed = f"{request.service} {account} {request.region} {earlier}"
            digest = hashlib.sha256(f"{self._applied[-1:]}{account}{request}".encode()).hexdigest()
            answer = _call(seed, account, request)
            received = isinstance(answer, dict) and bool(answer.get("Messages"))
            changed = received or not is_read(request.operation)
            if changed:
                world.moto_writes.append(MotoWrite(digest, seed, account, request))
                self._applied.append(digest)
            return answer, changed

    def _catch_up(self, writes: list[MotoWrite]) -> None:
        count = len(self._applied)
        if count and (count > len(writes) or writes[count - 1].digest != self._applied[-1]):
            for key in _BACKENDS:
                _reset_backend(key)
            self._applied.clear()
        for write in writes[len(self._applied) :]:
            _call(write.seed, write.account, write.request)
            self._applied.append(write.digest)


_MOTO = _Moto()
_BACKENDS: dict[tuple[str, str, str], Any] = {}


def _seed(text: str) -> None:
    from moto.moto_api._internal import mock_random

    mock_random.seed(text)


def _reset_backend(key: tuple[str, str, str]) -> None:
    """Empty a backend. Its defaults, such as the default VPC, get the same ids every time."""
    _seed(str(key))
    _BACKENDS[key].reset()


@cache
def _client(service: Any) -> Any:
    # moto's images take seconds to load, and the sandbox has its own.
    os.environ["MOTO_EC2_LOAD_DEFAULT_AMIS"] = "false"
    from moto.moto_server.werkzeug_app import create_backend_app

    return create_backend_app(service).test_client(use_cookies=False)


def _backend(service: Any, account: str, region: str) -> Any:
    from moto.backends import get_backend

    key = (service, account, partition_of(region) if service == "iam" else region)
    if key not in _BACKENDS:
        by_region = get_backend(service)[account]
        if key[2] not in by_region.regions:
            by_region.regions.append(key[2])
        if service == "ec2":
            _add_zones(region)
        _BACKENDS[key] = by_region[key[2]]
        _reset_backend(key)
    return _BACKENDS[key]


def _add_zones(region: str) -> None:
    """Give three zones to a Region that moto does not know, such as a new one or one from an example."""
    from moto.ec2.models.availability_zones_and_regions import RegionsAndZonesBackend, Zone

    zones = [Zone(region + letter, region, f"{region}-az{number}") for number, letter in enumerate("abc", 1)]
    RegionsAndZonesBackend.zones.setdefault(region, zones)


@cache
def _aws_policies() -> Json:
    from moto.iam.aws_managed_policies import aws_managed_policies_data

    return dict(json.loads(aws_managed_policies_data))


def _prepare(seed: str, account: str, request: Request) -> None:
    if request.service == "elbv2":
        _backend("ec2", account, request.region)
    backend = _backend(request.service, account, request.region)
    # Loading all the AWS managed policies is slow, so each is loaded when a request names it.
    if request.service == "iam" and (found := _AWS_POLICY.fullmatch(request.params.get("PolicyArn", ""))):
        from moto.iam.models import AWSManagedPolicy

        if data := _aws_policies().get(found[1]):
            policy = AWSManagedPolicy.from_data(found[1], account, backend.region_name, data)
            backend.managed_policies.setdefault(policy.arn, policy)
    _seed(seed)


def _url_encoded(shape: Any, value: Any) -> Any:
    """IAM returns each policy document URL-encoded, and clients decode it. moto encodes only some."""
    if shape.type_name == "structure":
        return {name: _url_encoded(shape.members[name], item) for name, item in value.items()}
    if shape.type_name == "list":
        return [_url_encoded(shape.member, item) for item in value]
    is_plain = shape.name == "policyDocumentType" and value.lstrip().startswith("{")
    return quote(value, safe="") if is_plain else value


def _in_use(resource_id: str, account: str, request: Request) -> bool:
    backend = _backend(request.service, account, request.region)
    if request.service == "ec2":
        groups = (group for in_vpc in backend.groups.values() for group in in_vpc)
        subnets = (subnet for in_zone in backend.subnets.values() for subnet in in_zone)
        return resource_id in (*backend.vpcs, *groups, *subnets)
    return resource_id in (backend.keys if request.service == "kms" else backend.target_groups)


def _call(seed: str, account: str, request: Request) -> Json | Refusal:
    model: Any = operation_model(request.service, request.operation)
    service = model.service_model
    serializer: Any = create_serializer(service.protocol, False)
    scope = f"sandbox/20260101/{request.region}/{service.signing_name}/aws4_request"
    headers = {
        "Authorization": f"AWS4-HMAC-SHA256 Credential={scope}, Signature=0",
        "x-moto-account-id": account,
    }
    try:
        client = _client(request.service)
        _prepare(seed, account, request)
        if (chosen := chosen_ids.requested(request)) and _in_use(chosen, account, request):
            return Refusal("InvalidID", f"The ID '{chosen}' is in use")
        with chosen_ids.imposed_on_moto(request) as plain:
            sent = serializer.serialize_to_request(plain.params, model)
            reply = client.post("/", data=sent["body"], headers=sent["headers"] | headers)
        lowered = {name.lower(): value for name, value in reply.headers}
        received = {"status_code": reply.status_code, "headers": lowered, "body": reply.data}
        parsed: Json = dict(create_parser(service.protocol).parse(received, model.output_shape))
    # moto raises exceptions of many kinds for requests that it does not implement.
    except Exception as error:
        return not_implemented(
            f"this {request.service}:{request.operation} request ({type(error).__name__}: {error})"
        )
    parsed.pop("ResponseMetadata", None)
    if reply.status_code < 300:
        return _url_encoded(model.output_shape, parsed) if parsed and request.service == "iam" else parsed
    fault = parsed["Error"]
    return Refusal(
        fault["Code"], fault.get("Message") or "", reply.status_code, fault.get("QueryErrorCode", "")
    )
