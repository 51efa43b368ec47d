"""A pool's spec with every name resolved: what AWS should look like."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from nodeyard import template
from nodeyard.errors import Problem, SpecError
from nodeyard.model import questions
from nodeyard.model.choices import Choices
from nodeyard.model.cost import Launches
from nodeyard.model.disruption import Deferral
from nodeyard.model.facts import Subnet
from nodeyard.model.resources import Instance, TemplateRef
from nodeyard.planning.draft import Draft
from nodeyard.planning.resolve import discovery, identities, images, instance_types
from nodeyard.spec import Pool, canonical_json
from nodeyard.state import tags
from nodeyard.state.digest import digest
from nodeyard.state.records import Hold, ImageChoice
from nodeyard.template import Unlabelled, Variant

UNMADE = "new"
"""Stands for a version's number until the version exists."""

_MOST_TYPES_AN_ENTRY = 20  # Each that is short costs a call for each zone, before the next entry is tried.
_MOST_FLEET_OVERRIDES = 300


@dataclass(frozen=True)
class DesiredTemplate:
    """What one of a pool's launch templates should launch."""

    name: str
    variant: Variant
    image: ImageChoice
    data: Mapping[str, Any] = field(repr=False)
    fingerprint: str
    content: str
    secret: bool
    max_pods: int
    shared: str = ""  # A digest of the pool's NodeTemplate, which is the same for all pools that refer to it.
    warnings: tuple[str, ...] = ()
    rescued: bool = False  # Nodes cannot join with what an older nodeyard rendered from the same inputs.
    ref: TemplateRef = field(default=TemplateRef("", UNMADE))
    alike: range = range(0)  # These versions are known to have the same fingerprint.
    unlabelled: Unlabelled | None = field(default=None, compare=False)

    def to_compare_with(self, other: Mapping[str, Any]) -> Mapping[str, Any]:
        """Its data, as if nodeyard's own labels made no difference. Adding them is only ever upkeep."""
        differs = other.get("UserData") != self.data.get("UserData")
        if differs and self.unlabelled and template.user_data(other) == self.unlabelled.user_data:
            return {**self.data, "UserData": other["UserData"]}
        return self.data


class Awaited(NamedTuple):
    """What the spec asks for, and the pools of `rollout.after` have yet to prove."""

    what: str
    deferral: Deferral


@dataclass(frozen=True)
class Desired:
    pool: Pool
    templates: tuple[DesiredTemplate, ...]
    subnets: tuple[Subnet, ...]
    role_arn: str
    ami_type: str  # As EKS would report it.
    choices: Choices
    hold: Hold | None = None

    awaited: Awaited | None = None

    pinned: bool = False
    """Its templates are versions that exist, although it has no hold: the spec's have yet to soak."""

    as_is: bool = False
    """Leave what the group launches alone: it was adopted, or its replacement waits for `roll`."""

    adopted: bool = False
    """The group still launches from its maker's template, so it gets no tags beyond the spec's and ours."""

    @property
    def main(self) -> DesiredTemplate:
        return self.templates[0]

    @property
    def eks_supplies_image(self) -> bool:
        return self.ami_type != "CUSTOM"

    @property
    def launches(self) -> Launches:
        return Launches(self.pool, self.zones, self.main.data, self.choices, self.fitting_requests)

    @property
    def subnet_ids(self) -> tuple[str, ...]:
        return tuple(subnet.id for subnet in self.subnets)

    @property
    def zones(self) -> frozenset[str]:
        return frozenset(subnet.zone for subnet in self.subnets)

    @property
    def market(self) -> tuple[int, int]:
        """The on-demand base, and the on-demand percentage above it."""
        spec = self.pool.spec
        if spec.mix:
            return spec.mix.on_demand_base, spec.mix.on_demand_percent
        return 0, 0 if spec.capacity_type == "Spot" else 100

    @cached_property
    def intent(self) -> str:
        """A digest of everything that decides what a new node is like. Holds and baselines store it."""
        return self.intent_in(self.subnet_ids)

    def intent_in(self, subnet_ids: Sequence[str]) -> str:
        """The intent, had the spec selected these subnets."""
        asked = self.pool.spec.instance_requirements
        return digest(
            sorted(wanted_template.fingerprint for wanted_template in self.templates),
            self.pool.type,
            str(asked) if asked else sorted(self.pool.named_types),
            sorted((entry.asks_for, entry.capacity_type) for entry in self.pool.spec.fallback),
            self.market,
            subnet_ids,
            self.role_arn,
            self.ami_type,
        )

    def allows(self, instance_type: str) -> bool:
        return instance_type in (self.choices.allowed if self.pool.requirements else self.pool.instance_types)

    def allows_market(self, instance: Instance) -> bool:
        """A fallback list names a market for each of its types, and says nothing of other types."""
        if not self.pool.spec.fallback:
            return self.market[1] < 100 if instance.spot else self.market != (0, 0)
        is_named = self.allows(instance.type) and instance.type not in self.choices.unknown
        return not is_named or self.entry_of(instance) is not None

    def fitting_requests(self, ranked: Choices) -> Choices:
        """The first of these choices, as many as the pool's requests to AWS have room for."""
        if not self.pool.requirements:
            return ranked
        if self.pool.spec.fallback:
            return ranked.first(_MOST_TYPES_AN_ENTRY)
        if most := self.pool.capabilities.most_instance_types:
            return ranked.first(most)
        most = max(1, _MOST_FLEET_OVERRIDES // len(self.subnets))
        return ranked.first(most, lambda each: self.template_for(each.name).name)

    def entry_of(self, instance: Instance) -> int | None:
        """The index of the fallback entry that an instance came from."""
        if self.pool.requirements:
            return self.choices.entries.get((instance.type, instance.spot))
        for index, entry in enumerate(self.pool.spec.fallback):
            if (entry.instance_type, entry.capacity_type == "Spot") == (instance.type, instance.spot):
                return index
        return None

    def template_for(self, instance_type: str) -> DesiredTemplate:
        for wanted_template in self.templates[1:]:
            if any(each.name == instance_type for each in wanted_template.variant.instance_types):
                return wanted_template
        return self.main


def node_tags(pool: Pool, *, adopted: bool = False) -> dict[str, str]:
    """The tags of a pool's instances, volumes and interfaces."""
    # An adopted template may expose tags as metadata, and then a slash in a key fails every launch.
    membership = {} if adopted else {tags.kubernetes_cluster(pool.cluster_name): "owned"}
    return {**membership, **pool.tags, **tags.ownership(pool.cluster_name, pool.name)}


def default_tags(pool: Pool) -> dict[str, str]:
    """Instances get these at launch, unless the spec sets them. Anyone may change them later."""
    return {"Name": f"{pool.cluster_name}-{pool.name}"}


def resolve(
    draft: Draft,
    pool: Pool,
    known: Sequence[ImageChoice],
    *,
    security_group_ids: tuple[str, ...] = (),
    profile_arn: str | None = None,
    keep_images: bool = False,
    soaked: Collection[str] | None = None,
) -> Desired:
    """`known` are the images that may be kept, and `soaked` names the only releases that may be taken.

    The other arguments ask what the spec resolved to earlier.
    """
    draft.snapshot.need(
        questions.Subnets(),
        questions.SecurityGroups(),
        *instance_types.questions_for(pool),
        identities.question(pool),
        *images.questions_for(pool, known),
    )
    pool = _with_secret(draft, pool)
    (subnets, security_groups, identity, k8s, types) = _all_or_every_problem(
        lambda: discovery.subnets(draft, pool),
        lambda: security_group_ids or discovery.security_groups(draft, pool),
        lambda: identities.resolve(draft, pool, profile_arn),
        lambda: images.kubernetes_version(draft, pool, known),
        lambda: instance_types.find(draft, pool),
    )
    needs_entry = not pool.capabilities.run_by_eks and draft.snapshot.control_plane.has_access_entries
    entry = [questions.AccessEntryOf(identity.role_arn)] if needs_entry else []
    identities.warn_of_karpenter(draft, pool, identity)
    first = tags.resource_name(pool.cluster_name, pool.name)
    launch_tags = {**default_tags(pool), **tags.with_keys(node_tags(pool))}
    templates: list[DesiredTemplate] = []
    launched: list[instance_types.Launched] = []
    ami_type = "CUSTOM"
    for variant in template.variants(pool, instance_types.by_name(types)):
        with draft.snapshot.also_needing(*entry):  # Asked on its own, it would restart the pool's plan.
            source, choice, image = images.choose(
                draft, pool, variant, k8s, known, keep=keep_images, soaked=soaked
            )
        rendered = template.render(
            pool,
            variant,
            control_plane=draft.snapshot.control_plane,
            image=image,
            security_group_ids=security_groups,
            profile_arn=identity.profile_arn,
            tags=launch_tags,
            kubernetes_version=k8s,
        )
        launched.append(instance_types.Launched(variant, rendered.data, image, rendered.max_pods))
        for warning in rendered.warnings:
            draft.warn(warning)
        if source.ami_type and template.eks_supplies_image(pool):
            ami_type = source.ami_type
        templates.append(
            DesiredTemplate(
                name=f"{first}-{variant.name}" if templates else first,
                variant=variant,
                image=choice,
                data=rendered.data,
                fingerprint=rendered.fingerprint,
                content=rendered.content,
                secret=rendered.secret,
                max_pods=rendered.max_pods,
                warnings=rendered.warnings,
                rescued=rendered.rescued,
                unlabelled=rendered.unlabelled,
                shared=_shared_digest(pool),
            )
        )
    choices = instance_types.choices(draft, pool, types, launched, subnets)
    if pool.requirements and pool.capabilities.run_by_eks:
        listed = instance_types.of_node_group(
            draft, pool, choices, tuple(each.id for each in subnets), ami_type
        )
        pool = replace(pool, resolved_types=listed)
    elif pool.requirements:
        pool = replace(pool, resolved_types=choices.names)
    return Desired(pool, tuple(templates), subnets, identity.role_arn, ami_type, choices)


def _shared_digest(pool: Pool) -> str:
    if not pool.shared:
        return ""
    source = pool.shared.bootstrap.user_data_from
    inherited = source is not None and source.file and source == pool.node.bootstrap.user_data_from
    file = (pool.sourced_user_data or b"").hex() if inherited else ""
    for_nodes = pool.shared.model_copy(update={"keep_versions": 0, "ami": pool.shared.ami.without_timing()})
    return digest(pool.spec.template_ref, canonical_json(for_nodes), file, length=8)


def _all_or_every_problem(*lookups: Callable[[], Any]) -> list[Any]:
    found, problems = [], list[Problem]()
    for lookup in lookups:
        try:
            found.append(lookup())
        except SpecError as error:
            problems += error.problems
    SpecError.raise_any(dict.fromkeys(problems))
    return found


def _with_secret(draft: Draft, pool: Pool) -> Pool:
    source = pool.node.bootstrap.user_data_from
    if not source or not source.secret:
        return pool
    if not draft.options.kubernetes:
        field = "template.bootstrap.userDataFrom.secret"
        raise SpecError(
            pool.problem(field, "a Secret cannot be read without access to Kubernetes", "pass --kubeconfig")
        )
    secret = source.secret
    content = draft.ask(questions.SecretValue(f"{secret.namespace}/{secret.name}/{secret.key}"))
    return replace(pool, sourced_user_data=content)
