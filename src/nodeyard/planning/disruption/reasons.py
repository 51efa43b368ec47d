"""Why a node may be removed, and what each reason has to wait for."""

from enum import Enum, auto


class Reason(Enum):
    INTERRUPTED = auto()  # AWS is about to take it back, or has stopped it.
    SCALE_IN = auto()  # The pool is larger than its target.
    DELETED = auto()  # Its group is destroyed, or has failed and can be spared.
    ROLLED_BACK = auto()  # The pool is held at an earlier version.
    UNHEALTHY = auto()  # It has not worked for as long as `repair` allows.
    REQUESTED = auto()  # A user has asked for another in its place.
    OUTDATED = auto()  # It is not what the spec asks for.
    EXPIRED = auto()  # It is older than `maxNodeAge`.
    NOT_PREFERRED = auto()  # An earlier fallback entry has capacity again.
    RETIRED = auto()  # A blue/green replaces its group.
    UNDERUSED = auto()  # A pool with `autoscale` can do without it, or with a cheaper one.

    @property
    def label(self) -> str:
        """Its name in a plan, such as ScaleIn. Saved plans hold it."""
        return self.name.title().replace("_", "")


# These three list their exceptions, so that a new reason gets every safeguard unless it says otherwise.

REPLACEMENTS = frozenset(Reason) - {Reason.INTERRUPTED, Reason.SCALE_IN, Reason.DELETED}
"""These need a successor within the pool's budget. The others go at once."""

ROLLOUTS = REPLACEMENTS - {Reason.UNHEALTHY, Reason.REQUESTED, Reason.UNDERUSED}
"""These need the cluster's turn, and make the pool's phase."""

VOLUNTARY = REPLACEMENTS - {Reason.UNHEALTHY, Reason.REQUESTED, Reason.ROLLED_BACK}
"""The policy may put these off."""

MARKED_NODES = "doomed nodes"
"""The subject of a change that removes marked nodes. Saved plans and JSON hold it, so it keeps its words."""

WHOLE_GROUP = frozenset({Reason.DELETED, Reason.RETIRED})
"""These nodes stay, drained, until their group is deleted."""
