"""From the pools' verdicts to a command's last words and its exit status."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import typer

from nodeyard.cli import terminal
from nodeyard.errors import NodeyardError, SpecError, Unfinished
from nodeyard.model.words import some

if TYPE_CHECKING:
    from nodeyard.engine.run import Result
    from nodeyard.model.plan import Plan
    from nodeyard.model.verdict import Verdict

CHANGES_FOUND = 3


def on_result(result: "Result", status: int | None = None) -> None:
    """Exit if a pool has failed, with `status` or else its error's. A shared cause is said once."""
    for problem in result.problems:
        terminal.error(str(problem))
    pools: dict[str, list[str]] = {}
    for key, error in result.errors.items():
        if not isinstance(error, SpecError):
            pools.setdefault(str(error), []).append(key)
    for message, keys in pools.items():
        terminal.error(f"{some(keys, 3)}: {message}")
    if result.errors:
        raise typer.Exit(status or result.exit_status)


def on_errors(plan: "Plan") -> None:
    """A pool that could not be planned would otherwise pass for unchanged."""
    _on_any({pool.key: pool.error for pool in plan.pools})


def on_failures(plan: "Plan") -> None:
    """For `plan --strict`."""
    _on_any({key: each.failure for key, each in _verdicts(plan).items()}, NodeyardError.exit_status)


def on_drift(plan: "Plan") -> None:
    """For `plan --check`. A stuck pool differs from its spec, although no change would help it."""
    if plan.changes or any(each.stuck for each in _verdicts(plan).values()):
        raise typer.Exit(CHANGES_FOUND)


def on_ailments(plan: "Plan") -> None:
    """For `status --check`."""
    worst = {key: each.ailments[0] for key, each in _verdicts(plan).items() if each.ailments}
    _on_any(worst, Unfinished.exit_status)


def _verdicts(plan: "Plan") -> dict[str, "Verdict"]:
    from nodeyard.model.verdict import judge

    return {pool.key: judge(pool) for pool in plan.pools}


def _on_any(errors: Mapping[str, NodeyardError | None], status: int | None = None) -> None:
    from nodeyard.engine.run import Result

    on_result(Result(dict(errors)), status)
