"""The client that signs, rate-limits and retries every call to AWS, and classifies its errors."""

import base64
import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

import boto3
from botocore import xform_name
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.parsers import ResponseParserError

from nodeyard.aws import failures
from nodeyard.aws.pacing import RateLimiter, TokenBucket
from nodeyard.aws.roles import AssumedRole
from nodeyard.clock import Clock
from nodeyard.errors import AwsError, RetryLater
from nodeyard.model import operations
from nodeyard.model.actions import Call
from nodeyard.model.operations import Operation
from nodeyard.threads import CONCURRENCY, Threads

log = logging.getLogger(__name__)

Json = dict[str, Any]
CallListener = Callable[[Operation, AwsError | None], None]

_ATTEMPTS = 4
_THROTTLED_ATTEMPTS = 12
_DISPENSABLE_ATTEMPTS = 3

# botocore would retry a lack of capacity as a server fault, and repeat writes that must not be repeated.
_CONFIG = Config(
    retries={"mode": "standard", "total_max_attempts": 1},
    connect_timeout=10,
    read_timeout=60,
    max_pool_connections=CONCURRENCY,
    user_agent_extra="nodeyard",
)
# A VPC with no way out drops what is sent to the Price List API, which has no endpoint in most Regions.
_PRICING_CONFIG = _CONFIG.merge(Config(connect_timeout=3, read_timeout=15))
_PRICING_REGIONS = {"eu-": "eu-central-1", "ap-": "ap-south-1", "cn-": "cn-northwest-1"}
_SESSION_LOCK = threading.Lock()  # A boto3 session is not thread-safe, although its clients are.

_PAGE_TOKENS = {"eks": ("nextToken", "nextToken"), "iam": ("Marker", "Marker")}


class Aws:
    """One account in one Region. Safe to share between threads."""

    def __init__(
        self,
        session: boto3.Session,
        region: str,
        clock: Clock,
        *,
        role_arn: str | None = None,
        paced: bool = True,
        on_call: CallListener | None = None,
        threads: Threads | None = None,
        random: Random | None = None,
    ) -> None:
        self.region = region
        self.threads = threads or Threads()
        self._random = random or Random()
        self._session = session
        self._clock = clock
        self._limiter = RateLimiter(clock) if paced else None
        self._on_call = on_call
        self._role = None
        if role_arn:
            caller = Aws(session, region, clock, paced=paced, on_call=on_call, random=random)
            self._role = AssumedRole(role_arn, caller.call, clock)
        self._keys: dict[str, str | None] = {}
        self._clients: dict[str, Any] = {}
        self._in_flight: dict[object, tuple[Operation, float]] = {}

    def now(self) -> float:
        return self._clock.now()

    def call(self, operation: Operation, /, **params: Any) -> Json:
        """Returns the reply, or an empty one if the error is among those that the operation ignores."""
        return self.send(Call(operation, params))

    def send(self, call: Call, before_attempt: Callable[[], None] = lambda: None) -> Json:
        """`before_attempt` runs after any wait for a turn or a retry, and may raise to stop the call."""
        operation, params = call.operation, dict(call.params)
        model = self._client(operation).meta.service_model.operation_model(operation.name)
        for member in model.idempotent_members:
            token = uuid.UUID(int=self._random.getrandbits(128), version=4)
            params.setdefault(member, str(token))  # Every attempt sends the same token.
        attempt = 0
        while True:
            attempt += 1
            bucket = self._limiter.bucket(operation) if self._limiter else None
            if bucket:
                bucket.take()
            before_attempt()
            try:
                return self._send(operation, params, bucket)
            except AwsError as error:
                if error.code in operation.ignored_errors:
                    return {}
                if attempt >= _attempts_allowed(operation, error):
                    raise
            self._clock.sleep(min(0.2 * 2**attempt, 10) * self._random.uniform(0.5, 1))

    def unanswered_reads(self) -> list[tuple[Operation, float]]:
        """Each with when it was sent, on the monotonic clock. A queue's long poll is meant to wait."""
        sent = self._in_flight.copy().values()
        reads = ((each, at) for each, at in sent if not (each.writes or each.dispensable))
        return [(each, at) for each, at in reads if each != operations.RECEIVE_MESSAGES]

    def dry_run(self, operation: Operation, /, **params: Any) -> None:
        """Raise whatever EC2 would refuse this call with, and change nothing."""
        try:
            self.call(operation, **params, DryRun=True)
        except AwsError as error:
            if error.code != "DryRunOperation":
                raise

    def items(self, operation: Operation, key: str, /, **params: Any) -> Iterator[Any]:
        """Yields every item of a listing. Only a missing token ends it, since any page may be short."""
        request_token, reply_token = _PAGE_TOKENS.get(operation.service, ("NextToken", "NextToken"))
        while True:
            page = self.call(operation, **params)
            yield from page.get(key, ())
            if not page.get(reply_token):
                return
            params[request_token] = page[reply_token]

    def region_of(self, operation: Operation) -> str | None:
        """The Region that serves this call, or None if the partition lacks the service."""
        if operation.service != "pricing":
            return self.region
        if self.region.startswith(("us-gov-", "eusc-")) or "-iso" in self.region:
            return None
        return _PRICING_REGIONS.get(self.region[:3], "us-east-1")

    def endpoint(self, operation: Operation) -> str:
        return str(self._client(operation).meta.endpoint_url)

    def eks_token(self, cluster: str) -> str:
        """A bearer token for an EKS cluster. It is a presigned STS request, so making one calls nothing."""
        sts = self._client(operations.GET_CALLER_IDENTITY)
        request = {
            "method": "GET",
            "url": f"{sts.meta.endpoint_url}/?Action=GetCallerIdentity&Version=2011-06-15",
            "body": {},
            "headers": {"x-k8s-aws-id": cluster},
            "context": {},
        }
        url = sts._request_signer.generate_presigned_url(request, operation_name="", expires_in=60)
        return "k8s-aws-v1." + base64.urlsafe_b64encode(url.encode()).decode().rstrip("=")

    def _send(self, operation: Operation, params: Json, bucket: TokenBucket | None) -> Json:
        request = object()
        self._in_flight[request] = operation, time.monotonic()
        try:
            reply: Json = getattr(self._client(operation), xform_name(operation.name))(**params)
        except (BotoCoreError, ClientError, ResponseParserError) as cause:
            error = failures.from_exception(operation, self.region, cause, params)
            if bucket and error.code in failures.THROTTLED:
                bucket.throttled()
            self._report(operation, error)
            raise error from cause
        finally:
            del self._in_flight[request]
        if bucket:
            bucket.succeeded()
        self._report(operation, None)
        return reply

    def _report(self, operation: Operation, error: AwsError | None) -> None:
        log.debug("%s: %s", operation, (error.code or error) if error else "ok")
        if self._on_call:
            self._on_call(operation, error)

    def _client(self, operation: Operation) -> Any:
        keys = self._role.keys() if self._role else {}  # This may call AWS, so it stays outside the lock.
        with _SESSION_LOCK:
            if keys != self._keys:
                self._keys, self._clients = keys, {}
            if operation.service not in self._clients:
                create: Any = self._session.client
                config = _PRICING_CONFIG if operation.service == "pricing" else _CONFIG
                try:
                    self._clients[operation.service] = create(
                        operation.service, self.region_of(operation), config=config, **keys
                    )
                except BotoCoreError as cause:
                    raise failures.from_exception(operation, self.region, cause) from cause
            return self._clients[operation.service]


def _attempts_allowed(operation: Operation, error: AwsError) -> int:
    if operation.dispensable:
        return _DISPENSABLE_ATTEMPTS if error.code in failures.THROTTLED else 1
    if error.code in failures.THROTTLED:
        return _THROTTLED_ATTEMPTS  # A throttled request had no effect, so it is always safe to repeat.
    return _ATTEMPTS if isinstance(error, RetryLater) and operation.repeatable else 1
