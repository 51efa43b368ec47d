"""One run of the command line, with the stand-ins through which all its calls and output pass."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, partial
from types import SimpleNamespace

import botocore.session
from botocore import xform_name


class Killed(BaseException):
    """Stands for SIGKILL: no handler of ours catches it."""


@dataclass(frozen=True)
class Call:
    service: str  # as boto3 names it, or "kubernetes"
    operation: str
    params: dict

    @property
    def writes(self):
        if self.service == "kubernetes":
            return self.operation in ("mark", "label", "note_underuse", "evict", "delete")
        return not self.operation.startswith(("Describe", "Get", "List")) and not self.params.get("DryRun")


@dataclass(eq=False)
class Run:
    name: str
    command: str
    flags: tuple[str, ...]
    pools: dict
    """The spec that it was given."""
    first_write: int
    """How many writes had been made, by anyone, when it began."""
    nodes_at_start: frozenset[str]
    before_write: object = None
    """Given the run and the call. It may block, or start a rival."""
    kill_after: int | None = None
    leaves_claims: bool = False
    """Whether a kill leaves its claims to lapse. If it still deletes them, a rerun starts at once."""
    saved_plan: "Run | None" = None

    task: object = None
    calls: int = 0
    writes: list = field(default_factory=list)
    writes_at_last_look: int = 0
    writes_at_last_claim: int = 0
    """How many writes had been made, by anyone, when it last read its pools, and last got a claim."""
    failed_renewals: int = 0
    """How often AWS has failed to renew its claims, other than because one was gone."""
    groups_read: dict = field(default_factory=dict)
    """By an Auto Scaling group's name: how many writes had been made when it last read that one alone."""
    removed: dict = field(default_factory=lambda: defaultdict(list))
    """The instances that its calls terminated, by pool."""
    removed_nodes: set = field(default_factory=set)
    """Those of them that had joined the cluster."""
    outdated: set = field(default_factory=set)
    """Those of them that were not what its spec asks for."""
    nodes_seen: set = field(default_factory=set)
    """The instances that had a Node when it last asked."""
    demand_seen: tuple = ((), ())
    """The pending pods, and the machines with no Node yet, when it last read the whole cluster."""
    passes: object = None
    """Those of the operator."""
    reached_kubernetes: bool | None = None
    """Whether its first call to the cluster was answered."""
    ended_at: float = math.inf
    killed: bool = False
    status: int | None = None
    out: str = ""
    err: str = ""

    @property
    def plan(self):
        """The plan that it printed, by pool. A run prints that as it ends, if it gets so far."""
        if self.command == "status" or not self.out.endswith("}\n") or '"clusters"' not in self.out:
            return None
        return {pool["name"]: pool for pool in json.loads(self.out)["clusters"][0]["pools"]}

    @property
    def planner(self):
        """The run whose plan is this one's approval."""
        return self.saved_plan or self


class Session:
    """Stands for a boto3 session. `send(call)` answers for all its clients."""

    def __init__(self, send):
        self._send = send

    def client(self, service, *_, **__):
        return _Client(service, self._send)


class _Client:
    def __init__(self, service, send):
        self._service, self._send = service, send
        self.meta = SimpleNamespace(service_model=_model(service))

    def __getattr__(self, method):
        operation = _operations(self._service)[method]
        return lambda **params: self._send(Call(self._service, operation, params))


@cache
def _model(service):
    return botocore.session.get_session().get_service_model(service)


@cache
def _operations(service):
    return {xform_name(name): name for name in _model(service).operation_names}


class Connection:
    """Stands in front of any ClusterApi. `send(call, answer)` decides when, and whether, it is reached."""

    def __init__(self, api, send):
        self._api, self._send = api, send
        self.server, self.certificate = api.server, api.certificate

    def __getattr__(self, method):
        def ask(*args, **options):
            params = {"target": args[0], **options} if args else options
            answer = partial(getattr(self._api, method), *args, **options)
            return self._send(Call("kubernetes", method, params), answer)

        return ask


class Stream:
    """Stands for stdout or stderr, which all runs in the process share."""

    def __init__(self, write):
        self.write = write

    def isatty(self):
        return False

    def flush(self):
        pass
