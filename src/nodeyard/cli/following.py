"""Watching the status of WorkerPools until the operator has answered a command."""

from collections.abc import Mapping, Sequence
from typing import Any

from nodeyard.cli.objects import WorkerPool
from nodeyard.cli.pace import Standing
from nodeyard.cli.progress import Progress
from nodeyard.clock import Clock
from nodeyard.engine.events import Event
from nodeyard.errors import KubernetesError, NodeyardError, Refused, Unfinished
from nodeyard.kube.custom import CustomObject
from nodeyard.model.disruption import Phase
from nodeyard.model.words import ready_of
from nodeyard.state import commands
from nodeyard.state.commands import Command, State

_POLL = 2.0
_PATIENCE = 120  # How long the operator may take to accept a command, or the API server to answer.


def follow(
    pools: Sequence[WorkerPool], command: Command, clock: Clock, display: Progress, timeout: float
) -> dict[str, str | NodeyardError]:
    """How it ended for each pool: in the operator's words, or with an error."""
    began, ends = clock.now(), dict[str, str | NodeyardError]()
    answered_at = dict.fromkeys((pool.key for pool in pools), began)
    while left := [pool for pool in pools if pool.key not in ends]:
        clock.sleep(_POLL)
        for pool in left:
            end: str | NodeyardError | None = None
            try:
                item = pool.objects.get("WorkerPool", pool.item.name)
            except KubernetesError as error:  # A rollout may outlast a connection.
                lasting = (
                    error.reason != "KubernetesUnavailable" or clock.now() - answered_at[pool.key] > _PATIENCE
                )
                end = Unfinished(f"{error}; {goes_on([pool])}", reason=error.reason) if lasting else None
            else:
                answered_at[pool.key] = clock.now()
                end = _end(pool, item, command, clock.now() - began)
                if item and not end:
                    display.see(_standing(pool, item.status))
                    display.listen(Event("waiting", pool.key, summary(item.status)))
            if not end and clock.now() - began >= timeout:
                end = Unfinished(f"timed out; {goes_on([pool])}", reason="TimedOut")
            if end:
                ends[pool.key] = end
                display.end(pool.key)
    return ends


def _end(
    pool: WorkerPool, item: CustomObject | None, asked: Command, waited: float
) -> str | NodeyardError | None:
    if not item:
        return Refused("its WorkerPool was deleted", reason="Stopped")
    answer = commands.decode(item.status).get(asked.name)
    if not answer or answer.value != asked.value:
        if commands.asked(item.metadata.annotations).get(asked.name) != asked.value:
            return Refused("somebody has changed or removed the annotation", reason="Stopped")
        message = (
            "the operator has not answered; check that it runs, and that it and its CRDs are up to date. "
            f"The request stands until {how_to_remove(item, commands.ANNOTATIONS[asked.name])}"
        )
        return Unfinished(message, reason="NoAnswer") if waited > _PATIENCE else None
    if answer.state in (State.DONE, State.WAITING):
        return answer.message
    if not answer.is_open:
        return NodeyardError(answer.message, reason=f"{answer.name.title()}{answer.state}")
    if answer.state is State.STALLED or (answer.state is State.ACCEPTED and answer.message):
        return Unfinished(f"{answer.message}; {goes_on([pool])}", reason="RolloutStalled")
    return None


def _standing(pool: WorkerPool, found: Mapping[str, Any]) -> Standing:
    phase = next((each for each in Phase if each == found.get("phase")), None)
    return Standing(pool.key, found.get("nodes", {}).get("outdated"), phase)


def summary(found: Mapping[str, Any]) -> str:
    if not (nodes := found.get("nodes")):
        return "the operator has not counted its nodes yet"
    phase = f", rollout {found['phase']}" if "phase" in found else ""
    return f"{ready_of(nodes['ready'], nodes['desired'])}, {nodes['outdated']} outdated{phase}"


def goes_on(pools: Sequence[WorkerPool]) -> str:
    return f"the operator goes on; {how_to_follow(pools)}"


def how_to_follow(pools: Sequence[WorkerPool]) -> str:
    which = f"workerpool {pools[0].item.name}" if len(pools) == 1 else "workerpools"
    return f"follow it with `kubectl get {which} --watch`"


def how_to_remove(item: CustomObject, annotation: str) -> str:
    return f"`kubectl annotate workerpool {item.name} {annotation}-`"
