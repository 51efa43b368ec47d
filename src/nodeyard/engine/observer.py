"""Taking snapshots of one cluster, and answering planning's questions."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, TypeVar

from nodeyard.aws import parsing
from nodeyard.aws.cache import Cache
from nodeyard.aws.catalogue import Catalogue
from nodeyard.aws.client import Aws
from nodeyard.aws.inventory import Inventory
from nodeyard.aws.lookups import Lookups
from nodeyard.aws.nodegroups import NodeGroups
from nodeyard.aws.prices import Quotes
from nodeyard.engine.cluster_access import ClusterAccess
from nodeyard.engine.environment import Environment
from nodeyard.errors import NodeyardError, SpecError
from nodeyard.model import operations
from nodeyard.model.facts import ControlPlane
from nodeyard.model.questions import Question
from nodeyard.model.snapshot import Snapshot, evaluate
from nodeyard.spec import Cluster

_LASTING_SECONDS = 300

Result = TypeVar("Result")


class Observer:
    def __init__(self, cluster: Cluster, environment: Environment) -> None:
        self._cluster = cluster
        self._clock = environment.clock
        if cluster.spec.account_id or cluster.spec.self_managed:
            self.aws, account = environment.sign_in(cluster)
        else:  # There is no account to check first, and EKS finds a cluster only in the caller's own.
            self.aws, account = environment.aws(cluster.region, cluster.spec.assume_role_arn), None
        self._control_plane = _read_control_plane(self.aws, cluster)
        self._account = account or self._control_plane.account
        self._fresh_until = self._clock.now() + _LASTING_SECONDS
        self._lasting: dict[Question[Any], object] = {}
        self.nodegroups = None if cluster.spec.self_managed else NodeGroups(self.aws, cluster.name)
        self.kubernetes = ClusterAccess(environment, self.aws, self._control_plane)
        self._inventory = Inventory(self.aws, cluster.name, self.nodegroups)
        cache = Cache(
            self.aws, self._account, environment.cache_folder, self._clock, sandboxed=environment.sandboxed
        )
        quotes = Quotes(self.aws, cache, self._clock, sandboxed=environment.sandboxed)
        lookups = Lookups(self.aws, self._control_plane, self._inventory, self.nodegroups, self._clock)
        self._lookups = (
            lookups.table() | Catalogue(self.aws, cache).table() | self.kubernetes.table() | quotes.table()
        )

    def snapshot(self, pools: Collection[str] | None = None) -> Snapshot:
        """One bulk read, of these pools or of all."""
        now = self._clock.now()
        if now >= self._fresh_until:
            self._control_plane = _read_control_plane(self.aws, self._cluster)
            self._lasting, self._fresh_until = {}, now + _LASTING_SECONDS
        found = self._inventory.read(now, pools)
        return Snapshot(
            now, self._account, self._control_plane, found, dict(self._lasting), narrowed=pools is not None
        )

    def empty_snapshot(self) -> Snapshot:
        """For questions that need no pool read."""
        return Snapshot(self._clock.now(), self._account, self._control_plane, {}, narrowed=True)

    def lasting_snapshot(self) -> Snapshot:
        """Like an empty one, but with the lasting answers that earlier passes got."""
        return replace(self.empty_snapshot(), answers=dict(self._lasting))

    def answer(self, snapshot: Snapshot, questions: Collection[Question[Any]]) -> Snapshot:
        by_kind: defaultdict[type[Question[Any]], list[str]] = defaultdict(list)
        for question in questions:
            by_kind[type(question)].append(question.key)
        answers = dict(snapshot.answers)
        kinds = sorted(by_kind, key=lambda kind: kind.__name__)  # The same order in every process.
        in_parallel = self.aws.threads.in_parallel
        for found in in_parallel(lambda kind: self._answer(kind, sorted(by_kind[kind])), kinds):
            answers |= found
        return replace(snapshot, answers=answers)

    def evaluate(self, snapshot: Snapshot, *reads: Callable[[Snapshot], Result]) -> list[Result]:
        """Run each pure read until it lacks no answer. What they lack is fetched together."""
        return evaluate(snapshot, self.answer, reads)[0]

    def _answer(self, kind: type[Question[Any]], keys: list[str]) -> dict[Question[Any], object]:
        try:
            found = self._lookups[kind](keys)
        except NodeyardError as error:
            found = dict.fromkeys(keys, error)
        answers = {kind(key): found.get(key) for key in keys}
        if kind.lasting:
            self._lasting |= {
                question: answer
                for question, answer in answers.items()
                if not isinstance(answer, NodeyardError | None)
            }
        return answers


def _read_control_plane(aws: Aws, cluster: Cluster) -> ControlPlane:
    if cluster.spec.self_managed:
        return ControlPlane(cluster.name, cluster.spec.self_managed.vpc_id)
    reply = aws.call(operations.DESCRIBE_CLUSTER, name=cluster.name)
    if not reply:
        message = f"there is no EKS cluster {cluster.name} in {cluster.region}"
        raise SpecError(cluster.problem("region", message, "check the name, the Region and the account"))
    if not reply["cluster"].get("endpoint"):
        raise NodeyardError(
            f"EKS cluster {cluster.name} is {reply['cluster']['status']}, and has no endpoint yet"
        )
    return parsing.control_plane(reply["cluster"])
