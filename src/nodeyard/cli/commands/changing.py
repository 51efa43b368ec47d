"""Commands that plan, and those that show a plan, ask, and carry it out."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nodeyard.cli import exits, terminal
from nodeyard.cli.target import Format, Output, PlanTarget, Yes
from nodeyard.errors import Problem, SpecError
from nodeyard.model.words import count

if TYPE_CHECKING:
    from nodeyard.cli.objects import WorkerPool
    from nodeyard.cli.plan_json import SavedPlan
    from nodeyard.clock import Clock
    from nodeyard.engine.run import Result, Run
    from nodeyard.model.plan import Plan
    from nodeyard.spec import Spec


class PlanFormat(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"


Prune = Annotated[bool, typer.Option("--prune", help="Also drain and remove pools that are not in the spec.")]
UpgradeImages = Annotated[
    bool, typer.Option("--upgrade-images", help="Take the newest image of each unpinned pool.")
]
AllowUndrained = Annotated[
    bool, typer.Option("--allow-undrained", help="Accept edits that make AWS remove nodes undrained.")
]
Timeout = Annotated[
    str | None,
    typer.Option(metavar="DURATION", help="Stop after this long, such as 30m.", show_default=False),
]


def plan(
    target: PlanTarget,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 3 if there are changes, or a pool is stuck.")
    ] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 if a pool is refused, stuck or in error.")
    ] = False,
    prune: Prune = False,
    upgrade_images: UpgradeImages = False,
    allow_undrained: AllowUndrained = False,
    out: Annotated[
        Path | None, typer.Option(help="Save the plan, for `apply --plan`.", show_default=False)
    ] = None,
    output: Annotated[
        PlanFormat, typer.Option("--output", "-o", help="How to report.", case_sensitive=False)
    ] = PlanFormat.text,
) -> None:
    """Show what would change, and change nothing."""
    from nodeyard.cli.plan_file import PlanFile

    file = PlanFile(out, target.specs, target.kubeconfig) if out else None
    spec = target.load()
    if file:
        file.check_against(spec)
    from nodeyard.cli import plan_json
    from nodeyard.cli.layout import markdown, remarks, text

    with target.environment() as environment:
        run = _run(
            target,
            spec,
            environment,
            prune=prune,
            upgrade_images=upgrade_images,
            allow_undrained=allow_undrained,
        )
        made = run.plan_to_show(target.plan_of)
    document = partial(plan_json.document, made, target.clusters, target.pools)
    if output is PlanFormat.json:
        terminal.show_json(**document())
    elif output is PlanFormat.markdown:
        print(markdown.render(made), end="")
    else:
        # The errors follow on stderr, so a screen that shows both streams would have them twice.
        shares_screen = terminal.screen() and terminal.screen(stderr=True)
        errors = [each.message for each in remarks.of(made) if each.kind == "error"] if shares_screen else []
        text.show(made, verbose=target.verbose, unsaid=errors)
    if strict:
        exits.on_failures(made)
    exits.on_errors(made)
    if file:
        file.write(terminal.as_json(**document()) + "\n")
    if check:
        exits.on_drift(made)


def apply(
    target: PlanTarget,
    yes: Yes = False,
    plan: Annotated[
        Path | None,
        typer.Option(help="Refuse any work beyond this saved plan, and do not ask.", show_default=False),
    ] = None,
    prune: Prune = False,
    upgrade_images: UpgradeImages = False,
    allow_undrained: AllowUndrained = False,
    timeout: Timeout = None,
    output: Output = Format.text,
) -> None:
    """Show the plan, ask, and make AWS match the spec."""
    target.require_spec()
    saved = None
    if plan:
        from nodeyard.cli import plan_json

        saved = plan_json.read(plan)
        target = replace(
            target, clusters=target.clusters or saved.clusters, pools=target.pools or saved.pools
        )
        prune, upgrade_images = prune or saved.prune, upgrade_images or saved.upgrade_images
        allow_undrained = allow_undrained or saved.allow_undrained
    options = {"prune": prune, "upgrade_images": upgrade_images, "allow_undrained": allow_undrained}
    carry_out(target, target.load(), options, yes, timeout, output, saved)


def roll(
    target: PlanTarget,
    yes: Yes = False,
    now: Annotated[bool, typer.Option("--now", help="Wait for no window and no soak.")] = False,
    upgrade_images: UpgradeImages = False,
    allow_undrained: AllowUndrained = False,
    timeout: Timeout = None,
    output: Output = Format.text,
) -> None:
    """Apply, and replace outdated nodes: in Manual mode, after an adoption, or under a hold."""
    options = {"roll": True, "upgrade_images": upgrade_images, "allow_undrained": allow_undrained}
    carry_out(target, target.load(), options | {"ignore_schedule": now}, yes, timeout, output)


def rollback(
    target: PlanTarget,
    to: Annotated[
        int | None,
        typer.Option(
            min=1, help="The version. Default: the last one that was different.", show_default=False
        ),
    ] = None,
    yes: Yes = False,
    allow_undrained: AllowUndrained = False,
    timeout: Timeout = None,
    output: Output = Format.text,
) -> None:
    """Take one pool back to an earlier launch template version, and hold it there."""
    spec, pool = target.load_one_pool()
    from nodeyard.engine import inspection
    from nodeyard.engine.reconciler import Reconciler

    if to is None and target.specs:  # Otherwise the operator chooses.
        with target.environment() as environment:
            to = inspection.previous_version(Reconciler(spec.clusters[0], environment), pool)
    carry_out(target, spec, {"rollback_to": to, "allow_undrained": allow_undrained}, yes, timeout, output)


def destroy(
    target: PlanTarget, yes: Yes = False, timeout: Timeout = None, output: Output = Format.text
) -> None:
    """Drain and remove the spec's pools."""
    target.require_spec()
    carry_out(target, target.load(), {"task": "destroy"}, yes, timeout, output)


def detach(target: PlanTarget, yes: Yes = False, output: Output = Format.text) -> None:
    """Let one pool go: remove nodeyard's tags, and leave everything running."""
    target.require_spec()
    carry_out(target, target.load_one_pool()[0], {"task": "detach"}, yes, None, output)


def _run(target: PlanTarget, spec: "Spec", environment: Any, **options: Any) -> "Run":
    from nodeyard.engine.run import Run
    from nodeyard.model.plan import Options

    if options.get("prune") and target.pools:
        raise SpecError(Problem("cannot be used with --pool, which leaves every other pool alone", "--prune"))
    chosen = Options(kubernetes=target.uses_kubernetes, manager=target.manager, **options)
    return Run(spec, chosen, environment, paused=target.paused_pools)


def carry_out(
    target: PlanTarget,
    spec: "Spec",
    options: dict[str, Any],
    yes: bool,
    timeout: str | None,
    output: Format,
    saved: "SavedPlan | None" = None,
    around: "Callable[[Run, Plan, Callable[[], Result]], Result]" = lambda run, plan, converge: converge(),
) -> None:
    from nodeyard.cli import plan_json, progress
    from nodeyard.cli.layout import text
    from nodeyard.engine.approval import approval_of

    seconds = seconds_of(timeout)
    with target.environment() as environment:
        ask_operator = partial(_ask_operator, options, environment.clock, yes, seconds, output)
        if not target.specs and options.get("task") != "scale":
            ask_operator(target.objects().pools(target.clusters, target.pools))
            return
        run = _run(target, spec, environment, **options)
        shown = fresh = run.plan_to_show()
        if _is_for_operator(shown):
            from nodeyard.cli import objects

            ask_operator(objects.behind(run.reconcilers))
            return
        asking = not (yes or saved) and any(
            (pool.changes or pool.waits) and not pool.refusals for pool in shown.pools
        )
        refusals = set() if saved else _outright_refusals(shown)
        if output is Format.text or asking:
            text.show(shown, verbose=target.verbose, stderr=output is Format.json, unsaid=refusals)
        if saved:
            saved.check_setting(fresh)
        if asking:
            terminal.confirm("Make these changes?" if shown.changes else "Finish the work under way?")
            fresh = run.plan()  # the answer may have taken hours
        with progress.display(environment.clock) as display:
            approval = saved.approval if saved else approval_of(shown)
            listen = (lambda _: None) if refusals else display.listen
            result = around(run, fresh, partial(run.apply, fresh, approval, listen, seconds, display.watch))
    if output is Format.json:
        results = [
            {"pool": key, "done": error is None, "error": plan_json.failure(error)}
            for key, error in result.outcomes.items()
        ]
        terminal.show_json(**plan_json.document(shown, target.clusters, target.pools), results=results)
    elif result.outcomes and not refusals:
        done, stopped = len(result.outcomes) - len(result.errors), len(result.errors)
        counts = {"done": done, "did not finish": stopped}
        ending = "; ".join(f"{count(number, 'pool')} {how}" for how, number in counts.items() if number)
        terminal.show([(f"{ending}.", "bold red" if stopped else "bold green")])
    exits.on_result(result)


def _outright_refusals(plan: "Plan") -> set[str]:
    """The errors that the command ends with, if all its work is refused. They are then said only there."""
    from nodeyard.model.verdict import judge

    due = [pool for pool in plan.pools if not pool.settled or judge(pool).failure]
    return {str(judge(pool).blocked) for pool in due} if all(pool.refusals for pool in due) else set()


def _is_for_operator(plan: "Plan") -> bool:
    """Only these commands can be passed on, and only through Kubernetes."""
    options = plan.options
    is_passable = options.kubernetes and (options.roll or options.abort or options.rollback_to is not None)
    return is_passable and {pool.manager for pool in plan.pools} == {"operator"}


def _ask_operator(
    options: dict[str, Any],
    clock: "Clock",
    yes: bool,
    timeout: float | None,
    output: Format,
    pools: list["WorkerPool"],
) -> None:
    from nodeyard.cli import delegation

    name, flags = delegation.command_for(options)
    delegation.ask(pools, name, flags, clock, yes=yes, timeout=timeout, output=output)


def seconds_of(timeout: str | None) -> float | None:
    from nodeyard.spec import Duration

    try:
        return None if timeout is None else Duration(timeout).seconds
    except ValueError as error:
        raise SpecError(Problem(str(error), "--timeout", "such as 90s, 15m or 1h30m")) from error
