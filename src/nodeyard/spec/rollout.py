"""When a pool's nodes are replaced, and how many at once."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, WithJsonSchema, model_validator

from nodeyard.spec.base import (
    Duration,
    Invalid,
    Model,
    Name,
)
from nodeyard.spec.spellings import AnySpelling
from nodeyard.spec.windows import Window

OnBlocked = Literal["Stop", "Skip", "Force"]


def _count_or_percent(value: Any) -> int | str:
    if isinstance(value, int | str) and re.fullmatch(r"\d{1,9}|(100|\d\d?)%", text := str(value), re.ASCII):
        return f"{int(text[:-1])}%" if text.endswith("%") else int(text)
    raise Invalid("must be a count, or a percentage up to 100%", "such as 2 or 25%")


CountOrPercent = Annotated[
    int | str,
    PlainValidator(_count_or_percent),
    WithJsonSchema({"anyOf": [{"type": "integer"}, {"type": "string"}], "x-kubernetes-int-or-string": True}),
]


def _rounded_down(limit: int | str, size: int) -> int:
    return limit if isinstance(limit, int) else size * int(limit[:-1]) // 100


class Rollout(Model):
    """How outdated nodes are replaced, and how any node is drained."""

    mode: Annotated[Literal["Automatic", "Manual"], AnySpelling()] = Field(
        default="Automatic", description="Manual only reports outdated nodes until `nodeyard roll` is run."
    )
    paused: bool = Field(
        default=False, description="Stop replacing nodes, even in mid-rollout. Scaling and repair go on."
    )
    windows: tuple[Window, ...] = Field(
        default=(), description="When the replacement of a node may start. Default: at any time."
    )
    max_surge: CountOrPercent = Field(
        default=1, description="Extra nodes during a rollout: a count, or a percentage rounded up."
    )
    max_unavailable: CountOrPercent = Field(
        default=0,
        description="Nodes that may be missing during a rollout: a count, or a percentage rounded down.",
    )
    drain_timeout: Duration = Field(
        default=Duration("15m"), description="How long a drain may take before `onBlocked` applies."
    )
    on_blocked: Annotated[OnBlocked, AnySpelling()] = Field(
        default="Stop", description="When a drain times out: stop, skip that node, or remove it by force."
    )
    ready_timeout: Duration = Field(
        default=Duration("10m"),
        description="How long a new node, or a pod that was moved, may take to become Ready.",
    )
    return_hold_off: Duration = Field(
        default=Duration("10m"),
        description="How old a machine must be before `returnToPreferred` moves it, and the wait after a "
        "failed attempt.",
    )
    after: tuple[Name, ...] = Field(
        default=(), description="Pools of this cluster that must take a shared change before this pool does."
    )
    soak: Duration = Field(
        default=Duration("0"),
        description="How long the pools in `after` must stay healthy on a change before this pool takes it.",
    )

    def surge(self, size: int) -> int:
        """How many nodes may be added to a pool of this size."""
        limit = self.max_surge
        return limit if isinstance(limit, int) else -(-size * int(limit[:-1]) // 100)

    def unavailable(self, size: int) -> int:
        """How many nodes may be missing. As in a Deployment, rounding never leaves a rollout stuck."""
        count = _rounded_down(self.max_unavailable, size)
        return 1 if size and not count and not self.surge(size) else count

    @model_validator(mode="after")
    def _can_progress(self) -> Self:
        if {self.max_surge, self.max_unavailable} <= {0, "0%"}:
            raise Invalid(
                "maxSurge and maxUnavailable are both 0, so no node could be replaced",
                "raise one of them",
                field="maxSurge",
            )
        if self.soak.seconds and not self.after:
            raise Invalid("has no effect without after", "name the pools that go first", field="soak")
        if not self.ready_timeout.seconds:
            raise Invalid("must be more than 0, or every new node would fail", field="readyTimeout")
        return self


class Repair(Model):
    """When nodes that do not work are replaced."""

    after: Duration = Field(
        default=Duration("10m"),
        description="How long a node may be unhealthy before it is replaced. At least 1m.",
    )
    max_unhealthy: CountOrPercent = Field(
        default="20%",
        description="Repair stops while more nodes than this are unhealthy: a count, or a percentage rounded "
        "down. One is always allowed.",
    )

    def most_unhealthy(self, size: int) -> int:
        return max(1, _rounded_down(self.max_unhealthy, size))

    @model_validator(mode="after")
    def _can_work(self) -> Self:
        if self.after.seconds < 60:
            raise Invalid("must be at least 1m, or a restart of kubelet would cost the node", field="after")
        if self.max_unhealthy in (0, "0%"):
            raise Invalid("must be more than 0", "to repair no node, remove `repair`", field="maxUnhealthy")
        return self
