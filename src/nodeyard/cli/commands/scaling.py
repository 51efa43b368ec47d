"""`nodeyard scale`."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from nodeyard.cli.commands.changing import Timeout, carry_out
from nodeyard.cli.target import Format, Output, PlanTarget, Yes
from nodeyard.errors import Problem, SpecError

if TYPE_CHECKING:
    from nodeyard.engine.run import Result, Run
    from nodeyard.model.plan import Plan
    from nodeyard.spec import Pool


def scale(
    target: PlanTarget,
    to: Annotated[int, typer.Option(min=0, help="The number of nodes.", show_default=False)],
    yes: Yes = False,
    timeout: Timeout = None,
    output: Output = Format.text,
) -> None:
    """Set the size of a pool that has no size.desired. Nodes that go are drained first."""
    spec, pool = target.load_one_pool()
    size = pool.spec.size
    if pool.spec.autoscale:
        raise SpecError(pool.problem("autoscale", "the pods size this pool", "change size.min or size.max"))
    if size.desired is not None:
        hint = "change that and apply it, or remove it to leave the size to `scale` and autoscalers"
        raise SpecError(pool.problem("size.desired", f"every apply returns to {size.desired}", hint))
    if not size.min <= to <= size.max:
        message = f"must be between the size.min ({size.min}) and size.max ({size.max}) of pool {pool.name}"
        raise SpecError(Problem(message, "--to", "change those in the spec to go further"))
    options = {"task": "scale", "scale_to": to}
    carry_out(target, spec, options, yes, timeout, output, around=partial(_on_request, pool, to))


def _on_request(
    pool: "Pool", size: int, run: "Run", plan: "Plan", converge: Callable[[], "Result"]
) -> "Result":
    """The request needs no claim, so a run that holds the pool takes it up at once."""
    from nodeyard.engine.control import write_unclaimed
    from nodeyard.model.verdict import judge
    from nodeyard.planning import scaling

    if judge(plan.pools[0]).blocked:
        return converge()
    write = partial(write_unclaimed, run.reconcilers[0], pool, run.options)
    write(lambda draft: scaling.record(draft, size))
    result = converge()
    if not result.errors:
        write(lambda draft: scaling.forget(draft, size))
    return result
