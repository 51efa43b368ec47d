"""One cluster as the checks see it. Each fact is read when first needed, and only once."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from nodeyard.aws import listings
from nodeyard.aws.client import Json
from nodeyard.engine.environment import Environment
from nodeyard.engine.observer import Observer
from nodeyard.errors import NodeyardError, SpecError
from nodeyard.iam.subject import Subject
from nodeyard.model import operations, questions
from nodeyard.model.facts import InstanceType, NodeIdentity, Subnet
from nodeyard.model.operations import Operation
from nodeyard.model.plan import Options, PoolPlan
from nodeyard.model.resources import Group, Instance, PoolState
from nodeyard.model.snapshot import Unanswered
from nodeyard.planning.cluster import plan_cluster
from nodeyard.planning.draft import Draft
from nodeyard.planning.ownership import adoption
from nodeyard.planning.pool import desired_state
from nodeyard.planning.resolve import discovery, instance_types
from nodeyard.planning.resolve.desired import Desired
from nodeyard.spec import Cluster, Pool

Result = TypeVar("Result")


class Site:
    def __init__(self, cluster: Cluster, environment: Environment, options: Options) -> None:
        self.cluster = cluster
        self._options = options
        self._observer = Observer(cluster, environment)
        self._snapshot = self._observer.snapshot()
        self._known: dict[str, Any] = {}
        self.aws = self._observer.aws
        self.control_plane = self._snapshot.control_plane
        self.subject = Subject(cluster=cluster, account=self._snapshot.account)

    def as_planned(self, pool: Pool, read: Callable[[Draft], Result]) -> Result:
        """Run a piece of the planner, so that the doctor examines what `apply` would use."""
        while True:
            try:
                return read(Draft(self.cluster, pool.name, self._snapshot, self._options))
            except Unanswered as unanswered:
                self._snapshot = self._observer.answer(self._snapshot, unanswered.questions)

    def ask(self, question: questions.Question[Result]) -> Result:
        self.need(question)
        return self._snapshot.ask(question)

    def need(self, *asked: questions.Question[Any]) -> None:
        if missing := [each for each in asked if each not in self._snapshot.answers]:
            self._snapshot = self._observer.answer(self._snapshot, missing)

    def call(self, operation: Operation, /, **params: Any) -> Json:
        return self._once(f"{operation} {params}", lambda: self.aws.call(operation, **params))

    def items(self, operation: Operation, key: str, /, **params: Any) -> list[Any]:
        return self._once(
            f"{operation} {key} {params}", lambda: list(self.aws.items(operation, key, **params))
        )

    def in_vpc(self, operation: Operation, key: str) -> list[Json]:
        return self.items(
            operation, key, Filters=listings.ec2_filters({"vpc-id": [self.control_plane.vpc_id]})
        )

    def eks_cluster(self) -> Json:
        found: Json = self.call(operations.DESCRIBE_CLUSTER, name=self.cluster.name)["cluster"]
        return found

    def subnet_items(self) -> dict[str, Json]:
        return {item["SubnetId"]: item for item in self.in_vpc(operations.DESCRIBE_SUBNETS, "Subnets")}

    def plan(self, pool: Pool) -> PoolPlan:
        """All pools are planned at once, so that their reads are in bulk."""

        def plan_all() -> dict[str, PoolPlan]:
            names = [each.name for each in self.cluster.pools if self.state(each).resources]
            made = plan_cluster(self.cluster, self._snapshot, lambda _: options, self._observer.answer, names)
            return {each.name: each for each in made.pools}

        options = replace(self._options, past_updates=True)
        return self._once("plan", plan_all)[pool.name]

    def state(self, pool: Pool) -> PoolState:
        return self._snapshot.pool(pool.name)

    def adoptee(self, pool: Pool) -> Group | None:
        """The group that `apply` would adopt."""
        try:
            return self.as_planned(pool, lambda draft: adoption.find(draft, pool))
        except SpecError:  # the check of the spec reports it
            return None

    def groups(self, pool: Pool) -> tuple[Group, ...]:
        adoptee = self.adoptee(pool)
        return (adoptee,) if adoptee else self.state(pool).groups

    def desired(self, pool: Pool) -> Desired:
        return self.as_planned(pool, lambda draft: desired_state(draft, pool, adoption.find(draft, pool)))

    def nodes(self, pool: Pool) -> list[Instance]:
        return [
            *(each for group in self.groups(pool) for each in group.live),
            *(each for each in self.state(pool).single if not each.dead),
        ]

    def growth(self, pool: Pool) -> tuple[int, int]:
        """How many more nodes the pool asks for now, and how many more at its maximum."""
        size, running = pool.spec.size, len(self.nodes(pool))
        return max(0, (size.min if size.desired is None else size.desired) - running), max(
            0, size.max - running
        )

    def subnets(self, pool: Pool) -> tuple[Subnet, ...]:
        return self.as_planned(pool, lambda draft: discovery.subnets(draft, pool))

    def security_group_ids(self, pool: Pool) -> tuple[str, ...]:
        return self.as_planned(pool, lambda draft: discovery.security_groups(draft, pool))

    def instance_types(self, pool: Pool) -> dict[str, InstanceType]:
        return self.as_planned(pool, lambda draft: instance_types.by_name(instance_types.find(draft, pool)))

    def first_choice(self, pool: Pool) -> InstanceType:
        if not pool.requirements:
            return self.instance_types(pool)[pool.instance_types[0]]
        choices = self.desired(pool).choices
        return (
            self.as_planned(pool, lambda draft: instance_types.ranked(draft, pool, choices)).matches[0].kind
        )

    def identity(self, pool: Pool) -> NodeIdentity | None:
        profile = pool.node.instance_profile
        return self.ask(
            questions.ProfileNamed(profile) if profile else questions.RoleNamed(pool.node.role or "")
        )

    def _once(self, key: str, read: Callable[[], Result]) -> Result:
        """A failure is remembered too: two hundred pools need not meet the same denial."""
        if key not in self._known:
            try:
                self._known[key] = read()
            except NodeyardError as error:
                self._known[key] = error
        found: Result = self._known[key]
        if isinstance(found, NodeyardError):
            raise found
        return found
