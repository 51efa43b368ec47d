"""`nodeyard migrate`: launch configurations to launch templates, and back."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nodeyard.cli import terminal
from nodeyard.cli.target import Basics, Format, Output, Verbose, Yes
from nodeyard.cli.terminal import Line
from nodeyard.errors import NodeyardError, Problem, Refused, SpecError
from nodeyard.model.words import count

if TYPE_CHECKING:
    from nodeyard.model.migration import MigrationPlan


def migrate(
    basics: Basics,
    region: Annotated[str, typer.Option(help="Such as us-east-1.", show_default=False)],
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME...", help="These Auto Scaling groups.", show_default=False),
    ] = None,
    more_groups: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    cluster: Annotated[
        str | None, typer.Option(help="Every group tagged for this cluster.", show_default=False)
    ] = None,
    revert: Annotated[bool, typer.Option("--revert", help="Go back to the launch configurations.")] = False,
    delete_configurations: Annotated[
        bool,
        typer.Option(
            "--delete-configurations",
            help="Then delete the groups' old configurations that no group uses. There is no way back.",
        ),
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the plan, and change nothing.")] = False,
    yes: Yes = False,
    verbose: Verbose = False,
    output: Output = Format.text,
) -> None:
    """Move Auto Scaling groups from launch configurations to launch templates. No node is touched."""
    mistakes = (
        (bool(group) == bool(cluster), Problem("give either --group or --cluster")),
        (more_groups and not group, Problem("names of groups go after --group")),
        (
            revert and delete_configurations,
            Problem("cannot be used with --revert", "--delete-configurations"),
        ),
        (
            not re.fullmatch(r"[a-z]+(-[a-z]+)+-\d+", region),
            Problem(f"{region!r} is not a Region", "--region", "such as us-east-1"),
        ),
    )
    SpecError.raise_any(problem for made, problem in mistakes if made)
    from nodeyard.cli import progress
    from nodeyard.engine.migrator import Migrator
    from nodeyard.model.migration import Request

    request = Request(
        groups=(*(group or ()), *(more_groups or ())),
        cluster=cluster,
        revert=revert,
        delete_configurations=delete_configurations,
    )
    with basics.environment() as environment:
        migrator = Migrator(environment, region, request)
        plan = migrator.plan_to_show()
        asking = bool(plan.changes) and not (yes or dry_run)
        if output is Format.text or asking:
            title = f"account {migrator.account}, {region}"
            terminal.show([(title, "bold"), *_lines(plan, verbose)], stderr=output is Format.json)
        if asking:
            terminal.confirm("Make these changes?")
            if not set(migrator.plan().changes) >= set(plan.changes):  # the answer may have taken hours
                raise Refused("the groups have changed since the plan was shown; run this again")
        outcomes: dict[str, NodeyardError | None]
        if dry_run:
            outcomes = {move.group.name: move.refusal for move in plan.moves if move.refusal}
        else:
            with progress.display(environment.clock) as display:
                outcomes = migrator.apply(plan, display.listen)
    if output is Format.json:
        place = {"account": migrator.account, "region": region, "revert": revert}
        terminal.show_json(kind="Migration", **place, **_document(plan, outcomes))
    _finish(plan, outcomes, summarise=output is Format.text and not dry_run)


def _lines(plan: "MigrationPlan", verbose: bool) -> Iterator[Line]:
    from nodeyard.cli.layout import details, text

    for move in plan.moves:
        if move.skipped:
            continue
        body = list(details.of_changes(move.changes, verbose=verbose, names=plan.names))
        body += [(f"note: {notice.message}", "dim") for notice in move.notices]
        body += [(f"refused: {move.refusal}", "red")] if move.refusal else []
        yield from (("", ""), (f"  group {move.group.name}", "bold"))
        yield from ((f"    {line}", style) for line, style in body)
    rest = list(details.of_changes([each.step.change for each in plan.deletions], verbose=verbose))
    rest += [(f"skipped {move.group.name}: {move.skipped}", "dim") for move in plan.moves if move.skipped]
    rest += [(f"note: {notice.message}", "dim") for notice in plan.notices]
    rest += text.abridgement(plan.changes, verbose)
    if rest:
        yield "", ""
        yield from ((f"  {line}", style) for line, style in rest)
    yield from (("", ""), (_summary(plan), "bold"))


def _summary(plan: "MigrationPlan") -> str:
    refused = sum(bool(move.refusal) for move in plan.moves)
    problems = f" {count(refused, 'group')} cannot be moved." if refused else ""
    groups = count(len(plan.moves), "group")
    if not plan.changes:
        return problems.strip() or f"No changes. {groups} checked."
    moving = sum(bool(move.repoint) for move in plan.moves)
    deleting = f", delete {count(len(plan.deletions), 'launch configuration')}" if plan.deletions else ""
    return f"Plan: move {moving} of {groups}{deleting}; no node is replaced or removed.{problems}"


def _document(plan: "MigrationPlan", outcomes: dict[str, NodeyardError | None]) -> dict[str, Any]:
    from nodeyard.cli import plan_json

    def result(key: str) -> dict[str, Any]:
        error = outcomes.get(key)
        return {"done": key in outcomes and error is None, "error": plan_json.failure(error)}

    return {
        "notices": plan_json.notices(plan.notices),
        "groups": [
            {
                "name": move.group.name,
                "skipped": move.skipped,
                "changes": list(map(plan_json.change, move.changes)),
                "notices": plan_json.notices(move.notices),
                **result(move.group.name),
            }
            for move in plan.moves
        ],
        "deletions": [
            {"launchConfiguration": each.configuration, **result(each.step.change.subject)}
            for each in plan.deletions
        ],
    }


def _finish(plan: "MigrationPlan", outcomes: dict[str, NodeyardError | None], *, summarise: bool) -> None:
    errors = {key: error for key, error in outcomes.items() if error}
    if summarise and plan.changes:
        moved = sum(bool(move.repoint) and move.group.name not in errors for move in plan.moves)
        text = f"{count(moved, 'group')} moved" + (f", {count(len(errors), 'error')}" if errors else "")
        terminal.show([(f"{text}.", "bold red" if errors else "bold green")])
    for key, error in errors.items():
        terminal.error(f"{key}: {error}")
    if errors:
        raise typer.Exit(min(error.exit_status for error in errors.values()))


COMMANDS = (migrate,)
