"""Progress, as the engine reports it to whichever front is listening."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Event:
    kind: Literal["step", "warning", "waiting", "finished", "failed"]
    pool: str  # cluster/name
    text: str
    milestone: str = ""  # A stable reason, where the event is worth keeping.


Listener = Callable[[Event], None]
"""Called from several threads."""
