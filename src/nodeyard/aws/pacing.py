"""Token buckets that keep nodeyard inside AWS's rate limits, which the whole account shares."""

import threading

from nodeyard.clock import Clock
from nodeyard.model.operations import Operation

# Each pair is a burst and a refill per second. They are at most 80% of EC2's, to leave room for others.
_EC2_LIMITS = {
    "RunInstances": (4, 1.6),
    "TerminateInstances": (80, 4.0),
    "CreateLaunchTemplateVersion": (80, 4.0),
    "ModifyLaunchTemplate": (80, 4.0),
    "CreateTags": (80, 8.0),
    "DeleteTags": (80, 8.0),
}
# The other services publish no figures, so they get EC2's general ones.
_READS = (80, 16.0)
_WRITES = (40, 4.0)


class TokenBucket:
    def __init__(self, burst: int, refill: float, clock: Clock) -> None:
        self._burst = burst
        self._full_rate = self._rate = refill
        self._tokens = float(burst)
        self._clock = clock
        self._filled_at = clock.now()
        self._lock = threading.Lock()

    def take(self) -> None:
        """Wait for a turn. The balance may go negative, which queues concurrent callers in order."""
        with self._lock:
            now = self._clock.now()
            self._tokens = min(self._burst, self._tokens + max(0, now - self._filled_at) * self._rate) - 1
            self._filled_at = now
            delay = -self._tokens / self._rate
        if delay > 0:
            self._clock.sleep(delay)

    def throttled(self) -> None:
        with self._lock:
            self._rate = max(self._full_rate / 8, self._rate * 0.7)
            self._tokens = min(self._tokens, 0)

    def succeeded(self) -> None:
        with self._lock:
            self._rate = min(self._full_rate, self._rate + self._full_rate / 20)


class RateLimiter:
    """Keeps one token bucket for each API action, as AWS does."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._buckets: dict[str, TokenBucket] = {}

    def bucket(self, operation: Operation) -> TokenBucket:
        limit = _WRITES if operation.writes else _READS
        if operation.service == "ec2":
            limit = _EC2_LIMITS.get(operation.name, limit)
        return self._buckets.setdefault(str(operation), TokenBucket(*limit, self._clock))
