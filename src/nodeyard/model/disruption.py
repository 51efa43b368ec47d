"""What a plan says about the disruption of a pool's nodes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import Any

from nodeyard.model.operations import Operation
from nodeyard.model.resources import Instance


class Phase(StrEnum):
    """How far the replacement of a pool's nodes has come. It is derived on each pass, and never stored."""

    WAITING = "Waiting"
    CANARY = "Canary"
    ROLLING = "Rolling"
    PAUSED = "Paused"
    STALLED = "Stalled"
    HELD = "Held"
    DONE = "Done"


@dataclass(frozen=True)
class Deferral:
    """Why a replacement is put off. That is no failure, and no run waits for it."""

    when: str
    """Completes "3 nodes will be replaced …", as in "by `nodeyard roll`"."""

    until: float | None = None
    """When it ends by itself, if that is known. The operator looks again then."""

    paused: bool = False

    stops_drains: bool = False
    """A node that is being drained goes back into service. Otherwise it is finished, and no other starts."""


class Turn(Enum):
    """Whether a pool needs one of the cluster's `maxConcurrentRollouts`."""

    NOT_NEEDED = auto()
    TO_START = auto()
    TO_CONTINUE = auto()


@dataclass(frozen=True, kw_only=True)
class OtherPools:
    """What a pool's plan needs to know of the plans of the cluster's other pools."""

    not_held: frozenset[str] = frozenset()
    """Those that carry a hold which this plan lifts."""

    retrying: frozenset[str] = frozenset()
    """Those whose new nodes failed, and that this run is at work on. A node that works ends their hold."""

    canaries: tuple[str, ...] = ()
    """Those whose rollout has yet to show that a new node works."""

    rolling: frozenset[str] = frozenset()
    """Those whose rollout this run carries out, so that a pool with no soak can follow them in it."""

    short: tuple[str, ...] = ()
    """Those that have fewer usable nodes than their spec asks for, each in words."""

    short_for_good: bool = False
    """This run has given up on one of those."""


class Clearance(ABC):
    """Proof that instances have passed the disruption stage. Only that stage can make one."""

    unjoined: Sequence[Instance] = ()
    """Those that passed only because they had no Node."""

    @abstractmethod
    def covers(self, operation: Operation, params: Mapping[str, Any]) -> bool:
        """Whether this request terminates only instances that have passed."""
