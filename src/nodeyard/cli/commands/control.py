"""`pause`, `resume` and `abort`. They reach a rollout that another process is running."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from nodeyard.cli import terminal
from nodeyard.cli.commands import changing
from nodeyard.cli.commands.changing import Timeout
from nodeyard.cli.target import Format, Output, PlanTarget, Target, Yes
from nodeyard.errors import NodeyardError
from nodeyard.model.words import some

if TYPE_CHECKING:
    from nodeyard.cli.objects import WorkerPool
    from nodeyard.engine.environment import Environment
    from nodeyard.engine.reconciler import Reconciler
    from nodeyard.model.plan import Options, PoolPlan
    from nodeyard.spec import Pool, Spec

Outcomes = dict[str, NodeyardError | None]


def pause(
    target: Target,
    # It never asks, but scripts pass this to every command.
    yes: Annotated[bool, typer.Option("--yes", "-y", hidden=True)] = False,
    output: Output = Format.text,
) -> None:
    """Stop replacing nodes, even in mid-rollout, and uncordon them. Scaling and repair go on."""
    from nodeyard.cli import delegation, progress
    from nodeyard.engine import pausing

    if not target.specs:
        pools = target.objects().pools(target.clusters, target.pools)
        _finish(_for_each_object(pools, lambda each: delegation.pause(each, output)), output)
        return
    spec = target.load()
    options, paused = _options(target), []

    def store(reconciler: "Reconciler", pool: "Pool") -> None:
        if found := _worker_pool(reconciler, pool, options):
            delegation.pause(found, output)
            return
        _say(pool, "paused" if pausing.pause(reconciler, pool, options) else "paused already", output)
        paused.append((reconciler, pool))

    with target.environment() as environment:
        # Every pool is paused before any is waited for.
        outcomes = _for_each_pool(spec, environment, store)
        for reconciler, pool in paused:
            try:
                with progress.display(environment.clock) as display:
                    plan = pausing.uncordon(reconciler, pool, options, environment.clock, display.listen)
                _warn_of_what_goes_on(plan)
            except NodeyardError as error:
                terminal.warning(f"{_key(pool)}: a node may still be cordoned: {error}")
    _finish(outcomes, output)


def resume(
    target: PlanTarget, yes: Yes = False, timeout: Timeout = None, output: Output = Format.text
) -> None:
    """End a pause, and go on as `apply` does."""
    changing.seconds_of(timeout)  # A bad flag must not leave the pause lifted.
    from nodeyard.cli import delegation
    from nodeyard.engine import pausing

    if not target.specs and _resume_objects(target, output):
        return
    spec = target.load()
    options, managers = _options(target), set()

    def lift(reconciler: "Reconciler", pool: "Pool") -> None:
        was_paused, manager = pausing.resume(reconciler, pool, options)
        managers.add(manager)
        found = _worker_pool(reconciler, pool, options) if manager == "operator" else None
        if not (found and delegation.resume(found, output)):
            _say(pool, "resumed" if was_paused else "`nodeyard pause` had not paused it", output)
        _warn_of_pause_in_spec(pool)

    with target.environment() as environment:
        outcomes = _for_each_pool(spec, environment, lift)
    can_ask = yes or bool(sys.stdin and sys.stdin.isatty())
    if managers == {"cli"} and target.specs and can_ask and not any(outcomes.values()):
        changing.carry_out(target, spec, {}, yes, timeout, output)
        return
    if "cli" in managers:
        terminal.show(
            [("Any rollout goes on at the next `nodeyard apply`.", "")], stderr=output is Format.json
        )
    _finish(outcomes, output)


def abort(
    target: PlanTarget, yes: Yes = False, timeout: Timeout = None, output: Output = Format.text
) -> None:
    """Take one pool back to what it ran before its rollout, and hold it there."""
    changing.carry_out(target, target.load_one_pool()[0], {"abort": True}, yes, timeout, output)


def _options(target: Target) -> "Options":
    from nodeyard.model.plan import Options

    return Options(kubernetes=target.uses_kubernetes, manager=target.manager)


def _worker_pool(reconciler: "Reconciler", pool: "Pool", options: "Options") -> "WorkerPool | None":
    """Its object, if the operator manages it. Where that is out of reach, the operator heeds the tag too."""
    from nodeyard.cli.objects import behind_pool
    from nodeyard.engine.inspection import inspect
    from nodeyard.planning import tagging

    if not options.kubernetes or inspect(reconciler, pool, options, tagging.manager) != "operator":
        return None
    try:
        return behind_pool(reconciler, pool)
    except NodeyardError as error:
        terminal.warning(f"{_key(pool)}: only its pause in AWS is changed, and not its WorkerPool: {error}")
        return None


def _resume_objects(target: Target, output: Format) -> bool:
    """False if that is not enough, since a pool without the annotation may have been paused in AWS."""
    from nodeyard.cli import delegation

    objects = target.objects()
    pools = objects.pools(target.clusters, target.pools)
    if not objects.paused().issuperset(each.item.name for each in pools):
        return False
    outcomes = _for_each_object(pools, lambda each: delegation.resume(each, output))
    _lift_pauses_in_aws(target, objects.valid([each for each in pools if not outcomes[each.key]]))
    for each in filter(None, (pool.spec for pool in pools)):
        _warn_of_pause_in_spec(each)
    _finish(outcomes, output)
    return True


def _lift_pauses_in_aws(target: Target, spec: "Spec") -> None:
    """A pool may have both pauses. Whoever may use only Kubernetes still succeeds, with a warning."""
    from nodeyard.engine import pausing

    def lift(reconciler: "Reconciler", pool: "Pool") -> None:
        pausing.resume(reconciler, pool, _options(target))

    with target.environment() as environment:
        outcomes = _for_each_pool(spec, environment, lift)
    if failed := {key: error for key, error in outcomes.items() if error}:
        why = next(iter(failed.values()))
        terminal.warning(f"{some(failed, 3)}: if `pause` has also tagged it in AWS, that pause stays: {why}")


def _warn_of_pause_in_spec(pool: "Pool") -> None:
    if pool.spec.rollout.paused:
        terminal.warning(f"{_key(pool)}: it stays paused until rollout.paused is unset")


def _for_each_object(pools: list["WorkerPool"], act: Callable[["WorkerPool"], object]) -> Outcomes:
    outcomes: Outcomes = dict.fromkeys(each.key for each in pools)
    for pool in pools:
        try:
            act(pool)
        except NodeyardError as error:
            outcomes[pool.key] = error
    return outcomes


def _for_each_pool(
    spec: "Spec", environment: "Environment", act: Callable[["Reconciler", "Pool"], None]
) -> Outcomes:
    """One pool's trouble does not keep the others from being paused."""
    from nodeyard.engine.reconciler import Reconciler

    outcomes: Outcomes = {}
    for cluster in spec.clusters:
        reconciler = None
        for pool in cluster.pools:
            try:
                reconciler = reconciler or Reconciler(cluster, environment)
                act(reconciler, pool)
                outcomes.setdefault(_key(pool), None)
            except NodeyardError as error:
                outcomes[_key(pool)] = error
    return outcomes


def _warn_of_what_goes_on(plan: "PoolPlan") -> None:
    from nodeyard.planning.disruption.in_place import CANNOT_BE_STOPPED

    if any(notice.message == CANNOT_BE_STOPPED for notice in plan.notices):
        terminal.warning(f"{plan.key}: {CANNOT_BE_STOPPED}")
    elif cordoned := [str(node.node) for node in plan.nodes if node.draining and not node.marked_for_removal]:
        terminal.warning(
            f"{plan.key}: {some(cordoned)} still cordoned; a pause does not stop a repair, a scale-in or "
            "`nodeyard replace`, and the next pass of an apply or of the operator uncordons any other node"
        )
    elif error := plan.error or plan.unchecked:
        terminal.warning(f"{plan.key}: a node may still be cordoned: {error}")


def _key(pool: "Pool") -> str:
    return f"{pool.cluster_name}/{pool.name}"


def _say(pool: "Pool", text: str, output: Format) -> None:
    terminal.show([(f"{_key(pool)}: {text}", "")], stderr=output is Format.json)


def _finish(outcomes: Outcomes, output: Format) -> None:
    from nodeyard.cli import delegation

    delegation.finish(outcomes, output)
