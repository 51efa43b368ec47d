"""What a policy is made for: one cluster in one account, and what its holder is to do there."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

import botocore.session
from botocore.exceptions import UnknownRegionError

from nodeyard.errors import Problem, SpecError
from nodeyard.model.permissions import Use
from nodeyard.spec import Cluster, Pool, PoolType

_TYPE_USES: dict[PoolType, tuple[Use, Use]] = {  # to plan, and to apply
    "Managed": (Use.PLAN_MANAGED | Use.PLAN_GROUPS, Use.MANAGED),
    "AutoScaling": (Use.PLAN_GROUPS, Use.AUTO_SCALING),
    "Machines": (Use.PLAN, Use.MACHINES),
}


@dataclass(frozen=True)
class Legacy:
    """What a launch configuration launches with."""

    configuration: str
    role_arn: str | None
    security_group_ids: tuple[str, ...]
    key_name: str | None


@dataclass(frozen=True)
class AdoptedTemplate:
    """The launch template that a node group came with."""

    id: str
    security_group_ids: tuple[str, ...]
    key_name: str | None


@dataclass(frozen=True)
class LookedUp:
    """What IAM can be told only by id or ARN, where the spec gives something else."""

    security_groups: Mapping[str, str] = field(default_factory=dict)  # ids by name
    roles: Mapping[str, str] = field(default_factory=dict)  # ARNs by instance profile
    detached_templates: tuple[str, ...] = ()
    adopted_roles: tuple[str, ...] = ()
    adopted_templates: tuple[AdoptedTemplate, ...] = ()
    legacy: Mapping[str, Legacy] = field(default_factory=dict)  # by Auto Scaling group


@dataclass(frozen=True, kw_only=True)
class Subject:
    cluster: Cluster
    account: str

    former: tuple[Pool, ...] = ()
    """The pools as they were. Retiring a group takes the rights of its own type and role."""

    read_only: bool = False
    operator: bool = False
    doctor: bool = False
    migrate: tuple[str, ...] = ()
    looked_up: LookedUp = LookedUp()

    @property
    def pools(self) -> tuple[Pool, ...]:
        return self.cluster.pools + self.former

    @property
    def partition(self) -> str:
        return partition_of(self.cluster.region)

    @property
    def migrated(self) -> list[str]:
        """A group on a launch configuration is migrated when it is adopted, too."""
        return sorted({*self.migrate, *self.looked_up.legacy})

    @property
    def uses(self) -> Use:
        # A spec with no pools is the one that `import --from-aws` runs under.
        uses = Use.PLAN if self.pools else Use.PLAN | Use.PLAN_GROUPS | Use.IMPORT
        for pool in self.pools:
            to_plan, to_apply = _TYPE_USES[pool.type]
            if pool.spec.target_group_arns:
                to_plan, to_apply = to_plan | Use.PLAN_TARGET_GROUPS, to_apply | Use.TARGET_GROUPS
            if launches_fleets(pool):
                to_apply |= Use.FLEETS
            uses |= to_plan if self.read_only else to_plan | to_apply
        for asked, use in (
            (self.operator, Use.OPERATOR),
            (self.doctor, Use.DOCTOR),
            (self.migrated and not self.read_only, Use.MIGRATE),
        ):
            uses |= use if asked else Use.PLAN
        return uses

    def arn(self, service: str, resource: str, *, account: str | None = None) -> str:
        region = "" if service == "iam" else self.cluster.region
        owner = self.account if account is None else account
        return f"arn:{self.partition}:{service}:{region}:{owner}:{resource}"

    def principal(self, service: str) -> str:
        """Of those that nodeyard names, only EC2's differs between partitions."""
        suffix = ".cn" if service == "ec2" and self.partition == "aws-cn" else ""
        return f"{service}.amazonaws.com{suffix}"

    def service_role(self, service: str, name: str) -> str:
        return self.arn("iam", f"role/aws-service-role/{self.principal(service)}/{name}")

    def adopted(self, pool_type: PoolType) -> list[str]:
        return sorted(
            {pool.spec.adopt.name for pool in self.pools if pool.spec.adopt and pool.type == pool_type}
        )

    def has(self, *types: PoolType) -> bool:
        return any(pool.type in types for pool in self.pools)


def launches_fleets(pool: Pool) -> bool:
    return pool.type == "Machines" and not pool.spec.fallback


def launches_spot(pool: Pool) -> bool:
    spec = pool.spec
    markets = {spec.capacity_type, *(entry.capacity_type for entry in spec.fallback)}
    return "Spot" in markets or (spec.mix is not None and spec.mix.on_demand_percent < 100)


@cache
def partition_of(region: str) -> str:
    try:
        return botocore.session.get_session().get_partition_for_region(region)
    except UnknownRegionError:
        raise SpecError(Problem(f"no AWS partition is known to have a Region {region}", "region")) from None
