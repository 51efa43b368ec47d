"""The keys of an assumed role. botocore decides when to renew them, and lets one thread do it."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from botocore.credentials import RefreshableCredentials

from nodeyard.clock import Clock
from nodeyard.model import operations

_DURATION = timedelta(hours=1)


class AssumedRole:
    """`call` is the caller's own `Aws.call`, so that AssumeRole is paced, counted and explained as usual."""

    def __init__(self, arn: str, call: Callable[..., dict[str, Any]], clock: Clock) -> None:
        self._arn = arn
        self._call = call
        self._clock = clock
        self._credentials: RefreshableCredentials | None = None
        self._lock = threading.Lock()

    def keys(self) -> dict[str, str | None]:
        """The current keys, as arguments for a boto3 client."""
        with self._lock:
            # botocore could make the first call too, but it would log a refusal with a traceback.
            if self._credentials is None:
                first = self._assume()
                first["expiry_time"] = datetime.fromisoformat(first["expiry_time"])
                self._credentials = RefreshableCredentials(
                    **first, refresh_using=self._assume, method="assume-role", time_fetcher=self._now
                )
        current = self._credentials.get_frozen_credentials()
        return {
            "aws_access_key_id": current.access_key,
            "aws_secret_access_key": current.secret_key,
            "aws_session_token": current.token,
        }

    def _assume(self) -> dict[str, Any]:
        issued = self._call(
            operations.ASSUME_ROLE,
            RoleArn=self._arn,
            RoleSessionName="nodeyard",
            DurationSeconds=int(_DURATION.total_seconds()),
        )["Credentials"]
        return {
            "access_key": issued["AccessKeyId"],
            "secret_key": issued["SecretAccessKey"],
            "token": issued["SessionToken"],
            # The expiry is counted on this machine's clock, which may differ from AWS's.
            "expiry_time": (self._now() + _DURATION).isoformat(),
        }

    def _now(self) -> datetime:
        return datetime.fromtimestamp(self._clock.now(), UTC)
