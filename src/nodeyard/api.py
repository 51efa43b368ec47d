"""The Python interface: load, plan, apply."""

from pathlib import Path

from nodeyard import spec as specs
from nodeyard import template
from nodeyard.engine.approval import approval_of
from nodeyard.engine.environment import Environment
from nodeyard.engine.events import Listener
from nodeyard.engine.run import Run
from nodeyard.model.plan import Options, Plan
from nodeyard.spec import Spec


def load(*sources: str | Path) -> Spec:
    """Read and check files or folders, with no network. One SpecError holds every problem."""
    return specs.load(*sources, checks=[template.check])


def plan(
    spec: Spec,
    *,
    prune: bool = False,
    upgrade_images: bool = False,
    allow_undrained: bool = False,
    kubernetes: bool = True,
    kubeconfig: str | Path | None = None,
    context: str | None = None,
) -> Plan:
    """What `apply` would change. The arguments mean what the flags of `nodeyard plan` mean."""
    options = Options(
        prune=prune, upgrade_images=upgrade_images, allow_undrained=allow_undrained, kubernetes=kubernetes
    )
    return _run(spec, options, kubeconfig, context).plan()


def apply(
    spec: Spec,
    plan: Plan | None = None,
    *,
    kubeconfig: str | Path | None = None,
    context: str | None = None,
    timeout: float | None = None,
    on_event: Listener = lambda _: None,
) -> None:
    """Converge. Given a plan, use its options, and refuse any work beyond it.

    One pool's failure does not stop the others: the first error is raised once all have ended.
    """
    run = _run(spec, plan.options if plan else Options(), kubeconfig, context)
    fresh = run.plan()
    for pool, error in run.apply(fresh, approval_of(plan or fresh), on_event, timeout).errors.items():
        error.add_note(f"in pool {pool}")
        raise error


def _run(spec: Spec, options: Options, kubeconfig: str | Path | None, context: str | None) -> Run:
    return Run(
        spec, options, Environment(kubeconfig=Path(kubeconfig) if kubeconfig else None, context=context)
    )
