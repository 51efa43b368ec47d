"""The faults that can be injected, and how a request finds those that apply to it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from random import Random
from typing import Any

from .base import Json

_CHANCE: Json = {"rate": 1.0, "times": None, "seed": 0}

# These are each kind's options and their defaults. Without `times`, a fault lasts until it is cleared.
KINDS: dict[str, Json] = {
    "throttle": {"operation": None, **_CHANCE},
    "rate-limits": {},
    "capacity": {
        "instance_type": None,
        "zone": None,
        "subnet": None,
        "market": None,
        "available": 0,
        "code": "InsufficientInstanceCapacity",
        **_CHANCE,
    },
    "lost-reply": {"operation": None, "how": None, **_CHANCE},
    "error": {"operation": None, "code": "InternalError", "message": None, "status": None, **_CHANCE},
    "lag": {"seconds": 5.0},
    "hide": {"instance_id": None, **_CHANCE},
    "shuffle": {"seed": 0},
    "short-pages": {"seed": 0},
    "latency": {"operation": None, "seconds": 0.05},
    "die-pending": {
        "instance_type": None,
        "reason": "Client.InternalError: Client error on launch",
        **_CHANCE,
    },
    "fail-update": {"nodegroup": None, "code": "PodEvictionFailure", **_CHANCE},
    "fail-create": {"nodegroup": None, "code": "NodeCreationFailure", **_CHANCE},
    "degrade": {"nodegroup": None, "code": "AsgInstanceLaunchFailures"},
    "fail-version-delete": {**_CHANCE},
    "unhealthy-targets": {"instance_id": None},
}
_CHOICES = {"market": ("spot", "on-demand"), "how": ("error", "drop")}


@dataclass(eq=False)
class Fault:
    kind: str
    options: Json
    since: float
    random: Random
    buckets: dict[str, tuple[float, float]] = field(default_factory=dict)

    def __getitem__(self, option: str) -> Any:
        return self.options[option]

    def matches(self, facts: dict[str, str]) -> bool:
        """Whether the options match the facts as shell patterns. `service:Name` also matches as `Name`."""
        return self.options.get("times") != 0 and all(
            fnmatchcase(fact, pattern) or fnmatchcase(fact.rpartition(":")[2], pattern)
            for name, fact in facts.items()
            if (pattern := self.options.get(name))
        )

    def triggers(self) -> bool:
        """Decide by `rate` whether the fault occurs this time, and count that against `times`."""
        if self.random.random() >= self.options.get("rate", 1):
            return False
        if self.options.get("times"):
            self.options["times"] -= 1
        return True

    def take_tokens(self, bucket: str, tokens: int, burst: int, refill: int, now: float) -> bool:
        level, then = self.buckets.get(bucket, (burst, now))
        level = min(burst, level + (now - then) * refill)
        # The margin allows for rounding, since epoch times lose precision as floats.
        enough = level >= tokens - 1e-4
        self.buckets[bucket] = (level - tokens if enough else level, now)
        return enough


def checked_options(kind: str, options: Json) -> Json:
    """A fault's options with the defaults filled in, or a ValueError that names the mistake."""
    if kind not in KINDS:
        raise ValueError(f"unknown fault {kind!r}; choose from {', '.join(KINDS)}")
    given = {name: value for name, value in options.items() if value is not None}
    if "market" in given:
        given["market"] = str(given["market"]).lower().replace("ondemand", "on-demand")
    for name, value in given.items():
        if name not in KINDS[kind] and name != "seed":
            raise ValueError(f"{kind} has no option {name!r}; it has: {', '.join(KINDS[kind]) or 'none'}")
        if name in _CHOICES and value not in _CHOICES[name]:
            raise ValueError(f"{name} must be {' or '.join(_CHOICES[name])}")
        if name in ("rate", "times", "seconds", "available") and value < 0:
            raise ValueError(f"{name} must not be negative")
    if given.get("rate", 0) > 1:
        raise ValueError("rate must be between 0 and 1")
    return KINDS[kind] | given


@dataclass
class Faults:
    injected: list[Fault] = field(default_factory=list)

    def add(self, kind: str, options: Json, now: float) -> None:
        self.injected.append(Fault(kind, dict(options), now, Random(f"{kind}{options.get('seed', 0)}")))

    def matching(self, kind: str, **facts: str) -> Iterator[Fault]:
        return (fault for fault in self.injected if fault.kind == kind and fault.matches(facts))

    def active(self, kind: str, **facts: str) -> Fault | None:
        return next(self.matching(kind, **facts), None)

    def trigger(self, kind: str, **facts: str) -> Fault | None:
        return next((fault for fault in self.matching(kind, **facts) if fault.triggers()), None)

    def lagging(self, created: float, now: float) -> bool:
        """Whether a resource is too new to be listed."""
        return any(fault.since <= created > now - fault["seconds"] for fault in self.matching("lag"))
