"""Commands on the operator's pools. It is their one writer, so a command annotates and then watches."""

import math
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import typer

from nodeyard.cli import INTERRUPTED, exits, following, plan_json, progress, terminal
from nodeyard.cli.objects import WorkerPool, behind
from nodeyard.cli.target import Format
from nodeyard.clock import Clock
from nodeyard.engine.environment import Environment
from nodeyard.engine.named_nodes import NamedNode
from nodeyard.engine.reconciler import Reconciler
from nodeyard.engine.run import Result
from nodeyard.errors import NodeyardError, Problem, Refused, SpecError
from nodeyard.kube.custom import timestamp
from nodeyard.model.disruption import Phase
from nodeyard.model.words import count, some
from nodeyard.operator import requests, status
from nodeyard.spec import Spec
from nodeyard.state import commands
from nodeyard.state.annotations import REPLACE
from nodeyard.state.commands import Command


def command_for(options: Mapping[str, Any]) -> tuple[str, dict[str, object]]:
    """The name and flags of the command that a run with these options would be."""
    if options.get("allow_undrained"):
        hint = f"its pools ask for {requests.APPROVE}, and say which value"
        raise SpecError(Problem("does not reach the operator", "--allow-undrained", hint))
    flags = {
        "to": options.get("rollback_to"),
        "now": options.get("ignore_schedule"),
        "upgrade-images": options.get("upgrade_images"),
    }
    names = {"roll": commands.ROLL, "rollback_to": commands.ROLLBACK, "abort": commands.ABORT}
    (name,) = (name for option, name in names.items() if option in options)
    return name, flags


def ask(
    pools: Sequence[WorkerPool],
    name: str,
    flags: Mapping[str, object],
    clock: Clock,
    *,
    yes: bool,
    timeout: float | None,
    output: Format,
) -> None:
    """Have the operator do as the command of this name does, and wait for its answer."""
    _check(pools)
    if not yes:
        terminal.show(list(_overview(pools)), stderr=True)
        terminal.confirm(f"Ask the operator for {name} of {count(len(pools), 'pool')}?")
    token = f"{timestamp(clock.now())}-{secrets.token_hex(2)}"
    command = Command(name, commands.new_value(token, flags))
    for pool in pools:
        pool.objects.set_annotation(pool.item, commands.ANNOTATIONS[name], command.value)
        say(f"{pool.key}: the operator manages it, so its WorkerPool is annotated {command}", output)
    try:
        with progress.display(clock) as display:
            ends = following.follow(pools, command, clock, display, math.inf if timeout is None else timeout)
    except KeyboardInterrupt:
        terminal.error(f"interrupted; {following.goes_on(pools)}")
        raise typer.Exit(INTERRUPTED) from None
    for key, end in ends.items():
        if isinstance(end, str):
            say(f"{key}: {end}", output)
    finish({key: None if isinstance(end, str) else end for key, end in ends.items()}, output)


def pause(pool: WorkerPool, output: Format) -> None:
    _check_manager(pool)
    pool.objects.set_annotation(pool.item, commands.PAUSE_ROLLOUT, "true")
    say(f"{pool.key}: paused, by the annotation {commands.PAUSE_ROLLOUT} on its WorkerPool", output)
    if pool.item.status.get("phase") in (Phase.CANARY, Phase.ROLLING, Phase.STALLED):
        watch = following.how_to_follow([pool])
        say(f"{pool.key}: the operator stops the rollout, and uncordons its nodes; {watch}", output)
        if pool.is_run_by_eks:
            terminal.warning(f"{pool.key}: if EKS is replacing the nodes in place, that cannot be stopped")


def resume(pool: WorkerPool, output: Format) -> bool:
    """Whether the annotation had paused it."""
    _check_manager(pool)
    if not requests.is_set(pool.item, commands.PAUSE_ROLLOUT):
        return False
    pool.objects.set_annotation(pool.item, commands.PAUSE_ROLLOUT, None)
    say(
        f"{pool.key}: resumed, by removing the annotation {commands.PAUSE_ROLLOUT} from its WorkerPool",
        output,
    )
    return True


def replace_nodes(
    spec: Spec, nodes: Sequence[NamedNode], environment: Environment, *, yes: bool, output: Format
) -> None:
    """`spec` has only the pools of these nodes."""
    pools = {
        (cluster.resource_name, each.item.name): each
        for cluster in spec.clusters
        for each in behind([Reconciler(cluster, environment)])
    }
    _check(pools.values())
    live = [each for each in nodes if not each.terminated]
    if unjoined := [each.name for each in live if not each.node]:
        raise Refused(
            f"{some(unjoined)} has no Node to annotate for the operator; `repair` replaces such instances"
        )
    if live and not yes:
        terminal.confirm(f"Ask the operator to replace {some(each.name for each in live)}?")
    outcomes: dict[str, NodeyardError | None] = dict.fromkeys(each.key for each in pools.values())
    for each in live:
        pool = pools[each.cluster, each.pool]
        if pool.kubernetes.request_replacement(str(each.node), each.instance_id):
            say(
                f"{pool.key}: Node {each.node} is annotated {REPLACE}, so the operator replaces it "
                f"from its next pass on; follow that with `kubectl get node {each.node} --watch`",
                output,
            )
        else:
            outcomes[pool.key] = Refused(f"the Node of {each.instance_id} is gone")
    finish(outcomes, output)


def _check(pools: Iterable[WorkerPool]) -> None:
    """Refuses pools for which an annotation would lie in wait, or have no effect."""
    for pool in pools:
        _check_manager(pool)
        if requests.is_set(pool.item, requests.PAUSED):
            lift = following.how_to_remove(pool.item, requests.PAUSED)
            raise Refused(f"{pool.key}: the operator does nothing for it until {lift}", reason="Paused")


def _check_manager(pool: WorkerPool) -> None:
    if status.ready_reason(pool.item.status) == "ManagedElsewhere":
        raise Refused(f"the CLI manages pool {pool.item.name}, so give its spec", reason="ManagedElsewhere")


def say(text: str, output: Format) -> None:
    terminal.show([(text, "")], stderr=output is Format.json)


def finish(outcomes: dict[str, NodeyardError | None], output: Format) -> None:
    if output is Format.json:
        terminal.show_json(
            results=[
                {"pool": key, "done": error is None, "error": plan_json.failure(error)}
                for key, error in outcomes.items()
            ]
        )
    exits.on_result(Result(outcomes))


def _overview(pools: Sequence[WorkerPool]) -> Iterator[terminal.Line]:
    for pool in pools:
        yield f"{pool.key} at {pool.kubernetes.server}: {following.summary(pool.item.status)}", "bold"
        if why := status.condition(pool.item.status, "UpToDate").get("message"):
            yield f"  {why}", ""
