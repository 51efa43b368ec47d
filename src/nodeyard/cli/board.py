"""The live lines below a command's events: each unfinished pool's progress, and what it waits for."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from nodeyard.cli.pace import Pace, Standing
from nodeyard.cli.terminal import Line
from nodeyard.engine.events import Event
from nodeyard.model.disruption import Phase
from nodeyard.model.words import count

_BAR = 12
_WIDE_ENOUGH_FOR_BARS = 76
_MOST_LINES = 14


@dataclass
class _Pool:
    pace: Pace = field(default_factory=Pace)
    waiting: str = ""
    ended: bool = False

    @property
    def urgency(self) -> tuple[bool, ...]:
        """With too many pools to show, these come first."""
        return self.pace.phase is not Phase.STALLED, not self.pace.is_moving, not self.waiting


class Board:
    def __init__(self) -> None:
        self._pools: dict[str, _Pool] = defaultdict(_Pool)

    def see(self, standing: Standing, now: float) -> None:
        self._pools[standing.pool].pace.see(standing, now)

    def hear(self, event: Event) -> None:
        if event.kind == "waiting" or event.pool in self._pools:
            pool = self._pools[event.pool]
            pool.waiting = event.text if event.kind == "waiting" else ""
            pool.ended |= event.kind in ("finished", "failed")

    def lines(self, now: float, width: int, height: int) -> list[Line]:
        """They take at most half the window, since lines that scroll away could not be erased."""
        busy = [
            (key, pool)
            for key, pool in sorted(self._pools.items(), key=lambda item: (item[1].urgency, item[0]))
            if not pool.ended and (pool.waiting or pool.pace.total)
        ]
        summary = [(self._summary(now), "bold")] if len(self._pools) > 1 and busy else []
        room = min(_MOST_LINES, max(1, height // 2)) - len(summary)
        blocks = [list(_pool_lines(key, pool, now, width)) for key, pool in busy[: room + 1]]
        if sum(map(len, blocks)) <= room:
            return [*(line for block in blocks for line in block), *summary]
        shown = max(room - 1, 0) if len(busy) > room else room
        more = [(f"and {count(len(busy) - shown, 'more pool')}", "dim")] if len(busy) > room > 0 else []
        # The first pools keep their second lines, as long as that hides no other pool.
        spare = room - len(more) - len(blocks[:shown])
        kept = (block[: 2 if index < spare else 1] for index, block in enumerate(blocks[:shown]))
        return [*(line for block in kept for line in block), *more, *summary]

    def _summary(self, now: float) -> str:
        pools = self._pools.values()
        parts = [f"{sum(pool.ended for pool in pools)} of {len(pools)} pools finished"]
        if left := sum(pool.pace.left for pool in pools if not pool.ended):
            parts.append(f"{count(left, 'node')} to go")
        if seconds := self._seconds_left(now):
            parts.append(f"{_about(seconds)} left in all")
        return ", ".join(parts)

    def _seconds_left(self, now: float) -> float | None:
        """A pool that awaits its turn is taken to go at the pace of those that have had theirs."""
        unfinished = [pool.pace for pool in self._pools.values() if pool.pace.left and not pool.ended]
        queued = [each for each in unfinished if each.phase is Phase.WAITING]
        running = [each.seconds_left(now) or 0 for each in unfinished if each not in queued]
        if not (running and all(running)):
            return None
        paces = [pace for pool in self._pools.values() if (pace := pool.pace.seconds_a_node)]
        later = [each.left * sum(paces) / len(paces) for each in queued]
        for seconds in later:
            running[running.index(min(running))] += seconds
        return max(running)


def _pool_lines(key: str, pool: _Pool, now: float, width: int) -> Iterator[Line]:
    pace = pool.pace
    if not pace.total:
        yield f"{key}: {pool.waiting}", "dim"
        return
    filled = _BAR * pace.done // pace.total
    bar = f"[{'#' * filled}{'-' * (_BAR - filled)}] " if width >= _WIDE_ENOUGH_FOR_BARS else ""
    parts = [f"{pace.done} of {count(pace.total, 'node')} {pace.verb}"]
    if seconds := pace.seconds_left(now):
        parts.append(f"{_about(seconds)} left")
    elif pace.phase not in (None, Phase.ROLLING, Phase.DONE):
        parts.append(str(pace.phase).lower())
    elif pace.is_moving and pace.seconds_a_node:
        parts.append("slower than so far")
    yield f"{bar}{key}: {', '.join(parts)}", "yellow" if pace.phase is Phase.STALLED else ""
    if pool.waiting:
        yield f"  {pool.waiting}", "dim"


def _about(seconds: float) -> str:
    """No finer than such a guess can be."""
    minutes = math.ceil(seconds / 60)
    if minutes < 60:
        return "under 1m" if minutes == 1 else f"about {minutes}m"
    hours, tens = divmod(round(minutes / 10), 6)
    return f"about {hours}h" + (f"{tens}0m" if tens else "")
