"""Progress on stderr: a live line for each pool on a terminal, and plain lines in a pipe."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from nodeyard.cli import terminal
from nodeyard.engine.events import Event, Listener

_STYLES = {"step": "", "warning": "yellow", "waiting": "dim", "finished": "green", "failed": "red"}
_MOST_LIVE_LINES = 10


@contextmanager
def display() -> Iterator[Listener]:
    if not sys.stderr.isatty():
        yield _Progress(None).listen
        return
    with Live(console=terminal.console(stderr=True), transient=True, redirect_stdout=False) as live:
        yield _Progress(live).listen


class _Progress:
    def __init__(self, live: Live | None) -> None:
        self._live = live
        self._last: dict[tuple[str, str], str] = {}
        self._spinners: dict[str, Spinner] = {}
        self._lock = threading.Lock()

    def listen(self, event: Event) -> None:
        # The reason for a failure is printed once, at the end.
        what = {"failed": "stopped", "warning": f"warning: {event.text}"}.get(event.kind, event.text)
        text = terminal.printable(f"{event.pool}: {what}")
        with self._lock:
            repeated = self._last.get((event.pool, event.kind)) == text and not event.milestone
            self._last[event.pool, event.kind] = text
            if self._live:
                self._show_live(self._live, event, text, repeated=repeated)
            elif not repeated:
                terminal.show([(text, "")], stderr=True)

    def _show_live(self, live: Live, event: Event, text: str, *, repeated: bool) -> None:
        if event.kind == "waiting":
            self._spinners.setdefault(event.pool, Spinner("dots")).update(
                text=Text(text, "dim", no_wrap=True, overflow="ellipsis")
            )
        else:
            self._spinners.pop(event.pool, None)
            if not repeated:
                live.console.print(text, style=_STYLES[event.kind])
        shown, more = list(self._spinners.values())[:_MOST_LIVE_LINES], len(self._spinners) - _MOST_LIVE_LINES
        live.update(Group(*shown, *([Text(f"  and {more} more pools", "dim")] if more > 0 else [])))
