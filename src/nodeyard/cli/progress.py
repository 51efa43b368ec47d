"""Progress on stderr: events as plain lines, and on a terminal a live board below them."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from nodeyard.cli import terminal
from nodeyard.cli.board import Board
from nodeyard.cli.pace import Standing
from nodeyard.clock import Clock
from nodeyard.engine.events import Event
from nodeyard.model.plan import PoolPlan

_STYLES = {"step": "", "warning": "yellow", "waiting": "dim", "finished": "green", "failed": "red"}
_SPINNER = "-\\|/"


@contextmanager
def display(clock: Clock) -> Iterator["Progress"]:
    console = terminal.console(stderr=True)
    if not sys.stderr.isatty() or console.is_dumb_terminal:
        yield Progress(clock)
        return
    progress = Progress(clock, console)
    with Live(console=console, transient=True, redirect_stdout=False, get_renderable=progress.live_lines):
        yield progress


class Progress:
    """Called from several threads."""

    def __init__(self, clock: Clock, console: Console | None = None) -> None:
        self._clock = clock
        self._console = console
        self._board = Board()
        self._last: dict[tuple[str, str], str] = {}
        self._lock = threading.Lock()

    def listen(self, event: Event) -> None:
        # The reason for a failure is printed once, at the end.
        what = {"failed": "stopped", "warning": f"warning: {event.text}"}.get(event.kind, event.text)
        text = terminal.printable(f"{event.pool}: {what}")
        with self._lock:
            repeated = self._last.get((event.pool, event.kind)) == text and not event.milestone
            self._last[event.pool, event.kind] = text
            self._board.hear(event)
            if not (repeated or self._console):
                terminal.show([(text, "")], stderr=True)
        # rich draws under a lock of its own, from which it asks for the live lines, so ours must be free.
        if self._console and not repeated and event.kind != "waiting":
            self._console.print(text, style=_STYLES[event.kind])

    def watch(self, plan: PoolPlan) -> None:
        if self._console:
            self.see(Standing.of(plan))

    def see(self, standing: Standing) -> None:
        with self._lock:
            self._board.see(standing, self._clock.now())

    def end(self, pool: str) -> None:
        """Take a pool off the board, and print nothing."""
        with self._lock:
            self._board.hear(Event("finished", pool, ""))

    def live_lines(self) -> Group:
        assert self._console
        (width, height), now = self._console.size, self._clock.now()
        with self._lock:
            lines = self._board.lines(now, width, height)
        texts = []
        for index, (words, style) in enumerate(lines):
            mark = " " if index else _SPINNER[int(now * 4) % len(_SPINNER)]
            text = Text.assemble(mark, " ", (terminal.printable(words).expandtabs().split("\n")[0], style))
            # The terminal echoes ^C after the last line, which must not wrap.
            text.truncate(width - 3, overflow="ellipsis")
            texts.append(text)
        return Group(*texts)
