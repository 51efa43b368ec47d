"""The Python interface: load, plan, apply."""

from pathlib import Path
from typing import TypedDict, Unpack

from nodeyard import spec as specs
from nodeyard import template
from nodeyard.engine.approval import approval_of, check_places, places_of
from nodeyard.engine.environment import Environment
from nodeyard.engine.events import Listener
from nodeyard.engine.run import Result, Run
from nodeyard.errors import SpecError
from nodeyard.model.plan import Options, Plan
from nodeyard.spec import Source, Spec


class Flags(TypedDict, total=False):
    """They mean what the flags of `nodeyard plan` mean. `kubernetes=False` is `--no-kubernetes`."""

    prune: bool
    upgrade_images: bool
    allow_undrained: bool
    kubernetes: bool


def load(*sources: Source) -> Spec:
    """Read and check files, folders and models, with no network. One SpecError holds every problem."""
    return specs.load(*sources, checks=[template.check])


def plan(
    spec: Spec, *, kubeconfig: str | Path | None = None, context: str | None = None, **flags: Unpack[Flags]
) -> Plan:
    """What `apply` would change. A pool that cannot be read raises, since it would pass for unchanged."""
    run = _run(spec, _options(flags), kubeconfig, context)
    made = run.plan()
    _raise_first(Result({pool.key: pool.error for pool in made.pools}))
    return run.with_names(run.with_fit(run.with_costs(made)))


def apply(
    spec: Spec,
    plan: Plan | None = None,
    *,
    kubeconfig: str | Path | None = None,
    context: str | None = None,
    timeout: float | None = None,
    on_event: Listener = lambda _: None,
    **flags: Unpack[Flags],
) -> None:
    """Converge. Given a plan, use its flags, and refuse any work beyond it.

    One pool's failure does not stop the others: the first error is raised once all have ended.
    """
    if plan and flags:
        raise TypeError(f"a plan brings its own flags: pass {', '.join(flags)} to plan() instead")
    run = _run(spec, plan.options if plan else _options(flags), kubeconfig, context)
    fresh = run.plan()
    approved = plan or fresh
    check_places(places_of(approved), fresh)
    _raise_first(run.apply(fresh, approval_of(approved), on_event, timeout))


def _options(flags: Flags) -> Options:
    if unknown := flags.keys() - Flags.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return Options(**flags)


def _run(spec: Spec, options: Options, kubeconfig: str | Path | None, context: str | None) -> Run:
    return Run(
        spec, options, Environment(kubeconfig=Path(kubeconfig) if kubeconfig else None, context=context)
    )


def _raise_first(result: Result) -> None:
    SpecError.raise_any(result.problems)
    for pool, error in result.errors.items():
        error.add_note(f"in pool {pool}")
        raise error
