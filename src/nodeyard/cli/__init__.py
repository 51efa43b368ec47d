"""The command line. Its modules import the engine inside their commands, so that it starts quickly."""

import atexit
import gc
from collections.abc import Sequence
from typing import Any

INTERRUPTED = 130


def main(args: Sequence[str] | None = None, **environment: Any) -> int:
    """Run a command and give its exit status. Keyword arguments replace parts of the engine's Environment."""
    if args is None:  # the process is ours
        _collect_garbage_rarely()
    try:
        from nodeyard.cli.app import root_command

        root_command()(args=args, prog_name="nodeyard", obj={"environment": environment})
    except KeyboardInterrupt:  # while starting; later, the command reports it
        return INTERRUPTED
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 1
    return 0


def _collect_garbage_rarely() -> None:
    """Modules and AWS's models are many objects and no garbage, so the first collection waits longest."""
    gc.set_threshold(400_000)
    gc.callbacks.append(lambda *_: gc.set_threshold(100_000, 2, 2))
    atexit.register(gc.freeze)  # There is no need to collect at exit.
