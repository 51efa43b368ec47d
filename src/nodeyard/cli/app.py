"""The commands, and the one place where errors become messages and exit statuses."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from nodeyard.cli import INTERRUPTED, repeats, terminal, usage
from nodeyard.cli.commands import (
    changing,
    control,
    doctor,
    estimate,
    explain,
    iam,
    importing,
    migrating,
    offline,
    operator,
    replacing,
    reporting,
    sandbox,
    scaling,
    seeding,
    status,
    types,
)
from nodeyard.cli.target import with_shared_flags
from nodeyard.errors import NodeyardError, SpecError


@contextmanager
def _usage_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not usage.is_mistake(error):
            raise
        usage.report(error)
        raise typer.Exit(SpecError.exit_status) from None


class _Commands(TyperGroup):
    def make_context(self, *args: Any, **settings: Any) -> Any:
        with _usage_errors():
            return super().make_context(*args, **settings)

    def invoke(self, ctx: Any) -> Any:
        try:
            return self._invoke_and_report(ctx)
        except typer.Exit as stop:
            if sandboxed := (ctx.obj or {}).get("sandboxed"):
                seeding.suggest_seed(sandboxed[0], sandboxed[1], stop.exit_code)
            raise

    def _invoke_and_report(self, ctx: Any) -> Any:
        try:
            with _usage_errors():
                return super().invoke(ctx)
        except KeyboardInterrupt:
            terminal.error("interrupted; run the same command again to finish")
            raise typer.Exit(INTERRUPTED) from None
        except Exception as error:
            # typer's own exits and usage errors carry their status, and a closed pipe is its business too.
            if hasattr(error, "exit_code") or isinstance(error, typer.Abort | BrokenPipeError):
                raise
            if (ctx.obj or {}).get("debug"):
                traceback.print_exc()
            raise typer.Exit(_report(error)) from None


def _report(error: Exception) -> int:
    if isinstance(error, SpecError):
        for problem in error.problems:
            terminal.error(str(problem))
    elif isinstance(error, NodeyardError):
        terminal.error(str(error))
    else:
        terminal.error(f"unexpected {type(error).__name__}: {error} (--debug shows where)")
    return error.exit_status if isinstance(error, NodeyardError) else 1


app = typer.Typer(
    cls=_Commands,
    help="Kubernetes worker nodes on AWS, from one spec.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"nodeyard {version('nodeyard')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
    use_sandbox: Annotated[bool, typer.Option("--sandbox", hidden=True)] = False,
    debug: Annotated[bool, typer.Option("--debug", hidden=True)] = False,
) -> None:
    context.ensure_object(dict).update(sandbox=use_sandbox, debug=debug)
    logging.getLogger("nodeyard").setLevel(logging.WARNING)


for _panel, _commands in {
    "Write a spec": (offline.init, offline.validate, offline.schema),
    "Change pools": (
        changing.plan,
        changing.apply,
        changing.roll,
        changing.rollback,
        control.pause,
        control.resume,
        control.abort,
        replacing.replace,
        scaling.scale,
        changing.destroy,
        changing.detach,
    ),
    "Look at pools": (status.status, reporting.history, reporting.render, types.types, explain.explain),
    "Check the account": (*doctor.COMMANDS, *iam.COMMANDS),
    "Move over": (*migrating.COMMANDS, *importing.COMMANDS),
    "Run in the cluster": operator.COMMANDS,
}.items():
    for _command in _commands:
        _name = _command.__name__.strip("_").replace("_", "-")
        app.command(_name, rich_help_panel=_panel)(with_shared_flags(_command))
app.command(cls=estimate.Command, rich_help_panel="Look at pools")(with_shared_flags(estimate.estimate))
sandbox.app.command()(with_shared_flags(seeding.seed))
sandbox.app.command()(with_shared_flags(seeding.upgrade))
app.add_typer(sandbox.app, name="sandbox", rich_help_panel="Try it out")


@cache
def root_command() -> Any:
    """Built once, since that takes longer than a small plan, and one process may run many commands."""
    command = typer.main.get_command(app)
    usage.name_values(command, typer.Context(command, **command.context_settings))
    repeats.refuse_second_selections(command)
    return command
