"""What happens in a simulation. The rules are given each of these as it happens."""

from dataclasses import dataclass

from nodeyard.sandbox import Machine
from tests.simulation.runs import Call, Run
from tests.simulation.workloads import NodeView


@dataclass(frozen=True)
class Wrote:
    """A run has asked AWS or Kubernetes for a change, granted or not."""

    run: Run
    call: Call
    pool: str | None
    instance_id: str | None
    nodes_before: dict[str, NodeView]
    margins_before: dict[str, int]
    at: float
    granted: bool
    overtaken_from: int | None = None
    """If AWS cost the run its claim while this call hung: how many writes had been made when it was sent."""


@dataclass(frozen=True)
class Terminated:
    machine: Machine
    pool: str | None
    node: NodeView | None
    run: Run | None
    """Whose call did it, unless AWS did it later by itself."""
    cause: str
    """Auto Scaling's account of it, where AWS did it to a node."""


@dataclass(frozen=True)
class Exited:
    """A run has ended, or been killed."""

    run: Run


@dataclass(frozen=True)
class FaultsStopped:
    """The faults have stopped, and an apply, a `plan --check` and a `status --check` have followed."""

    apply: Run
    check: Run
    status: Run


@dataclass(frozen=True)
class ChurnStopped:
    """The workloads and the faults have stopped changing, and the operator has had time to settle."""

    run: Run
    quiet: bool
